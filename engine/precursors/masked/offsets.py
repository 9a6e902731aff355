"""What is peculiar to one airframe on one day: its weight, its wear, its sensors' offsets."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from forewarn.engine.arrays import Floats

BLOCK_S = 10
# In tolerances, unless the name says otherwise.
_FIRST_SIGMA = 1.0
_DRIFT = 0.06  # a block
_LIMIT = 2.5  # a larger offset is a finding, however slowly it came
_LEAST_NOISE = 0.4
_NOISE_SPREADS = 2
_SURPRISE_SIGMAS = 1.5
_DOUBT_SIGMAS = 2.5


def blocks(time_s: Floats) -> Iterator[slice]:
    """Cut on the clock, so that they fall the same way however the rows arrive."""
    edges = np.flatnonzero(np.diff(time_s // BLOCK_S)) + 1
    for start, end in pairwise((0, *edges.tolist(), len(time_s)) if len(time_s) else ()):
        yield slice(start, end)


class Offsets:
    """A Kalman filter on each variable's error, a block of seconds behind."""

    def __init__(self, tolerance: Floats) -> None:
        self._tolerance = tolerance
        # In tolerances.
        self._offset = np.zeros_like(tolerance)
        self._variance = np.full_like(tolerance, _FIRST_SIGMA**2)
        self._block: float | None = None
        self._errors: list[Floats] = []
        self._spreads: list[Floats] = []

    def at(self, time_s: float) -> tuple[Floats, Floats]:
        """The offsets for the block around this time, and how far off they may still be."""
        if (block := time_s // BLOCK_S) != self._block:
            if self._errors:
                self._learn(np.concatenate(self._errors), np.concatenate(self._spreads))
            self._block, self._errors, self._spreads = block, [], []
        return self._offset * self._tolerance, _DOUBT_SIGMAS * self._variance**0.5 * self._tolerance

    def observe(self, errors: Floats, spreads: Floats) -> None:
        """Errors in the present block, before any offset is taken off them."""
        self._errors.append(errors)
        self._spreads.append(spreads)

    def _learn(self, errors: Floats, spreads: Floats) -> None:
        known = errors == errors
        # Neighbouring seconds err together, so a whole block counts as one measurement.
        weights = known / (
            BLOCK_S * (_LEAST_NOISE**2 + (_NOISE_SPREADS * spreads / self._tolerance) ** 2)
        )
        precision = weights.sum(axis=0) + 1e-9
        mean = (np.where(known, errors, 0) * weights).sum(axis=0) / precision / self._tolerance
        total = self._variance + 1 / precision
        # A larger surprise is more likely a fault, and must not be learned as it grows.
        largest = _SURPRISE_SIGMAS * total**0.5
        gain = self._variance / total
        step = gain * np.minimum(np.maximum(mean - self._offset, -largest), largest)
        self._offset = np.minimum(np.maximum(self._offset + step, -_LIMIT), _LIMIT)
        self._variance = np.minimum((1 - gain) * self._variance + _DRIFT**2, _FIRST_SIGMA**2)
