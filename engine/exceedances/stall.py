"""Angle of attack, and the stall and loss-of-control indices."""

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.exceedances.motion import level_rate
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.mechanics import true_per_indicated

G_FT_S2 = 32.174
FT_S_PER_KT = 1.68781
PRO_SPIN_G = 0.125  # the side force at which a stall counts as fully uncoordinated
_MAX_BANK_DEG = 70  # beyond it, pitch and flight path say little of the angle of attack
_UNBELIEVABLE_S = 8
_SINK_TOLERANCE_FPM = 300
_LEAST_LIFT = 0.35  # of the lift coefficient at lift-off: no wing stalls with less
_MANOEUVRE_S = 20
_NO_FLAP_ABOVE_FT = 15_000
LAG_S = 1


def liftoff_speed(table: Table) -> Floats:
    """A yardstick for what is slow, which every type supplies for itself."""
    flown_s = table["since_liftoff"]
    return table.latch("speed at lift-off", table["airspeed"], (flown_s > 0) & (flown_s < 3))


def true_speed(table: Table) -> Floats:
    """In ft/s. Density comes from the altitude, by the standard atmosphere."""
    indicated, over_ground = table["airspeed"], table["ground_speed"]
    altitude = np.fmin(np.fmax(table["level"], 0), 60_000)
    true = np.where(indicated > 5, indicated * true_per_indicated(altitude), over_ground)
    # A pitot tube reads low at a high angle of attack, and lower still when it is blocked.
    least = table.reference.stall_speed or 0.6 * table["liftoff_speed"]
    return FT_S_PER_KT * np.maximum(true, np.fmax(np.fmax(least, 0.6 * over_ground), 5))


def path_sine(table: Table) -> Floats:
    """Of the flight path angle, `LAG_S` ago: a climb rate is always that old.

    An altimeter also drops when it is reset or its static port is disturbed, which would read as a
    stall. So it may show little more sink than any other source does.
    """
    climb = first_known(level_rate(table, 2 * LAG_S), table.earlier("vertical_speed", LAG_S))
    others = (table["vertical_speed"], 60 * table.rate("altitude_gps", 2 * LAG_S))
    witness = np.fmax(*(np.where(other == 0, np.nan, other) for other in others))  # 0 is frozen
    # With no other source: the path cannot bend down faster than gravity pulls it.
    load = np.nan_to_num(np.fmin(table["accel_vert"], table.earlier("accel_vert", 2)), nan=0.8)
    bent = climb[table.rows_back(2.5)] - 60 * 2.5 * G_FT_S2 * (1.15 - np.fmin(load, 1))
    least = first_known(witness - _SINK_TOLERANCE_FPM, bent)
    return np.clip(np.where(least > climb, least, climb) / 60 / table["true_speed"], -1, 1)


def aoa_from_path(table: Table) -> Floats:
    """Solves sin γ = cos α sin θ − sin α cos φ cos θ, which holds in still air without sideslip."""
    pitch = np.radians(table.earlier("pitch", LAG_S))
    bank = np.abs(np.nan_to_num(table.earlier("roll", LAG_S)))
    along, across = np.sin(pitch), np.cos(np.radians(bank)) * np.cos(pitch)
    path = np.arcsin(np.clip(table["path_sine"] / np.hypot(along, across), -1, 1))
    return np.where(bank < _MAX_BANK_DEG, np.degrees(np.arctan2(along, across) - path), np.nan)


def believed_pitch(table: Table) -> Floats:
    """Pitch, unless the flight path contradicts it.

    A wing well past its stall has too much drag to climb steeply while it holds its speed. Where
    pitch says that it does, the pitch is wrong; after some seconds of that it is never used again.
    """
    # An iced pitot gains speed in a climb, so the ground speed has a say too.
    gain = np.fmin(table.rate("airspeed", 4), table.rate("ground_speed", 4))
    speeding_up_g = gain * FT_S_PER_KT / G_FT_S2
    contradicted = (
        (table["aoa_from_path"] > 1.25 * table.reference.stall_aoa)
        & (speeding_up_g > -0.08)
        & (table["path_sine"] > 0.07)
        & (table["path_sine"] + speeding_up_g > 0.05)
    )
    agreed_s = table.latch("pitch last agreed", table.time_s, ~contradicted)
    wrong = table.latch("pitch found wrong", 1, table.time_s - agreed_s >= _UNBELIEVABLE_S) == 1
    return np.where(contradicted | wrong | _overscaled(table), np.nan, table["pitch"])


def _overscaled(table: Table) -> Bools:
    """At one speed the angle of attack stays put, so pitch changes only as much as the path."""
    back = table.rows_back(_MANOEUVRE_S)
    path, pitch = np.degrees(np.arcsin(table["path_sine"])), table.earlier("pitch", LAG_S)
    speed, flap, bent = table["airspeed"], table["flap"], path - path[back]
    gain = (pitch - pitch[back]) / bent
    straight = (np.abs(table["roll"]) < 12) & (table[AIRBORNE] == 1)
    telling = straight & straight[back] & (np.abs(bent) > 1.5) & np.isfinite(gain)
    telling &= (np.abs(speed / speed[back] - 1) < 0.03) & ~(np.abs(flap - flap[back]) > 0.5)
    too_much = telling & (gain > 1.6)
    # Flap that is lowered unrecorded at the top of an approach also takes the nose further down.
    not_flap = (bent > 0) | (flap >= 0) | (table["level"] > _NO_FLAP_ABOVE_FT)
    seen_s = table.seconds_of("pitch could be checked", telling)
    wrong_s = table.seconds_of("pitch moved too much", too_much)
    surely_s = table.seconds_of("and flap was not why", too_much & not_flap)
    wrong, cleared = (surely_s >= 12) & (wrong_s > 0.8 * seen_s), wrong_s < 0.4 * seen_s
    return table.latch("pitch overscaled", wrong.astype(np.float64), wrong | cleared) > 0


def estimated_stall_index(table: Table) -> Floats:
    # In the rotation the altimeter dips and the flight path lags, which would read as a stall.
    usable = (table[AIRBORNE] == 1) & ~(table["since_liftoff"] < 5)
    usable &= ~np.isnan(table["believed_pitch"])
    # Far below flying speed, the airspeed bears out an estimate that is a little short.
    lift = first_known(table["lift_share"], _level_lift_share(table))
    slow = np.fmin(np.fmax(lift / 2, 1), 1.25)
    return np.where(usable, slow * table["aoa_from_path"] / table.reference.stall_aoa, np.nan)


def stall_index(table: Table) -> Floats:
    """1 at the stall, and 0 for any negative angle of attack: a push-over is no stall."""
    estimated = table["estimated_stall_index"]
    recorded = table["aoa"] / table.reference.stall_vane
    # A vane that reads high while the flight path shows a lightly loaded wing is a broken vane.
    believed = np.where(estimated < 0.5, np.nan, recorded)
    index = np.maximum(np.fmax(estimated, believed), 0)
    return np.where(table["lift_share"] < _LEAST_LIFT, np.minimum(index, 0.5), index)


def lift_share(table: Table) -> Floats:
    """The lift coefficient, which goes with load over speed squared, against that at lift-off."""
    turning = 1 / np.cos(np.radians(np.minimum(np.abs(table["roll"]), 80)))
    # A stalled wing may carry less than the aircraft's weight, and is stalled all the same.
    load = np.maximum(first_known(table["accel_vert"], turning), 1)
    return load * _level_lift_share(table)


def _level_lift_share(table: Table) -> Floats:
    return (table["liftoff_speed"] / table["airspeed"]) ** 2


def side_force(table: Table) -> Floats:
    """In g: as measured, or the part of gravity along the wing that the turn does not balance."""
    roll, pitch = (
        np.radians(table.earlier("roll", LAG_S)),
        np.radians(table.earlier("pitch", LAG_S)),
    )
    turn = np.radians(table.rate("heading", 2, wraps=True))
    yaw_rate = turn * np.cos(roll) * np.cos(pitch)
    unbalanced = table["true_speed"] * yaw_rate / G_FT_S2 - np.sin(roll) * np.cos(pitch)
    return np.abs(first_known(table["accel_lat"], unbalanced))


def control_loss_index(table: Table) -> Floats:
    """The stall index, in so far as the aircraft is out of balance."""
    return table["stall_index"] * np.minimum(table["side_force"] / PRO_SPIN_G, 1)


def recent_stall_index(table: Table) -> Floats:
    """In a spin the bank and the rotation hide the angle of attack, but its entry showed it."""
    last_s = table.latch("last stalled", table.time_s, table["stall_index"] > 1)
    return np.where(
        table.time_s - last_s < 10, np.fmax(table["stall_index"], 1.01), table["stall_index"]
    )
