"""Two plain detectors for the networks to beat. Each scores the newest point of a window."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.regression import robust_moments, robust_sigma, solve

Score = Callable[[Floats], Floats]  # of windows of differences: higher is stranger


def _spread(errors: Floats) -> float:
    """Most steps of a coarse channel are zero, and so is their median size."""
    return robust_sigma(errors) or 1.2533 * float(np.abs(errors).mean()) or 1.0


def robust_z(sound: Floats) -> Score:
    centre = float(np.median(sound))
    spread = _spread(sound - centre)
    return lambda windows: np.abs(windows[:, -1] - centre) / spread


def autoregression(sound: Floats) -> Score:
    """The error of a linear forecast of the newest difference from those before it."""
    weights = solve(robust_moments(sound[:, :-1], sound[:, -1], _spread(sound)))
    spread = _spread(sound[:, -1] - sound[:, :-1] @ weights)
    return lambda windows: np.abs(windows[:, -1] - windows[:, :-1] @ weights) / spread
