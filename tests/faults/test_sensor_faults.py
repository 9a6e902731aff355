"""Faults planted in an airline flight that the model has not seen."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.evaluation.faults import FAULTS
from forewarn.engine.evaluation.sensor_trials import sensor_faults
from forewarn.engine.faults.blame import Blame
from forewarn.engine.faults.stream import SensorStream
from forewarn.engine.faults.training import train_faults
from forewarn.engine.findings import Finding
from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.frame import AIRBORNE, Framer, prepare
from forewarn.engine.readers import read_source
from forewarn.engine.readers.sources import scan


def noisy(values, _):
    return values + np.random.default_rng(0).normal(0, 6, len(values))


# Variable, seconds, change, kind of fault, and what the sentence says.
CASES = [
    ("pitch", 0.1, lambda v, _: v + 6, "impulse", "Pitch sensor gave an impulse: it read 6.0° too"),
    ("altitude", 0.2, lambda v, _: v + 3000, "impulse", "too high"),  # which the reader masks
    ("accel_vert", 0.1, lambda v, _: v + 1, "impulse", "g too high"),
    ("airspeed", 20, lambda v, _: 0, "cut", "read zero for 20 s"),
    ("heading", 5, lambda v, _: 0, "cut", "Heading sensor cut out"),
    ("fuel_flow_3", 15, lambda v, _: 0, "cut", "so that may be real"),
    ("altitude", 30, lambda v, _: v[0], "stuck", "Altitude sensor stuck at"),
    ("airspeed", 60, lambda v, _: v - 40, "offset", "40 kt too low for 60 s"),
    ("n1_2", 20, noisy, "noise", "Engine 2 N1 sensor noisy for 20 s"),
    ("egt_1", 60, lambda v, t: v + 2 * t, "drift", "drifted up"),
    ("vertical_speed", 60, lambda v, t: v - 35 * t, "drift", "drifted down"),
    ("airspeed", 60, lambda v, t: v - 0.6 * t, "drift", "no other sensor followed"),
]


def streamed(model, channels, cuts=()):
    tracker, stream = AirborneTracker("transport"), SensorStream(model)
    framer, findings = Framer(stream.frame_variables(model), DEFAULT), []
    for start_s, until_s in pairwise([-math.inf, *sorted(cuts), math.inf]):
        chunk = between(channels, start_s, until_s)
        chunk[AIRBORNE] = tracker.push(chunk, until_s)
        findings += stream.push(chunk, framer.push(chunk, until_s), until_s)
    return sorted(findings, key=lambda f: (f.raised_s, f.variables)), stream.coverage()


def test_an_untouched_flight_has_none_and_was_assessed(sensors, unseen):
    findings, coverage = streamed(sensors, unseen.channels)
    assert (findings, coverage.assessed, coverage.missing) == ([], True, ())


@pytest.mark.parametrize(("name", "seconds", "change", "kind", "words"), CASES)
def test_a_fault_is_named(sensors, unseen, altered, name, seconds, change, kind, words):
    channels = altered(unseen.channels, 1700, 1700 + seconds, **{name: change})
    (found,) = sensor_faults(sensors, channels, "transport")
    assert (found.kind, found.variables, found.rule) == ("sensor_fault", (name,), f"sensor_{kind}")
    assert words in found.summary
    assert 1700 <= found.raised_s <= 1700 + max(seconds, 11)
    assert found.end_s == pytest.approx(1700 + seconds, abs=8)


@settings(max_examples=12)
@given(
    case=st.sampled_from(CASES),
    start_s=st.integers(800, 2200),
    cuts=st.lists(st.floats(-20, 100), max_size=25),
)
def test_chunks_change_nothing_and_a_cut_off_recording_still_raises(
    sensors, unseen, altered, case, start_s, cuts
):
    name, seconds, change, *_ = case
    channels = between(unseen.channels, start_s - 300, start_s + 300)
    channels = altered(channels, start_s, start_s + seconds, **{name: change})
    whole = streamed(sensors, channels)
    assert streamed(sensors, channels, [start_s + cut for cut in cuts]) == whole
    for found in whole[0]:
        kept = between(channels, 0, np.nextafter(found.raised_s, math.inf))
        raised = [(f.variables, f.raised_s) for f in streamed(sensors, kept)[0]]
        assert (found.variables, found.raised_s) in raised


@pytest.mark.parametrize("name", ["Engine rollback", "Spiral"])
def test_what_several_sensors_agree_on_is_the_aircraft(sensors, unseen, name):
    fault = next(fault for fault in FAULTS if fault.name == name)
    channels = between(unseen.channels, 0, 1560)  # before it is taken back, all at once
    assert sensor_faults(sensors, channels | fault.plant(channels, 1500, 2), "transport") == []


@pytest.mark.parametrize("engines", ["2", "1234"])
def test_a_flame_out_is_no_cut_sensor(sensors, unseen, altered, engines):
    changes = {f"fuel_flow_{n}": lambda v, _: 0 for n in engines}
    for stem in ("n1", "n2", "egt"):
        changes |= {f"{stem}_{n}": lambda v, t: v * np.exp(-t / 12) for n in engines}
    channels = altered(between(unseen.channels, 0, 1600), 1500, 1600, **changes)
    assert sensor_faults(sensors, channels, "transport") == []


def running_down(seconds, blank_below):
    def change(values, time_s):
        values = values[0] * np.exp(-time_s / seconds)
        return np.where(values < blank_below(values[0]), 0, values)

    return change


def flame_out():
    return {
        **dict.fromkeys(("n1_2", "n2_2"), running_down(12, lambda _: 5)),
        "egt_2": running_down(30, lambda _: 0),
        "fuel_flow_2": lambda v, _: 0,
    }


def loss_of_speed():
    speeds = ("airspeed", "true_airspeed", "mach", "ground_speed")
    return dict.fromkeys(speeds, running_down(20, lambda start: 0.12 * start))


def loss_of_speed_that_blanks_the_vane():
    return loss_of_speed() | {"aoa": lambda v, t: np.where(t < 43, v + t / 4, 0)}


@pytest.mark.parametrize("event", [flame_out, loss_of_speed, loss_of_speed_that_blanks_the_vane])
def test_zero_after_a_run_down_is_no_failed_sensor(sensors, unseen, altered, event):
    channels = altered(between(unseen.channels, 1200, 1600), 1500, 1600, **event())
    findings, _ = whole = streamed(sensors, channels)
    assert findings == []
    assert streamed(sensors, channels, np.arange(1520, 1600, 0.7)) == whole


@pytest.mark.parametrize("name", ["airspeed", "ground_speed"])
def test_a_cut_in_flight_slower_than_usual_is_a_failed_sensor(sensors, unseen, altered, name):
    speeds = ("airspeed", "true_airspeed", "mach", "ground_speed")
    slowing = dict.fromkeys(
        speeds, lambda v, t: v[0] * (0.31 + 0.69 * np.exp(-t / 18) + np.sin(t) / 500)
    )
    slow = altered(between(unseen.channels, 1200, 1620), 1500, 1620, **slowing)
    usual = next(limits for limits in sensors.learnt.limits if limits.name == name)
    assert 70 < slow[name].between(1570, 1580).values.max() < usual.lowest
    before = streamed(sensors, slow)[0]  # so sudden a loss of speed is not quite physical
    after = streamed(sensors, altered(slow, 1580, 1600, **{name: lambda v, _: 0}))[0]
    (found,) = (one for one in after if one not in before)
    assert (found.variables, found.rule) == ((name,), "sensor_cut")
    assert 1580 <= found.raised_s < 1582


def test_a_vane_against_its_stop_may_be_real_and_explains_nothing(sensors, unseen, altered):
    channels = between(unseen.channels, 1200, 1580)
    rising = {
        "aoa": lambda v, t: np.minimum(v + 1.5 * t, 30),
        "pitch": lambda v, t: v + np.minimum(1.5 * t, 35),
    }
    stall = Finding("precursor", 1510, 1580, 1512, "high", ("aoa",), "It rose.")

    def judged(**changes):
        chunk = altered(channels, 1500, 1580, **changes)
        chunk[AIRBORNE] = AirborneTracker("transport").push(chunk, math.inf)
        stream, blame = SensorStream(sensors), Blame()
        (found,) = stream.push(chunk, prepare(chunk, stream.frame_variables(sensors)), math.inf)
        blame.note(stream.marks)
        return found, blame.explain(stall)

    found, explained = judged(**rising)
    assert (found.variables, found.severity, explained) == (("aoa",), "medium", stall)
    assert "may be at the end of its range" in found.summary
    assert "may be real" in found.summary

    found, explained = judged(aoa=lambda v, _: 30)
    assert (found.severity, found.rule) == ("high", "sensor_stuck")
    assert explained.summary.endswith("sensor explains this.")


def test_the_stalls_of_a_light_aircraft_are_no_sensor_faults(data):
    flights = [find_flights(read_source(one))[0] for one in scan(data / "ngafid" / "c172.zip")]
    calm = [flight for flight in flights if flight.recording.source[-5] in "2367"]
    model = train_faults(calm)
    stalled = [flight for flight in flights if flight not in calm]
    assert [sensor_faults(model, one.channels, one.aircraft_class) for one in stalled] == [[]] * 4


@pytest.mark.parametrize("seconds", [30, 60, 120])
def test_an_engine_that_slowly_loses_power_is_no_drift_in_it_or_its_peers(
    sensors, unseen, altered, seconds
):
    def losing(share):
        return lambda values, t: values * (1 - share * np.minimum(t / seconds, 1))

    shares = {"n1": 0.5, "n2": 0.25, "fuel_flow": 0.7, "egt": 0.2, "oil_pressure": 0.25}
    for engine, start_s in ((3, 900), (4, 1090), (4, 1480), (2, 1300)):
        changes = {f"{stem}_{engine}": losing(share) for stem, share in shares.items()}
        channels = between(unseen.channels, start_s - 300, start_s + 200)
        assert streamed(sensors, altered(channels, start_s, math.inf, **changes))[0] == []


def test_like_sensors_that_drift_on_two_engines_are_both_named(sensors, unseen, altered):
    def drifting(by):
        return lambda values, t: values + by * np.minimum(t / 60, 1)

    channels = between(unseen.channels, 900, 1400)
    channels = altered(channels, 1200, math.inf, egt_1=drifting(200), egt_3=drifting(-200))
    named = {(found.variables[0], found.rule) for found in streamed(sensors, channels)[0]}
    assert named == {("egt_1", "sensor_drift"), ("egt_3", "sensor_drift")}


def test_a_hard_landing_and_a_gust_are_no_impulses(sensors, unseen, altered):
    channels = altered(unseen.channels, 2357, 2357.1, accel_vert=lambda v, _: v + 1.2)
    gust = {"accel_vert": lambda v, _: v + 1, "accel_lat": lambda v, _: v + 0.3}
    assert sensor_faults(sensors, altered(channels, 1500, 1500.2, **gust), "transport") == []


def test_setting_the_altimeter_is_no_jump(sensors, unseen, altered):
    channels = altered(between(unseen.channels, 0, 1600), 1500, 1600, altitude=lambda v, _: v + 555)
    assert [f.rule for f in sensor_faults(sensors, channels, "transport")] == ["sensor_jump"]
    time_s = np.arange(1600.0)
    channels["altimeter_setting"] = Channel(time_s, 29.92 + 0.6 * (time_s >= 1500), 1)
    assert sensor_faults(sensors, channels, "transport") == []


def test_coverage_names_what_could_not_be_judged(sensors, unseen, altered):
    channels = altered(unseen.channels, 0, math.inf, egt_2=lambda v, _: 400)
    pitch = channels.pop("pitch")
    findings, coverage = streamed(sensors, channels)
    assert (findings, coverage.assessed, coverage.missing) == ([], True, ("pitch", "egt_2"))
    slower = replace(pitch, time_s=pitch.time_s[::8], values=pitch.values[::8], rate_hz=1)
    findings, coverage = streamed(sensors, {**unseen.channels, "pitch": slower})
    assert findings == []
    assert "held to wider limits: Pitch." in coverage.reason
    assert not streamed(sensors, between(unseen.channels, 0, 400))[1].assessed
