"""Which engines are losing power that nobody took off."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import MAX_ENGINES

POWER_STEMS = ("n1", "n2", "torque", "fuel_flow", "rpm")
_LEVER_TRAVEL_DEG = 1.0
_LEVER_SETTLING_S = 10  # an engine takes this long to answer its lever
_LOOK_BACK_S = (8, 20)
_WINDMILLING_N1 = 14
_FUEL_CUT = 0.04  # of the earlier flow: idle takes a tenth or more of cruise


def numbers(table: Table, *stems: str) -> list[int]:
    engines = range(1, MAX_ENGINES + 1)
    return [n for n in engines if any(f"{stem}_{n}" in table.samples for stem in stems)]


def across(table: Table, stem: str, combine: Callable[[Floats, Floats], Floats]) -> Floats:
    result = table.unknown
    for engine in numbers(table, stem):
        result = combine(result, table[f"{stem}_{engine}"])
    return result


def lowest_oil_pressure(table: Table) -> Floats:
    result = table.unknown
    for n in numbers(table, "oil_pressure"):
        stopped = table[f"rpm_{n}"] < 500
        result = np.fmin(result, np.where(stopped, np.nan, table[f"oil_pressure_{n}"]))
    return result


def running_down(table: Table, engine: int) -> Floats:
    """1 from when the loss shows until the engine recovers or the aircraft lands."""
    n1, n2, torque, fuel, rpm = (table[f"{stem}_{engine}"] for stem in POWER_STEMS)
    power = first_known(n1, torque, n2, fuel, rpm)
    flying = table[AIRBORNE] == 1
    # An engine that has never been seen to turn has a dead sensor.
    ran = table.latch(f"engine {engine} ran", 1, (n1 > 30) | (n2 > 60) | (rpm > 500)) == 1
    turbine_out = np.where(
        np.isnan(n2),
        n1 < _WINDMILLING_N1,
        (n2 < table.reference.lowest_idle_n2) & ~(n1 > 60) & ~(torque > 20),
    )
    losing = ran & (turbine_out | ((rpm < 100) & np.isnan(n1) & ~(fuel > 5)))
    losing |= _falling_unasked(table, engine)

    last_s = table.latch(f"engine {engine} last losing", table.time_s, losing & flying)
    left = table.latch(f"engine {engine} power left", power, losing & flying)
    recovered = ~losing & ((power > 1.1 * left + 3) | ~flying)
    recovered_s = table.latch(f"engine {engine} last recovered", table.time_s, recovered)
    down = (last_s <= table.time_s) & ~(recovered_s > last_s)
    return np.where(np.isnan(power), np.nan, down)


def _falling_unasked(table: Table, engine: int) -> Bools:
    still_s = _lever_still_s(table, engine)
    falling = np.zeros(len(table.time_s), bool)
    for seconds in _LOOK_BACK_S:
        n1, n2, torque, fuel, egt = (
            table[name] / table.earlier(name, seconds) if name in table.samples else table.unknown
            for name in (f"{stem}_{engine}" for stem in ("n1", "n2", "torque", "fuel_flow", "egt"))
        )
        # Two measures must agree where two are recorded, since one alone may be its sensor.
        # Torque also falls when the propeller is sped up, but then the fuel flow does not.
        confirmed = (fuel < 0.9) | (n2 < 0.97) | (np.isnan(fuel) & np.isnan(n2))
        weaker = ((n1 < 0.88) & confirmed) | ((torque < 0.7) & (fuel < 0.8))
        falling |= weaker & (still_s > seconds + _LEVER_SETTLING_S)
        falling |= (fuel < _FUEL_CUT) & (weaker | (n2 < 0.95) | (egt < 0.6))
    return falling


def _lever_still_s(table: Table, engine: int) -> Floats:
    """How long since the lever came back. Unknown unless it is known to move with the thrust.

    Some autothrottles leave the levers in a detent from the first climb to the flare. A lever that
    moves in between is not of that kind.
    """
    name = f"pla_{engine}"
    if name not in table.samples:
        return table.unknown
    travel = table[name] - table.earlier(name, 8)
    back = ~(travel > -_LEVER_TRAVEL_DEG)
    still_s = table.time_s - table.latch(f"{name} last back", table.time_s, back | _starts(table))
    if table.reference.moving_levers:
        return still_s
    # A step from one detent to the next is larger than this, and is over within seconds.
    nudged = (np.abs(travel) > 0.3) & (np.abs(table[name] - table.earlier(name, 30)) < 4)
    nudged &= (np.abs(travel) < 4) & (table.time_s - table.time_s[table.rows_back(30)] > 25)
    nudged &= ~(table["since_liftoff"] < 180) & (table[AIRBORNE] == 1)
    lasting = table.time_s - table.latch(f"{name} last quiet", table.time_s, ~nudged) >= 4
    return np.where(table.latch(f"{name} moves", 1, lasting) == 1, still_s, np.nan)


def _starts(table: Table) -> Bools:
    """The first row, and the first after a gap: what a lever did before is unknown."""
    return table.rows_back(3) == np.arange(len(table.time_s))


def share_running_down(table: Table) -> Floats:
    """In per cent. An engine whose data is lost is not counted as failed."""
    down, fitted, known = np.zeros((3, len(table.time_s)))
    for engine in numbers(table, *POWER_STEMS):
        state = table[f"running_down_{engine}"]
        down += state == 1
        known += state >= 0
        fitted += table.latch(f"engine {engine} fitted", 1, state >= 0) == 1
    return np.where(known > 0, 100 * down / fitted, np.nan)


def blame(table: Table, row: int) -> tuple[str, ...]:
    """The failing engines' variables, those that fell furthest first."""
    before = table.rows_back(20)[row]
    kept = {
        name: table[name][row] / table[name][before]
        for stem in POWER_STEMS
        for engine in numbers(table, stem)
        if table[f"running_down_{engine}"][row] == 1
        and table[name := f"{stem}_{engine}"][before] > 0
        and table[name][row] >= 0
    }
    return tuple(sorted(kept, key=kept.__getitem__))
