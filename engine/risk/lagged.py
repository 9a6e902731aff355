"""The denoising network as a forecaster: from a year of counts to the year after it."""

from typing import Final

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forewarn.engine.arrays import Floats
from forewarn.engine.risk.counts import HORIZON
from forewarn.engine.risk.network import HIDDEN, Lesson, Network, pretrain, train
from forewarn.engine.risk.seasons import YEAR

_PRETRAINING: Final = Lesson(30, 0.05, noise=0.3)
_FINE_TUNING: Final = Lesson(150, 0.04, decay=0.05)
_WILDEST: Final = 6.0  # deviations


def forecast_lagged(series: Floats) -> Floats:
    """One network learns from all the series, each measured from its own last year's mean."""
    months, known = np.arange(len(series)), ~np.isnan(series[:, 0])
    filled = np.column_stack([np.interp(months, months[known], one[known]) for one in series.T])
    years = sliding_window_view(filled, YEAR, axis=0)
    mean = years.mean(axis=2, keepdims=True)
    unit = np.sqrt(mean + 0.5)
    unit = unit * np.maximum(((years - mean) / unit).std(axis=(0, 2), keepdims=True), 0.1)
    longer = (np.cumsum(filled, axis=0) / (months[:, None] + 1))[YEAR - 1 :, :, None]
    angle = np.broadcast_to(2 * np.pi / YEAR * months[YEAR - 1 :, None, None], mean.shape)
    lags = (np.concatenate([years, longer], axis=2) - mean) / unit
    inputs = np.concatenate([lags, np.sin(angle), np.cos(angle)], axis=2).clip(-_WILDEST, _WILDEST)

    following = sliding_window_view(filled[YEAR:], HORIZON, axis=0)
    targets = (following - mean[: len(following)]) / unit[: len(following)]
    observed = sliding_window_view(known, YEAR + HORIZON).mean(axis=1)
    usable = observed >= observed.max() / 2  # the rest is mostly a line drawn across a gap
    rows, targets, width = inputs[: len(following)][usable], targets[usable], inputs.shape[2]
    random = np.random.default_rng(0)
    network = Network.untrained((width, *HIDDEN, HORIZON), random)
    pretrain(network, inputs.reshape(-1, width), _PRETRAINING, random)
    wanted = targets.reshape(-1, HORIZON).clip(-_WILDEST, _WILDEST)
    train(network, rows.reshape(-1, width), wanted, _FINE_TUNING, random)
    return np.asarray(np.maximum(mean[-1] + unit[-1] * network(inputs[-1]), 0).T)
