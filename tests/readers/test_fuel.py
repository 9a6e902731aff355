"""Fuel that a file gives by volume."""

import numpy as np
import pytest

from forewarn.engine.readers.mapping import Choice, Profile

AVGAS, JET = 6, 6.7


def fuelled(flight, unit="gph", **engine):
    return flight.assign(**{f"Eng1 Fuel Flow ({unit})": 10, "Fuel Qty (L)": 37.85411784}, **engine)


@pytest.mark.parametrize(
    ("engine", "pounds"),
    [
        ({"Eng1 N1": 90}, JET),
        ({"Eng1 N1": 0}, JET),
        ({"Eng1 Torque (ft lbs)": 1100, "RPM": 1900, "EGT (°C)": 700}, JET),
        ({"ITT (°C)": 700, "RPM": 1900}, JET),
        ({"Manifold Pressure (inHg)": 25, "Torque (%)": 70}, AVGAS),
        ({"CHT (°F)": 380, "Eng1 N1": np.nan}, AVGAS),
        ({"EGT (°F)": 1350, "RPM": 2400, "Eng1 N1": " ", "Eng1 N2": 0}, AVGAS),
        ({"EGT (°F)": 1350, "RPM": 2400}, AVGAS),
    ],
    ids=str,
)
def test_the_engine_tells_the_fuel(flight, load, notes, engine, pounds):
    recording = load(fuelled(flight, **engine))
    for name in ("fuel_flow_1", "fuel_quantity"):
        assert recording.channels[name].values == pytest.approx(10 * pounds)
    assert f"weigh {pounds} lb" in notes(recording, "assumed")


def test_no_piston_engine_burns_a_hundred_gallons_an_hour(flight, load):
    recording = load(flight.assign(**{"Eng1 Fuel Flow (gph)": 100}))
    assert recording.channels["fuel_flow_1"].values == pytest.approx(100 * JET)


def test_an_unknown_fuel_is_doubtful_until_the_unit_or_a_profile_names_it(flight, load, notes):
    table = fuelled(flight).drop(columns="Fuel Qty (L)")
    assert "'gal/h jet'" in notes(load(table), "doubtful")
    answers = {
        "Time (s)": Choice(variable="time", unit="s"),
        "Eng1 Fuel Flow (gph)": Choice(variable="fuel_flow_1", unit="gal/h jet"),
    }
    profile = Profile(name="Diesel", shape=tuple(table), columns=answers)
    renamed = table.rename(columns=lambda name: name.replace("gph", "gal/h jet"))
    for recording in (load(renamed), load(table, profiles=[profile])):
        assert recording.channels["fuel_flow_1"].values == pytest.approx(10 * JET)
        assert not notes(recording, "doubtful")


def test_of_the_real_logs_only_the_diesel_burns_jet_fuel(sources, real, notes):
    for folder in ("garmin", "ngafid"):
        for name in sources(folder):
            recording = real(folder, name)
            assert ("6.7 lb" in notes(recording, "assumed")) == ("DA42" in str(recording.type))
            assert "fuel" not in notes(recording, "doubtful"), name
