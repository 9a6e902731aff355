"""Angle of attack, and the stall and loss-of-control indices."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.exceedances.motion import level_rate
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.frame import AIRBORNE

G_FT_S2 = 32.174
FT_S_PER_KT = 1.68781
PRO_SPIN_G = 0.125  # the side force at which a stall counts as fully uncoordinated
_MAX_BANK_DEG = 70  # beyond it, pitch and flight path say little of the angle of attack
_UNBELIEVABLE_S = 8


def true_speed(table: Table) -> Floats:
    """In ft/s. Density comes from the altitude, by the standard atmosphere."""
    # A pitot tube reads low at a high angle of attack, and nothing when it is dead.
    floor = table.reference.stall_speed or 0
    indicated = np.where(table["airspeed"] > 5, np.maximum(table["airspeed"], floor), np.nan)
    altitude = np.fmin(np.fmax(table["level"], 0), 60_000)
    true = indicated * (1 - 6.8756e-6 * altitude) ** -2.128
    over_ground = np.where(table["ground_speed"] > max(5, floor), table["ground_speed"], np.nan)
    return FT_S_PER_KT * first_known(true, over_ground)


def path_sine(table: Table) -> Floats:
    """Of the flight path angle, a second ago: a climb rate is always that old."""
    climb = first_known(level_rate(table, 2), table.earlier("vertical_speed", 1))
    return np.clip(climb / 60 / table["true_speed"], -1, 1)


def aoa_from_path(table: Table) -> Floats:
    """Solves sin γ = cos α sin θ − sin α cos φ cos θ, which holds in still air without sideslip."""
    pitch = np.radians(table.earlier("pitch", 1))
    bank = np.abs(first_known(table.earlier("roll", 1), table["pitch"] * 0))
    along, across = np.sin(pitch), np.cos(np.radians(bank)) * np.cos(pitch)
    path = np.arcsin(np.clip(table["path_sine"] / np.hypot(along, across), -1, 1))
    return np.where(bank < _MAX_BANK_DEG, np.degrees(np.arctan2(along, across) - path), np.nan)


def believed_pitch(table: Table) -> Floats:
    """Pitch, unless the flight path contradicts it.

    A wing well past its stall has too much drag to climb steeply while it holds its speed. Where
    pitch says that it does, the pitch is wrong; after some seconds of that it is never used again.
    """
    speeding_up_g = table.rate("airspeed", 4) * FT_S_PER_KT / G_FT_S2
    contradicted = (
        (table["aoa_from_path"] > 1.25 * table.reference.stall_aoa)
        & (speeding_up_g > -0.08)
        & (table["path_sine"] > 0.07)
        & (table["path_sine"] + speeding_up_g > 0.05)
    )
    agreed_s = table.latch("pitch last agreed", table.time_s, ~contradicted)
    wrong = table.latch("pitch found wrong", 1, table.time_s - agreed_s >= _UNBELIEVABLE_S) == 1
    return np.where(contradicted | wrong, np.nan, table["pitch"])


def estimated_stall_index(table: Table) -> Floats:
    # In the rotation the altimeter dips and the flight path lags, which would read as a stall.
    usable = (table[AIRBORNE] == 1) & ~(table["since_liftoff"] < 5)
    usable &= ~np.isnan(table["believed_pitch"])
    return np.where(usable, table["aoa_from_path"] / table.reference.stall_aoa, np.nan)


def stall_index(table: Table) -> Floats:
    """1 at the stall, and 0 for any negative angle of attack: a push-over is no stall."""
    estimated = table["estimated_stall_index"]
    recorded = table["aoa"] / table.reference.stall_vane
    # A vane that reads high while the flight path shows a lightly loaded wing is a broken vane.
    believed = np.where(estimated < 0.5, np.nan, recorded)
    return np.maximum(np.fmax(estimated, believed), 0)


def side_force(table: Table) -> Floats:
    """In g: as measured, or the part of gravity along the wing that the turn does not balance."""
    roll, pitch = np.radians(table.earlier("roll", 1)), np.radians(table.earlier("pitch", 1))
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
