"""What must hold for any flight."""

import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.monitor import Monitor, analyse

seeds = st.integers(0, 2**32 - 1)
SIZES = {
    "roll": 70, "pitch": 25, "airspeed": 70, "accel_vert": 1, "altitude": 400, "heading": 90,
    "vertical_speed": 8000, "accel_lat": 0.5, "n1_1": 60, "n2_1": 50, "aoa": 25,
}  # fmt: skip


def eventful(jet, trainer, seed):
    """A flight with random excursions, gaps and spikes, and its own clock for each channel."""
    random = np.random.default_rng(seed)
    script = (jet() if seed % 3 else trainer()).knows(max_speed=260, v2=140, vref=130)
    script.set("accel_lat", 0, 0, 0).set("aoa", 0, 2000, 3).knows(moving_levers=bool(seed % 2))
    script.drop(*random.choice(["radio", "on_ground", "accel_lat", "aoa", "vertical"], 2))
    channels = {}
    for name in script.values:
        for start_s in random.uniform(40, 1200, 8 * (name in SIZES)):
            times = start_s + random.uniform(0.3, 10, 4).cumsum()
            size = SIZES[name] * random.uniform(-1, 1)
            script.add(name, *zip(times, (0, size, size, 0), strict=True))
        for start_s in random.uniform(0, 1250, 4):
            script.set(name, start_s, start_s + random.choice([0.5, 2, 20]), np.nan)
            script.set(name, start_s + 40, start_s + 40 + 1 / script.rate_hz, 300)
        every = random.choice([1, 2, 4]) if script.rate_hz > 1 else 1
        time_s = script.time_s[::every] + random.uniform(0, 0.2)
        channels[name] = Channel(time_s, script.values[name][::every], script.rate_hz / every)
    return channels, script.rules


def in_order(findings):
    return sorted(findings, key=lambda finding: (finding.start_s, finding.rule))


def at_once(channels, rules):
    monitor = Monitor(rules.aircraft_class, None, rules)
    return in_order(monitor.close(channels).ended), monitor.coverage()


@given(seeds)
@settings(max_examples=15)
def test_findings_do_not_depend_on_the_chunks(jet, trainer, seed):
    channels, rules = eventful(jet, trainer, seed)
    expected, coverage = at_once(channels, rules)
    assert len(expected) > 3

    random = np.random.default_rng(seed)
    near_events = [f.raised_s + shift for f in expected[::3] for shift in (-1.1, 0, 0.01, 0.6)]
    cuts = sorted([*random.uniform(0, 1300, 30), *near_events])
    monitor, ended, sent_s = Monitor(rules.aircraft_class, None, rules), [], -math.inf
    for until_s in cuts:
        ahead_s = max(sent_s, until_s + random.choice([0, 3]))
        chunk = {n: c for n, c in between(channels, sent_s, ahead_s).items() if c.time_s.size}
        update = monitor.push(chunk, until_s)
        ended, sent_s = ended + update.ended, ahead_s
        shown = {(finding.rule, finding.raised_s) for finding in ended + update.open}
        assert shown == {(f.rule, f.raised_s) for f in expected if f.raised_s < until_s}
    ended += monitor.close(between(channels, sent_s, math.inf)).ended
    assert in_order(ended) == expected
    assert monitor.coverage() == coverage


@given(seeds)
@settings(max_examples=8)
def test_a_recording_cut_off_when_a_finding_is_raised_still_raises_it(jet, trainer, seed):
    channels, rules = eventful(jet, trainer, seed)
    for finding in {f.rule: f for f in at_once(channels, rules)[0]}.values():
        raised = finding.rule, finding.start_s, finding.raised_s
        for end_s, found in (
            (math.nextafter(finding.raised_s, math.inf), True),
            (finding.raised_s, False),
        ):
            cut, _ = at_once(between(channels, -1, end_s), rules)
            assert (raised in {(f.rule, f.start_s, f.raised_s) for f in cut}) == found


@given(seeds)
@settings(max_examples=15)
def test_a_mirrored_flight_scores_the_same(jet, trainer, seed):
    channels, rules = eventful(jet, trainer, seed)
    mirrored = channels | {
        name: replace(channel, values=-channel.values + 360 * (name == "heading"))
        for name, channel in channels.items()
        if name in ("roll", "heading", "accel_lat")
    }
    flight = jet().flight()
    analyses = [
        analyse(replace(flight, recording=replace(flight.recording, channels=version)), None, rules)
        for version in (channels, mirrored)
    ]
    assert analyses[0].findings == analyses[1].findings != []


@pytest.mark.parametrize("rate_hz", [1, 8])
def test_no_finding_is_made_of_one_bad_sample_or_of_a_gap(jet, rate_hz):
    clean = jet(rate_hz=rate_hz).knows(max_speed=260, v2=130, vref=130, moving_levers=True)
    original = clean.values
    for name in original.keys() - {"on_ground"}:
        for bad, seconds in ((400, 1 / rate_hz), (-90, 1 / rate_hz), (np.nan, 30)):
            clean.values = original | {name: original[name].copy()}
            for start_s in (50, 85, 300, 500, 1100, 1180):
                clean.set(name, start_s, start_s + seconds, bad)
            assert clean.findings() == [], (name, bad)


def test_memory_stays_flat(jet):
    script = jet(rate_hz=1).set("roll", 500, 520, 50)
    lap, monitor, held = script.flight().channels, Monitor("transport", None, script.rules), []
    tracemalloc.start()
    for number in range(30):
        later = {n: replace(c, time_s=c.time_s + 1280 * number) for n, c in lap.items()}
        assert monitor.push(later, 1280 * (number + 1)).ended
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    one_channel_of_a_lap = lap["roll"].values.nbytes
    assert held[-1] - held[10] < 5 * one_channel_of_a_lap
