"""The filters that bring a channel down to one row a second."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import GAP_PERIODS


@dataclass(frozen=True)
class Preparation:
    reach_s: float  # how far a filter may look to either side
    fir_order: int | None = None  # None: the mean over one second
    smoothing_window: int = 1  # Savitzky-Golay, for channels recorded at 1 Hz

    @property
    def delay_s(self) -> float:
        """A row is final once the filter's reach, and any hole at the end of it, has passed."""
        return self.reach_s + GAP_PERIODS

    def taps(self, rate: int) -> Floats:
        return _taps(self, rate)


PAPER = Preparation(reach_s=4.0, fir_order=30, smoothing_window=7)
DEFAULT = Preparation(reach_s=0.5)


@cache
def _taps(preparation: Preparation, rate: int) -> Floats:
    if preparation.fir_order is None:
        offsets = np.abs(np.arange(-(rate // 2), rate // 2 + 1))
        return np.where(2 * offsets == rate, 0.5, 1.0) / rate

    # scipy.signal takes longer to import than a flight takes to score.
    from scipy.signal import firwin, savgol_coeffs

    if rate == 1:
        return np.asarray(savgol_coeffs(preparation.smoothing_window, polyorder=2))
    order = min(preparation.fir_order, 2 * int(preparation.reach_s * rate))
    return np.asarray(firwin(order + 1, 1 / rate))


def decimate(samples: Floats, taps: Floats, rate: int) -> Floats:
    """Filters every row, and keeps one value a second. Rows carry the filter's reach at each end.

    Where the filter would touch a gap, the unfiltered sample stands, so no gap grows or shrinks.
    """
    # What `sliding_window_view` gives, whose checks would cost more than filtering a live chunk.
    shape = len(samples), (samples.shape[1] - len(taps)) // rate + 1, len(taps)
    row, step = samples.strides
    windows: Floats = np.ndarray(shape, samples.dtype, samples, strides=(row, rate * step, step))
    filtered: Floats = np.einsum("vst,t->vs", windows, taps)
    np.copyto(filtered, windows[:, :, len(taps) // 2], where=np.isnan(filtered))
    return filtered
