from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.readers import read
from forewarn.engine.spin.from_flight import FlightMotion
from forewarn.engine.spin.trace import INPUTS


def motion_of(flight, without=(), until_s=np.inf):
    channels = between(flight.channels, -np.inf, until_s)
    kept = {name: channel for name, channel in channels.items() if name not in without}
    flight = replace(flight, recording=replace(flight.recording, channels=kept))
    return FlightMotion(flight, default_rules("transport", flight.recording.type).reference)


def values(motion, name, times):
    return np.array([motion.read(at_s, [name])[name][0] for at_s in times])


@pytest.fixture(scope="module")
def decay():
    demo = next(one for one in simulate_fleet(size=3) if one.event.kind == "speed_decay")
    return find_flights(demo.recording)[0], demo.event.stall_warning_s


@pytest.fixture(scope="module")
def airliner(data):
    return find_flights(read(data / "dashlink" / "666200402020631.mat"))[0]


def test_estimates_match_what_the_simulator_flew_and_are_named_as_estimates(decay):
    flight, warning_s = decay
    recorded, estimated = motion_of(flight), motion_of(flight, {"aoa", "true_airspeed"})
    times = np.arange(flight.liftoff_s + 60, warning_s + 8, 7)
    for name, channel, tolerance in (("alpha_deg", "aoa", 1), ("tas_kt", "true_airspeed", 3)):
        truth = np.interp(times, flight.channels[channel].time_s, flight.channels[channel].values)
        assert np.quantile(np.abs(values(estimated, name, times) - truth), 0.95) < tolerance
        assert estimated.read(warning_s, [name])[name][1].estimated
        assert not recorded.read(warning_s, [name])[name][1].estimated


def test_body_rates_in_a_real_stall_whose_recorder_gives_only_yaw_in_body_axes(data):
    flight = find_flights(read(data / "ntsb" / "486142.csv"))[1]
    times = np.arange(502, 508.5, 0.5)

    def last_second(name):
        channel = flight.channels[name]
        return np.array([channel.between(t - 1, t + 0.01).values.mean() for t in times])

    # Its roll and pitch rates integrate to the roll and the pitch.
    rolling, pitching, r = map(last_second, ("roll_rate", "pitch_rate", "yaw_rate"))
    roll, pitch = np.radians(last_second("roll")), np.radians(last_second("pitch"))
    q = (pitching + r * np.sin(roll)) / np.cos(roll)
    p = rolling - (q * np.sin(roll) + r * np.cos(roll)) * np.tan(pitch)
    attitude = motion_of(flight, {"roll_rate", "pitch_rate", "yaw_rate"})
    for name, truth in (("p_dps", p), ("q_dps", q), ("r_dps", r)):
        assert np.abs(values(attitude, name, times) - truth).mean() < 0.6, name
    chosen = motion_of(flight).read(507, ["p_dps", "q_dps", "r_dps"])
    assert [origin.estimated for _, origin in chosen.values()] == [True, True, False]


def test_it_is_stalled_only_in_the_stall(decay):
    flight, warning_s = decay
    motion = motion_of(flight)
    assert [motion.stalled(warning_s + after) for after in (-300, 5, 60)] == [False, True, False]


def test_nothing_recorded_later_changes_the_inputs(decay):
    flight, warning_s = decay
    at_s = warning_s + 5
    whole, cut = motion_of(flight), motion_of(flight, until_s=at_s + 1e-6)
    assert whole.trace(at_s).time_s[-1] == at_s
    np.testing.assert_array_equal(whole.trace(at_s).inputs, cut.trace(at_s).inputs)
    assert whole.ground(at_s) == cut.ground(at_s)


def test_what_is_missing_is_named(decay):
    flight, warning_s = decay
    with pytest.raises(ForewarnError, match="no usable airspeed"):
        motion_of(flight, {"airspeed"}).read(warning_s, INPUTS)
    with pytest.raises(ForewarnError, match="on the ground"):
        motion_of(flight).read(flight.liftoff_s - 30, INPUTS)


def test_a_frozen_airspeed_is_not_read(decay):
    flight, warning_s = decay
    speed = flight.channels["airspeed"]
    held = np.where(speed.time_s > warning_s - 200, 250, speed.values)
    channels = {**flight.channels, "airspeed": replace(speed, values=held)}
    frozen = replace(flight, recording=replace(flight.recording, channels=channels))
    with pytest.raises(ForewarnError, match="no usable airspeed"):
        motion_of(frozen).read(warning_s, INPUTS)


def test_a_radio_altimeter_at_its_stop_does_not_raise_the_ground(airliner):
    motion = motion_of(airliner)
    cruise, final = motion.ground(3000), motion.ground(airliner.touchdown_s - 20)
    assert 500 < cruise.altitude_ft < 1500
    assert cruise.origin.estimated
    assert not final.origin.estimated


def test_true_airspeed_from_the_standard_atmosphere_is_near_the_recorded(airliner):
    times = np.arange(1500, 4500, 100)
    recorded = values(motion_of(airliner), "tas_kt", times)
    estimated = values(motion_of(airliner, {"true_airspeed"}), "tas_kt", times)
    np.testing.assert_allclose(estimated, recorded, rtol=0.03)


def test_the_stall_speed_is_that_at_which_the_stall_began(decay):
    flight, warning_s = decay
    motion, cut = motion_of(flight), motion_of(flight, until_s=warning_s + 8)
    (at_warning,) = values(motion, "eas_kt", [warning_s])
    assert motion.stall_speed(warning_s + 8) == pytest.approx(at_warning, rel=0.04)
    assert motion.stall_speed(warning_s + 7) == cut.stall_speed(warning_s + 7)
    (cruising,) = values(motion, "eas_kt", [warning_s - 300])
    assert motion.stall_speed(warning_s - 300) == pytest.approx(cruising, rel=0.06)
