"""The Watch class against the batch path, with a trained model and the rules."""

import gc
import math
import sys
from dataclasses import replace
from itertools import chain, pairwise, repeat
from types import FunctionType, ModuleType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.faults.marks import SIGNS
from forewarn.engine.findings import Coverage
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frame import prepare
from forewarn.engine.learning.inference import Network
from forewarn.engine.monitor import analyse
from forewarn.engine.readers import read
from forewarn.engine.watch import Watch

RULES = default_rules("transport", "BAe 146")
LIVE_RULES = {
    None,
    *(f"sensor_{sign}" for sign in SIGNS),
    *(rule.id for rule in RULES.rules if rule.live),
}
FAULTS = (
    {"airspeed": -40},
    {"n1_2": -25, "fuel_flow_2": -600},
    {"roll": 50, "pitch": -8},
    {"egt_3": 150},
)


@pytest.fixture(scope="module")
def model(trained):
    return trained[1]


@pytest.fixture(scope="module")
def unseen(data):
    (flight,) = find_flights(read(data / "dashlink" / "652200111141225.parquet"))
    return flight


def with_fault(flight, offsets, start_s):
    channels = dict(flight.channels)
    for name, offset in offsets.items():
        channel = channels[name]
        during = (channel.time_s >= start_s) & (channel.time_s < start_s + 60)
        channels[name] = replace(channel, values=channel.values + offset * during)
    return replace(flight, recording=replace(flight.recording, channels=channels))


def streamed(watch, channels, cuts):
    """The news of each chunk, with the time that the stream had reached."""
    edges = [-math.inf, *sorted(cuts), math.inf]
    for start_s, until_s in pairwise(edges):
        yield until_s, watch.push(between(channels, start_s, until_s), until_s)


def flights_of(watch, channels, cuts):
    return [flight for _, news in streamed(watch, channels, cuts) for flight in news.flights]


@settings(max_examples=6)
@given(
    fault=st.sampled_from(FAULTS),
    start_s=st.integers(560, 2250),
    cuts=st.lists(st.floats(0, 3100), max_size=20),
    near=st.lists(st.floats(-10, 90), max_size=10),
)
def test_any_chunks_give_the_batch_result(unseen, model, fault, start_s, cuts, near):
    flight = with_fault(unseen, fault, start_s)
    batch = analyse(flight, model, RULES)
    cuts = [*cuts, *(start_s + offset for offset in near)]
    (watched,) = flights_of(Watch("transport", model, RULES), flight.channels, cuts)
    assert batch.findings
    assert watched.findings == batch.findings
    assert watched.coverage == batch.coverage
    assert (watched.liftoff_s, watched.touchdown_s) == (flight.liftoff_s, flight.touchdown_s)
    assert (watched.origin, watched.destination) == ("KLSE", "KMSP")


@settings(max_examples=10)
@given(fault=st.sampled_from(FAULTS), start_s=st.integers(560, 2250))
def test_a_recording_cut_off_when_a_finding_is_raised_still_raises_it(
    unseen, model, fault, start_s
):
    flight = with_fault(unseen, fault, start_s)
    findings = [f for f in analyse(flight, model, RULES).findings if f.rule in LIVE_RULES]
    assert findings
    for finding in findings:
        kept = between(flight.channels, 0, np.nextafter(finding.raised_s, math.inf))
        raised = Watch("transport", model, RULES).push(kept, math.inf).raised
        # Only its end shows that a sensor's jump was an offset.
        same = [f for f in raised if f.kind == finding.kind]
        same = [f for f in same if f.rule == finding.rule or f.kind == "sensor_fault"]
        assert any(f.start_s == finding.start_s and f.raised_s <= finding.raised_s for f in same)


def test_each_finding_is_announced_once_and_on_time(unseen, model):
    flight = with_fault(with_fault(unseen, FAULTS[2], 1000), FAULTS[0], 1030)
    batch = [f for f in analyse(flight, model, RULES).findings if f.rule in LIVE_RULES]
    stream = streamed(Watch("transport", model, RULES), flight.channels, range(990, 1150))
    announced = [(at_s, f) for at_s, news in stream for f in news.raised if f.rule in LIVE_RULES]
    assert sorted(f.raised_s for _, f in announced) == sorted(f.raised_s for f in batch)
    delays_s = [at_s - f.raised_s for at_s, f in announced if 990 < f.raised_s < 1140]
    assert len(delays_s) >= 2
    assert all(0 <= delay_s <= 1 for delay_s in delays_s)


def test_each_flight_of_a_stream_is_judged_by_itself(data, model):
    recording = read(data / "ntsb" / "486142.csv")
    rules = default_rules("transport", recording.type)
    watched = flights_of(Watch("transport", model, rules), recording.channels, range(0, 533, 7))
    batch = [analyse(flight, model, rules) for flight in find_flights(recording)]
    assert len(batch) == 2
    assert [flight.findings for flight in watched] == [one.findings for one in batch]


def test_a_flight_longer_than_the_samples_kept(data):
    recording = read(data / "a320" / "fuelflow_a320.json.gz")
    rules = default_rules("transport", None)
    (flight,) = find_flights(recording)
    (watched,) = flights_of(Watch("transport", None, rules), flight.channels, range(0, 11800, 500))
    assert watched.findings == analyse(flight, None, rules).findings
    assert watched.airborne_s == flight.airborne_s


CODE = (type, ModuleType, FunctionType, Network)


def test_a_later_stretch_hides_no_caveat_of_an_earlier_one(unseen, monkeypatch):
    reasons = chain(["In part."], repeat(""))
    monkeypatch.setattr("forewarn.engine.watch.KEPT_S", 1000)
    monkeypatch.setattr(
        "forewarn.engine.watch.assess",
        lambda *_: ([], [Coverage("hard_landing", "Hard landing", True, next(reasons))]),
    )
    watch = Watch("transport", None, default_rules("transport", None))
    (flight,) = flights_of(watch, unseen.channels, [unseen.liftoff_s + 1100])
    assert flight.coverage[-1].reason == "In part."


def reachable(root, apart=()):
    """All the data that it keeps alive, by id. `tracemalloc` would slow the run fourfold."""
    found, waiting = {}, [root]
    while waiting:
        one = waiting.pop()
        if id(one) in found or id(one) in apart or isinstance(one, CODE):
            continue
        found[id(one)] = one
        waiting += [one.base] if isinstance(one, np.ndarray) else gc.get_referents(one)
    return found


def test_memory_is_flat_over_24_hours_in_the_air(unseen, model):
    frame = prepare(between(unseen.channels, 1000, 1600))
    time_s = np.arange(1200.0)
    # Flown backwards, every detector has something to say. A few seconds to and fro are quiet.
    eventful = np.vstack((frame.values, frame.values[::-1]))
    steady = np.tile(np.vstack((frame.values[:3], frame.values[2::-1])), (200, 1))
    watch, held, raised = Watch("transport", model, RULES), [], set()
    given, blocks = reachable((model, RULES)), []
    for start_s in range(0, 24 * 3600, 1200):
        values = steady if start_s % (6 * 3600) else eventful
        columns = zip(frame.variables, values.T, strict=True)
        chunk = {name: Channel(time_s + start_s, one, 1) for name, one in columns}
        raised |= {found.kind for found in watch.push(chunk, start_s + 1200).raised}
        held.append(sum(map(sys.getsizeof, reachable(watch, given).values())))
        if start_s % (12 * 3600) == 12 * 3600 - 1200:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert watch.airborne
    assert {"precursor", "sensor_fault"} <= raised
    assert 1e6 < max(held[-18:]) < 1.1 * max(held[:18])
    assert blocks[1] - blocks[0] < 2000  # nor does anything pile up elsewhere
