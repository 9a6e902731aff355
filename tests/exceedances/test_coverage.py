"""Dead, frozen, missing and sparse data: no invented finding, and no silence taken for safety."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.monitor import Monitor, analyse

END_S = 2000


def coverage_of(script, kept):
    analysis = analyse(script.flight(kept), None, script.rules)
    return {entry.check: entry for entry in analysis.coverage}


def outside(script, start_s, end_s):
    return (script.time_s < start_s) | (script.time_s > end_s)


def freeze(script, name, from_s):
    return script.set(name, from_s, END_S, script.values[name][int(from_s * script.rate_hz)])


def test_a_whole_flight_needs_no_caveat(jet, trainer):
    for script in (jet(), trainer()):
        coverage = script.coverage()
        for rule in ("upset_bank", "load_low", "stall", "height_loss", "descent_below_500"):
            assert (coverage[rule].assessed, coverage[rule].reason) == (True, "")


@pytest.mark.parametrize("from_s", [600, 1100, 1205])
@pytest.mark.parametrize("name", ["airspeed", "ground_speed", "radio_height"])
def test_a_frozen_sensor_hides_no_hard_landing_and_a_shutdown_is_no_failure(jet, name, from_s):
    script = freeze(jet(), name, from_s).set("accel_vert", 1220, 1220.3, 2.4)
    for engine in ("n1_1", "n1_2", "n2_1", "n2_2"):
        script.set(engine, 1270, END_S, 0)
    # With no height, the impact is also a high load.
    assert set(script.found()) - {"load_high"} == {"hard_landing"}


@pytest.mark.parametrize(("from_s", "height"), [(0, 0), (0, 300), (450, 0), (450, 5500)])
def test_a_stuck_radio_height_puts_no_turn_near_the_ground(jet, from_s, height):
    script = jet().set("radio_height", from_s, END_S, height).set("roll", 500, 520, 25)
    assert script.findings() == []
    assert "frozen: radio height" in script.coverage()["bank_below_100"].reason


@pytest.mark.parametrize(
    ("name", "value", "rules"),
    [
        ("airspeed", 0, ("overspeed", "approach_slow")),
        ("roll", 0, ("upset_bank",)),
        ("roll", 65, ("upset_bank",)),
        ("pitch", 0, ("pitch_high", "stall")),
        ("accel_vert", 1, ("load_high", "hard_landing")),
        ("accel_vert", -0.5, ("load_low", "hard_landing")),
    ],
)
def test_a_dead_sensor_breaks_no_rule_and_clears_none(jet, trainer, name, value, rules):
    for script in (jet().knows(vref=130), trainer().knows(min_approach_speed=55)):
        script.knows(max_speed=300).set(name, 0, END_S, value)
        assert script.findings() == []
        coverage = script.coverage()
        for rule in rules:
            assert not coverage[rule].assessed
            assert "never changed" in coverage[rule].reason


def test_another_source_stands_in_for_a_dead_one(jet):
    script = jet().set("vertical_speed", 0, END_S, 0).add("altitude", (120, 0), (126, -900))
    assert "steep_descent" in script.add("altitude", (126, 0), (132, -900)).found()
    assert "never changed" in script.coverage()["steep_descent"].reason


def test_an_engine_whose_sensors_are_all_dead_is_not_cleared(trainer):
    script = trainer().set("rpm_1", 0, END_S, 2300).set("fuel_flow_1", 0, END_S, 50)
    assert not script.coverage()["all_engines_down"].assessed


def test_a_flap_that_never_moves_is_doubted_but_can_be_oversped(jet):
    script = jet().knows(max_flap_speed=200).set("flap", 0, END_S, 10)
    assert "flap_overspeed" in script.found()
    assert "never changed" in script.coverage()["flap_overspeed"].reason


def test_a_load_that_is_frozen_or_lost_at_the_landing_clears_no_landing(jet):
    assert not jet().set("accel_vert", 1200, END_S, 1).coverage()["hard_landing"].assessed
    lost = jet().set("accel_vert", 1219, END_S, np.nan).coverage()["hard_landing"]
    assert "1 of 1 touch-downs" in lost.reason


def test_coverage_is_counted_where_a_rule_applies(jet, trainer):
    coverage = jet().set("roll", 1170, END_S, np.nan).coverage()
    assert not coverage["bank_below_500"].assessed
    assert "when the rule applies" in coverage["bank_below_100"].reason
    assert "Bank" in coverage["unstable_approach"].reason
    assert coverage["upset_bank"].reason == "Bank is unknown for 48 s at a stretch."
    assert not trainer().set("roll", 1030, END_S, np.nan).coverage()["turn_to_final"].assessed
    in_cruise = jet().set("roll", 150, 1100, np.nan).coverage()["bank_below_100"]
    assert (in_cruise.assessed, in_cruise.reason) == (True, "")


@pytest.mark.parametrize(("start_s", "end_s"), [(600, END_S), (1150, END_S), (1150, 1214)])
def test_a_height_that_is_lost_near_the_ground_is_mentioned(jet, start_s, end_s):
    coverage = jet().set("radio_height", start_s, end_s, np.nan).coverage()
    assert "height is unknown" in coverage["bank_below_500"].reason


def test_a_radio_height_that_is_only_out_of_range_is_not(jet):
    script = jet()
    script.values["radio_height"][script.values["radio_height"] > 2500] = np.nan
    assert script.coverage()["bank_below_500"].reason == ""


def test_an_altitude_that_is_lost_on_approach_is_mentioned(jet):
    coverage = jet().set("altitude", 1170, 1205, np.nan).coverage()
    assert "Height above the runway" in coverage["descent_below_500"].reason


def test_a_gap_in_the_recording_is_time_not_judged(jet):
    script = jet()
    assert not coverage_of(script, outside(script, 200, 1000))["upset_bank"].assessed
    cut_short = coverage_of(script, script.time_s < 1150)
    assert cut_short["descent_below_2000"].assessed
    assert not cut_short["descent_below_500"].assessed
    assert not coverage_of(script, script.time_s > 200)["rejected_takeoff"].assessed


@pytest.mark.parametrize("step_s", [2, 4, 10, 11, 15, 30])
def test_a_rule_that_counts_as_assessed_can_be_broken(jet, trainer, step_s):
    for script in (jet(rate_hz=1), trainer()):
        script.knows(max_speed=300).set("roll", 400, 520, 70).set("airspeed", 540, 660, 330)
        script.add("airspeed", (540, 0), (660, 5)).set("vertical_speed", 700, 820, -7000)
        script.time_s, script.rate_hz = script.time_s[::step_s], 1 / step_s
        script.values = {name: values[::step_s] for name, values in script.values.items()}
        found, coverage = {finding.rule for finding in script.findings()}, script.coverage()
        for rule in ("upset_bank", "overspeed", "steep_descent"):
            assert coverage[rule].assessed == (rule in found)
            assert ("apart" in coverage[rule].reason) == (step_s > 2)


def test_one_channel_may_be_too_sparse_among_fast_ones(jet):
    script = jet()
    script.values["roll"][script.time_s % 3 > 0] = np.nan
    script.values["roll"] += script.time_s / 1000
    assert not script.coverage()["upset_bank"].assessed


@pytest.mark.parametrize(
    ("start_s", "end_s"),
    [(20, 95), (50, 72), (50, 80), (60, 68), (1110, 1217), (1110, 1222), (1000, 1224)],
)
def test_a_gap_at_either_end_of_a_flight_makes_no_finding(jet, start_s, end_s):
    script = jet()
    assert script.findings(outside(script, start_s, end_s)) == []


def test_a_rotation_whose_airspeed_is_lost_is_not_slow(jet):
    assert jet().set("airspeed", 58, 200, np.nan).findings() == []


def test_real_stalls_show_without_bank_or_load(real, judge):
    (flight,) = (one for one in real("ngafid/pa28.zip") if "file_7" in one.recording.source)
    kept = {n: c for n, c in flight.channels.items() if n not in ("roll", "accel_vert")}
    bare = replace(flight, recording=replace(flight.recording, channels=kept))
    with_all, without = (
        [f.rule for f in judge(one).findings].count("stall") for one in (flight, bare)
    )
    assert with_all == without > 0


def test_a_high_pitch_at_speed_is_no_stall_in_a_flight_without_noise(trainer):
    script = trainer()
    script.values = {name: values.round(3) for name, values in script.values.items()}
    script.add("airspeed", (420, 0), (460, 25), (560, 25), (600, 0))
    assert "stall" not in script.set("pitch", 500, 530, 35).found()


def test_unknown_bank_and_load_do_not_raise_the_stall_index(jet):
    script = jet().add("pitch", (1120, 0), (1130, 4), (1140, 4), (1150, 0))
    assert script.findings() == script.drop("roll", "accel_vert").findings()


@pytest.mark.parametrize("seed", range(6))
def test_none_of_this_depends_on_the_chunks(jet, seed):
    random, script = np.random.default_rng(seed), jet().knows(max_speed=240, vref=130)
    names = random.permutation(["airspeed", "radio_height", "roll", "accel_vert", "altitude"])
    script.set(names[0], 0, END_S, 0).set("n1_1", 0, random.uniform(60, 200), 40)
    freeze(script, names[1], random.uniform(100, 1200))
    script.set(names[2], *np.sort(random.uniform(0, 1280, 2)), np.nan)
    kept = outside(script, start_s := random.uniform(0, 1200), start_s + 30)
    channels = {n: Channel(script.time_s[kept], v[kept], 4) for n, v in script.values.items()}
    channels["pitch"] = channels["pitch"].between(300, END_S)

    whole, live, ended = (
        Monitor("transport", None, script.rules),
        Monitor("transport", None, script.rules),
        [],
    )
    expected = whole.close(channels).ended
    cuts = [-math.inf, *sorted([69, *random.uniform(0, 1280, 60)]), math.inf]
    for sent_s, until_s in pairwise(cuts):
        chunk = between(channels, sent_s + 5, until_s + 5)
        ended += live.push({n: c for n, c in chunk.items() if c.time_s.size}, until_s).ended
        if random.random() < 0.2:
            live.coverage()
    assert sorted(ended, key=repr) == sorted(expected, key=repr)
    assert live.coverage() == whole.coverage()
