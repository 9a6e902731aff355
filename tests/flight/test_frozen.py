"""A sensor that holds one value: when it is believed, and what it does to the flight."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frozen import FrozenSensors, was_frozen, without_frozen

from .test_detection import changed, cut, sketch


def frozen(recording, name, from_s, value=None):
    if value is None:
        value = recording.channels[name].between(from_s, math.inf).values[0]
    return changed(recording, from_s, math.inf, **{name: lambda _: value})


def taken_for_frozen(channels):
    return {name for name, channel in without_frozen(channels).items() if was_frozen(channel)}


def assert_lands_as_before(recording, name, before_s):
    (flight,) = find_flights(recording)
    broken = frozen(recording, name, flight.touchdown_s - before_s)
    (found,) = find_flights(broken)
    assert found.touchdown_s == pytest.approx(flight.touchdown_s, abs=8)
    state = airborne_state(broken.channels, flight.aircraft_class)
    assert not state.values[state.time_s > flight.touchdown_s + 90].any()


@pytest.mark.parametrize("before_s", [1300, 160, 15])
@pytest.mark.parametrize("lacking", [(), ("on_ground",)])
@pytest.mark.parametrize("name", ["airspeed", "ground_speed", "radio_height"])
def test_a_frozen_sensor_does_not_move_a_jets_landing(simulated, without, name, lacking, before_s):
    assert_lands_as_before(without(simulated, *lacking), name, before_s)


@pytest.mark.parametrize("before_s", [1300, 160, 15])
@pytest.mark.parametrize("name", ["airspeed", "ground_speed"])
def test_a_frozen_speed_does_not_move_a_light_aircrafts_landing(recordings, name, before_s):
    assert_lands_as_before(recordings("garmin")["log_171101_101117_EGTF.csv"], name, before_s)


@pytest.mark.parametrize(("name", "value"), [("airspeed", 250), ("ground_speed", 130)])
def test_a_speed_that_is_still_frozen_at_the_gate_is_no_flight(simulated, without, name, value):
    parked = frozen(without(cut(simulated, 0, 100), "on_ground", "radio_height"), name, 0, value)
    assert find_flights(parked) == []
    assert not airborne_state(parked.channels, "transport").values.any()


def test_position_stands_in_for_the_ground_speed_as_a_witness(simulated, without):
    assert_lands_as_before(without(simulated, "ground_speed"), "airspeed", 600)


def test_a_radio_height_that_drops_to_the_ground_is_not_believed_for_a_moment(simulated):
    from_s = find_flights(simulated)[0].touchdown_s - 200
    channels = frozen(simulated, "radio_height", from_s, 0).channels
    believed = FrozenSensors().push(channels, math.inf)["radio_height"]
    assert np.isnan(believed.between(from_s, math.inf).values).all()


@pytest.mark.parametrize("floor_kt", [30, 45])
def test_an_airspeed_that_rests_on_a_floor_changes_no_state(simulated, floor_kt):
    floored = changed(simulated, 0, math.inf, airspeed=lambda speed: np.maximum(speed, floor_kt))
    states = (airborne_state(each.channels, "transport").values for each in (floored, simulated))
    np.testing.assert_array_equal(*states)


def steady(value):
    return [(0, value), (600, value)]


def step(before, after):
    return [(0, before), (300, before), (301, after), (600, after)]


NOISE = [(second, second % 2) for second in range(601)]
STEADY = {
    "autothrottle in a shifting wind": {
        "airspeed": steady(280),
        "ground_speed": [(0, 450), (600, 415)],
    },
    "a pitot that fails": {"ground_speed": steady(450), "airspeed": step(280, 0)},
    "a pitot not yet alive": {"airspeed": steady(0), "ground_speed": [(0, 0), (600, 60)]},
    "out of range": {"radio_height": steady(2500), "altitude": [(0, 3000), (600, 30000)]},
    "low over water": {"radio_height": steady(500), "altitude": [(0, 480), (600, 560)]},
    "an altimeter reset": {"radio_height": steady(500), "altitude": step(500, 1100)},
    "an altimeter wound while parked": {
        "radio_height": steady(0),
        "ground_speed": steady(0),
        "altitude": [(0, 0), (20, 600), (600, 600)],
    },
}


@pytest.mark.parametrize("case", STEADY)
def test_a_steady_value_is_not_frozen(case):
    assert not taken_for_frozen(sketch(600, **STEADY[case], roll=NOISE).channels)


def test_steadiness_is_odd_only_beside_noise():
    drawn = {"airspeed": [(0, 140), (600, 60)], "pitch": steady(2)}
    assert not taken_for_frozen(sketch(600, **drawn).channels)
    assert taken_for_frozen(sketch(600, **drawn, roll=NOISE).channels) == {"pitch"}


def test_a_load_that_is_rounded_to_half_a_g_may_hold_still():
    drawn = {"airspeed": [(0, 300), (600, 60)], "roll": NOISE}
    for size, expected in ((0.5, set()), (0.02, {"accel_vert"})):
        load = [(0, 1 + size), (4, 1 + size), (4.001, 1), (600, 1)]
        assert taken_for_frozen(sketch(600, **drawn, accel_vert=load).channels) == expected


@pytest.mark.parametrize("folder", ["dashlink", "garmin", "a320"])
def test_coarse_or_repeated_samples_are_not_frozen(recordings, folder):
    steps = {"airspeed": 2, "ground_speed": 2, "radio_height": 20, "roll": 0.7, "pitch": 0.7}
    for recording in recordings(folder).values():
        rounded, held = dict(recording.channels), dict(recording.channels)
        for name in steps.keys() & recording.channels.keys():
            channel, size = recording.channels[name], steps[name]
            rounded[name] = replace(channel, values=np.round(channel.values / size) * size)
            every_4_s = channel.time_s.searchsorted(channel.time_s // 4 * 4)
            held[name] = replace(channel, values=channel.values[every_4_s])
        assert not taken_for_frozen(rounded) | taken_for_frozen(held), recording.source


@pytest.mark.parametrize("seed", range(4))
def test_chunking_changes_nothing(simulated, seed):
    random, broken = np.random.default_rng(seed), simulated
    end_s = simulated.channels["roll"].time_s[-1]
    names = ("airspeed", "ground_speed", "radio_height", "roll")
    for name in names:
        for value, longest_s in ((random.choice([0, 150]), 1500), (np.nan, 100)):
            from_s = random.uniform(0, end_s)
            to_s = from_s + random.uniform(0.3, 1) * longest_s
            broken = changed(broken, from_s, to_s, **{name: lambda _, value=value: value})
    expected = FrozenSensors().push(broken.channels, math.inf)
    assert any(expected[name].masked for name in names)

    sensors, parts = FrozenSensors(), []
    cuts = [-math.inf, *np.sort(random.uniform(0, end_s, 400)), math.inf]
    for sent_s, until_s in pairwise(cuts):
        parts.append(sensors.push(between(broken.channels, sent_s + 3, until_s + 3), until_s))
    for name in names:
        joined = np.concatenate([part[name].values for part in parts])
        np.testing.assert_array_equal(joined, expected[name].values)
