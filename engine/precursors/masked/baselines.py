"""Sets the local and global baselines from the errors on flights held out of training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import minimum_filter1d

from forewarn.engine.arrays import Floats
from forewarn.engine.precursors.masked.offsets import Offsets, blocks
from forewarn.engine.precursors.masked.scorer import combined, local_band
from forewarn.engine.precursors.violations import PERSISTENCE_S

# The upper bounds keep a fleet whose every flight has manoeuvres or faults from going blind.
_SPREADS = (3.5, 8.0)
_GLOBAL_BASELINE = (1.1, 1.6)
# A quarter of the flights may hold anything at all without moving a baseline.
_FLIGHT_QUANTILE = 0.75
_HEADROOM = 1.1


@dataclass(frozen=True, eq=False)
class Errors:
    """One flight's airborne rows, with the airframe's offsets taken off."""

    error: Floats
    spread: Floats
    doubt: Floats

    @classmethod
    def of(cls, time_s: Floats, error: Floats, spread: Floats, tolerance: Floats) -> "Errors":
        offsets = Offsets(tolerance)
        offset, doubt = np.empty((2, *error.shape))
        for block in blocks(time_s):
            offset[block], doubt[block] = offsets.at(time_s[block.start])
            offsets.observe(error[block], spread[block])
        return cls(error - offset, spread, doubt)

    def excess(self, spreads: Floats, tolerance: Floats) -> Floats:
        return self.error / local_band(self.spread, spreads, tolerance, self.doubt)

    def spreads_needed(self, tolerance: Floats) -> Floats:
        """For each variable, the narrowest local baseline that raises nothing on this flight."""
        beyond = self.error**2 - self.doubt**2 - tolerance**2
        return _sustained_peak(np.sqrt(np.maximum(beyond, 0)) / self.spread)


def fit_baselines(
    held_out: Sequence[Errors], tolerance: Floats, families: Sequence[str]
) -> tuple[Floats, float]:
    # What one engine did on this airframe, any engine may do on the next.
    kin = np.array(families)[:, None] == np.array(families)
    needed = [(kin * flight.spreads_needed(tolerance)).max(axis=1) for flight in held_out]
    spreads = np.clip(_of_most_flights(needed), *_SPREADS)
    peaks = [_global_baseline_needed(flight.excess(spreads, tolerance)) for flight in held_out]
    return spreads, float(np.clip(_of_most_flights(peaks), *_GLOBAL_BASELINE))


def _global_baseline_needed(excess: Floats) -> Floats:
    return np.asarray(_sustained_peak((np.abs(excess) > 1) * combined(excess)[:, None]).max())


def _sustained_peak(values: Floats) -> Floats:
    return np.asarray(minimum_filter1d(np.nan_to_num(values), PERSISTENCE_S, axis=0).max(axis=0))


def _of_most_flights(peaks: Sequence[Floats]) -> Floats:
    return np.asarray(_HEADROOM * np.quantile(peaks, _FLIGHT_QUANTILE, axis=0, method="lower"))
