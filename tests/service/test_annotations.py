import csv
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook
from sqlalchemy import event, select

from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.findings import Finding
from forewarn.service import training_sets
from forewarn.service.access import Actor, ForbiddenError
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import (
    ConflictError,
    add_comment,
    annotate_finding,
    annotate_span,
    edit_annotation,
    withdraw_annotation,
)
from forewarn.service.annotations import get_annotation, list_annotations
from forewarn.service.corrective_actions import (
    add_action,
    count_open_actions,
    edit_action,
    list_actions,
)
from forewarn.service.demo import remove_demo
from forewarn.service.editing import AnnotatedError, delete_flights
from forewarn.service.findings import get_analysis, replace_findings
from forewarn.service.fleet import FlightFilter, get_summary, has_flight
from forewarn.service.groups import Group
from forewarn.service.precision import measure_precision
from forewarn.service.review import count_queue, decide, list_queue
from forewarn.service.review_exports import export_annotations, export_findings
from forewarn.service.workspace import Workspace


def found(start_s, end_s, kind="precursor", severity="low", rule=None, variable="pitch", **more):
    summary = f"{kind} at {start_s}"
    return Finding(kind, start_s, end_s, start_s + 1, severity, (variable,), summary, rule, **more)


@pytest.fixture
def plant(workspace):
    """Stands in for an analysis that finds just these, and gives their ids by start."""

    def analyse(flight_id, *findings):
        if get_analysis(workspace, flight_id) is None:
            assert not analyse_flights(workspace, [flight_id]).failures
        coverage = get_analysis(workspace, flight_id).coverage
        with workspace.catalog.writing() as session:
            flight = session.get(FlightRow, flight_id)
            replace_findings(session, flight, "default", findings, coverage)
        return [finding.id for finding in get_analysis(workspace, flight_id).findings]

    return analyse


@pytest.fixture
def flight(add, recordings):
    return add(recordings[0], span=(0, 1500))


@pytest.fixture
def people(workspace):
    return [workspace.acting_as(Actor(name, "investigator")) for name in ("first", "second")]


def verdicts(workspace, flight_id):
    return [finding.verdict for finding in get_analysis(workspace, flight_id).findings]


def occurrences(workspace):
    with workspace.catalog.reading() as session:
        counted = select(AnnotationRow.start_s).filter_by(occurrence=True)
        return sorted(session.scalars(counted))


def test_every_change_keeps_its_author_and_outlasts_a_restart(workspace, flight, plant, people):
    first, second = people
    (finding,) = plant(flight, found(600, 630))
    made = annotate_finding(
        first, finding, verdict="Needs follow-up", category="Flight Crew", severity="b", note="One"
    )
    edit_annotation(second, made.id, verdict="confirmed", likelihood="occasional", note="Two")
    add_comment(first, made.id, " Agreed.\r\n")
    action = add_action(second, made.id, "Brief the crews", "Training", "2030-04-30")
    edit_action(first, action.id, done=True)

    reopened = Workspace(workspace.root)
    (stored,) = list_annotations(reopened, flight)
    reopened.catalog.close()
    assert (stored.verdict, stored.category, stored.region) == (
        "confirmed",
        "flight crew",
        "intolerable",
    )
    assert [(c.author, c.text) for c in stored.comments] == [("first", "Agreed.")]
    assert [(a.owner, a.due, a.done) for a in stored.actions] == [
        ("Training", date(2030, 4, 30), True)
    ]
    assert [c.author for c in stored.history] == ["first", "second", "first", "second", "first"]
    assert stored.history[1].before == {"verdict": "follow_up", "likelihood": None, "note": "One"}
    age = datetime.now(UTC).replace(tzinfo=None) - stored.history[0].made_at
    assert timedelta(0) <= age < timedelta(minutes=5)


def test_bad_input_is_named_and_stores_nothing(workspace, flight, plant):
    (finding,) = plant(flight, found(600, 630))
    refusals = {
        "verdict is one of": {"verdict": "maybe"},
        "likelihood is one of": {"likelihood": 6},
        "has no colour": {"colour": "red"},
        "10,001 characters": {"note": "x" * 10_001},
        "an owner and a due date": {"verdict": "confirmed", "action": "Do it"},
        "year-month-day": {"action": "Do it", "owner": "Training", "due": "03/04/2030"},
    }
    for message, fields in refusals.items():
        with pytest.raises(ForewarnError, match=message):
            annotate_finding(workspace, finding, **fields)
    for span in ((20, 10), (9000, 9100), (float("nan"), 10)):
        with pytest.raises(ForewarnError, match="no span of flight"):
            annotate_span(workspace, flight, *span, note="Lost")
    with pytest.raises(ForbiddenError):
        annotate_finding(workspace.acting_as(Actor("third", "manager")), finding, note="No")
    assert list_annotations(workspace, withdrawn=True) == []
    assert annotate_finding(workspace, finding, note="a\0b\ud800").note == "ab?"


def test_of_two_edits_at_once_one_is_refused_and_both_texts_stay(workspace, flight, plant, people):
    (finding,) = plant(flight, found(600, 630))

    def write(person):
        try:
            annotate_finding(person, finding, version=0, note=f"By {person.actor.name}")
        except ConflictError as error:
            return str(error)

    with ThreadPoolExecutor(2) as pool:
        (refusal,) = filter(None, pool.map(write, people))
    (stored,) = list_annotations(workspace)
    assert f"{stored.changed_by} changed this" in refusal
    assert stored.note == f"By {stored.changed_by}"
    assert [c.what for c in stored.history] == ["edit", "conflict"]
    assert {c.after["note"] for c in stored.history} == {"By first", "By second"}


def test_what_is_no_conflict(workspace, flight, plant, people):
    first, second = people
    (finding,) = plant(flight, found(600, 630))
    annotate_finding(first, finding, verdict="confirmed")
    annotate_finding(first, finding, version=0, note="Typed before my own verdict")
    stored = annotate_finding(second, finding, version=0, verdict="confirmed", comment="So it is")
    assert (stored.version, len(stored.comments)) == (2, 1)

    action = add_action(first, stored.id, "Draft", "Training", date(2030, 1, 1))
    edit_action(first, action.id, version=0, text="Mine")
    with pytest.raises(ConflictError, match="first changed this action"):
        edit_action(second, action.id, version=0, text="Theirs")
    stored = get_annotation(workspace, stored.id)
    assert (stored.actions[0].text, stored.history[-1].after["text"]) == ("Mine", "Theirs")


def test_an_annotation_follows_its_finding_as_analyses_change(workspace, flight, plant):
    (finding,) = plant(flight, found(600, 660))
    made = annotate_finding(workspace, finding, verdict="confirmed", comment="Kept")

    plant(flight, found(610, 640, "stall", rule="stall"))
    assert verdicts(workspace, flight) == [None]
    assert get_annotation(workspace, made.id).finding_ids == ()
    assert occurrences(workspace) == [600]

    early, late = plant(flight, found(590, 615), found(640, 670))
    assert get_annotation(workspace, made.id).finding_ids == (early, late)
    annotate_finding(workspace, late, verdict="false_alarm")
    assert verdicts(workspace, flight) == ["confirmed", "false_alarm"]

    (whole,) = plant(flight, found(600, 670))
    annotate_finding(workspace, whole, verdict="intentional")
    assert {one.verdict for one in list_annotations(workspace)} == {"intentional"}
    assert (occurrences(workspace), get_annotation(workspace, made.id).comments[0].text) == (
        [],
        "Kept",
    )


def test_a_dismissal_reaches_no_finding_that_it_was_not_about(workspace, flight, plant):
    dismissed, confirmed = plant(flight, found(600, 700), found(720, 730))
    annotate_finding(workspace, dismissed, verdict="false_alarm")
    annotate_finding(workspace, confirmed, verdict="confirmed")

    plant(flight, found(400, 602, severity="high"), found(610, 690))
    assert verdicts(workspace, flight) == [None, "false_alarm"]
    (merged,) = plant(flight, found(600, 730))
    assert verdicts(workspace, flight) == ["confirmed"]
    annotate_finding(workspace, merged, verdict="false_alarm")
    assert (verdicts(workspace, flight), occurrences(workspace)) == (["false_alarm"], [])


def test_two_sensors_that_fail_together_are_judged_apart(workspace, flight, plant):
    both = [
        found(600, 660, "sensor_fault", rule="sensor_stuck", variable=v) for v in ("n1_1", "roll")
    ]
    annotate_finding(workspace, plant(flight, *both)[0], verdict="false_alarm")
    plant(flight, *(replace(one, rule="sensor_drift") for one in both))
    assert verdicts(workspace, flight) == ["false_alarm", None]


def test_a_marked_span_attaches_to_a_later_finding_that_it_covers(workspace, flight, plant):
    made = annotate_span(workspace, flight, 600, 700, verdict="confirmed", note="Missed")
    assert occurrences(workspace) == [600]
    inside, _ = plant(flight, found(620, 650), found(695, 800, "exceedance", rule="bank"))
    assert verdicts(workspace, flight) == ["confirmed", None]
    annotate_finding(workspace, inside, verdict="sensor_fault")
    assert get_annotation(workspace, made.id).verdict == "confirmed"
    withdraw_annotation(workspace, made.id)
    assert (occurrences(workspace), verdicts(workspace, flight)) == ([], ["sensor_fault", None])
    assert get_annotation(workspace, made.id).history[-2].before["note"] == "Missed"


def test_an_episode_counts_once_by_its_gravest_assessment(workspace, flight, plant):
    stall = found(630, 640, "stall", "high", "stall")
    ids = plant(flight, found(600, 625), stall, found(900, 910))
    decide(workspace, ids, "confirmed")
    assert occurrences(workspace) == [630, 900]
    annotate_finding(workspace, ids[0], severity="C")
    assert occurrences(workspace) == [600, 900]


def test_deleting_an_annotated_flight_takes_a_second_step(
    workspace, flight, add, recordings, plant
):
    demo = add(recordings[1], "Demo", simulated=True, aircraft="B", span=(0, 1500))
    (finding,) = plant(flight, found(600, 630))
    annotate_finding(workspace, finding, verdict="false_alarm")
    annotate_span(workspace, demo, 600, 610, note="Mine")
    with pytest.raises(AnnotatedError, match="have 2 annotations"):
        delete_flights(workspace, [flight, demo])
    with pytest.raises(AnnotatedError):
        remove_demo(workspace)
    assert len(list_annotations(workspace)) == 2

    remove_demo(workspace, with_annotations=True)
    annotate_finding(workspace, finding, verdict=None)
    delete_flights(workspace, [flight])
    assert not any(has_flight(workspace, one) for one in (flight, demo))


def test_open_actions_come_by_due_date(workspace, flight):
    made = annotate_span(workspace, flight, 600, 610, action="Later", owner="A", due="2999-01-01")
    late = add_action(workspace, made.id, "Sooner", "B", "2001-01-01")
    assert [(one.action.text, one.action.overdue) for one in list_actions(workspace)] == [
        ("Sooner", True),
        ("Later", False),
    ]
    assert count_open_actions(workspace) == (2, 1)
    with pytest.raises(ForewarnError, match="still open"):
        withdraw_annotation(workspace, made.id)
    edit_action(workspace, late.id, done=True)
    assert [one.action.id for one in list_actions(workspace, done=True)] == [late.id]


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

    with workspace.catalog.reading() as session:
        event.listen(session.get_bind(), "before_cursor_execute", explain)
    list_queue(workspace)
    decide(workspace, [finding], "confirmed", comment="Seen")
    growing = ("findings", "flights", "annotations", "annotation_changes", "judgements", "analyses")
    assert any("judgements" in plan for plan in plans)
    assert {*re.findall(r"(?:SCAN|Seq Scan on) (\w+)", "\n".join(plans))} & {*growing} == set()


def test_precision_is_kept_for_each_version_of_a_model(workspace, flight, plant):
    def score_with(version):
        texts = dict.fromkeys(("aircraft_class", "files"), "transport")
        numbers = dict.fromkeys(("seed", "flight_count", "validation_rmse"), 1)
        flags = {"simulated": False, "automatic": False, "flight_ids": [], "variables": []}
        model = ModelRow(
            scope="shared", method="default", version=version, **texts, **numbers, **flags
        )
        with workspace.catalog.writing() as session:
            session.add(model)
            session.flush()
            session.get(AnalysisRow, (flight, "default")).model_id = model.id
        return model.id

    plant(flight)
    old = score_with(1)
    banks = [found(100 * n, 100 * n + 5, "exceedance", rule="bank_high") for n in range(5, 10)]
    ids = plant(flight, found(300, 330), found(400, 430), *banks)
    given = ["confirmed", "false_alarm", "confirmed", "confirmed", "sensor_fault", "intentional"]
    for finding, verdict in zip(ids, given, strict=False):
        annotate_finding(workspace, finding, verdict=verdict)
    (rule,) = measure_precision(workspace).rules
    assert (rule.right, rule.wrong, rule.verdicts["intentional"]) == (2, 1, 1)
    # The exact interval for 2 of 3.
    assert (rule.precision.lower, rule.precision.upper) == pytest.approx((0.0943, 0.9916), abs=1e-4)

    new = score_with(2)
    plant(flight, found(305, 335), banks[0])
    measured = measure_precision(workspace)
    assert [(m.model_id, m.right, m.wrong) for m in measured.models] == [(new, 1, 0), (old, 1, 1)]
    assert [(rule.right, rule.wrong) for rule in measured.rules] == [(1, 0)]
    assert measure_precision(workspace, simulated=True).models == []


def test_verdicts_choose_the_next_training_set(workspace, add_many, plant, monkeypatch):
    flights = add_many(7, span=(0, 1200))
    for flight_id, verdict in zip(
        flights, ("confirmed", "sensor_fault", "follow_up"), strict=False
    ):
        annotate_span(workspace, flight_id, 600, 610, verdict=verdict)

    def chosen():
        group = Group(get_summary(workspace, flights[0]).type_id)
        with workspace.catalog.reading() as session:
            return training_sets.training_set(session, group)

    assert chosen() == flights[3:]
    monkeypatch.setattr(training_sets, "MAX_FLIGHTS", 2)
    assert flights[-1] not in chosen()
    decide(workspace, plant(flights[-1], found(600, 630)), "false_alarm")
    assert chosen() == [flights[3], flights[-1]]


HOSTILE = ['=HYPERLINK("http://example.org")', "+1", "-1", "@SUM(A1)", "<r><t>bold</t></r>"]


def test_exports_keep_text_as_text(workspace, add, recordings, plant, tmp_path):
    flight = add(recordings[0], source="=1+1.csv", span=(0, 1500))
    with pytest.raises(ForewarnError, match="not been analysed"):
        export_findings(workspace, tmp_path / "findings.csv", flight_id=flight)
    ids = plant(flight, *(found(100 * n, 100 * n + 5) for n in range(3, 9)))
    for finding, note in zip(ids, HOSTILE, strict=False):
        annotate_finding(workspace, finding, note=note, action=note, owner="°", due="2030-04-30")

    assert export_findings(workspace, tmp_path / "findings.csv") == 6
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["note"] for row in rows] == [*(f"'{n}" for n in HOSTILE[:4]), HOSTILE[4], ""]
    assert (rows[0]["source"], float(rows[0]["start_s"])) == ("'=1+1.csv", 300)

    assert export_annotations(workspace, tmp_path / "annotations.XLSX") == 5
    book = CalamineWorkbook.from_path(tmp_path / "annotations.XLSX")
    assert book.sheet_names == ["Annotations", "Actions", "History", "About"]
    headers, *actions = book.get_sheet_by_name("Actions", load_merged_cells=False).to_python()
    assert [row[headers.index("action")] for row in actions] == HOSTILE
    assert actions[0][headers.index("due")] == date(2030, 4, 30)
    with pytest.raises(ForewarnError, match=r"must be \.csv or \.xlsx"):
        export_findings(workspace, tmp_path / "findings.pdf")


def test_free_text_does_not_name_the_crew(workspace, add, recordings, plant, people, tmp_path):
    flight = add(replace(recordings[0], aircraft="N482XP"), span=(0, 1500))
    (finding,) = plant(flight, found(600, 630))
    texts = dict.fromkeys(("note", "comment", "action", "owner"), "N482XP on 2020-03-14")
    annotate_finding(workspace, finding, **texts, due="2030-04-30")
    with pytest.raises(ConflictError):
        annotate_finding(
            people[0], finding, version=0, **texts | {"note": "N482XP"}, due="2030-04-30"
        )
    for export in (export_findings, export_annotations):
        export(people[1], tmp_path / "export.csv")
        assert "N482XP" not in (tmp_path / "export.csv").read_text()
    shown = repr((list_annotations(people[1]), list_actions(people[1])))
    assert [secret for secret in ("N482XP", "2020-03-14") if secret in shown] == []
    assert list_annotations(workspace)[0].note == "N482XP on 2020-03-14"
    own = annotate_span(people[0], flight, 700, 710, note="N482XP again")
    assert (own.note, get_annotation(people[1], own.id).note) == (
        "N482XP again",
        "[aircraft] again",
    )


def test_an_edit_keeps_what_was_hidden_from_the_editor(workspace, flight, people):
    note = "N482XP hit a gull on 2020-03-14. N915KD saw it."
    made = annotate_span(
        workspace, flight, 600, 610, note=note, action="Check N482XP", owner="A", due="2030-04-30"
    )
    edits = {
        "[aircraft] hit two gulls on [a day in 2020-03]. [aircraft] saw it.": note.replace(
            "a gull", "two gulls"
        ),
        "[aircraft] saw it, [a day in 2020-03].": "N915KD saw it, 2020-03-14.",
    }
    for typed, whole in edits.items():
        seen = edit_annotation(people[0], made.id, note=typed)
        assert (seen.note, get_annotation(workspace, made.id).note) == (typed, whole)
    with pytest.raises(ForewarnError, match="hidden from you"):
        edit_annotation(people[0], made.id, note="x[aircraft] saw it.")
    with pytest.raises(ConflictError):
        edit_annotation(people[1], made.id, version=1, note="[aircraft] saw nothing.")
    edit_action(people[1], made.actions[0].id, text="Check [aircraft] twice")
    assert get_annotation(workspace, made.id).actions[0].text == "Check N482XP twice"
    assert not re.search("N482XP|N915KD|03-14", repr([*map(list_annotations, people)]))


def test_the_manuals_example_runs(workspace, add, stalling, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "review.md").read_text(encoding="utf-8")
    analyse_flights(workspace, [flight := add(stalling)])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("forewarn.service.workspace.Workspace", lambda: workspace)
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], {})
    assert "Ask the gatekeeper" in Path(f"flight-{flight}.html").read_text(encoding="utf-8")
    assert "follow_up" in verdicts(workspace, flight)
