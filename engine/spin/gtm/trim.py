"""Steady starting points, found for many flights at once."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.gtm.dynamics import SURFACES, THROTTLE_LAG, Coefficients, derivative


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
