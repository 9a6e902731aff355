import shutil
import time

import pytest

from forewarn.db.tables.jobs import JobRow
from forewarn.engine.progress import Progress
from forewarn.service import background as supervision
from forewarn.service.background import background
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import Group, find_type
from forewarn.service.import_reports import get_report, list_reports
from forewarn.service.jobs import cancel, get_job, list_jobs, restart, submit
from forewarn.service.models import list_models
from forewarn.service.tasks import AnalyseTask, DemoTask, ImportTask, Outcome, TrainTask
from forewarn.service.watch import Watcher, watch_status
from forewarn.service.worker import MAX_ATTEMPTS, work
from forewarn.service.workspace import Workspace


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@pytest.fixture
def workers(monkeypatch):
    """The processes that the supervisor starts."""
    started = []

    def start(*arguments, popen=supervision.subprocess.Popen, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(supervision.subprocess, "Popen", start)
    return started


@pytest.fixture
def run_as_demo(workspace, monkeypatch):
    """Runs a function as a job, in this process."""

    def run(function):
        monkeypatch.setattr(DemoTask, "run", lambda _, __, on_progress: function(on_progress))
        job = submit(workspace, DemoTask())
        work(workspace, "models", idle_s=0)
        return get_job(workspace, job.id)

    return run


def test_an_upload_is_imported_analysed_and_cleared_away(workspace, write_csv):
    folder = workspace.new_upload_folder()
    write_csv(folder / "first.csv")
    job = submit(workspace, ImportTask((folder,)))
    assert submit(workspace, ImportTask((folder,))) == job
    work(workspace, "flights", idle_s=0)

    job = get_job(workspace, job.id)
    assert (job.status, job.fraction, job.message) == ("done", 1, "1 file: 1 imported.")
    report = get_report(workspace, *job.result_ids)
    assert (report.label, report.entries[0].location) == ("first.csv", "first.csv")
    assert [flight.status for flight in list_flights(workspace)] == ["analysed"]
    assert not folder.exists()


def test_a_simulated_upload_is_analysed_beside_real_flights(workspace, write_csv):
    folder = workspace.new_upload_folder()
    write_csv(folder / "real.csv")
    header, *rows = write_csv(path := folder / "simulated.csv", 1).read_text().splitlines()
    path.write_text("\n".join([f"{header},Simulated", *(f"{row},1" for row in rows)]))
    submit(workspace, ImportTask((folder,)))
    work(workspace, "flights", idle_s=0)
    for simulated in (False, True):
        (flight,) = list_flights(workspace, FlightFilter(simulated=simulated))
        assert flight.status == "analysed"


def test_the_loss_curve_shows_while_it_runs(workspace, run_as_demo):
    def train(on_progress):
        on_progress(Progress(0.25, "Training", 3.0, 4.0))
        on_progress(Progress(0.5, "Training", 1.0, 2.0))
        (seen,) = wait_for(lambda: [job for job in list_jobs(workspace) if job.fraction == 0.5])
        return Outcome(f"{seen.status} {seen.training_loss} {seen.validation_loss}")

    assert run_as_demo(train).message == "running (3.0, 1.0) (4.0, 2.0)"


def test_a_fault_of_our_own_is_a_sentence_and_a_log(workspace, run_as_demo):
    job = run_as_demo(lambda _: 1 / 0)
    assert job.status == "failed"
    assert "ZeroDivisionError" in job.message
    assert "Traceback" not in job.message
    assert "Traceback" in (workspace.root / "errors.log").read_text()


def test_a_cancelled_job_can_be_restarted(workspace, add_many):
    job = submit(workspace, AnalyseTask(tuple(add_many(1))))
    cancel(workspace, job.id)
    work(workspace, "flights", idle_s=0)
    assert [flight.status for flight in list_flights(workspace)] == ["not_analysed"]
    assert restart(workspace, job.id).status == "queued"
    work(workspace, "flights", idle_s=0)
    assert get_job(workspace, job.id).message == "Analysed 1 flight."


def test_a_job_that_keeps_crashing_fails_visibly(workspace):
    job = submit(workspace, AnalyseTask())
    with workspace.catalog.writing() as session:
        row = session.get_one(JobRow, job.id)
        row.status, row.attempts = "running", MAX_ATTEMPTS
    work(workspace, "flights", idle_s=0)
    assert get_job(workspace, job.id).message.startswith("It was cut short")


def test_a_killed_worker_loses_nothing(workspace, write_csv, workers):
    folder = workspace.new_upload_folder()
    for number in range(6):
        write_csv(folder / f"{number}.csv", number)
    job = submit(workspace, ImportTask((folder,)))
    with background(workspace):
        wait_for(lambda: list_flights(workspace))
        workers[0].kill()
        wait_for(lambda: not get_job(workspace, job.id).active)
    assert get_job(workspace, job.id).status == "done"
    assert [flight.status for flight in list_flights(workspace)] == ["analysed"] * 6
    assert len(workers) >= 2
    assert all(worker.poll() is not None for worker in workers)


def test_training_can_be_cancelled_and_holds_up_no_other_job(workspace, add_many):
    ids = add_many(2)
    training = submit(workspace, TrainTask(Group(find_type(workspace, "Jet").id)))
    analysis = submit(workspace, AnalyseTask(tuple(ids)))
    with background(workspace):
        wait_for(lambda: get_job(workspace, analysis.id).status == "done")
        wait_for(lambda: get_job(workspace, training.id).status == "running")
        cancel(workspace, training.id)
        wait_for(lambda: not get_job(workspace, training.id).active)
    assert get_job(workspace, training.id).status == "cancelled"
    assert list_models(workspace) == []


def test_a_watched_file_goes_in_once_it_is_complete(workspace, write_csv, tmp_path):
    inbox = tmp_path / "inbox"
    path = write_csv(inbox / "week 1" / "flight.csv", rows=slice(1500))
    write_csv(inbox / "other.csv.part", 1)
    watcher = Watcher(workspace, inbox, settle_s=0)
    watcher.poll()
    write_csv(path)
    watcher.poll()
    assert list_jobs(workspace) == []

    watcher.poll()
    work(workspace, "flights", idle_s=0)
    (flight,) = list_flights(workspace)
    assert (flight.source, flight.status) == ("flight.csv", "analysed")
    assert flight.touchdown_s
    assert path.exists()

    after_restart = Watcher(workspace, inbox, settle_s=0)
    (inbox / "other.csv.part").rename(inbox / "other.csv")
    for _ in range(3):
        after_restart.poll()
    work(workspace, "flights", idle_s=0)
    assert [report.label for report in list_reports(workspace)] == ["other.csv", "flight.csv"]

    watching = Workspace(workspace.root, watched=inbox)
    assert watch_status(watching).files == 2
    shutil.rmtree(inbox)
    after_restart.poll()
    assert not watch_status(watching).reachable
    watching.catalog.close()
