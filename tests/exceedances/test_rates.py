"""Event rates over a small catalog whose every flight is known."""

from dataclasses import replace
from datetime import datetime

import pytest

from forewarn.db.store import new_key
from forewarn.service.access import Actor
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding
from forewarn.service.cataloguing import add_flight, stage
from forewarn.service.events import (
    Selection,
    count_outstanding,
    event_rates,
    first_of_latest,
    readings,
)
from forewarn.service.findings import get_analysis
from forewarn.service.groups import find_type
from forewarn.service.workspace import Workspace

STEEP = Selection(rule="steep_bank")


@pytest.fixture
def workspace(tmp_path, jet, trainer):
    def banked(script, bank=33):
        return script.set("roll", 400, 410, bank).set("roll", 500, 510, bank)

    workspace = Workspace(tmp_path)
    fleet = [
        (banked(jet()), "Jet", "A", 1, {}),
        (banked(jet(), 40), "Jet", "B", 1, {}),
        (jet(), "Jet", "A", 2, {}),
        (jet().drop("roll"), "Jet", "B", 4, {}),
        (jet(), "Jet", "A", 5, {"date_doubtful": True}),
        (banked(trainer(), 50), "Trainer", "C", 1, {}),
        (banked(jet()), "Simulated jet", "S", 1, {"simulated": True}),
        (banked(jet()), "Jet", "A", 6, {}),  # never analysed
    ]
    for script, kind, aircraft, month, more in fleet:
        flight = script.flight()
        labels = {"type": kind, "aircraft": aircraft, "started": datetime(2020, month, 3), **more}
        flight = replace(
            flight, recording=replace(flight.recording, **labels), destination=f"K{aircraft * 3}"
        )
        (staged,) = stage(workspace.store, [flight], new_key())
        with workspace.catalog.writing() as session:
            add_flight(session, staged, None, None)
    assert not analyse_flights(workspace, range(1, len(fleet))).failures
    return workspace


def counts(rates):
    return {rate.key: (rate.with_event, rate.assessed, rate.not_assessed) for rate in rates}


def test_a_flight_counts_once_and_only_where_the_rule_was_assessed(workspace):
    rates = event_rates(workspace, STEEP)
    assert counts([rates.overall]) == {None: (2, 5, 2)}
    assert counts(rates.by_rule)["steep_bank"] == (2, 5, 2)
    assert rates.overall.share.lower == pytest.approx(0.0527, abs=1e-4)
    assert counts(rates.by["aircraft"]) == {"A": (1, 3, 1), "B": (1, 1, 1), "C": (0, 1, 0)}
    assert counts(rates.by["destination"])["KBBB"] == (1, 1, 1)
    assert [event.severity for event in rates.worst] == ["medium", "medium", "low", "low"]
    assert count_outstanding(workspace, None) == 1


def test_months_with_flights_and_no_events_stay(workspace):
    months = event_rates(workspace, STEEP).by["month"]
    assert list(counts(months).items()) == [
        ("2020-01", (2, 3, 0)),
        ("2020-02", (0, 1, 0)),
        ("2020-04", (0, 0, 1)),
        ("2020-06", (0, 0, 1)),
        (None, (0, 1, 0)),
    ]
    assert (months[1].share.value, months[2].share) == (0, None)


def test_severity_and_verdicts_decide_what_counts(workspace):
    assert event_rates(workspace, replace(STEEP, least_severity="medium")).overall.with_event == 1
    annotate_finding(workspace, get_analysis(workspace, 6).findings[0].id, verdict="confirmed")
    assert event_rates(workspace, Selection()).overall.with_event == 3
    for finding in get_analysis(workspace, 1).findings:
        annotate_finding(workspace, finding.id, verdict="false_alarm")
    assert counts([event_rates(workspace, Selection()).overall]) == {None: (2, 6, 1)}


def test_simulated_flights_stand_apart(workspace):
    simulated = find_type(workspace, "Simulated jet").id
    assert "S" not in counts(event_rates(workspace, Selection()).by["aircraft"])
    assert counts(event_rates(workspace, Selection(simulated)).by["aircraft"]) == {"S": (1, 1, 0)}
    landings = readings(workspace, find_type(workspace, "Jet").id)["touchdown_speed"]
    assert [reading.month for reading in landings] == [
        "2020-01",
        "2020-01",
        "2020-02",
        "2020-04",
        None,
    ]


def test_a_managers_rates_point_at_no_flight_and_a_large_fleet_is_bounded(workspace, monkeypatch):
    manager = workspace.acting_as(Actor("manager", "manager"))
    jets = Selection(find_type(workspace, "Jet").id)
    own, shown = event_rates(workspace, jets), event_rates(manager, Selection())
    # The fleet less the jets would be the one trainer.
    assert shown == replace(event_rates(manager, jets), withheld=1)
    assert (shown.overall, shown.worst, "aircraft" in shown.by) == (own.overall, [], False)
    assert len(own.by["month"]) > len(shown.by["month"])
    for groups in shown.by.values():
        assert min(rate.assessed for rate in groups) >= 5
        assert sum(rate.with_event for rate in groups) == own.overall.with_event

    assert first_of_latest(workspace, None) == 0
    monkeypatch.setattr("forewarn.service.events.USUAL_FLIGHTS", 4)
    latest = Selection(first_id=first_of_latest(workspace, None))
    overall = event_rates(workspace, latest).overall
    assert overall.assessed + overall.not_assessed == 4
    assert event_rates(manager, latest) is None
