"""Which engines are losing power that nobody took off."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import MAX_ENGINES

POWER_STEMS = ("n1", "n2", "torque", "fuel_flow", "rpm")
_LOOK_BACK_S = (8, 20)
_SPOOL_S = 12  # an engine has nearly answered its lever by then
_LEVER_MEMORY_S = 40
# In points of N1: what a change of rating can take off, and the most that a degree of lever can.
_UNASKED, _PER_DEGREE = 9, 3
_IDLE_N2_PER_FT = 0.00035  # idle rises with altitude
_WINDMILLING_N1 = 14
_CRUISE_FT = 15_000  # lower down, power often comes off in level flight, for a speed limit
_FUEL_CUT = 0.05  # of the earlier flow: idle takes a tenth or more of cruise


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
    below_idle = (n2 < table["idle_n2"]) & ~(n1 > 60) & ~(torque > 20)
    below_idle &= ~((n2 < 5) & (fuel > 50))  # a core that burns fuel is turning
    stopped = np.isnan(n2) & ((n1 < _WINDMILLING_N1) | ((rpm < 100) & np.isnan(n1) & ~(fuel > 5)))
    losing = flying & ((ran & (below_idle | stopped)) | _falling_unasked(table, engine))
    if not losing.any() and not table.has_latched(f"engine {engine} last losing"):
        return power * 0

    last_s = table.latch(f"engine {engine} last losing", table.time_s, losing)
    left = table.latch(f"engine {engine} power left", power, losing)
    recovered = ~losing & ((power > 1.1 * left + 3) | ~flying)
    recovered_s = table.latch(f"engine {engine} last recovered", table.time_s, recovered)
    return power * 0 + ((last_s <= table.time_s) & ~(recovered_s > last_s))


def idle_n2(table: Table) -> Floats:
    return table.reference.lowest_idle_n2 + _IDLE_N2_PER_FT * np.fmax(table["level"], 0)


def levers_move(table: Table) -> Floats:
    """1 once the levers are known to move with the thrust.

    Some autothrottles leave them in a detent from the first climb to the flare. A lever that is
    nudged in flight, by less than the step between detents, is not of that kind.
    """
    travel = np.abs(table["pla_1"] - table.earlier("pla_1", 8))
    nudged = (travel > 0.5) & (travel < 4) & (table[AIRBORNE] == 1)
    lasting = table.time_s - table.latch("lever last quiet", table.time_s, ~nudged) >= 4
    return table.latch("lever was nudged", 1, lasting | table.reference.moving_levers)


def _falling_unasked(table: Table, engine: int) -> Bools:
    falling = np.zeros(len(table.time_s), bool)
    for seconds in _LOOK_BACK_S:
        n1, n2, torque, fuel, egt = (
            _share_kept(table, f"{stem}_{engine}", seconds)
            for stem in ("n1", "n2", "torque", "fuel_flow", "egt")
        )
        # Two measures must agree where two are recorded, since one alone may be its sensor.
        # Torque also falls when the propeller is sped up, but then the fuel flow does not.
        agreed = (fuel < 0.9) | (n2 < 0.97) | (np.isnan(fuel) & np.isnan(n2))
        fan_lost = table.earlier(f"n1_{engine}", seconds) * (1 - n1) * agreed
        lost = np.fmax(fan_lost, 30 * (1 - torque) * (fuel < 0.8))
        weaker = lost > _UNASKED
        falling |= (fuel < _FUEL_CUT) & (weaker | (n2 < 0.97) | (egt < 0.6))
        rows = weaker & (table["levers_move"] == 1) & ~np.isnan(table[f"pla_{engine}"])
        if rows.any():
            falling |= lost > _UNASKED / 2 + _PER_DEGREE * _throttled(table, engine, seconds, rows)
    return falling


def _share_kept(table: Table, name: str, seconds: float) -> Floats:
    if name not in table.samples:
        return table.unknown
    before = table.earlier(name, seconds)
    return np.where(before > 0, table[name] / before, np.nan)


def _throttled(table: Table, engine: int, seconds: float, rows: Bools) -> Floats:
    """How far its lever has lately come back, in those rows. Unknown if it could have unseen.

    The other levers count too, since a trim system matches each engine to the rest.
    """
    own = table[f"pla_{engine}"]
    mean = first_known(np.mean([table[f"pla_{n}"] for n in numbers(table, "pla")], axis=0), own)
    back = np.zeros(len(own))
    for lever in (own, mean):
        lowest = -table.peak(-lever, _LOOK_BACK_S[0], rows)
        lately = table.peak(lever, seconds + _SPOOL_S, rows) - lowest
        # At altitude the last of a large reduction takes much longer to show.
        earlier = table.peak(lever, _LEVER_MEMORY_S, rows) - lowest
        back = np.maximum(back, np.maximum(lately, earlier / 3))
    watched = table.time_s - table.time_s[table.rows_back(_LEVER_MEMORY_S)] > _SPOOL_S
    unseen = table.peak(np.isnan(own).astype(float), _LEVER_MEMORY_S, rows) > 0
    return np.where(watched & ~unseen, back, np.nan)


def share_running_down(table: Table) -> Floats:
    """In per cent. An engine whose data is lost is not counted as failed."""
    down, fitted, known = np.zeros((3, len(table.time_s)))
    for engine in numbers(table, *POWER_STEMS):
        state = table[f"running_down_{engine}"]
        down += state == 1
        known += state >= 0
        fitted += table.latch(f"engine {engine} fitted", 1, state >= 0) == 1
    return np.where(known > 0, 100 * down / fitted, np.nan)


def cruise_power_lost(table: Table) -> Floats:
    """The N1 that every engine has lost with no descent begun, where no lever can tell why."""
    lost = np.where(table["level"] > -np.inf, np.inf, np.nan)
    fans = numbers(table, "n1")
    for n in fans:
        lost = np.minimum(lost, table.earlier(f"n1_{n}", _SPOOL_S) - table[f"n1_{n}"])
    level = (np.abs(table.earlier("climb", _SPOOL_S)) < 300) & (table["climb"] > -300)
    level &= ~(table["pitch"] < table.earlier("pitch", _SPOOL_S) - 0.7)
    levers_tell = (table["levers_move"] == 1) & ~np.isnan(across(table, "pla", np.fmax))
    # On a lever that moves by detents, a step back is the crew's doing all the same.
    asked = table["pla_1"] < table.earlier("pla_1", 2 * _SPOOL_S) - 2
    unexplained = level & (table["level"] > _CRUISE_FT) & ~levers_tell & ~asked
    return lost * unexplained if fans else table.unknown


def blame(table: Table, row: int) -> tuple[str, ...]:
    """The failing engines' variables, those that fell furthest first."""
    before = table.rows_back(_LOOK_BACK_S[-1])[row]
    failing = [n for n in numbers(table, *POWER_STEMS) if table[f"running_down_{n}"][row] == 1]
    kept = {
        name: np.fmin(table[name][row] / table[name][before], 1)
        for name in (f"{stem}_{engine}" for stem in POWER_STEMS for engine in failing)
        if not np.isnan(table[name][row])
    }
    return tuple(sorted(kept, key=kept.__getitem__))
