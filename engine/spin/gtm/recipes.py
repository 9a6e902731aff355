"""How each kind of simulated spin is drawn."""

from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.spin.gtm.dynamics import Coefficients, make_state
from forewarn.engine.spin.gtm.flying import RATE_HZ, STEP_S, Plan
from forewarn.engine.spin.gtm.trim import settled_commands, trim

Span = tuple[float, float]

# NASA's steep spin: EAS, α, β, p, q, r, roll, pitch, elevator, aileron, rudder and throttle.
STEEP_SPIN = np.array([72.09, 22.77, 0.1, -355.5, 32.2, -152.3, -43.72, -64.19, -1.82, 7.76, 30, 0])
_STEEP_SPREAD = np.array([4, 2, 2, 20, 5, 10, 5, 5, 2, 2, 0, 0])
UPSET_EAS_KT = (22.0, 105.0)


@dataclass(frozen=True)
class Recipe:
    # Already spinning; a trimmed approach to the stall; or any speed and attitude, untrimmed.
    entry: str
    altitude_ft: Span
    must_spin: bool = False
    recovery_s: Span | None = None
    duration_s: float = 20
    eas_kt: Span = UPSET_EAS_KT  # of an untrimmed entry
    step_s: float = STEP_S
    on_sample: bool = False  # recoveries begin exactly at a sample, as one begun now does


RECIPES = {
    "A": Recipe("spinning", (4000, 4000), must_spin=True),
    "B": Recipe("stall", (4000, 8000), must_spin=True),
    "C": Recipe("stall", (4000, 8000), recovery_s=(4, 12)),
}


def spinning_state(altitude_ft: Floats, values: Floats) -> Floats:
    """From rows in the order of `STEEP_SPIN`."""
    return make_state(altitude_ft, values[0], values[1:3], values[3:6], values[6:8], values[8:])


def draw(
    coefficients: Coefficients, recipe: Recipe, count: int, random: np.random.Generator
) -> Plan:
    def uniform(*spans: Span) -> Floats:
        return np.array([random.uniform(*span, count) for span in spans])

    altitude, ramp_s = uniform(recipe.altitude_ft, (0.2, 1.5))
    recovery_s = uniform(recipe.recovery_s)[0] if recipe.recovery_s else np.full(count, np.inf)
    if recipe.on_sample:
        recovery_s = np.round(recovery_s * RATE_HZ) / RATE_HZ - 1e-9
    if recipe.entry == "spinning":
        state = spinning_state(altitude, random.normal(STEEP_SPIN, _STEEP_SPREAD, (count, 12)).T)
        return Plan(state, settled_commands(state), ramp_s, recovery_s)

    pro_spin = uniform((-30, -10), (-10, 10), (15, 30), (0, 0))
    pro_spin[2] *= random.choice([-1, 1], count)
    if recipe.entry == "stall":
        state = _near_stall(coefficients, altitude, *uniform((8, 12), (-30, 30), (0, 15), (0, 50)))
    else:
        state = make_state(
            altitude,
            uniform(recipe.eas_kt)[0],
            uniform((6, 20), (-4, 4)),
            uniform((-20, 20), (-10, 10), (-10, 10)),
            uniform((-45, 45), (-5, 25)),
            uniform((-10, 0), (-3, 3), (-3, 3), (0, 80)),
        )
        # Some have little rudder, and mush or spiral instead of spinning.
        pro_spin[2] *= np.minimum(random.uniform(0, 3, count), 1)
    return Plan(state, pro_spin, ramp_s, recovery_s)


def _near_stall(coefficients: Coefficients, altitude: Floats, *drawn: Floats) -> Floats:
    alpha, roll, pitch, throttle = drawn
    zero = np.zeros_like(altitude)

    def build(unknowns: Floats) -> Floats:
        eas, elevator = unknowns
        flow, attitude = np.array([alpha, zero]), np.array([roll, pitch])
        controls = np.array([elevator, zero, zero, throttle])
        return make_state(altitude, eas, flow, np.array([zero] * 3), attitude, controls)

    return trim(coefficients, build, np.array([zero + 58, zero - 2]), steady=[2, 4])


def is_spinning(samples: Singles) -> Bools:
    """Stalled and yawing from 15 to 20 s."""
    late = samples[:, 15 * RATE_HZ : 20 * RATE_HZ + 1].mean(axis=1)
    return np.asarray((late[:, 3] > 15) & (np.abs(late[:, 8]) > 60))
