"""Scoring as in Lee, Lim and Chattopadhyay (2021), section 3.4."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.precursors.scores import AlarmRule, Scores

OFF_NOMINAL_RATIO = 0.001
LOCAL_SIGMAS = 6
_PIECE = 128


def fit_baselines(errors: Singles) -> dict[str, NDArray[Any]]:
    """The Gaussians of the errors, and the distance past which the rarest 0.1% of them lie.

    A density under the paper's threshold is the same as a Mahalanobis distance over this one.
    """
    mean, sigma = errors.mean(axis=0), np.maximum(errors.std(axis=0), 1e-6)
    standardised = (errors - mean) / sigma
    variances, axes = np.linalg.eigh(np.cov(standardised, rowvar=False))
    whitening = axes / np.sqrt(np.maximum(variances, 1e-6))
    distance = np.linalg.norm(standardised @ whitening, axis=1)
    baseline = np.quantile(distance, 1 - OFF_NOMINAL_RATIO)
    # Folded in, so that a standardised error in local baselines maps to global baselines.
    to_global = (whitening * LOCAL_SIGMAS / baseline).astype(np.float32)
    return {"error_mean": mean, "error_sigma": sigma, "to_global": to_global}


class PaperScorer:
    alarm_rule = AlarmRule()

    def __init__(
        self,
        variables: tuple[str, ...],
        reconstruct: Callable[[Singles], Singles],
        parameters: Mapping[str, NDArray[Any]],
    ) -> None:
        self._variables = variables
        self._reconstruct = reconstruct
        self._low, self._span = parameters["low"], parameters["span"]
        self._centre = self._low + parameters["error_mean"] * self._span
        self._band = LOCAL_SIGMAS * parameters["error_sigma"] * self._span
        self._to_global = parameters["to_global"]

    def score(self, time_s: Floats, rows: Floats, airborne: Bools) -> Scores:
        observed = rows.astype(np.float32, order="C")
        # The paper's network has no way to do without an input.
        complete = airborne & np.isfinite(observed).all(axis=1)
        band = np.where(complete[:, None], self._band, np.float32(np.nan))
        expected = band.copy()
        scaled = observed[complete]
        scaled -= self._low
        scaled /= self._span
        expected[complete] = self._reconstruct(scaled) * self._span + self._centre
        excess = observed - expected
        excess /= self._band
        whitened = np.empty_like(excess)
        # In pieces too small for BLAS to use threads, which stall on a busy machine.
        for start in range(0, len(excess), _PIECE):
            piece = slice(start, start + _PIECE)
            np.matmul(excess[piece], self._to_global, out=whitened[piece])
        global_score = np.sqrt(np.einsum("rv,rv->r", whitened, whitened))
        return Scores(time_s, self._variables, observed, expected, band, excess, global_score)
