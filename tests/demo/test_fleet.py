from functools import cache

import numpy as np
import pytest

from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.flight.airports import airport
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frame import prepare
from forewarn.engine.flight.phases import find_phases
from forewarn.engine.flight.variables import AIRCRAFT_VARIABLES, describe, per_engine

from ..recordings import small_fleet

PAPER_VARIABLES = (
    *list(AIRCRAFT_VARIABLES)[:13],
    *per_engine("pla", "n1", "n2", "fuel_flow", "egt", "oil_temp", "oil_pressure"),
)
FPS_PER_KT = 1.68781


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet()


@cache
def only_flight(demo):
    (flight,) = find_flights(demo.recording)
    return flight


def with_event(fleet, kind):
    (demo,) = (demo for demo in fleet if demo.event and demo.event.kind == kind)
    return demo


def values(demo, name, start_s, end_s):
    return demo.recording.channels[name].between(start_s, end_s).values


def test_the_fleet_flies_the_three_plans_over_several_months(fleet):
    plans = [only_flight(demo).plan for demo in fleet]
    assert {plan: plans.count(plan) for plan in plans} == dict.fromkeys(
        ("KMSP-KCLE", "KMSP-KCVG", "KATL-KMEM"), 12
    )
    assert len({demo.recording.started.month for demo in fleet}) == 6
    assert len({demo.recording.aircraft for demo in fleet}) == 5


def test_every_name_says_simulated(fleet):
    for recording in (demo.recording for demo in fleet):
        assert recording.simulated
        for name in (recording.source, recording.format, recording.aircraft, recording.type):
            assert "simulated" in name.lower()


def test_each_flight_has_the_papers_variables_in_their_units(fleet):
    assert len(PAPER_VARIABLES) == 41
    for demo in fleet:
        for name in PAPER_VARIABLES:
            channel = demo.recording.channels[name]
            assert np.isfinite(channel.values).all()
            assert channel.unit == describe(name).unit


def test_each_flight_runs_from_taxi_to_taxi_at_the_airports_elevation(fleet):
    for flight in map(only_flight, fleet):
        names = [phase.name for phase in find_phases(flight)]
        assert names[:3] == ["taxi", "take-off", "climb"]
        assert names[-3:] == ["approach", "landing", "taxi"]
        altitude = flight.channels["altitude"].values
        assert altitude[0] == pytest.approx(airport(flight.origin).elevation_ft, abs=30)
        assert altitude[-1] == pytest.approx(airport(flight.destination).elevation_ft, abs=30)


def test_the_variables_agree_with_each_other(fleet):
    for flight in map(only_flight, fleet[-3:]):
        frame = prepare(flight.channels)
        air = (frame.time_s > flight.liftoff_s + 10) & (frame.time_s < flight.touchdown_s - 10)
        v = {name: frame.column(name)[air] for name in frame.variables}
        speed, roll = FPS_PER_KT * v["true_airspeed"], np.radians(v["roll"])
        path = np.degrees(np.arcsin(v["vertical_speed"] / 60 / speed))
        turn = np.gradient(np.unwrap(v["heading"], period=360))
        east = np.gradient(v["longitude"]) * np.cos(np.radians(v["latitude"]))
        moved = 216_000 * (np.gradient(v["latitude"]) + 1j * east)
        recorded = v["ground_speed"] * np.exp(1j * np.radians(v["heading"] + v["drift"]))
        assert (60 * np.gradient(v["altitude"]) - v["vertical_speed"]).std() < 90
        assert (v["pitch"] - path - v["aoa"] * np.cos(roll)).std() < 0.3
        assert (turn - np.degrees(32.17 * np.tan(roll) / speed)).std() < 0.15
        assert np.abs(moved - recorded).mean() < 8


def test_the_speed_decays_slowly_into_a_stall_on_approach(fleet):
    demo = with_event(fleet, "speed_decay")
    onset_s, warning_s = demo.event.onset_s, demo.event.stall_warning_s
    assert 80 < warning_s - onset_s < 120
    assert values(demo, "gear_down", onset_s, warning_s).all()
    airspeed = values(demo, "airspeed", onset_s, warning_s)
    assert airspeed[0] - airspeed[-1] > 20
    assert values(demo, "aoa", warning_s, warning_s + 40).max() > 15
    assert np.nanmin(values(demo, "radio_height", warning_s, warning_s + 90)) > 300
    warned = [d for d in fleet if d.recording.channels["stall_warning"].values.any()]
    assert warned == [demo]


def test_the_spiral_banks_and_descends(fleet):
    demo = with_event(fleet, "spiral")
    onset_s = demo.event.onset_s
    assert np.abs(values(demo, "roll", onset_s - 20, onset_s)).max() < 5
    assert values(demo, "roll", onset_s, onset_s + 90).max() > 55
    assert np.ptp(values(demo, "altitude", onset_s, onset_s + 120)) > 3000


def test_one_engine_rolls_back_with_its_lever_untouched(fleet):
    demo = with_event(fleet, "engine_rollback")
    during = (demo.event.onset_s + 30, demo.event.onset_s + 200)
    for stem, least in (("n1", 35), ("n2", 10), ("egt", 80), ("fuel_flow", 500)):
        assert (
            values(demo, f"{stem}_2", *during) - values(demo, f"{stem}_3", *during)
        ).min() > least
    assert np.abs(values(demo, "pla_2", *during) - values(demo, "pla_3", *during)).max() < 4


def test_a_small_fleet_has_the_three_events_and_follows_its_seed():
    first, again, other = small_fleet(), simulate_fleet(0, size=4), simulate_fleet(1, size=4)
    kinds = {demo.event.kind for demo in first if demo.event}
    assert kinds == {"speed_decay", "spiral", "engine_rollback"}
    pitch = [fleet[0].recording.channels["pitch"].values for fleet in (first, again, other)]
    assert np.array_equal(pitch[0], pitch[1])
    assert not np.array_equal(pitch[0][:1000], pitch[2][:1000])
