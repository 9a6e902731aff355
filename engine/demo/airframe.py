"""A made-up four-engine regional jet in the standard atmosphere. SI units, angles in degrees."""

from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats

G = 9.80665
FT = 0.3048
KT = 0.514444
NM = 1852.0

WING_AREA = 77.3
STALL_AOA = 15.0
WARNING_AOA = 11.5
TAKEOFF_FLAP = 18.0
LANDING_FLAP = 33.0
IDLE_N1 = 26.0

_SEA_LEVEL_DENSITY = 1.225
_LIFT_SLOPE = 0.1
_STATIC_THRUST = 124_000.0  # all four engines, at the rated fan speed
_RATED_N1 = 97.0
_THRUST_EXPONENT = 2.6


@dataclass(frozen=True)
class Air:
    """The air as an aircraft at some altitude and true airspeed meets it."""

    temperature_ratio: Floats
    density_ratio: Floats
    mach: Floats
    calibrated: Floats
    force: Floats  # dynamic pressure times wing area
    rated_thrust: Floats


def air_at(altitude: Floats, true_airspeed: Floats) -> Air:
    temperature = 1 - 2.25577e-5 * altitude
    density = temperature**4.2559
    mach = true_airspeed / (340.29 * np.sqrt(temperature))
    equivalent = true_airspeed * np.sqrt(density)
    return Air(
        temperature,
        density,
        mach,
        calibrated=equivalent * (1 + (1 - density * temperature) * mach * mach / 8),
        force=(0.5 * _SEA_LEVEL_DENSITY * WING_AREA) * equivalent * equivalent,
        rated_thrust=_STATIC_THRUST * density**0.85 * (1 + mach * (0.75 * mach - 0.95)),
    )


def lift_coefficient(aoa: Floats, flap: Floats) -> Floats:
    lost = np.minimum(0.3 * np.maximum(aoa - STALL_AOA, 0), 0.9)
    return _zero_aoa_lift(flap) + _LIFT_SLOPE * np.minimum(aoa, STALL_AOA) - lost


def aoa_for(lift: Floats, flap: Floats) -> Floats:
    return (lift - _zero_aoa_lift(flap)) / _LIFT_SLOPE


def drag_coefficient(lift: Floats, aoa: Floats, flap: Floats, gear: Floats) -> Floats:
    separated = 0.03 * np.maximum(aoa - STALL_AOA, 0)
    return 0.026 + 7e-5 * flap * flap + 0.02 * gear + 0.042 * lift * lift + separated


def stall_speed(mass: Floats, flap: float) -> Floats:
    most_lift = lift_coefficient(np.array(STALL_AOA), np.array(flap))
    return np.sqrt(2 * mass * G / (_SEA_LEVEL_DENSITY * WING_AREA * most_lift))


def thrust_share(n1: Floats) -> Floats:
    """Of the rated thrust."""
    return (n1 / _RATED_N1) ** _THRUST_EXPONENT


def n1_for(share: Floats) -> Floats:
    return _RATED_N1 * np.maximum(share, 0) ** (1 / _THRUST_EXPONENT)


def _zero_aoa_lift(flap: Floats) -> Floats:
    return 0.18 + 0.042 * flap
