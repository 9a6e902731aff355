"""How far the training flights went in each variable.

A slow stall is consistent in every variable, so only this can tell that it is not normal.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.variables import describe
from forewarn.engine.precursors.violations import PERSISTENCE_S

FLAP_STEP_DEG = 8
_FLAP_SETTINGS = 7
_NEAR_GROUND = _FLAP_SETTINGS  # rotation and flare are a setting of their own
_NEAR_GROUND_FT = 150
_BY_SETTING = ("airspeed", "aoa")
# Which side of each is a hazard: -1 low, 1 high. Flying higher or gentler than usual is none.
_SIDES = {
    "airspeed": (-1,),
    "aoa": (1,),
    "pitch": (-1, 1),
    "roll": (-1, 1),
    "vertical_speed": (-1,),
    "egt": (1,),
    "oil_temp": (1,),
    "oil_pressure": (-1,),
    "cht": (1,),
}
_MARGIN = {"airspeed": 0.4, "aoa": 0.5}  # in tolerances
_USUAL_MARGIN = 2.0
_MIN_FLIGHTS = 3


def settings_of(inputs: Sequence[str], rows: Floats) -> Indices:
    """Each row's configuration."""
    settings = np.zeros(len(rows), np.intp)
    if "flap" in inputs:
        flap = rows[:, inputs.index("flap")]
        # Unknown flap counts as near the ground, where the limits are widest.
        known = np.rint(flap / FLAP_STEP_DEG).clip(0, _FLAP_SETTINGS - 1)
        settings = np.nan_to_num(known, nan=_NEAR_GROUND).astype(np.intp)
    if "radio_height" in inputs:
        settings[rows[:, inputs.index("radio_height")] < _NEAR_GROUND_FT] = _NEAR_GROUND
    return settings


@dataclass(frozen=True, eq=False)
class Envelope:
    """Arrays of (low and high, setting, variable). Infinite where there is no limit."""

    limits: Floats
    margin: Floats  # by variable: beyond a limit by more than this is a violation

    def nearest(self, observed: Floats, settings: Indices) -> Floats:
        """The observed values, brought inside the limits."""
        return observed.clip(self.limits[0, settings], self.limits[1, settings])


def fit_envelope(
    variables: Sequence[str], tolerance: Floats, flights: Iterable[tuple[Floats, Indices]]
) -> Envelope:
    """From each flight's extremes, by median and spread, so that one wild flight moves nothing."""
    extremes = np.array([_extremes(*flight) for flight in flights])
    limits = np.full(extremes.shape[1:], np.inf)
    stems = [describe(name).stem or name for name in variables]
    for column, stem in enumerate(stems):
        for sign in _SIDES.get(stem, ()):
            side = int(sign > 0)
            # A bank to the left is as normal as the same bank to the right.
            reached = extremes[..., column][:, [0, 1] if stem == "roll" else [side]]
            beyond = partial(_beyond, tolerance=tolerance[column])
            by_setting = np.fmax.reduce(reached, axis=1)
            limits[side, :, column] = overall = beyond(np.fmax.reduce(by_setting, axis=1))
            for setting in range(_FLAP_SETTINGS) if stem in _BY_SETTING else ():
                # Less flap never allows a lower speed, and more never a higher angle of attack.
                alike = by_setting[:, setting : _FLAP_SETTINGS if sign < 0 else setting + 1]
                limits[side, setting, column] = min(overall, beyond(np.fmax.reduce(alike, axis=1)))
    limits[0] *= -1
    return Envelope(limits, tolerance * [_MARGIN.get(stem, _USUAL_MARGIN) for stem in stems])


def _extremes(observed: Floats, settings: Indices) -> Floats:
    """By side, setting and variable, with the low side negated so that larger is further."""
    extremes = np.full((2, _FLAP_SETTINGS + 1, observed.shape[1]), np.nan)
    windows = sliding_window_view(observed, PERSISTENCE_S, axis=0)
    sustained = np.array([-windows.max(axis=-1), windows.min(axis=-1)])
    midway = settings[PERSISTENCE_S // 2 :][: len(windows)]
    for setting in np.unique(midway):
        extremes[:, setting] = np.fmax.reduce(sustained[:, midway == setting], axis=1)
    return extremes


def _beyond(extremes: Floats, tolerance: float) -> float:
    """A value that another normal flight is unlikely to pass. The fewer flights, the wider."""
    known = extremes[np.isfinite(extremes)]
    if len(known) < _MIN_FLIGHTS:
        return np.inf
    middle = np.median(known)
    sigma = 1.48 * np.median(np.abs(known - middle))
    return float(middle + 2.5 * sigma + (10 * sigma + 5 * tolerance) / len(known))
