"""Whether the aircraft's state runs on through a step of the clock."""

from collections.abc import Mapping

import numpy as np

from forewarn.engine.arrays import Floats

# How far each may move between two samples on noise alone.
_PLACE = {"latitude": 2e-4, "longitude": 2e-4, "altitude": 30.0, "altitude_gps": 30.0}
_MOTION = {"airspeed": 1.0, "ground_speed": 1.0, "heading": 1.0, "pitch": 0.5, "roll": 1.0}
WITNESSES = (*_PLACE, *_MOTION)
_MOVING_KT = {"ground_speed": 5, "airspeed": 30}
_HISTORY = 60  # samples
_SEARCHED_ROWS = 64 * _HISTORY


def runs_on(
    state: Mapping[str, Floats], row: int, missed_rows: float, *, unless_shown: bool
) -> bool:
    """True if `row` follows on from the row before, rather than coming `missed_rows` later.

    A parked aircraft shows neither, and then the answer is `unless_shown`.
    """
    steady, broken = set(), set()
    moves: dict[str, bool] = {}
    for name, values in state.items():
        start = max(0, row - _SEARCHED_ROWS)
        before = np.flatnonzero(~np.isnan(values[start:row]))[-_HISTORY:] + start
        after = np.flatnonzero(~np.isnan(values[row : row + _SEARCHED_ROWS]))[:1] + row
        if len(before) < 2 or not after.size:
            continue
        spacing = float(before[-1] - before[0]) / (len(before) - 1)
        if after[0] - before[-1] > 4 * spacing:
            continue
        series = values[np.append(before, after)]
        if name in ("heading", "longitude"):
            series = np.unwrap(series, period=360)
        if name in _MOVING_KT:
            moves[name] = min(series[-2:]) > _MOVING_KT[name]
        changes = np.abs(np.diff(series))
        usual = max(float(np.sort(changes[:-1])[int(0.9 * (len(before) - 2))]), float(changes[-2]))
        missed = int(np.clip(missed_rows / spacing, 0, len(before) - 1))
        travel = np.ptp(series[-2 - missed : -1])
        noise = (_PLACE | _MOTION)[name]
        if changes[-1] > 3 * usual + noise:
            broken.add(name)
        elif travel > 4 * usual and travel > noise:
            steady.add(name)
    if broken & set(_PLACE) or len(broken) > 1:
        return False
    # Speeds that are blank just then, as after a power-on, show no movement.
    moving = moves.get("ground_speed", moves.get("airspeed", state.keys().isdisjoint(_MOVING_KT)))
    # Without a position, level cruise looks the same a minute later, so more must agree.
    shown = bool(steady & {"latitude", "longitude"}) or ("altitude" in steady and len(steady) > 1)
    return unless_shown or (moving and shown and not (broken and "latitude" not in state))
