"""Constants of flight, the standard atmosphere, and the arithmetic of angles."""

from typing import TypeVar

from forewarn.engine.arrays import Floats

FPM_PER_KT = 101.27
G_KT_PER_S = 19.06

_Angles = TypeVar("_Angles", float, Floats)


def shortest_turn(degrees: _Angles) -> _Angles:
    """The same change of direction, from -180 up to 180."""
    return (degrees + 180) % 360 - 180


def temperature_ratio(altitude_ft: Floats) -> Floats:
    """To that at sea level, as if the troposphere went on."""
    return 1 - 6.876e-6 * altitude_ft


def true_per_indicated(altitude_ft: Floats) -> Floats:
    """Of airspeeds."""
    return temperature_ratio(altitude_ft) ** -2.128
