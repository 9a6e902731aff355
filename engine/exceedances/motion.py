"""Height, climb and the take-off, from what has been recorded so far."""

import math

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.frame import AIRBORNE

LEVELS = ("altitude", "altitude_gps", "height_agl")
# For this long after lift-off, the runway left behind is a fair guess at the ground below.
OVER_THE_FIELD_S = 90
_TAXI_KT = 40


def level(table: Table) -> Floats:
    """From one source only: their datums differ, so a gap in one is not filled from another."""
    result = table.unknown
    for name in reversed(LEVELS):
        if name in table.samples:
            result = np.where(table.sampled_s(name) > -math.inf, table[name], result)
    return result


def level_rate(table: Table, seconds: float) -> Floats:
    """In ft/min."""
    return 60 * first_known(*(table.rate(name, seconds) for name in LEVELS))


def climb(table: Table) -> Floats:
    """Failing a recorded one, the median of three rates, which passes over an altimeter reset."""
    newest = level_rate(table, 2)
    second, third = newest[table.rows_back(2.5)], newest[table.rows_back(5)]
    median = newest.clip(np.minimum(second, third), np.maximum(second, third))
    return first_known(table["vertical_speed"], median)


def mean_descent(table: Table) -> Floats:
    return -first_known(level_rate(table, 10), table["vertical_speed"])


def grounded(table: Table) -> Floats:
    """1 on the ground. After a break in the recording, "not airborne yet" is no proof of that."""
    speed = np.fmax(table["airspeed"], table["ground_speed"])
    first = table.rows_back(20) == np.arange(len(table.time_s))
    shown = (speed < _TAXI_KT) | (table["on_ground"] == 1) | (table["radio_height"] < 10)
    shown |= table[AIRBORNE] == 1
    lost = first | np.isnan(np.fmax(speed, table["level"]))
    return np.where(table[AIRBORNE] == 0, table.latch("ground known", 1.0 * shown, shown | lost), 0)


def since_liftoff(table: Table) -> Floats:
    """0 on the ground, and unknown where the recording began in the air."""
    return table.time_s - table.latch("last on the ground", table.time_s, table["grounded"] == 1)


def above_field(table: Table) -> Floats:
    # Lift-off is recognised a few seconds late, by when the aircraft has climbed.
    on_runway = np.fmin(table["level"], table.earlier("level", 6))
    return table["level"] - table.latch("field", on_runway, table["grounded"] == 1)


def height(table: Table) -> Floats:
    guess = np.where(table["since_liftoff"] < OVER_THE_FIELD_S, table["above_field"], np.nan)
    guess[table["grounded"] == 1] = 0
    return first_known(table["radio_height"], table["height_agl"], guess)


def height_lost(table: Table) -> Floats:
    """Before reaching 1,000 ft. The static pressure is disturbed for the first seconds."""
    flown_s = table["since_liftoff"]
    climbing_out = (flown_s > 3) & (flown_s < 60)
    gained = np.where(climbing_out, table["above_field"], np.nan)
    best = table.peak(gained, 30, climbing_out)
    return np.where(best < 1000, best - gained, np.nan)


def rotation_rate(table: Table) -> Floats:
    """Averaged over 3 s, which is most of a rotation."""
    flew_s = table["since_flight"]
    leaving = (table["since_liftoff"] < 4) & (table["airspeed"] > 60)
    from_rest = ~(np.fmax(flew_s, table.earlier("since_flight", 6)) < 20)
    return np.where(leaving & from_rest, table.rate("pitch", 3), np.nan)


def best_rotation_rate(table: Table) -> Floats:
    """Known for a few seconds once the rotation is over, if none of it fell in a gap."""
    flown_s = table["since_liftoff"]
    over = (flown_s > 4) & (flown_s < 9)
    gap = table.peak(np.isnan(table["pitch"]).astype(float), 20, over) > 0
    gap |= table.peak(np.isnan(table["airspeed"]).astype(float), 15, over) > 0
    whole = table.time_s - table.time_s[table.rows_back(20)] > 17
    return table.peak(table["rotation_rate"], 20, over & whole & ~gap)


def since_flight(table: Table) -> Floats:
    last_s = table.latch("last in the air", table.time_s, table[AIRBORNE] == 1)
    return np.where(np.isnan(last_s), math.inf, table.time_s - last_s)


def rejected_speed(table: Table) -> Floats:
    """The top speed of a run that has since lost 25 kt without leaving the ground."""
    speed = table["airspeed"]
    rolling = (table["since_flight"] > 90) & (table["grounded"] == 1) & (speed > 30)
    # After a gap, or at the start of a recording, a landing roll differs only in never speeding up.
    gaining = speed > np.fmin(table.earlier("airspeed", 6) + 8, table.earlier("airspeed", 30) + 15)
    gaining &= rolling & ~(table["ground_speed"] < table.earlier("ground_speed", 6))
    gained_s = table.latch("last gaining on the ground", table.time_s, gaining)
    top = table.peak(speed, 20, rolling & (table.time_s - gained_s < 60))
    slowing = (speed < top - 25) & ~(table["ground_speed"] >= table.earlier("ground_speed", 3))
    return np.where(slowing, top, speed * 0)


def off_glideslope(table: Table) -> Floats:
    """Only once established: a receiver with no beam to follow gives noise, or a constant."""
    off, aligned = np.abs(table["glideslope"]), ~(np.abs(table["localizer"]) > 1)
    tracking_s = table.time_s - table.latch(
        "last off the beam", table.time_s, ~(aligned & (off < 1))
    )
    alive = table["glideslope"] != table.earlier("glideslope", 10)
    established_s = table.latch("last established", table.time_s, alive & ~(tracking_s < 10))
    # Below 200 ft the beam narrows to nothing, and the runway is flown by eye.
    usable = aligned & (table.time_s - established_s < 90) & ~(table["runway_height"] < 200)
    return np.where(usable, off, np.nan)
