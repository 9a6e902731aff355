import re
from pathlib import Path

import pytest
from sqlalchemy import event

from forewarn.service.analysis import analyse_flights
from forewarn.service.annotations import list_annotations
from forewarn.service.fleet import get_summary
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.review import count_queue, decide, list_queue

from .helpers import found, verdicts


@pytest.mark.parametrize(("few", "some"), [(1, 1), (0, 1), (0, 0)])
def test_the_queue_ranks_filters_and_pages(workspace, flight, plant, monkeypatch, few, some):
    monkeypatch.setattr("forewarn.service.review._FEW_FLIGHTS", few)
    monkeypatch.setattr("forewarn.service.review._SOME_FLIGHTS", some)
    low, bank, stall, practised, medium = plant(
        flight,
        found(300, 310),
        found(600, 620, "exceedance", "low", "bank"),
        found(615, 630, "stall", "high", "stall"),
        found(800, 810, "stall", "high", "stall", intentional=True),
        found(900, 910, severity="medium"),
    )

    def queue(after=None, **where):
        episodes = list_queue(workspace, FlightFilter(**where), after=after)
        return [episode.finding_ids for episode in episodes]

    assert queue() == [(bank, stall), (practised,), (medium,), (low,)]
    assert queue(list_queue(workspace, limit=2)[-1].position) == [(medium,), (low,)]
    assert queue(severity="high", kind="stall") == [(stall,), (practised,)]
    assert (queue(rule="bank"), queue(plan="KAAA-KBBB")) == ([(bank,)], [])
    decide(workspace, [bank, low], "false_alarm")
    assert (queue()[0], count_queue(workspace)) == ((stall,), 3)
    assert queue(verdict="false_alarm") == [(bank,), (low,)]
    decide(workspace, [stall, practised, medium], "intentional")
    assert (queue(), get_summary(workspace, flight).concern) == ([], 0)


def test_a_verdict_from_a_stale_queue_does_not_overrule(workspace, flight, plant, people):
    first, second = people
    one, other = plant(flight, found(600, 630), found(900, 930))
    decide(first, [one], "confirmed", was=[None])
    decision = decide(second, [one, other, 999], "false_alarm", was=[None] * 3, comment="Gusts")
    assert (decision.decided, decision.contested, decision.gone) == ([other], {one: "first"}, [999])
    assert verdicts(workspace, flight) == ["confirmed", "false_alarm"]
    assert [a.comments[0].text for a in list_annotations(workspace)] == ["Gusts"] * 2


def test_a_verdict_and_the_queue_read_no_table_whole(workspace, flight, plant, database):
    (finding,) = plant(flight, found(600, 630))
    plans = []

    def explain(_connection, cursor, statement, parameters, _context, many):
        if statement.startswith(("SELECT", "UPDATE", "DELETE")) and not many:
            if database == "postgresql":  # which would rightly scan tables as small as these
                cursor.connection.execute("SET enable_seqscan = off")
            asking = "EXPLAIN QUERY PLAN" if database == "sqlite" else "EXPLAIN"
            rows = cursor.connection.execute(f"{asking} {statement}", parameters)
            plans.extend(row[-1] for row in rows)

    for opened in (workspace.catalog.reading, workspace.catalog.writing):
        with opened() as session:
            event.listen(session.get_bind(), "before_cursor_execute", explain)
    list_queue(workspace)
    decide(workspace, [finding], "confirmed", comment="Seen")
    growing = ("findings", "flights", "annotations", "annotation_changes", "judgements", "analyses")
    assert any("judgements" in plan for plan in plans)
    assert {*re.findall(r"(?:SCAN|Seq Scan on) (\w+)", "\n".join(plans))} & {*growing} == set()


def test_the_manuals_example_runs(workspace, add, stalling, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs" / "review.md").read_text(encoding="utf-8")
    analyse_flights(workspace, [flight := add(stalling)])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("forewarn.service.workspace.Workspace", lambda: workspace)
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], {})
    assert "Ask the gatekeeper" in Path(f"flight-{flight}.html").read_text(encoding="utf-8")
    assert "follow_up" in verdicts(workspace, flight)
