"""Flight detection when the recording is not the tidy one: channels missing, faults, cuts."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from forewarn.engine.flight.aircraft import classify
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.phases import find_phases
from forewarn.engine.flight.recording import Recording

SWITCH = ("on_ground",)
HEIGHTS = (*SWITCH, "radio_height", "height_agl")
ALTITUDES = (*HEIGHTS, "altitude", "altitude_gps", "vertical_speed")
POSITION = ("latitude", "longitude")
DROPPED = {
    "gear switch": SWITCH,
    "heights": HEIGHTS,
    "altitudes": ALTITUDES,
    "ground speed and position": (*HEIGHTS, *POSITION, "ground_speed"),
    "airspeed": (*HEIGHTS, "airspeed"),
    "both speeds": (*HEIGHTS, "airspeed", "ground_speed"),
    "attitude": (*HEIGHTS, "pitch", "roll"),
    "all but airspeed and attitude": (*ALTITUDES, *POSITION, "ground_speed"),
}


as_recorded = cache(find_flights)


def cut(recording, start_s, end_s):
    return replace(recording, channels=between(recording.channels, start_s, end_s))


def changed(recording, start_s, end_s, **changes):
    channels = dict(recording.channels)
    for name, change in changes.items():
        channel = channels[name]
        during = (channel.time_s >= start_s) & (channel.time_s < end_s)
        channels[name] = replace(
            channel, values=np.where(during, change(channel.values), channel.values)
        )
    return replace(recording, channels=channels)


def spliced(first, second, shift_s):
    channels = {
        name: replace(
            channel,
            time_s=np.append(channel.time_s, second.channels[name].time_s + shift_s),
            values=np.append(channel.values, second.channels[name].values),
        )
        for name, channel in first.channels.items()
    }
    return replace(first, channels=channels)


def sketch(seconds, **corners):
    """A recording at 1 Hz, each channel drawn straight between (time, value) corners."""
    time_s = np.arange(float(seconds))
    lines = {name: np.interp(time_s, *zip(*at, strict=True)) for name, at in corners.items()}
    return Recording("sketch", "test", {name: Channel(time_s, v, 1) for name, v in lines.items()})


@pytest.mark.parametrize("lacking", DROPPED)
def test_airline_flights_are_found_without(recordings, without, lacking):
    for recording in recordings("dashlink").values():
        (whole,) = as_recorded(recording)
        (flight,) = find_flights(without(recording, *DROPPED[lacking]))
        assert flight.airborne == (pytest.approx(whole.airborne[0], abs=8),)
        assert flight.liftoff_s == pytest.approx(whole.liftoff_s, abs=3)


@pytest.mark.parametrize("lacking", list(DROPPED)[2:-1])
def test_light_aircraft_flights_are_found_without(recordings, without, lacking):
    for recording in recordings("garmin").values():
        wholes, flights = (
            as_recorded(recording),
            find_flights(without(recording, *DROPPED[lacking])),
        )
        for whole, flight in zip(wholes, flights, strict=True):
            assert flight.liftoff_s == pytest.approx(whole.liftoff_s, abs=20), recording.source
            assert flight.touchdown_s == pytest.approx(whole.touchdown_s, abs=20), recording.source
            assert flight.airborne_s == pytest.approx(whole.airborne_s, rel=0.05, abs=30)


@pytest.mark.parametrize("lacking", ["gear switch", "heights", "altitudes"])
def test_the_nine_second_flight_is_found_without(recordings, without, lacking):
    _, fatal = find_flights(without(recordings("ntsb")["486142.csv"], *DROPPED[lacking]))
    assert fatal.airborne == (pytest.approx((501, 510), abs=7),)


@pytest.mark.parametrize("lacking", [(), HEIGHTS, (*HEIGHTS, "ground_speed")])
def test_stalls_at_altitude_are_no_landings(recordings, without, lacking):
    for name in ("c172_file_4.csv", "c172_file_8.csv", "Cessna_172S_flight_4171.csv"):
        recording = recordings("ngafid")[name]
        airspeed, height = recording.channels["airspeed"], recording.channels["height_agl"]
        assert airspeed.values[height.values > 1000].min() < 27
        (flight,) = find_flights(without(recording, *lacking))
        for time_s in height.time_s[height.values > 200]:
            assert any(up <= time_s < down for up, down in flight.airborne), (name, time_s)


@pytest.mark.parametrize("lacking", [(), HEIGHTS, (*HEIGHTS, *POSITION, "ground_speed")])
@pytest.mark.parametrize("reading", [0, np.nan])
def test_a_minute_without_airspeed_is_no_landing(simulated, without, lacking, reading):
    recording = without(simulated, *lacking)
    (whole,) = find_flights(recording)
    for start_s in np.linspace(whole.liftoff_s + 30, whole.touchdown_s - 150, 12):
        faulty = changed(recording, start_s, start_s + 60, airspeed=lambda _: reading)
        assert find_flights(faulty)[0].airborne == whole.airborne


@pytest.mark.parametrize(
    "fault",
    [
        {"on_ground": np.ones_like},
        {"on_ground": np.zeros_like},
        {"on_ground": lambda switch: switch * np.nan, "radio_height": np.zeros_like},
        {"airspeed": np.zeros_like},
        {"ground_speed": np.zeros_like},
    ],
)
def test_one_sensor_stuck_throughout_does_not_hide_the_flight(simulated, fault):
    (whole,), (flight,) = find_flights(simulated), find_flights(changed(simulated, 0, 1e9, **fault))
    assert flight.airborne == (pytest.approx(whole.airborne[0], abs=15),)


def test_a_radio_altimeter_that_drops_to_the_ground_on_approach_is_no_landing(simulated, without):
    recording = without(simulated, *SWITCH)
    (whole,) = find_flights(recording)
    start_s = whole.touchdown_s - 200
    faulty = changed(recording, start_s, start_s + 100, radio_height=lambda _: -8)
    assert find_flights(faulty)[0].airborne == whole.airborne


@pytest.mark.parametrize("lacking", [(), HEIGHTS])
def test_a_recording_may_start_or_end_in_the_air(simulated, without, lacking):
    recording = without(simulated, *lacking)
    (whole,) = find_flights(recording)
    for time_s in np.linspace(whole.liftoff_s + 20, whole.touchdown_s - 30, 8).round():
        (early,), (late,) = (
            find_flights(cut(recording, 0, time_s)),
            find_flights(cut(recording, time_s, math.inf)),
        )
        assert (early.liftoff_s, early.touchdown_s) == (whole.liftoff_s, None)
        assert (early.origin, early.destination, late.origin) == ("KATL", None, None)
        assert (late.liftoff_s, late.airborne[0][0], late.destination) == (None, time_s, "KMEM")
        assert "taxi" not in (find_phases(early)[-1].name, find_phases(late)[0].name)


@pytest.mark.parametrize("pause_s", [1, 10 * 3600])
def test_two_flights_in_one_recording(simulated, pause_s):
    (whole,) = find_flights(simulated)
    shift_s = round(whole.end_s) + pause_s
    first, second = find_flights(spliced(simulated, simulated, shift_s))
    assert first.airborne == whole.airborne
    assert second.airborne == ((whole.liftoff_s + shift_s, whole.touchdown_s + shift_s),)
    assert whole.touchdown_s < first.end_s <= second.start_s + 0.001 < second.liftoff_s
    assert first.channels["pitch"].time_s[-1] < second.channels["pitch"].time_s[0]
    assert first.end_s - first.start_s < whole.end_s + 300


def test_less_than_five_minutes_on_the_ground_stays_in_the_flight(simulated):
    (whole,) = find_flights(simulated)
    there = cut(simulated, 0, whole.touchdown_s + 140)
    back = cut(simulated, whole.liftoff_s - 140, math.inf)
    (flight,) = find_flights(spliced(there, back, whole.airborne_s + 280))
    assert flight.airborne_s == 2 * whole.airborne_s


@pytest.mark.parametrize(("gap_s", "flights"), [(30, 1), (600, 1), (8 * 3600, 2)])
def test_a_gap_in_the_air_ends_the_flight_only_if_it_could_hide_a_landing(
    simulated, gap_s, flights
):
    (whole,) = find_flights(simulated)
    found = find_flights(spliced(cut(simulated, 0, 2000), cut(simulated, 2000, math.inf), gap_s))
    assert len(found) == flights
    assert (found[0].origin, found[-1].destination) == ("KATL", "KMEM")
    assert sum(flight.airborne_s for flight in found) == pytest.approx(whole.airborne_s, abs=1)
    assert sum(p.name == "landing" for flight in found for p in find_phases(flight)) == 1


@pytest.mark.parametrize("lacking", [(), HEIGHTS, ALTITUDES])
def test_a_rejected_take_off_is_no_flight(simulated, without, lacking):
    (whole,) = find_flights(simulated)
    roll = cut(simulated, 0, whole.liftoff_s - 7)
    stop = cut(simulated, whole.touchdown_s + 3, math.inf)
    rise_ft = roll.channels["altitude"].values[-1] - stop.channels["altitude"].values[0]
    stop = changed(stop, 0, math.inf, altitude=lambda altitude: altitude + rise_ft)
    rejected = spliced(roll, stop, -10 - whole.airborne_s)
    assert rejected.channels["airspeed"].values.max() > 110
    assert find_flights(without(rejected, *lacking, *POSITION)) == []


def test_a_fast_taxi_up_a_sloping_runway_is_no_flight():
    speed = [(0, 0), (60, 0), (80, 65), (105, 65), (130, 0)]
    altitude = [(0, 500), (70, 500), (120, 560)]
    taxi = sketch(200, airspeed=speed, ground_speed=speed, altitude=altitude, pitch=[(0, 1)])
    assert find_flights(taxi) == []


def test_an_airspeed_spike_while_parked_is_no_flight():
    assert find_flights(sketch(200, airspeed=[(0, 0), (99, 0), (100, 400), (101, 0)])) == []


def test_a_recording_with_nothing_to_go_by_has_no_flight():
    assert find_flights(sketch(200, egt_1=[(0, 500)])) == []
    assert find_flights(Recording("empty", "test", {})) == []


def test_classes_without_engine_channels(recordings, without):
    for folder, expected in (("dashlink", "transport"), ("garmin", "light"), ("alfa", "uav")):
        for recording in recordings(folder).values():
            engines = [name for name in recording.channels if name[-1].isdigit()]
            assert classify(without(recording, *engines, "weight")) == expected, recording.source


@pytest.mark.parametrize(
    ("name", "engine", "expected"),
    [
        (None, "torque_2", "transport"),
        ("Bombardier DHC-8-402", "torque_1", "transport"),
        ("B737-8H4", "egt_1", "transport"),
        ("MD-82", "egt_1", "transport"),
        ("ATR72", "egt_1", "transport"),
        ("Boeing A75N1 Stearman", "egt_1", "light"),
        ("Beech A36", "egt_1", "light"),
        ("Pilatus PC-12", "torque_1", "light"),
        (None, "rpm_2", "light"),
    ],
)
def test_an_airliner_recorded_only_on_approach_is_no_light_aircraft(name, engine, expected):
    steady = Channel(np.arange(100.0), np.full(100, 150.0), 1)
    recording = Recording("a.csv", "Table", {"airspeed": steady, engine: steady}, type=name)
    assert classify(recording) == expected
