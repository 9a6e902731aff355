"""Rules relative to the landing, and the routine measurements."""

import numpy as np
import pytest

from forewarn.engine.exceedances.measurements import measure

OUTBOUND = [(0, 0, 0), (30, 0, 0), (70, 0, 140), (100, 1000, 160), (250, 4000, 200)]
DENVER = 5434, 39.8617, -104.6732
EAGLE = 6547, 39.6427, -106.9159


def values_of(script, name):
    return [found.value for found in script.measurements() if found.name == name]


def diversion(jet):
    """Dives at Denver's runway, goes around from 300 ft, and lands 1,113 ft higher at Eagle."""
    rise = EAGLE[0] - DENVER[0]
    script = jet([
        *OUTBOUND, (500, 900, 135), (517, 450, 135), (532, 300, 135), (650, 5000, 200),
        (1000, rise + 1400, 135), (1115, rise + 20, 135), (1120, rise, 128), (1160, rise, 10),
    ])  # fmt: skip
    script.values["altitude"] += DENVER[0] - 500 + 180  # on a day of low pressure
    script.add("radio_height", (700, 0), (900, -rise)).set("on_ground", 1120, 2000, 1)
    for name, index in (("latitude", 1), ("longitude", 2)):
        script.values[name] = np.interp(script.time_s, (600, 950), (DENVER[index], EAGLE[index]))
    return script


@pytest.mark.parametrize("lacking", [(), ("radio_height",), ("latitude", "longitude")])
def test_heights_are_above_the_runway_that_each_approach_was_flown_to(jet, lacking):
    found = diversion(jet).drop(*lacking).found()
    assert "300 ft above the runway" in found["go_around"].summary
    dive = found["descent_below_1000"]
    assert (dive.start_s, dive.severity) == (pytest.approx(500, abs=1), "medium")
    assert found["unstable_approach"].variables[0] == "vertical_speed"
    assert all(finding.start_s < 600 for finding in found.values())


def test_a_go_around_is_no_landing(jet):
    measured = diversion(jet).measurements()
    assert {(m.operation, m.airport) for m in measured} == {
        ("take-off", "KDEN"),
        ("landing", "KEGE"),
    }


def test_a_dip_far_above_the_ground_is_no_go_around(jet):
    assert jet().add("altitude", (450, 0), (500, -1500), (550, 0)).findings() == []


@pytest.mark.parametrize(("height", "severity"), [(800, "low"), (400, "medium"), (200, "high")])
def test_the_gate_that_an_approach_misses_sets_its_severity(jet, height, severity):
    down_s = 1100 + (1400 - height) / 12
    script = jet().set("gear_down", 0, 75, 1).set("gear_down", down_s, 2000, 1)
    finding = script.found()["unstable_approach"]
    assert (finding.severity, finding.variables[0]) == (severity, "gear_down")
    assert finding.raised_s >= script.flight().touchdown_s
    assert values_of(script, "stable_height") == [pytest.approx(height, abs=10)]


def test_an_approach_that_ends_with_the_recording_is_judged_by_radio_height(jet):
    script = jet([*OUTBOUND, (500, 1200, 135), (540, 100, 120)])
    assert script.found()["descent_below_500"].severity == "high"
    assert script.coverage()["hard_landing"].reason == "No landing was recorded."
    assert not script.drop("radio_height").coverage()["descent_below_500"].assessed


def test_a_hard_landing_after_a_bounce_counts_once(jet):
    script = jet(rate_hz=8).set("accel_vert", 1220, 1220.4, 1.3)
    script.set("on_ground", 1221, 1225, 0).set("radio_height", 1221, 1225, 9)
    script.set("accel_vert", 1225, 1225.1, 2.3)
    (finding,) = script.findings()
    assert (finding.rule, finding.severity) == ("hard_landing", "high")
    assert values_of(script, "touchdown_g") == [2.3]


def test_a_lone_sample_too_large_for_an_impact_is_no_hard_landing(jet):
    assert jet(rate_hz=8).set("accel_vert", 1221, 1221.1, 6).findings() == []


def test_measurements_of_a_flight(jet):
    measured = {found.name: found.value for found in jet().measurements()}
    expected = {
        "liftoff_speed": 140, "rotation_rate": 2.5, "climb_speed": 146, "stable_height": 2000,
        "approach_speed": 135, "approach_descent": 720, "threshold_speed": 135,
        "touchdown_speed": 128, "touchdown_sink": 240, "touchdown_g": 1,
    }  # fmt: skip
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=0.1)


def test_every_touch_and_go_is_measured(trainer):
    circuit = [(0, 0, 60), (70, 800, 75), (130, 800, 85), (220, 10, 63), (225, 0, 52), (232, 0, 42)]
    laps = [(50 + 240 * lap + t, *rest) for lap in range(3) for t, *rest in circuit]
    script = trainer([(0, 0, 0), (30, 0, 0), *laps, (790, 0, 0)])
    measured = script.measurements()
    assert [m.touch_and_go for m in measured if m.name == "touchdown_speed"] == [True, True, False]
    assert [m.touch_and_go for m in measured if m.name == "liftoff_speed"] == [False, True, True]
    assert script.findings() == []


def test_an_approach_is_not_height_lost_after_the_touch_and_go_that_ends_it(trainer):
    dive = [(50, 0, 60), (120, 800, 75), (170, 200, 70), (190, 0, 55), (196, 0, 45), (200, 0, 58)]
    script = trainer([(0, 0, 0), (30, 0, 0), *dive, (270, 800, 75)])
    assert script.findings() == []


def test_a_gap_in_the_air_is_neither_a_landing_nor_a_take_off(jet):
    script = jet().drop("radio_height", "on_ground")
    kept = (script.time_s < 700) | (script.time_s > 820)
    assert script.findings(kept) == []
    measured = measure(script.flight(kept), script.rules)
    assert sorted({round(found.time_s, -1) for found in measured}) == [70, 1220]
