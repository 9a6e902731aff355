from dataclasses import replace

from forewarn.service.annotating import (
    annotate_finding,
    annotate_span,
    withdraw_annotation,
)
from forewarn.service.annotations import get_annotation, list_annotations
from forewarn.service.review import decide

from .helpers import found, occurrences, verdicts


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
