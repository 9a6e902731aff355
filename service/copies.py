"""What each of two copies of one flight holds that the other lacks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.flight import Flight
from forewarn.service.flights import KNOWN
from forewarn.service.identity import is_export

_REACH_S = 3.0  # a moment this near to a sample is recorded
_MASKED_S = 60  # of one variable. Two copies need not have the same samples masked
_HOLE_S = 30  # in all. Copies that lack a few different rows are still copies
_FINER = 1.5


@dataclass(frozen=True)
class Surplus:
    flown: bool  # some time in the air, beyond a few missing rows
    rows: bool  # any at all in the air
    variables: int  # that the other lacks, or has only in part or at a lower rate
    other_columns: bool  # that no detector reads
    recorded_s: int  # on the ground too


def surplus(flight: Flight, other: Flight, shift_s: float) -> Surplus:
    """`shift_s`, added to a time of the flight, gives the other's.

    It goes by the other's samples, since two copies need not agree on the second of lift-off.
    """
    seconds = np.arange(flight.start_s, flight.end_s)
    ours, theirs = _recorded(flight, seconds), _recorded(other, seconds + shift_s)
    aloft = np.any([(start <= seconds) & (seconds <= end) for start, end in flight.airborne], 0)
    in_ours, in_theirs = _any(ours.values(), seconds), _any(theirs.values(), seconds)
    # An exported frame is interpolated, and its other columns are Forewarn's own.
    native = is_export(other) or not is_export(flight)
    variables = sum(
        name not in theirs
        or np.count_nonzero(aloft & in_theirs & recorded & ~theirs[name]) > _MASKED_S
        or (native and _is_finer(flight.channels[name], other.channels[name]))
        for name, recorded in ours.items()
        if recorded.any()
    )
    beyond = (seconds + shift_s < other.start_s - 1) | (seconds + shift_s >= other.end_s + 0.5)
    own = aloft & in_ours & ~in_theirs
    return Surplus(
        flown=bool((own & beyond).any() or own.sum() > _HOLE_S),
        rows=bool(own.any()),
        variables=int(variables),
        other_columns=native and bool(flight.channels.keys() - KNOWN - other.channels.keys()),
        recorded_s=int(np.count_nonzero(in_ours & (beyond | ~in_theirs))),
    )


def _recorded(flight: Flight, seconds: Floats) -> dict[str, Bools]:
    """By variable, whether it has a valid sample near each of those moments."""
    found = {}
    for name in flight.channels.keys() & KNOWN:
        channel = flight.channels[name]
        time_s = channel.time_s[np.isfinite(channel.values)]
        reach_s = max(_REACH_S, 1 / channel.rate_hz)
        first, last = time_s.searchsorted([seconds - reach_s, seconds + reach_s])
        found[name] = last > first
    return found


def _any(masks: Iterable[Bools], seconds: Floats) -> Bools:
    union: Bools = np.logical_or.reduce([np.zeros(len(seconds), bool), *masks])
    return union


def _is_finer(ours: Channel, theirs: Channel) -> bool:
    """A value that is only repeated in more rows is no finer."""
    faster = ours.rate_hz > _FINER * theirs.rate_hz
    return faster and _changes_hz(ours) > _FINER * _changes_hz(theirs)


def _changes_hz(channel: Channel) -> float:
    values = channel.values[np.isfinite(channel.values)]
    return int(np.count_nonzero(np.diff(values))) * channel.rate_hz / max(len(values), 1)
