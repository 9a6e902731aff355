"""Real recordings, with the default rules and no model."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.exceedances.measurements import MEASURES, measure
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.variables import lookup, per_engine

FLAME_OUT = {"fuel_flow": (0, 1.5), "n1": (0.2, 10), "n2": (0.15, 15), "egt": (0.3, 15)}
ROLLBACK = {"fuel_flow": (0.3, 10), "n1": (0.4, 12), "n2": (0.7, 12), "egt": (0.8, 12)}


def serious(findings):
    return [finding for finding in findings if finding.kind in ("stall", "upset")]


def changed(flight, channels, **more):
    return replace(flight, recording=replace(flight.recording, channels=channels, **more))


def without(flight, *stems):
    kept = {n: channel for n, channel in flight.channels.items() if not n.startswith(stems)}
    return changed(flight, kept, type=None)


def middle_of_cruise(flight):
    """Of the time at the highest level, leaving out where the crew was changing the power."""
    altitude, lever = flight.channels["altitude"], flight.channels["pla_1"]
    level_s = altitude.time_s[altitude.values > np.nanmax(altitude.values) - 200][::40]
    steady_s = [t for t in level_s if np.ptp(lever.between(t - 40, t + 8).values) < 5]
    return steady_s[len(steady_s) // 2]


def test_the_fatal_g650_run_is_raised_in_time_and_the_normal_run_is_not(real, judge):
    normal, fatal = real("ntsb/486142.csv")
    assert [finding.rule for finding in judge(normal).findings] == ["thrust_split"]
    in_time = [finding for finding in judge(fatal).findings if finding.raised_s <= 503]
    assert {finding.rule for finding in in_time} == {"bank_below_100", "stall_warning"}
    assert not any(finding.intentional for finding in in_time)
    unwarned = judge(without(fatal, "stall_warning", "aoa")).findings
    assert unwarned[0].raised_s <= 503
    assert serious(unwarned)


def test_the_g650_roll_off_is_found(real, judge):
    (flight,) = real("ntsb/486144.csv")
    (finding,) = (found for found in judge(flight).findings if found.variables == ("roll",))
    assert "bank reached 8.3°" in finding.summary


def test_the_uneventful_g_iv_flight(real, judge):
    (flight,) = real("ntsb/570991.xlsx")
    analysis = judge(flight)
    assert not serious(analysis.findings)
    assert all(finding.severity == "low" for finding in analysis.findings)
    assert not next(entry for entry in analysis.coverage if entry.check == "stall").assessed


def test_the_a320_pitch_is_no_upset(real, judge):
    (flight,) = real("a320")
    analysis = judge(flight)
    assert not [finding for finding in analysis.findings if "pitch" in finding.variables]
    assert "flight path" in next(c for c in analysis.coverage if c.check == "upset_nose_up").reason


def test_the_a320_pitch_is_no_stall_in_a_file_that_starts_in_cruise(real, judge):
    (flight,) = real("a320")
    (later,) = find_flights(changed(flight, between(flight.channels, 4000, np.inf)).recording)
    assert not [finding for finding in judge(later).findings if "pitch" in finding.variables]


def test_labelled_stalls_are_found_without_the_columns_that_labelled_them(data, real, judge):
    with (data / "ngafid" / "events.csv").open() as table:
        labels = [(int(row["start_line"]), int(row["end_line"])) for row in csv.DictReader(table)]
    flights = {f.recording.source.split("_")[-1]: f for f in real("ngafid/labelled.zip")}
    stalls = {}
    for name, flight in flights.items():
        known = {n: channel for n, channel in flight.channels.items() if lookup(n) and n != "aoa"}
        stalls[name] = serious(judge(changed(flight, known)).findings)
    assert stalls["7.csv"] == stalls["6298.csv"] == []
    assert len(labels) == 8
    for first, last in labels:
        assert any(f.start_s <= last and first <= f.end_s for f in stalls["4171.csv"])
    assert all(found.intentional for found in stalls["4171.csv"])
    assert len(stalls["4171.csv"]) <= 5  # NGAFID's index also touches 1 at row 2249, at 29 kt


@pytest.mark.parametrize("name", ["pa46", "sr22t", "da42", "pa28", "pa44", "c172s_b", "untyped"])
def test_altimeter_resets_and_sideslips_are_no_stalls(real, judge, name):
    for flight in real(f"garmin/{name}.zip"):
        findings = judge(flight).findings
        assert not serious(findings)
        assert not [finding for finding in findings if finding.severity == "high"]
        assert len(findings) <= 2 + len(flight.airborne) / 2


@pytest.mark.parametrize("lacking", [(), ("vertical_speed", "radio_height", "aoa", "on_ground")])
def test_routine_airline_flights_have_few_events_and_none_serious(real, judge, lacking):
    flights = [without(flight, *lacking) if lacking else flight for flight in real("dashlink")]
    findings = [finding for flight in flights for finding in judge(flight).findings]
    assert not serious(findings)
    assert not [finding for finding in findings if finding.severity == "high"]
    assert len(findings) <= 3 * len(flights)


@pytest.mark.parametrize(
    ("failure", "lacking"), [(FLAME_OUT, ("pla",)), (FLAME_OUT, ()), (ROLLBACK, ())]
)
def test_all_engines_running_down_in_cruise_is_raised_within_8_s(real, judge, failure, lacking):
    for flight in real("dashlink"):
        onset_s = middle_of_cruise(flight)
        channels = dict(flight.channels)
        for stem, (share, lag_s) in failure.items():
            for name in per_engine(stem):
                left = np.exp(-(channels[name].time_s - onset_s).clip(0) / lag_s)
                values = channels[name].values * (share + (1 - share) * left)
                channels[name] = replace(channels[name], values=values)
        findings = judge(without(changed(flight, channels), *lacking)).findings
        finding = next(found for found in findings if "engine" in found.rule)
        assert finding.rule == "all_engines_down"
        assert onset_s < finding.raised_s <= onset_s + 8


def test_every_take_off_and_landing_is_measured(real):
    for flight in real("dashlink"):
        measured = {m.name: m for m in measure(flight, default_rules("transport"))}
        assert measured.keys() == MEASURES.keys()
        assert measured["liftoff_speed"].airport == flight.origin
        assert measured["touchdown_g"].airport == flight.destination
        assert 95 < measured["touchdown_speed"].value < measured["threshold_speed"].value < 130
    (circuits,) = real("garmin/c172s_b.zip")
    landings = [m for m in measure(circuits, default_rules("light")) if m.name == "touchdown_speed"]
    assert 17 <= len(landings) <= 21
    assert any(landing.touch_and_go for landing in landings)
    assert not landings[-1].touch_and_go
