"""What flight physics says about the scale of one signal, given others.

Every series is on the same grid of whole seconds, with NaN in its gaps. A factor is what the
recorded numbers must be multiplied by to give the variable's unit, or None without evidence.
"""

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.mechanics import FPM_PER_KT, G_KT_PER_S, true_per_indicated

_SPAN_S = 10
_FEWEST_SECONDS = 20
_WIDEST_SPREAD = 0.5


def level(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    middle = len(known) // 2
    return float(np.partition(known, middle)[middle]) if known.size else None


def reach(values: Floats) -> float:
    """The largest size, short of a few spikes."""
    known = np.abs(values[~np.isnan(values)])
    rank = int(0.995 * (len(known) - 1))
    return float(np.partition(known, rank)[rank]) if known.size else 0.0


def ratio(expected: Floats, recorded: Floats, telling: Bools) -> float | None:
    telling = telling & ~np.isnan(expected) & ~np.isnan(recorded) & (recorded != 0)
    if np.count_nonzero(telling) < _FEWEST_SECONDS:
        return None
    with np.errstate(over="ignore"):  # an infinite ratio sorts last, like any wild one
        ratios = np.sort(expected[telling] / recorded[telling])
    low, middle, high = (float(ratios[len(ratios) * quarter // 4]) for quarter in (1, 2, 3))
    # A wrong unit is wrong throughout, unlike a failing sensor.
    return middle if high - low < abs(middle) * _WIDEST_SPREAD else None


def rate(values: Floats, *, wraps: bool = False) -> Floats:
    """Change per second, over a span that evens out a recorder's resolution."""
    change: Floats = np.full(len(values), np.nan)
    if len(values) > _SPAN_S:
        change[_SPAN_S // 2 : -_SPAN_S // 2] = values[_SPAN_S:] - values[:-_SPAN_S]
    if wraps:
        change -= 360 * np.round(change / 360)
    return change / _SPAN_S


def is_faster_than(values: Floats, most_a_second: float) -> bool:
    """In a fifth of the seconds in which it moves at all, which spikes do not come to."""
    steps = np.abs(np.diff(values))
    return bool((steps > most_a_second).sum() > max((steps > 0).sum() / 5, 3))


def speed_from_position(latitude: Floats, longitude: Floats) -> Floats:
    """NaN in turns, where the straight line between two positions cuts the corner."""
    north, east = rate(latitude), rate(longitude, wraps=True) * np.cos(np.radians(latitude))
    straight = np.abs(rate(np.degrees(np.arctan2(east, north)), wraps=True)) < 3.5
    return np.where(straight, np.hypot(north, east) * 60 * 3600, np.nan)


def speed_from_turns(roll: Floats, heading: Floats) -> Floats:
    """True airspeed in balanced turns, and NaN elsewhere."""
    turn = np.radians(rate(heading, wraps=True))
    steady = (np.abs(roll) > 10) & (np.abs(rate(roll)) < 0.5) & (turn * roll > 0.05)
    return np.where(
        steady, G_KT_PER_S * np.tan(np.radians(roll)) / np.where(steady, turn, 1), np.nan
    )


def bank_from_turns(speed: Floats, heading: Floats) -> Floats:
    return np.degrees(np.arctan(speed * np.radians(rate(heading, wraps=True)) / G_KT_PER_S))


def indicated_share(altitude: Floats) -> Floats:
    """Indicated over true airspeed, in the standard atmosphere."""
    height = np.nan_to_num(altitude).clip(0, 50_000)
    return 1 / true_per_indicated(height)


def pitch_gain(pitch: Floats, altitude: Floats, airspeed: Floats) -> float | None:
    """Degrees of pitch for each degree of flight path, between climbs and descents at one speed.

    At the same airspeed the angle of attack is much the same, so a sound pitch gives about 1.
    """
    speed = airspeed / indicated_share(altitude)
    path = np.degrees(rate(altitude) * 60 / (np.maximum(speed, 1) * FPM_PER_KT))
    # Near the top of the speed range, where flaps are up.
    clean = (airspeed > 0.75 * reach(airspeed)) & (airspeed > 40) & ~np.isnan(pitch + path)
    if np.count_nonzero(clean & (np.abs(path) > 2)) < 120:
        return None
    terms = np.column_stack((path, (reach(airspeed) / np.maximum(airspeed, 1)) ** 2, speed**0))
    fit = np.linalg.lstsq(terms[clean], pitch[clean])[0]
    unexplained = np.var(pitch[clean] - terms[clean] @ fit)
    return float(fit[0]) if unexplained < 0.2 * np.var(pitch[clean]) else None
