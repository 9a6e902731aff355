"""The faults that are planted in sound samples, to train on and to measure by."""

from typing import Literal

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.faults.differences import WIDEST_SPIKE, WINDOW
from forewarn.engine.faults.limits import Limits

Kind = Literal["impulse", "drift", "cut", "stuck", "noise"]
KINDS: tuple[Kind, ...] = ("impulse", "drift", "cut", "stuck", "noise")

_FAULTY_SHARE = 0.5
_SIZES = (2.0, 8.0)  # in units
_DRIFT_S = (20.0, 60.0)


def unit_of(limits: Limits) -> float:
    """A fault of this size is just worth reporting, and just beyond the channel's usual steps."""
    return max(limits.tolerance, limits.lively_step)


def plant(
    kind: Kind, values: Floats, during: Bools, size: Floats | float, random: np.random.Generator
) -> Floats:
    """Along the last axis. `size` is an impulse's, a drift's for each sample, or the noise's."""
    match kind:
        case "impulse":
            faulty = values + size
        case "drift":
            faulty = values + size * during.cumsum(axis=-1)
        case "cut":
            faulty = np.zeros_like(values)
        case "stuck":
            faulty = np.take_along_axis(values, during.argmax(axis=-1, keepdims=True), axis=-1)
        case "noise":
            faulty = values + size * random.standard_normal(values.shape)
    return np.where(during, faulty, values)


def plant_in_windows(
    windows: Floats, limits: Limits, random: np.random.Generator, share: float = _FAULTY_SHARE
) -> tuple[Floats, Bools]:
    """With whether each window's newest point is abnormal. Some hold a fault that is over."""
    count, position = len(windows), np.arange(WINDOW + 1)
    kinds = np.where(random.random(count) < share, random.integers(len(KINDS), size=count), -1)
    ends = np.where(random.random(count) < 0.8, WINDOW + 1, random.integers(1, WINDOW + 1, count))
    lengths = random.integers(1, 3 * WINDOW, count)
    lengths = np.where(kinds == KINDS.index("impulse"), 1 + lengths % 5 % WIDEST_SPIKE, lengths)
    during = (position < ends[:, None]) & (position >= (ends - lengths)[:, None])
    sizes = unit_of(limits) * random.uniform(*_SIZES, count) * random.choice((-1, 1), count)
    drift_samples = random.uniform(*_DRIFT_S, count) * limits.rate_hz
    shares = {"drift": 1 / drift_samples, "noise": np.full(count, 1 / 4)}
    planted = windows.copy()
    for number, kind in enumerate(KINDS):
        at = kinds == number
        size = (sizes * shares.get(kind, 1))[at, None]
        planted[at] = plant(kind, windows[at], during[at], size, random)
    return planted, (kinds >= 0) & during[:, -1] & (planted[:, -1] != windows[:, -1])
