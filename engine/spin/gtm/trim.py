"""Steady starting points, found for many flights at once."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.gtm.dynamics import (
    SURFACES,
    THROTTLE_LAG,
    Coefficients,
    derivative,
    make_state,
)


def settled_commands(state: Floats) -> Floats:
    return np.vstack([state[SURFACES], state[THROTTLE_LAG]])


def trim(
    coefficients: Coefficients, build: Callable[[Floats], Floats], guess: Floats, steady: list[int]
) -> Floats:
    """Newton's method on what `build` makes a state from, until the `steady` rows stop changing."""

    def residual(unknowns: Floats) -> Floats:
        state = build(unknowns)
        return derivative(coefficients, state, settled_commands(state))[steady]

    for _ in range(40):
        miss = residual(guess)
        if np.abs(miss).max() < 1e-9:
            return build(guess)
        nudges = 1e-6 * np.eye(len(guess))[:, :, None]
        slopes = np.array([(residual(guess + nudge) - miss) / 1e-6 for nudge in nudges])
        # Short steps, since the tables are only piecewise smooth.
        step = np.linalg.solve(slopes.T, miss.T[:, :, None])[:, :, 0].T
        guess = guess - step / np.maximum(np.abs(step).max(axis=0) / 5, 1)
    raise ArithmeticError("The trim did not converge.")


def level_flight(coefficients: Coefficients, altitude_ft: Floats, eas_kt: Floats) -> Floats:
    zero = np.zeros_like(eas_kt)

    def build(unknowns: Floats) -> Floats:
        alpha, roll = unknowns[:2]
        pitch = np.degrees(np.arctan(np.tan(np.radians(alpha)) * np.cos(np.radians(roll))))
        flow, attitude = np.array([alpha, zero]), np.array([roll, pitch])
        return make_state(altitude_ft, eas_kt, flow, np.array([zero] * 3), attitude, unknowns[2:])

    # Lift falls with the square of speed, and steeply more α is needed past the stall.
    alpha = 5 * (80 / eas_kt) ** 3
    guess = np.array([alpha, zero, 5 - alpha, zero, zero, zero + 50])
    return trim(coefficients, build, guess, steady=[0, 1, 2, 3, 4, 5])
