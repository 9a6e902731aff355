"""ETS and Theta, for several series at once and with months missing.

A back-test needs hundreds of fits. Additive smoothing is linear in its starting values, so one
pass over a grid of rates and a least-squares solution replace a numerical search.
"""

from itertools import product
from typing import Final

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.risk.counts import HORIZON
from forewarn.engine.risk.seasons import YEAR, seasonal_factors

_ALPHAS: Final = (0.001, 0.03, 0.06, 0.1, 0.15, 0.22, 0.3, 0.4, 0.55, 0.75, 0.95)
_BETA_SHARES: Final = (0.0, 0.1)  # of alpha
_DAMPING: Final = 0.98
_TREND: Final = YEAR  # the starting values are a level for each calendar month, then the trend


def forecast_ets(series: Floats) -> Floats:
    """Additive errors, with or without a damped trend and a fixed season: the best by AICc."""
    rates = np.array([(alpha, alpha * share) for alpha, share in product(_ALPHAS, _BETA_SHARES)])
    months = np.arange(len(series) + HORIZON)
    starts = np.column_stack([np.eye(YEAR)[months % YEAR], np.cumsum(_DAMPING ** (months + 1))])
    # Without a season, the twelve levels are one.
    plain = np.zeros((YEAR + 1, 2))
    plain[:YEAR, 0] = plain[_TREND, 1] = 1
    seasonal, level_only = np.eye(YEAR + 1), rates[:, 1] == 0
    forms = [(plain[:, :1], level_only), (plain, ...), (seasonal[:, :YEAR], level_only)]
    forms.append((seasonal, ...))

    errors, ahead = _smooth(np.hstack([starts[: len(series)], series]), rates)
    moments = errors.transpose(0, 2, 1) @ errors
    # A calendar month that is always missing takes the mean of the others.
    moments[:, :YEAR, :YEAR] += 1e-6 * (np.eye(YEAR) - 1 / YEAR)
    known, scores, forecasts = errors.shape[1], [], []
    for form, chosen in forms:
        size = form.shape[1] + (2 if chosen is level_only else 4)
        values, squares = _least_squares(moments[chosen], form)
        offsets = (starts[len(series) :] - ahead[chosen][..., : YEAR + 1]) @ values
        forecasts.append(ahead[chosen][..., YEAR + 1 :] + offsets)
        scores.append(known * np.log(squares) + 2 * size * known / max(known - size - 1, 1))
    return _best(np.concatenate(forecasts), np.concatenate(scores))


def forecast_theta(series: Floats) -> Floats:
    """Simple smoothing with half the linear trend, on the seasonally adjusted series."""
    months = np.arange(len(series) + HORIZON)
    factors = seasonal_factors(series)[months % YEAR]
    adjusted, known = series / factors[: len(series)], ~np.isnan(series[:, 0])
    slope = np.polyfit(months[: len(series)][known], adjusted[known], 1)[0]

    rates = np.array([(alpha, 0.0) for alpha in _ALPHAS])
    errors, ahead = _smooth(np.column_stack([np.ones(len(series)), adjusted]), rates)
    start, squares = _least_squares(errors.transpose(0, 2, 1) @ errors, np.ones((1, 1)))
    alphas = rates[:, :1, None]
    # The level lags a trend by this many months, and a plain mean by half the history.
    lag = np.minimum((1 - (1 - alphas) ** known.sum()) / alphas, known.sum() / 2)
    drift = slope / 2 * (np.arange(HORIZON)[:, None] + lag)
    forecasts = ahead[..., 1:] + (1 - ahead[..., :1]) @ start + drift
    return _best(forecasts, squares) * factors[len(series) :]


def _smooth(columns: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """From zero, for each pair of rates: the known months' errors, and the months ahead."""
    alpha, beta = rates[:, :1], rates[:, 1:]
    level, trend = np.zeros((2, len(rates), columns.shape[1]))
    errors = []
    for row, missing in zip(columns, np.isnan(columns[:, -1]), strict=True):
        trend *= _DAMPING
        level += trend
        if not missing:
            errors.append(error := row - level)
            level += alpha * error
            trend += beta * error
    reach = np.cumsum(_DAMPING ** np.arange(1, HORIZON + 1))[:, None]
    return np.stack(errors, axis=1), level[:, None] + reach * trend[:, None]


def _least_squares(moments: Floats, form: Floats) -> tuple[Floats, Floats]:
    """The starting values that `form` allows and that fit best, and the squared errors left."""
    size = len(form)
    normal = form.T @ moments[:, :size, :size] @ form + 1e-10 * np.eye(form.shape[1])
    crossed = form.T @ moments[:, :size, size:]
    solved = np.linalg.solve(normal, crossed)
    squares = np.diagonal(moments, axis1=1, axis2=2)[:, size:] - (solved * crossed).sum(axis=1)
    return form @ solved, np.maximum(squares, 1e-6)


def _best(forecasts: Floats, scores: Floats) -> Floats:
    chosen = np.take_along_axis(forecasts, scores.argmin(axis=0)[None, None], axis=0)[0]
    return np.asarray(np.maximum(chosen, 0))
