from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frame import prepare
from forewarn.engine.flight.variables import lookup
from forewarn.engine.monitor import analyse
from forewarn.engine.readers.cleaning import FILL, SPIKE, clean
from forewarn.engine.readers.jumps import plausible

AIRSPEED = "Airspeed (kt)"
FULL_SCALE = {
    "Altitude (ft)": 65_535,
    AIRSPEED: 511.875,
    "Ground speed (kt)": 1023.75,
    "Vertical speed (ft/min)": -16,
    "Pitch (deg)": -0.176,
    "Roll (deg)": -0.176,
    "Heading (deg)": 359.912,
    "Vertical acceleration (g)": 6.0,
    "Latitude": -0.0002,
    "Valve": 4095,
}


def masked_times(channel):
    return sorted(time for mask in channel.masked for time in mask.time_s)


def test_the_smallest_spike(load):
    airspeed = load("time,IAS\n0,140\n1,140\n2,400\n3,140\n").channels["airspeed"]
    np.testing.assert_array_equal(airspeed.values, [140, 140, np.nan, 140])
    assert (airspeed.masked[0].reason, airspeed.masked[0].raw.tolist()) == (SPIKE, [400])


@pytest.mark.parametrize(
    "rows", [[0], [599], [200, 201], [200, 202, 204], [200, 201, 202]], ids=str
)
@pytest.mark.parametrize(
    ("column", "name", "value"),
    [
        (AIRSPEED, "airspeed", 400),
        (AIRSPEED, "airspeed", 0),
        ("Pitch (deg)", "pitch", 79),
        ("Roll (deg)", "roll", -120),
        ("Altitude (ft)", "altitude", 0),
        ("Vertical acceleration (g)", "accel_vert", 9),
    ],
)
def test_spikes_are_masked_and_listed(flight, load, notes, rows, column, name, value):
    flight.loc[rows, column] = value
    recording = load(flight)
    assert masked_times(recording.channels[name]) == rows
    assert set(recording.channels[name].masked[0].raw) == {value}
    assert SPIKE in notes(recording, "masked")


def test_what_can_be_real_is_untouched(flight, load):
    flight.loc[100, "Vertical acceleration (g)"] = 3.2  # a hard landing
    flight.loc[200:259, AIRSPEED] = 400  # a sensor fault
    flight.loc[300:359, [AIRSPEED, "Altitude (ft)", "Pitch (deg)", "Ground speed (kt)"]] = 0
    flight.loc[400:406, "Roll (deg)"] = [60, 120, 179, -120, -60, -20, -20]  # a full roll
    recording = load(flight)
    assert not any(channel.masked for channel in recording.channels.values())
    np.testing.assert_array_equal(recording.channels["airspeed"].values, flight[AIRSPEED])


def test_a_blank_heading_between_359_and_1(load):
    rows = "".join(f"{t},{h}\n" for t, h in enumerate([359] * 20 + [""] + [1] * 20))
    heading = prepare(load("time,heading\n" + rows).channels).values[:, 0]
    assert np.cos(np.radians(heading[20])) > 0.9999


def test_thirty_empty_seconds_stay_a_gap(flight, load, notes):
    flight.loc[200:229, "Pitch (deg)"] = np.nan
    recording = load(flight)
    assert np.isnan(recording.channels["pitch"].values).sum() == 30
    assert "Pitch has 1 gap, the longest of 30 s at 200 s" in notes(recording, "gap")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(length=st.integers(2, 20), phase=st.integers(0, 79), minus_one=st.booleans())
def test_fill_words_in_a_quarter_of_the_rows(flight, load, notes, length, phase, minus_one):
    table = flight.assign(Valve=flight.index % 7, **{"Stall warning": 0})
    filled = (table.index + phase) % (4 * length) < length
    filled[[0, -1]] = filled[[1, -2]]
    for column, value in FULL_SCALE.items():
        table.loc[filled, column] = -1 if minus_one else value
    table.loc[filled, "Stall warning"] = 1
    recording = load(table)
    for name, channel in recording.channels.items():
        if channel.source in (*FULL_SCALE, "Stall warning"):
            assert np.isnan(channel.values[filled]).all(), name
            assert np.isnan(channel.values[~filled]).mean() < 0.02, name
            assert {mask.reason for mask in channel.masked} == {FILL}
    assert not recording.channels["longitude"].masked
    assert "Fill words" in notes(recording, "masked")


@pytest.mark.parametrize("minus_one", [True, False])
def test_fill_words_in_a_real_recording_of_many_rates(real, minus_one):
    sound = real("dashlink", "666200402020631.mat").channels
    sound = {name: channel for name, channel in sound.items() if lookup(name) and plausible(name)}
    spoilt = {}
    for name, channel in sound.items():
        value = -1 if minus_one else plausible(name).high * 0.99
        values = np.where((channel.time_s + 5) % 16 < 4, value, channel.values)
        spoilt[name] = replace(channel, values=values, masked=())
    for name, channel in clean(spoilt)[0].items():
        filled = (channel.time_s + 5) % 16 < 4
        assert np.isnan(channel.values[filled]).mean() > 0.995, name
        distinct = ~filled & ~np.isnan(sound[name].values) & (sound[name].values != -1)
        assert np.isnan(channel.values[distinct]).mean() < 0.001, name


def test_a_drone_that_rocks_its_wings_has_no_spike(load):
    roll = [0, 20, -10, 15, 55, 12, -15, 5, 45]
    recording = load("time,roll\n" + "".join(f"{t},{r}\n" for t, r in enumerate(roll)))
    assert recording.channels["roll"].values.tolist() == roll


def test_a_spike_makes_no_exceedance_where_a_lasting_value_does(flight, load):
    def exceedances(table):
        (flown,) = find_flights(load(table))
        return analyse(flown, None, default_rules("light", "Cessna 172S")).findings

    usual = len(exceedances(flight))
    flight.loc[300, [AIRSPEED, "Roll (deg)"]] = 400, 100
    assert len(exceedances(flight)) == usual
    flight.loc[300:320, AIRSPEED] = 200
    assert len(exceedances(flight)) > usual
