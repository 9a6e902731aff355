"""The yearly pattern of monthly counts, kept only as far as the history bears it out."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Floats

YEAR: Final = 12
_CENTRED: Final = np.array([0.5, *[1.0] * 11, 0.5])
_LEAST_SCATTER: Final = 0.3  # of Poisson's, so that a series with hardly any events proves nothing
# The power of a harmonic that is strong for flying: 40% for the first, and less for each after it.
_STRONG: Final = (YEAR / 2 * 0.4 / np.maximum(np.arange(YEAR // 2 + 1), 1)[:, None] ** 1.5) ** 2


def seasonal_factors(series: Floats) -> Floats:
    """12 × series, counted from the first month. All ones with under two years."""
    if np.count_nonzero(~np.isnan(series[:, 0])) < 2 * YEAR:
        return np.ones((YEAR, series.shape[1]))
    ratios, trend = _ratios_to_trend(series)
    # A ratio is as precise as its count is large, until chance is no longer its main error.
    weights = _by_calendar_month(np.where(np.isnan(ratios), np.nan, trend / (1 + 0.05 * trend)))
    excess = _by_calendar_month(ratios) - 1
    totals = np.maximum(np.nansum(weights, axis=0), 1e-9)
    pattern = np.nansum(weights * excess, axis=0) / totals
    freedom = np.maximum(np.count_nonzero(~np.isnan(excess), axis=(0, 1)) - YEAR, 1)
    scatter = np.nansum(weights * (excess - pattern) ** 2, axis=(0, 1)) / freedom
    chance = np.maximum(scatter, _LEAST_SCATTER) * (1 / totals).sum(axis=0)
    harmonics = np.fft.rfft(pattern, axis=0)
    harmonics[0] = 0

    # Rare severities show little on their own, so they lean on what all severities share.
    trust = 1 / (chance + np.median(chance))
    trust /= trust.sum()
    shared = _shrunk(harmonics @ trust[:, None], chance @ trust**2)
    factors = 1 + np.fft.irfft(shared + _shrunk(harmonics - shared, chance), YEAR, axis=0)
    return np.maximum(factors, 0.1)


def _ratios_to_trend(series: Floats) -> tuple[Floats, Floats]:
    """Each month over the mean of the year around it, and that mean. Both are months × series."""
    known = ~np.isnan(series)

    def around(values: Floats) -> Floats:
        return np.apply_along_axis(np.convolve, 0, values, _CENTRED, "same")

    months = around(known.astype(np.float64))
    trend = around(np.nan_to_num(series)) / np.maximum(months, 1)
    usable = known & (months >= 9) & (trend > 0)
    return np.where(usable, series / np.where(usable, trend, 1), np.nan), trend


def _by_calendar_month(values: Floats) -> Floats:
    """As years × 12 × series, counted from the first month."""
    padded = np.pad(values, ((0, -len(values) % YEAR), (0, 0)), constant_values=np.nan)
    return padded.reshape(-1, YEAR, values.shape[1])


def _shrunk(harmonics: NDArray[np.complex128], chance: Floats) -> NDArray[np.complex128]:
    signal = np.clip(np.abs(harmonics) ** 2 - chance, 0, _STRONG)
    return np.asarray(harmonics * signal / (signal + chance))
