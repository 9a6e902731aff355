"""PCA and PyOD's detectors, on the paper's frames, thresholds and 5 s rule."""

from dataclasses import dataclass

import numpy as np
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from sklearn.decomposition import PCA

from forewarn.engine.flight.filters import PAPER
from forewarn.engine.precursors.paper import OFF_NOMINAL_RATIO, PaperScorer, fit_baselines
from forewarn.engine.precursors.paper_training import scale_rows
from forewarn.engine.precursors.scores import AlarmRule, Scores


@dataclass
class Peer:
    inputs: tuple
    scorer: object
    preparation = PAPER


def pca(flights, _):
    data = scale_rows(flights, None, seed=0)
    fitted = PCA(min(10, len(data.variables) // 2)).fit(data.rows)

    def reconstruct(rows):
        return (rows - fitted.mean_) @ fitted.components_.T @ fitted.components_ + fitted.mean_

    baselines = fit_baselines(data.rows - reconstruct(data.rows))
    parameters = {"low": data.low, "span": data.span, **baselines}
    return Peer(data.variables, lambda: PaperScorer(data.variables, reconstruct, parameters))


def isolation_forest(flights, _):
    return _pyod(IForest(contamination=OFF_NOMINAL_RATIO, random_state=0), flights)


def nearest_neighbours(flights, _):
    return _pyod(KNN(contamination=OFF_NOMINAL_RATIO), flights)


def _pyod(detector, flights):
    data = scale_rows(flights, None, seed=0)
    scorer = _RowScorer(detector.fit(data.rows), data)
    return Peer(data.variables, lambda: scorer)


class _RowScorer:
    """PyOD gives one number a row and names no variable, so it cannot localise."""

    alarm_rule = AlarmRule()

    def __init__(self, detector, data):
        self._detector, self._data = detector, data
        self._known = {}  # the trials of one flight share most of their rows

    def score(self, time_s, rows, airborne):
        scaled = ((rows - self._data.low) / self._data.span).astype(np.float32)
        complete = np.flatnonzero(airborne & np.isfinite(scaled).all(axis=1))
        keys = [scaled[row].tobytes() for row in complete]
        if new := [i for i, key in enumerate(keys) if key not in self._known]:
            values = self._detector.decision_function(scaled[complete[new]])
            self._known.update(zip((keys[i] for i in new), values, strict=True))
        score = np.full((len(rows), 1), np.nan, np.float32)
        score[complete, 0] = [self._known[key] for key in keys]
        score = np.exp(score - self._detector.threshold_)
        zeros = np.zeros_like(score)
        return Scores(time_s, ("no variable",), score, zeros, zeros + 1, score, score[:, 0])
