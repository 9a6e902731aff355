"""What the forecaster answers, and where in its output each answer stands."""

import numpy as np

from forewarn.engine.arrays import Bools, Indices, Singles
from forewarn.engine.spin.forecast import STAGES

HORIZONS_S = np.concatenate([np.arange(0, 4, 0.25), np.arange(4, 20.5, 0.5)])
RECOVERY_DELAYS_S = np.array([0, 1, 2, 3, 4, 6, 9, 12, 16, 20.0])
# The targets: the change of altitude at each horizon, then a recovery's height at each delay.
TARGETS = len(HORIZONS_S) + len(RECOVERY_DELAYS_S)
CHANGES, HEIGHTS = slice(0, len(HORIZONS_S)), slice(len(HORIZONS_S), TARGETS)
# The output: each target's mean, the room below it and the room above it, then the stages' logits.
MEAN, BELOW, ABOVE = (slice(part * TARGETS, (part + 1) * TARGETS) for part in range(3))
LOGITS = slice(3 * TARGETS, None)
# Intervals are calibrated for each predicted stage, and for departures as a group of their own.
DEPARTURE = len(STAGES)


def stage_of(outputs: Singles) -> Indices:
    return np.asarray(outputs[:, LOGITS].argmax(axis=1))


def group_of(outputs: Singles, departure: Bools) -> Indices:
    return np.where(departure, DEPARTURE, stage_of(outputs))
