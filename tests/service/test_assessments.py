"""Keeping and printing them. The engine's tests cover what they measure."""

import json

import pytest

from forewarn.cli.main import app
from forewarn.engine.precursors.study import Study, StudyCase
from forewarn.service.assessments import list_evaluations, list_studies
from forewarn.service.groups import Group, find_type
from forewarn.service.jobs import get_job, submit
from forewarn.service.tasks import EvaluateTask, StudyTask
from forewarn.service.worker import work


@pytest.fixture
def command(workspace, capfd):
    def run(*arguments):
        app([*arguments, "--workspace", str(workspace.root)], standalone_mode=False)
        return capfd.readouterr().out

    return run


@pytest.fixture
def as_job(workspace):
    def run(kind):
        job = submit(workspace, kind(Group(find_type(workspace, "Jet").id)))
        work(workspace, "models", idle_s=0)
        return get_job(workspace, job.id)

    return run


def test_an_evaluation_is_kept_and_printed(
    workspace, add_many, trainer, monkeypatch, command, as_job
):
    monkeypatch.setattr(
        "forewarn.engine.evaluation.evaluate.train_precursors", lambda *_, **__: trainer.good
    )
    add_many(2)
    refused = as_job(EvaluateTask)
    assert (refused.status, "needs 3 flights" in refused.message) == ("failed", True)

    add_many(1, span=(0, 2000))
    text = command("evaluate", "--method", "paper")
    (kept,) = list_evaluations(workspace)
    assert (kept.label, kept.method, len(kept.result.flights)) == ("Jet", "paper", 3)
    overall = kept.result.overall
    assert overall.planted > 0
    assert f"{overall.found} of {overall.planted}" in text
    assert f"False alarms an hour: {kept.result.false_alarms_an_hour.value:.2f} (" in text


def test_a_study_is_kept_and_printed(workspace, add_many, monkeypatch, command, as_job):
    cases = (StudyCase((35, 30, 25, 30, 35), 0.011, 0.022, 7),)
    made = Study(0, ("pitch",), 2, 1, cases, cases, (0.5, 0.011), (0.6, 0.022))
    monkeypatch.setattr("forewarn.service.assessments.run_study", lambda *_, **__: made)
    add_many(3)
    job = as_job(StudyTask)
    assert [(study.id, study.result) for study in list_studies(workspace)] == [
        (*job.result_ids, made)
    ]
    assert "35-30-25-30-35  0.0110" in command("study")
    assert json.loads(command("study", "--json"))[0]["widths"][0]["validation_rmse"] == 0.022
    assert list_evaluations(workspace) == []
