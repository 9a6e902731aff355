"""A few samples of each stored flight, which tell most of them from a new one without reading it.

Undated flights from one airfield lift off at much the same second, so any could be another's copy.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from forewarn.db.signals import read_signals
from forewarn.db.store import Store
from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.variables import describe

TELLING = ("altitude", "height_agl", "airspeed", "ground_speed", "pitch", "roll", "vertical_speed")
# Shares of the time in the air, closer at first since a copy may have been cut short.
_MOMENTS = np.array([0.005, 0.02, 0.06, 0.15, 0.3, 0.5, 0.7, 0.9])
_UNLIKE_AT = 3  # moments. A copy may differ at one sample in a thousand


def rounding(name: str, values: Floats) -> float:
    """How far saving them with fewer digits may have moved them."""
    span = np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf)
    return max(0.003 * float(span), 0.6 * 10.0 ** -describe(name).decimals)


@lru_cache(maxsize=100_000)  # under 2 kB each
def sketch(files: Store, key: str, start_s: float, end_s: float) -> Floats:
    """Times, values and rates, by telling variable and moment. NaN where there is none."""
    drawn = np.full((3, len(TELLING), len(_MOMENTS)), np.nan)
    try:
        channels = read_signals(files.signals(key), TELLING)
    except ForewarnError:
        return drawn
    moments_s = np.round(start_s + _MOMENTS * (end_s - start_s))
    for name, channel in channels.items():
        if channel.time_s.size:
            at = np.minimum(channel.time_s.searchsorted(moments_s), channel.time_s.size - 1)
            own = drawn[:, TELLING.index(name)]
            own[0], own[1], own[2] = channel.time_s[at], channel.values[at], channel.rate_hz
    return drawn


def plainly_differ(flight: Flight, sketches: Sequence[Floats], shifts_s: Sequence[float]) -> Bools:
    """For each sketch, whether it is unlike the flight at several moments, once shifted."""
    stacked = np.array(sketches)
    unlike = np.zeros((len(stacked), len(_MOMENTS)), bool)
    for row, name in enumerate(TELLING):
        if (channel := flight.channels.get(name)) is None or not channel.time_s.size:
            continue
        time_s, theirs = stacked[:, 0, row] - np.array(shifts_s)[:, None], stacked[:, 1, row]
        reach_s = 0.5 / np.fmax(channel.rate_hz, stacked[:, 2, row])
        at = np.minimum(channel.time_s.searchsorted(time_s - reach_s), channel.time_s.size - 1)
        met = np.abs(channel.time_s[at] - time_s) <= reach_s
        met &= (flight.airborne[0][0] <= time_s) & (time_s < flight.airborne[-1][1])
        # Where a shift falls between two samples, either may be the one that it meets.
        near = channel.values.take([at - 1, at, at + 1], mode="clip")
        slack = rounding(name, channel.values)
        outside = (theirs < near.min(axis=0) - slack) | (theirs > near.max(axis=0) + slack)
        unlike |= met & outside
    differ: Bools = unlike.sum(axis=1) >= _UNLIKE_AT
    return differ
