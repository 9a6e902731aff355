"""The count model: negative binomial counts around a level that drifts, and now and then jumps.

How fast the level drifts and how much the counts scatter are unknown too, and may change. The
filter keeps the probability of every level, pace and scatter on a grid. So a rare severity is
averaged over years, a step in a frequent one is followed within two months, a missing month is
simply not observed, and a short or restless history gives wide intervals.
"""

from dataclasses import dataclass
from typing import Final

import numpy as np
import scipy

from forewarn.engine.arrays import Floats
from forewarn.engine.risk.seasons import YEAR, seasonal_factors

HORIZON: Final = 12
_PACES = np.array([0.015, 0.05, 0.12, 0.3])  # monthly steps of the level's logarithm
# How likely each pace is beforehand, and a jump each month. The first row is for the first series:
# incidents also rise and fall with the will to report them, while an accident is hard to overlook.
_PACE_PRIORS = np.array([[0.45, 0.35, 0.15, 0.05], [0.6, 0.33, 0.065, 0.005]])
_JUMPS, _JUMP_SIZE = np.array([0.01, 0.002]), 0.8
# Variation of a month's rate around the level, beyond Poisson's.
_SCATTERS, _SCATTER_PRIOR = np.array([0.03, 0.15, 0.4]), np.array([0.6, 0.32, 0.08])
_SWITCH = 0.02  # the monthly chance that pace and scatter are drawn anew
_LEVELS, _LOWEST_RATE, _MARGIN = 96, 5e-4, 5.0
MEMORY: Final = 120  # months, past which nothing is left in the filter
_QUANTILES = (np.arange(100) + 0.5) / 100


@dataclass(frozen=True, eq=False)
class CountForecast:
    expected: Floats  # months ahead × series
    rates: Floats  # months ahead × series × equally likely values of the month's true rate


def forecast_counts(series: Floats) -> CountForecast:
    """`series` is months × series, with NaN for a missing month."""
    factors = seasonal_factors(series)[np.arange(len(series) + HORIZON) % YEAR]
    counts, past = series[-MEMORY:], factors[: len(series)][-MEMORY:]
    low = np.maximum(np.nanmin(counts / past, axis=0) / _MARGIN, _LOWEST_RATE)
    high = (np.nanmax(counts / past, axis=0) + 1) * _MARGIN
    logs = np.linspace(np.log(low), np.log(high), _LEVELS, axis=1)
    levels = np.exp(logs)
    kinds = np.minimum(np.arange(series.shape[1]), 1)
    jump = _JUMPS[kinds, None, None, None]
    drift = (1 - jump) * _blur(logs, _PACES) + jump * _blur(logs, np.array([_JUMP_SIZE]))
    prior = _PACE_PRIORS[kinds, :, None, None] * _SCATTER_PRIOR[:, None]

    def advance(belief: Floats) -> Floats:
        redrawn = belief.sum(axis=(1, 2), keepdims=True) * prior
        return np.asarray(((1 - _SWITCH) * belief + _SWITCH * redrawn) @ drift)

    # series × pace × scatter × level
    belief = np.tile(prior / _LEVELS, _LEVELS)
    for likelihood in _likelihoods(counts, past[..., None] * levels):
        belief = advance(belief) * likelihood[:, None]
        belief /= belief.sum(axis=(1, 2, 3), keepdims=True)
    # The plain mean of a rare severity's level would be ruled by the small chance of a jump.
    level = (belief.sum(axis=(1, 2)) * np.sqrt(levels)).sum(axis=1) ** 2

    scatter = _blur(logs, _SCATTERS)
    rates = np.empty((HORIZON, len(level), len(_QUANTILES)))
    for ahead in range(HORIZON):
        belief = advance(belief)
        chances = (belief.sum(axis=1)[:, :, None] @ scatter).sum(axis=(1, 2))
        for at, chance in enumerate(chances):
            below = np.cumsum(chance) - chance / 2
            rates[ahead, at] = np.exp(np.interp(_QUANTILES, below, logs[at]))
    coming = factors[len(series) :]
    return CountForecast(level * coming, rates * coming[..., None])


def _blur(logs: Floats, deviations: Floats) -> Floats:
    """Steps from level to level. The discrete Gaussian keeps a variance finer than the grid."""
    variances = (deviations / (logs[:, 1:2] - logs[:, :1])) ** 2
    places = np.arange(_LEVELS)
    kernels = np.maximum(scipy.special.ive(places, variances[..., None]), 1e-30)
    steps: Floats = np.take(kernels, np.abs(places[:, None] - places), axis=-1)
    return np.asarray(steps / steps.sum(axis=-1, keepdims=True))


def _likelihoods(counts: Floats, rates: Floats) -> Floats:
    """Months × series × scatter × level, each month and series scaled to a peak of 1."""
    shape = (1 / _SCATTERS**2)[:, None]
    seen, rates = counts[:, :, None, None], rates[:, :, None]
    logs = (
        scipy.special.gammaln(seen + shape) - scipy.special.gammaln(shape) + shape * np.log(shape)
    )
    logs = np.nan_to_num(logs + seen * np.log(rates) - (seen + shape) * np.log(rates + shape))
    return np.asarray(np.exp(np.maximum(logs - logs.max(axis=(2, 3), keepdims=True), -60)))
