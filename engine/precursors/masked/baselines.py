"""Sets the local and global baselines from the errors on flights held out of training."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.precursors.masked.features import TREND_S
from forewarn.engine.precursors.masked.offsets import Offsets
from forewarn.engine.precursors.masked.physics import ENERGY_MEMORY_S

# The upper bounds keep a fleet whose every flight has manoeuvres or faults from going blind.
_SPREADS = (3.5, 8.0)
_WIDEST_FLOOR = 2.5  # tolerances
_GLOBAL_BASELINE = (1.15, 1.4)
# A quarter of the flights may hold anything at all without moving a baseline.
_FLIGHT_QUANTILE = 0.75
_HEADROOM = 1.1
_MARGINAL_S = 10  # how long the alarm rule takes over a violation that only just is one
_PLAIN_FAULT = 2.5  # of the narrowest bands
# A shorter violation teaches little harm, and is more often something rare but normal.
_ABNORMAL_FROM_S = 15


@dataclass(frozen=True, eq=False)
class Baselines:
    floor: Floats  # by head: the narrowest that its band may be
    spreads: Floats  # by head: how many of the learned spreads its band allows
    # By head. The learned spread runs away on inputs unlike any seen, just when it is needed.
    widest_spread: Floats
    global_score: float = 1.0

    def band(self, spread: Floats, doubt: Floats) -> Floats:
        spread = np.minimum(spread, self.widest_spread)
        return np.asarray(np.sqrt(self.floor**2 + doubt**2 + (self.spreads * spread) ** 2))


def combined(excess: Floats) -> Floats:
    """An 8-norm: several variables count for more than one, and quiet ones for nothing."""
    powers = np.square(np.square(np.square(excess)))
    return np.asarray(np.fmax(powers, 0).sum(axis=-1) ** 0.125)  # NaN counts for nothing


@dataclass(frozen=True, eq=False)
class Errors:
    """One flight's airborne rows, with the airframe's offsets taken off."""

    error: Floats
    spread: Floats
    doubt: Floats

    @classmethod
    def of(cls, time_s: Floats, error: Floats, spread: Floats, tolerance: Floats) -> "Errors":
        offset, doubt = Offsets(tolerance).follow(time_s, error, spread)
        return cls(error - offset, spread, doubt)

    def excess(self, baselines: Baselines) -> Floats:
        return self.error / baselines.band(self.spread, self.doubt)

    def without(self, rows: Bools) -> "Errors":
        return replace(self, error=np.where(rows[:, None], np.nan, self.error))

    def left_by(self, allowance: Floats) -> Floats:
        """What the band's remaining term must cover, as its terms add in squares."""
        return np.sqrt(np.maximum(self.error**2 - self.doubt**2 - allowance**2, 0))


def abnormal_rows(excess: Floats) -> Bools:
    """Lasting violations, with the time before and after in which they show in the features."""
    violated = np.pad(np.abs(excess) > 1, ((0, _ABNORMAL_FROM_S - 1), (0, 0)))
    lasting = np.asarray(sliding_window_view(violated, _ABNORMAL_FROM_S, axis=0).all(axis=2))
    starts = np.asarray(lasting.any(axis=1))
    around = np.pad(starts, (_ABNORMAL_FROM_S + ENERGY_MEMORY_S, 2 * TREND_S))
    return np.asarray(sliding_window_view(around, len(around) - len(starts) + 1).any(axis=1))


def fit_baselines(
    held_out: Sequence[Errors], tolerance: Floats, families: Sequence[str]
) -> Baselines:
    """The narrowest baselines that leave most flights quiet, widening the most specific first."""
    widest = np.quantile(np.concatenate([flight.spread for flight in held_out]), 0.998, axis=0)
    narrowest = Baselines(tolerance, np.full_like(tolerance, _SPREADS[0]), widest)
    # A plain fault says nothing about the noise, however many of the flights have one.
    held_out = [
        flight.without(abnormal_rows(flight.excess(narrowest) / _PLAIN_FAULT))
        for flight in held_out
    ]
    # What one engine did on this airframe, any engine may do on the next.
    kin = np.array(families)[:, None] == np.array(families)

    def needed(by_flight: Iterable[Floats]) -> Floats:
        return _of_most_flights([(kin * _sustained_peak(rows)).max(axis=1) for rows in by_flight])

    spreads = needed(flight.left_by(tolerance) / flight.spread for flight in held_out)
    spreads = spreads.clip(*_SPREADS)
    floor = needed(flight.left_by(spreads * flight.spread) for flight in held_out)
    local = Baselines(floor.clip(tolerance, _WIDEST_FLOOR * tolerance), spreads, widest)
    peaks = [_global_baseline_needed(flight.excess(local)) for flight in held_out]
    return replace(local, global_score=float(np.clip(_of_most_flights(peaks), *_GLOBAL_BASELINE)))


def _global_baseline_needed(excess: Floats) -> Floats:
    return np.asarray(_sustained_peak((np.abs(excess) > 1) * combined(excess)[:, None]).max())


def _sustained_peak(values: Floats) -> Floats:
    windows = sliding_window_view(np.nan_to_num(values), _MARGINAL_S, axis=0)
    return np.asarray(windows.min(axis=-1).max(axis=0))


def _of_most_flights(peaks: Sequence[Floats]) -> Floats:
    return np.asarray(_HEADROOM * np.quantile(peaks, _FLIGHT_QUANTILE, axis=0, method="lower"))
