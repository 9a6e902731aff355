"""A flight is analysed again, or deleted, between two steps of a request that reads it."""

import shutil

import pytest

from forewarn.dashboard import report
from forewarn.dashboard.components import evidence, finding_context
from forewarn.engine.errors import ForewarnError
from forewarn.service import findings, flights, phase_bands, plans
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding
from forewarn.service.editing import delete_flights
from forewarn.service.fleet import list_flights
from forewarn.service.groups import Group
from forewarn.service.review import list_queue
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace


@pytest.fixture
def workspace(demo_folder, tmp_path):
    return Workspace(shutil.copytree(demo_folder, tmp_path / "workspace"))


@pytest.fixture
def episode(workspace):
    return list_queue(workspace)[0]


@pytest.fixture
def just_before(monkeypatch):
    """`just_before(module, name, change)` makes the change once, as that step is about to run."""
    due = []

    def arrange(module, name, change):
        step = getattr(module, name)
        due.append(change)

        def overtaken(*arguments):
            if due:
                due.pop()()
            return step(*arguments)

        monkeypatch.setattr(module, name, overtaken)

    yield arrange
    assert not due


@pytest.fixture
def analyse(workspace, episode):
    return lambda: analyse_flights(workspace, [episode.flight.id])


def test_the_context_of_a_replaced_finding_is_empty(
    workspace, server_of, episode, analyse, just_before
):
    client = server_of(workspace).test_client()
    address = f"/flights/{episode.flight.id}/context?finding={episode.finding_ids[0]}"
    assert "Similar findings" in client.get(address).json
    just_before(finding_context, "similar_findings", analyse)
    answer = client.get(address)
    assert (answer.status_code, answer.json) == (200, "")


def test_replaced_scores_are_not_called_damaged(workspace, episode, analyse, just_before):
    before = findings.load_scores(workspace, episode.flight.id)
    just_before(findings, "read_scores", analyse)
    assert findings.load_scores(workspace, episode.flight.id).variables == before.variables


def test_a_lasting_failure_comes_out_while_the_catalog_keeps_changing(
    workspace, episode, monkeypatch
):
    def damaged(path):
        annotate_finding(workspace, episode.finding_ids[0], comment="Another")
        raise ForewarnError("damaged")

    monkeypatch.setattr(findings, "read_scores", damaged)
    with pytest.raises(ForewarnError, match="damaged"):
        findings.load_scores(workspace, episode.flight.id)


@pytest.mark.parametrize(
    ("read", "step"), [(flights.get_flight, "list_signals"), (flights.load_flight, "read_signals")]
)
def test_a_deleted_flight_is_not_called_damaged(workspace, episode, just_before, read, step):
    just_before(flights, step, lambda: delete_flights(workspace, [episode.flight.id]))
    with pytest.raises(NotFoundError, match="There is no flight"):
        read(workspace, episode.flight.id)


@pytest.mark.parametrize(
    ("module", "step", "flights_read"),
    [
        (plans, "list_signals", lambda w, group, own: plans.band_variables(w, group)),
        (plans, "read_flight", lambda w, group, own: plans.percentile_bands(w, group, ["pitch"])),
        (phase_bands, "read_flight", lambda w, _, own: phase_bands.phase_band(w, own, 0, "pitch")),
    ],
    ids=["variables", "plan", "phase"],
)
def test_a_band_does_without_a_deleted_flight(
    workspace, just_before, monkeypatch, module, step, flights_read
):
    monkeypatch.setattr(phase_bands, "FEWEST_FLIGHTS", 2)
    own, *_, newest = sorted(list_flights(workspace), key=lambda flight: flight.id)
    just_before(module, step, lambda: delete_flights(workspace, [newest.id]))
    assert flights_read(workspace, Group(own.type_id), own.id)


def test_a_report_holds_one_analysis_alone(workspace, episode, analyse, just_before, tmp_path):
    def analyse_and_decide():
        analyse()
        finding = findings.get_analysis(workspace, episode.flight.id).findings[0]
        annotate_finding(workspace, finding.id, note="Of the new analysis")

    just_before(evidence, "load_scores", analyse_and_decide)
    report.write_report(workspace, path := tmp_path / "report.html", episode.flight.id)
    assert "Of the new analysis" in path.read_text(encoding="utf-8")


def test_a_report_on_a_replaced_finding_is_refused(
    workspace, episode, analyse, just_before, tmp_path
):
    just_before(report, "get_analysis", analyse)
    with pytest.raises(NotFoundError, match="analysed again"):
        report.write_report(workspace, tmp_path / "report.html", finding_id=episode.finding_ids[0])
    assert not (tmp_path / "report.html").exists()


def test_the_queue_is_told_to_read_again_once_a_flight_is_deleted(workspace, server_of, episode):
    delete_flights(workspace, [episode.flight.id])
    address = f"/review/flights/{episode.flight.id}?finding={episode.finding_ids[0]}"
    answer = server_of(workspace).test_client().get(address)
    assert (answer.status_code, answer.json) == (200, None)
