"""The 1976 standard atmosphere, continued below sea level."""

import numpy as np

from forewarn.engine.arrays import Floats

SEA_LEVEL_DENSITY = 0.0023769
KT_PER_FPS = 0.592487
_TROPOPAUSE_FT = 36089.24
# `flight.mechanics` rounds this, which would move the simulator off NASA's figures.
_LAPSE_A_FT = 0.00356616 / 518.67
_EARTH_RADIUS_FT, _STRATOSPHERE_SCALE_FT = 20855531.5, 20805.8


def standard_air(pressure_altitude_ft: Floats) -> tuple[Floats, Floats]:
    """The pressure and the temperature, over those at sea level."""
    lower = np.minimum(pressure_altitude_ft, _TROPOPAUSE_FT)
    temperature = 1 - _LAPSE_A_FT * lower
    above = (pressure_altitude_ft - lower) / _STRATOSPHERE_SCALE_FT
    return np.exp(5.25588 * np.log(temperature) - above), temperature


def atmosphere(altitude_ft: Floats) -> tuple[Floats, Floats]:
    """At a geometric height: the static pressure ratio, and the density in slug/ft³."""
    pressure, temperature = standard_air(
        _EARTH_RADIUS_FT * altitude_ft / (_EARTH_RADIUS_FT + altitude_ft)
    )
    return pressure, 2116.22 / 1716.559 / 518.67 * pressure / temperature


def eas_per_tas(altitude_ft: Floats) -> Floats:
    return np.sqrt(atmosphere(altitude_ft)[1] / SEA_LEVEL_DENSITY)
