"""What the forecaster answers, and where in its output each answer stands."""

import numpy as np

from forewarn.engine.arrays import Indices, Singles
from forewarn.engine.spin.forecast import STAGES
from forewarn.engine.spin.window import AGES_S, ESTIMATED, HISTORY, LOG_SPACING, PATH_JITTER

HORIZONS_S = np.concatenate([np.arange(0, 4, 0.25), np.arange(4, 20.5, 0.5)])
RECOVERY_DELAYS_S = np.array([0, 1, 2, 3, 4, 6, 9, 12, 16, 20.0])
# The targets: the change of altitude at each horizon, then a recovery's height at each delay.
TARGETS = len(HORIZONS_S) + len(RECOVERY_DELAYS_S)
CHANGES, HEIGHTS = slice(0, len(HORIZONS_S)), slice(len(HORIZONS_S), TARGETS)
# In a loss. A lesson has at most one recovery, against dozens of horizons.
IMPORTANCE = np.repeat(np.array([1, 8], np.float32), [len(HORIZONS_S), len(RECOVERY_DELAYS_S)])
# The output: each target's mean, the room below it and the room above it, then the stages' logits.
MEAN, BELOW, ABOVE = (slice(part * TARGETS, (part + 1) * TARGETS) for part in range(3))
LOGITS = slice(3 * TARGETS, None)
# Intervals are calibrated by stage, by quality of record and by whether it fills the window.
# Departures are the last group.
_QUALITIES = 4  # clean, noisy, sparse or short, and estimated
GROUPS = 2 * len(STAGES) * _QUALITIES + 1


def stage_of(outputs: Singles) -> Indices:
    return np.asarray(outputs[:, LOGITS].argmax(axis=1))


def group_of(outputs: Singles, features: Singles) -> Indices:
    noisy = features[:, PATH_JITTER] > np.log(1.0)
    poor = (features[:, LOG_SPACING] > np.log(0.11)) | (features[:, HISTORY] < 1.5)
    quality = np.where(features[:, ESTIMATED] == 1, 3, np.where(poor, 2, noisy))
    young = features[:, HISTORY] < AGES_S[0] - 0.01
    group = 2 * (stage_of(outputs) * _QUALITIES + quality) + young
    return np.where(features[:, HISTORY] == 0, GROUPS - 1, group)
