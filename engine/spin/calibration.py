"""Split conformal calibration: how far the network's intervals must widen to hold 95%."""

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.spin.outputs import ABOVE, BELOW, GROUPS, MEAN, TARGETS, group_of
from forewarn.engine.spin.window import FEATURES

COVERAGE = 0.95
# With fewer lessons a target has no 95% point, and a group borrows that of all groups.
_FEWEST, _FEWEST_IN_GROUP = 40, 300


def calibrate(answers: Singles, rows: Singles) -> Floats:
    """By group and target, from lessons cut from spins that training never saw."""
    error = rows[:, FEATURES:-1] - answers[:, MEAN]
    needed = np.maximum(error / answers[:, ABOVE], -error / answers[:, BELOW])
    groups = group_of(answers, rows)
    widening = np.full((GROUPS, TARGETS), np.nan)
    fewest = max(_FEWEST_IN_GROUP, len(rows) // 100)
    for target, values in enumerate(needed.T):
        known = np.isfinite(values)
        if known.sum() >= _FEWEST:
            widening[:, target] = _quantile(values[known])
        for group in np.flatnonzero(np.bincount(groups[known]) >= fewest):
            widening[group, target] = _quantile(values[known & (groups == group)])
    return widening


def _quantile(values: Singles) -> float:
    return float(np.quantile(values, COVERAGE * (1 + 1 / len(values)), method="higher"))
