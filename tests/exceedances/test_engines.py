import numpy as np
import pytest

ONSET_S = 550


def run_down(script, shares, seconds, engines=(1, 2)):
    for stem, share in shares.items():
        for n in engines:
            script.scale(f"{stem}_{n}", (ONSET_S, 1), (ONSET_S + seconds, share))
    return script


def nudge_levers(script):
    for n in (1, 2):
        script.add(f"pla_{n}", (300, 0), (310, 2))
    return script


IDLE = {"n1": 0.38, "n2": 0.68, "fuel_flow": 0.15}


@pytest.mark.parametrize("rate_hz", [1, 4])
def test_a_rollback_of_all_engines_is_raised_within_8_s(jet, rate_hz):
    script = run_down(
        nudge_levers(jet(rate_hz=rate_hz)), {"n1": 0.5, "n2": 0.75, "fuel_flow": 0.3}, 15
    )
    (finding,) = script.findings()
    assert (finding.rule, finding.severity) == ("all_engines_down", "high")
    assert finding.raised_s <= ONSET_S + 8
    assert finding.end_s > 1200
    assert "engines 1 and 2" in finding.summary


def test_a_flame_out_needs_no_lever(jet):
    script = run_down(run_down(jet().drop("pla"), {"fuel_flow": 0}, 2), {"n1": 0.2, "n2": 0.1}, 40)
    assert script.found()["all_engines_down"].raised_s <= ONSET_S + 8


@pytest.mark.parametrize("seconds", [4, 10, 40])
def test_the_top_of_descent_is_no_failure(jet, seconds):
    script = run_down(nudge_levers(jet()), IDLE, seconds)
    for n in (1, 2):
        script.add(f"pla_{n}", (ONSET_S - 2, 0), (ONSET_S + seconds / 2, -35))
    assert script.findings() == []
    assert script.drop("pla").findings() == []


def test_an_autothrottle_that_leaves_the_levers_still_is_no_failure(jet):
    script = run_down(jet(), IDLE, 8)
    for n in (1, 2):
        script.set(f"pla_{n}", 0, 100, 80)
    assert script.findings() == []
    assert "all_engines_down" in script.knows(moving_levers=True).found()


def test_one_engine_is_told_from_all(jet):
    found = run_down(nudge_levers(jet()), IDLE, 8, engines=[2]).found()
    assert set(found) == {"engine_down", "thrust_split"}
    assert all(name.endswith("_2") for name in found["engine_down"].variables)
    assert found["thrust_split"].variables[0] == "n1_2"


@pytest.mark.parametrize("value", [0, np.nan])
@pytest.mark.parametrize("stem", ["n2", "fuel_flow"])
def test_one_dead_sensor_is_no_engine_failure(jet, stem, value):
    script = run_down(jet(), IDLE, 8).set(f"{stem}_1", ONSET_S - 100, 2000, value)
    assert script.findings() == []


def test_a_piston_engine_starved_of_fuel_though_it_windmills(trainer):
    script = trainer()
    for name, value in {"rpm_1": 2400, "fuel_flow_1": 55, "egt_1": 750}.items():
        script.set(name, 0, 2000, value)
    run_down(script, {"rpm": 0.5, "fuel_flow": 0.2, "egt": 0.7}, 3, engines=[1])
    assert script.findings() == []
    run_down(script, {"fuel_flow": 0, "egt": 0.5}, 3, engines=[1])
    assert script.found()["all_engines_down"].raised_s <= ONSET_S + 8


HIGH = [(0, 29000, 280), (700, 29000, 280)]


@pytest.mark.parametrize("rate_hz", [1, 4])
@pytest.mark.parametrize("lacking", [("pla", "n2", "fuel_flow"), ("pla",), ()])
def test_a_rollback_in_high_cruise_is_raised_though_no_lever_tells(jet, rate_hz, lacking):
    script = run_down(jet(HIGH, rate_hz), {"n1": 0.5, "n2": 0.75, "fuel_flow": 0.3}, 15)
    (finding,) = script.drop(*lacking).findings()
    assert finding.rule == "cruise_power_loss"
    assert ONSET_S < finding.raised_s <= ONSET_S + 8


def test_power_taken_off_in_high_cruise_is_not_lost(jet):
    descent = [HIGH[0], (ONSET_S + 1, 29000, 280), (700, 24000, 280)]
    assert run_down(jet(descent), IDLE, 12).drop("pla").findings() == []
    slowing = run_down(jet(HIGH), IDLE, 12)
    for n in (1, 2):
        slowing.set(f"pla_{n}", ONSET_S, 700, 25)
    assert slowing.findings() == []
