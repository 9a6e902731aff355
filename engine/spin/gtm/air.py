"""The 1976 standard atmosphere, continued below sea level."""

import numpy as np

from forewarn.engine.arrays import Floats

SEA_LEVEL_DENSITY = 0.0023769
KT_PER_FPS = 0.592487
_EARTH_RADIUS_FT, _TROPOPAUSE_FT, _STRATOSPHERE_SCALE_FT = 20855531.5, 36089.24, 20805.8


def atmosphere(altitude_ft: Floats) -> tuple[Floats, Floats]:
    """The static pressure ratio, and the density in slug/ft³."""
    height = _EARTH_RADIUS_FT * altitude_ft / (_EARTH_RADIUS_FT + altitude_ft)
    lower = np.minimum(height, _TROPOPAUSE_FT)
    rankine = 518.67 - 0.00356616 * lower
    pressure = np.exp(
        5.25588 * np.log(rankine / 518.67) + (lower - height) / _STRATOSPHERE_SCALE_FT
    )
    return pressure, 2116.22 / 1716.559 * pressure / rankine


def eas_per_tas(altitude_ft: Floats) -> Floats:
    return np.sqrt(atmosphere(altitude_ft)[1] / SEA_LEVEL_DENSITY)
