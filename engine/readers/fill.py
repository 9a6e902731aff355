"""Fill words: what a recorder writes, in many channels at once, while it has no data.

All bits are set, which decodes to full scale or to minus one count. Neither is known in advance,
so a burst is told by several unrelated sensors jumping to a fixed value and back together.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.readers.jumps import Jumps
from forewarn.engine.readers.runs import runs

LONGEST_BURST_S = 45.0
_SENSORS_NEEDED = 3
_SLACK_S = 1.0  # channels of a frame are sampled at different instants
_LARGEST_SHARE = 0.45  # a value that is held for longer is the real one


@dataclass(frozen=True)
class _Held:
    """One channel at a likely fill value."""

    start_s: float
    end_s: float  # of the first sample after it; infinite at the end of the data
    sensor: str
    variable: str
    jumped: bool


@dataclass(frozen=True)
class Burst:
    start_s: float  # while enough sensors show it
    end_s: float
    earliest_s: float  # while any does
    latest_s: float
    witnesses: frozenset[str]


def find_bursts(jumps: Mapping[str, Jumps]) -> list[Burst]:
    held = [span for name, found in jumps.items() for span in _between_jumps(name, found)]
    if not held:
        return []
    jumped = np.array(sorted((span.start_s, span.end_s) for span in held))
    held += [span for name, found in jumps.items() for span in _at_minus_one(name, found, jumped)]
    edges = sorted(
        (time_s, starts, index)
        for index, span in enumerate(held)
        for time_s, starts in ((span.start_s, True), (span.end_s, False))
    )
    # A table of a few columns has few sensors to ask.
    needed = _SENSORS_NEEDED - (len({found.limits.sensor for found in jumps.values()}) <= 4)
    bursts = []
    active: set[_Held] = set()
    seen: set[_Held] = set()
    start_s = 0.0
    for time_s, starts, index in edges:
        (active.add if starts else active.discard)(held[index])
        if len({span.sensor for span in active}) >= needed and any(s.jumped for s in active):
            start_s = start_s if seen else time_s
            seen |= active
        elif seen:
            earliest_s, latest_s = min(s.start_s for s in seen), max(s.end_s for s in seen)
            witnesses = frozenset(span.variable for span in seen)
            bursts.append(Burst(start_s, time_s, earliest_s, latest_s, witnesses))
            seen = set()
    return bursts


def _between_jumps(name: str, jumps: Jumps) -> Iterator[_Held]:
    if not jumps.at.size:
        return
    values, count = jumps.values, len(jumps.values)
    bounds = [0, *jumps.at.tolist(), count]
    shares: dict[float, float] = {}

    def just_below_zero(value: float) -> bool:
        return value == -1 or -jumps.limits.jump / 10 <= value < 0 or 358.9 < value < 360

    for start, end in pairwise(bounds):
        if jumps.time_s[end - 1] - jumps.time_s[start] > LONGEST_BURST_S:
            continue
        value, beside = values[start], values[start - 1 if start else end]
        full_scale = value > max(beside, 0) and not just_below_zero(beside)
        if (full_scale or just_below_zero(value)) and (values[start:end] == value).all():
            if end - start > 1 and value not in shares:
                shares[value] = float(np.mean(values == value))
            if shares.get(value, 0) < _LARGEST_SHARE:
                yield _span(name, jumps, start, end, jumped=True)


def _at_minus_one(name: str, jumps: Jumps, jumped: Floats) -> Iterator[_Held]:
    """Only while some channel has jumped: many pass through minus one all the time."""
    if not (at := jumps.values == -1).any():
        return
    starts, ends = runs(at)
    from_s, last_s = jumps.time_s[starts], jumps.time_s[ends - 1]
    until_s = np.append(jumps.time_s, np.inf)[ends]
    begun = jumped[:, 0].searchsorted(until_s, "right")
    meets = (begun > 0) & (np.maximum.accumulate(jumped[:, 1])[begun - 1] >= from_s)
    for run in np.flatnonzero(meets & (last_s - from_s <= LONGEST_BURST_S)):
        yield _span(name, jumps, starts[run], ends[run], jumped=False)


def _span(name: str, jumps: Jumps, start: int, end: int, *, jumped: bool) -> _Held:
    end_s = jumps.time_s[end] if end < len(jumps.time_s) else np.inf
    return _Held(float(jumps.time_s[start]), float(end_s), jumps.limits.sensor, name, jumped)


def filled(name: str, channel: Channel, bursts: list[Burst], *, is_state: bool) -> Bools:
    """The samples of any channel that hold one value for just as long as a burst lasts."""
    time_s, values = channel.time_s, channel.values
    where = np.zeros(len(values), dtype=bool)
    changes = np.concatenate(([0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]))
    firsts = time_s.searchsorted([burst.start_s for burst in bursts])
    afters = time_s.searchsorted([burst.end_s for burst in bursts])
    numbers = changes.searchsorted(firsts, "right")
    for burst, first, after, number in zip(bursts, firsts, afters, numbers, strict=True):
        if first == after:
            continue
        start, end = changes[number - 1], changes[number]
        lasts_as_long = (
            end >= after
            and time_s[start] >= burst.earliest_s - _SLACK_S
            and time_s[end - 1] < burst.latest_s + _SLACK_S
        )
        # One sample of a channel that is still working holds one value too.
        telling = end - start > 1 or is_state or values[start] == -1
        if name in burst.witnesses:
            where[first:after] = True
        if lasts_as_long and (telling or name in burst.witnesses):
            where[start:end] = True
    return where
