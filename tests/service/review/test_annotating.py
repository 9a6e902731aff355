from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.access import Actor, ForbiddenError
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
from forewarn.service.fleet import has_flight
from forewarn.service.workspace import Workspace

from .helpers import found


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
