"""What is peculiar to one airframe on one day: its weight, its wear, its sensors' offsets."""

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


def blocks(time_s: Floats) -> list[slice]:
    """Cut on the clock, so that they fall the same way however the rows arrive."""
    edges = np.flatnonzero(np.diff(time_s // BLOCK_S)) + 1
    return [slice(*ends) for ends in pairwise((0, *edges.tolist(), len(time_s))) if len(time_s)]


class Offsets:
    """A Kalman filter on each variable's error, a block of seconds behind.

    It never changes an array in place, so a shallow copy can be tried and thrown away.
    """

    def __init__(self, tolerance: Floats) -> None:
        self._tolerance = tolerance
        # In tolerances.
        self._offset = np.zeros_like(tolerance)
        self._variance = np.full_like(tolerance, _FIRST_SIGMA**2)
        self._block: float | None = None
        self._sums: Floats | None = None  # of the present block's weights and weighted errors

    def at(self, time_s: float) -> tuple[Floats, Floats]:
        """The offsets for the block around this time, and how far off they may still be."""
        self._enter(time_s)
        return self._in_units(self._offset, self._variance)

    def observe(self, errors: Floats, spreads: Floats) -> None:
        """Errors in the present block, before any offset is taken off them."""
        self._add(self._weighed(errors, spreads).sum(axis=1))

    def follow(self, time_s: Floats, errors: Floats, spreads: Floats) -> tuple[Floats, Floats]:
        """`at` and then `observe` for each block in turn, with an answer for each row."""
        cut, states = blocks(time_s), []
        starts = [block.start for block in cut]
        sums = np.add.reduceat(self._weighed(errors, spreads), starts, axis=1)
        for number, start_s in enumerate(time_s[starts].tolist()):
            self._enter(start_s)
            states.append((self._offset, self._variance))
            self._add(sums[:, number])
        offsets, doubts = self._in_units(*np.array(states).swapaxes(0, 1))
        lengths = [block.stop - block.start for block in cut]
        return offsets.repeat(lengths, axis=0), doubts.repeat(lengths, axis=0)

    def _in_units(self, offset: Floats, variance: Floats) -> tuple[Floats, Floats]:
        return offset * self._tolerance, _DOUBT_SIGMAS * np.sqrt(variance) * self._tolerance

    def _weighed(self, errors: Floats, spreads: Floats) -> Floats:
        known = errors == errors
        # Neighbouring seconds err together, so a whole block counts as one measurement.
        noise = _LEAST_NOISE**2 + np.square(spreads * (_NOISE_SPREADS / self._tolerance))
        weights = known / (BLOCK_S * noise)
        return np.array((weights, np.where(known, errors, 0) * weights / self._tolerance))

    def _add(self, sums: Floats) -> None:
        self._sums = sums if self._sums is None else self._sums + sums

    def _enter(self, time_s: float) -> None:
        if (block := time_s // BLOCK_S) != self._block:
            if self._sums is not None:
                self._learn(self._sums[0] + 1e-9, self._sums[1])
            self._block, self._sums = block, None

    def _learn(self, precision: Floats, weighted: Floats) -> None:
        total = self._variance + 1 / precision
        # A larger surprise is more likely a fault, and must not be learned as it grows.
        largest = _SURPRISE_SIGMAS * np.sqrt(total)
        gain = self._variance / total
        step = gain * np.minimum(np.maximum(weighted / precision - self._offset, -largest), largest)
        self._offset = np.minimum(np.maximum(self._offset + step, -_LIMIT), _LIMIT)
        self._variance = np.minimum((1 - gain) * self._variance + _DRIFT**2, _FIRST_SIGMA**2)
