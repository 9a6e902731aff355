"""Least squares that a fault in the training flights hardly pulls on."""

import numpy as np

from forewarn.engine.arrays import Floats

_ROUNDS = 6
_RIDGE = 1e-4


def robust_sigma(errors: Floats) -> float:
    return 1.4826 * float(np.median(np.abs(errors)))


def solve(moments: Floats) -> Floats:
    """The weights of the inputs, from the second moments of the inputs and, last, the target."""
    inputs = moments[:-1, :-1]
    ridge = np.diag(_RIDGE * inputs.diagonal() + 1e-12)
    return np.asarray(np.linalg.solve(inputs + ridge, moments[:-1, -1]), np.float64)


def robust_moments(inputs: Floats, target: Floats, least_sigma: float) -> Floats:
    """With each row weighted down by how badly it fits. Any subset of inputs can be solved for."""
    rows = np.column_stack((inputs, target))
    weights = np.ones(len(rows))
    for _ in range(_ROUNDS):
        moments: Floats = (rows.T * weights) @ rows / weights.sum()
        errors = target - inputs @ solve(moments)
        weights = 1 / (1 + (errors / (2 * max(robust_sigma(errors), least_sigma))) ** 2)
    return moments
