"""The paper's chi-square check of whether a model's errors are Gaussian."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, ndtr

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.precursors.card import ErrorDistribution

_HISTOGRAM_EDGES = np.linspace(-6, 6, 49)
_TEST_BINS = 20
_FITTED_PARAMETERS = 2


def chi_square(standardised: Floats) -> tuple[float, float]:
    """The statistic and its p-value, over bins that a Gaussian would fill equally."""
    counts, _ = np.histogram(ndtr(standardised), _TEST_BINS, range=(0, 1))
    expected = len(standardised) / _TEST_BINS
    statistic = float(((counts - expected) ** 2).sum() / expected)
    return statistic, float(chdtrc(_TEST_BINS - 1 - _FITTED_PARAMETERS, statistic))


def error_distributions(
    variables: Sequence[str], errors: Floats | Singles, judged: Floats | Singles
) -> tuple[ErrorDistribution, ...]:
    """`errors` are in each variable's unit, and `judged` as the baselines see them."""
    distributions = []
    for name, in_units, column in zip(variables, errors.T, judged.T, strict=True):
        known = np.isfinite(column)
        if not known.any():
            continue
        values = column[known].astype(np.float64)
        standardised = (values - values.mean()) / max(values.std(), 1e-12)
        counts, _ = np.histogram(standardised.clip(-6, 6), _HISTOGRAM_EDGES)
        distributions.append(
            ErrorDistribution(
                name,
                float(np.sqrt(np.mean(in_units[known] ** 2))),
                tuple(_HISTOGRAM_EDGES.tolist()),
                tuple(counts.tolist()),
                *chi_square(standardised),
            )
        )
    return tuple(distributions)
