"""The methods compete at each origin, and what they got wrong before decides how they are mixed."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

import numpy as np
import scipy

from forewarn.engine.arrays import Floats
from forewarn.engine.risk.counts import MEMORY, forecast_counts
from forewarn.engine.risk.lagged import forecast_lagged
from forewarn.engine.risk.smoothing import forecast_ets, forecast_theta

# Raise it when a method changes, so that stored fits and forecasts are made again.
VERSION: Final = 1
METHODS: Final = ("Count model", "ETS", "Theta", "Denoising network")
FEWEST_MONTHS: Final = 6
FEWEST_TO_COMPETE: Final = 24
SCORED_AHEAD: Final = 6
DEVIATIONS: Final = np.array([1.2816, 1.96])  # of a normal distribution's 80% and 95% intervals

_ORIGINS, _FEWEST_ORIGINS = 36, 6
_HALF_LIFE = 18  # months, of an error's say in the mix
_SHARPNESS = 8  # a method that errs 10% more gets half the weight
_PRIOR = np.array([3.0, 1, 1, 1])
_DRAWS = 4000
_NARROWEST = 0.9
_TOGETHER = 0.3  # the correlation of the severities' rates, which all follow the traffic


@dataclass(frozen=True, eq=False)
class Fit:
    """What the methods said at one origin, from the months up to it alone."""

    forecasts: Floats  # methods × months ahead × series; on a short history, the first method's
    rates: Floats  # the count model's: months ahead × series × equally likely values
    unit: Floats  # what one event adds to each series


# Gives the fit with this key from wherever fits are kept, or else makes it.
Shelf = Callable[[str, Callable[[], Fit]], Fit]


def fit_methods(series: Floats, counted: bool) -> Fit:
    known = np.count_nonzero(~np.isnan(series[:, 0]))
    unit = np.ones(series.shape[1]) if counted else _event_size(series)
    counts = series / unit
    model = forecast_counts(counts)
    rivals = (forecast_ets, forecast_theta, forecast_lagged) if known >= FEWEST_TO_COMPETE else ()
    forecasts = np.array([model.expected, *(rival(counts) for rival in rivals)])
    return Fit(forecasts * unit, model.rates * unit[:, None], unit)


def fit_afresh(key: str, make: Callable[[], Fit]) -> Fit:
    """The shelf of callers that keep nothing."""
    return make()


class Contest:
    def __init__(self, series: Floats, weights: Floats, counted: bool, shelf: Shelf) -> None:
        """`series` is months × series, and `weights` sum them to the index.

        They are `counted` events, or else an index whose events are unknown.
        """
        self.series, self.weights = series, weights
        self._counted, self._shelf = counted, shelf
        self._fits: dict[int, Fit] = {}

    def months_known(self, origin: int) -> int:
        return int(np.count_nonzero(~np.isnan(self.series[: origin + 1, 0][-MEMORY:])))

    def fit(self, origin: int) -> Fit:
        if origin not in self._fits:
            past = self.series[: origin + 1]
            content = f"{VERSION} {self._counted} {past.shape}".encode() + past.tobytes()
            key = hashlib.sha256(content).hexdigest()
            self._fits[origin] = self._shelf(key, lambda: fit_methods(past, self._counted))
        return self._fits[origin]

    def origins_before(self, origin: int) -> list[int]:
        """Those whose errors count at this one."""
        earlier = range(max(origin - _ORIGINS, 0), origin)
        return [one for one in earlier if self.months_known(one) >= FEWEST_TO_COMPETE]

    def mix(self, origin: int) -> Floats:
        """Methods × series. Without a back-test to speak of, the count model is alone."""
        shares = np.zeros((len(self.fit(origin).forecasts), len(self.weights)))
        origins = self.origins_before(origin)
        if len(origins) < _FEWEST_ORIGINS:
            shares[0] = 1
            return shares
        losses = shares + 1e-3
        for earlier in origins:
            actual, fit = self._outcomes(earlier, origin), self.fit(earlier)
            said = fit.forecasts[:, : len(actual)]
            # In Poisson deviations, so that busy months do not drown out the others.
            errors = np.abs(said - actual) / np.sqrt(fit.unit * (said.mean(axis=0) + fit.unit / 2))
            ages = origin - earlier - 1 - np.arange(len(actual))
            losses += np.nansum(errors * 0.5 ** (ages[:, None] / _HALF_LIFE), axis=1)
        shares = _PRIOR[:, None] * (losses / losses.min(axis=0)) ** -_SHARPNESS
        return np.asarray(shares / shares.sum(axis=0))

    def predict(self, origin: int) -> tuple[Floats, Floats]:
        """The expected series (months ahead × series), and draws of them on a last axis."""
        fit, mix, random = self.fit(origin), self.mix(origin), np.random.default_rng(0)
        expected = (mix[:, None] * fit.forecasts).sum(axis=0)
        # Each draw believes one method, so that the interval widens where they disagree.
        believed = (random.random(_DRAWS) > mix.cumsum(axis=0)[:-1, :, None]).sum(axis=0)
        offsets = (fit.forecasts - fit.forecasts[0]).transpose(1, 2, 0)
        rates = draw_rates(fit.rates, random) + np.take_along_axis(offsets, believed[None], axis=2)
        unit = fit.unit[:, None]
        return expected, unit * random.poisson(np.maximum(rates, 0) / unit)

    def surprise(self, origin: int) -> tuple[float, float]:
        """The index's past errors over those expected, at their 80th and 95th percentiles."""
        mix, surprises = self.mix(origin), []
        for earlier in self.origins_before(origin):
            actual, fit = self._outcomes(earlier, origin), self.fit(earlier)
            said, rates = (mix[:, None] * fit.forecasts).sum(axis=0), fit.rates[: len(actual)]
            variances = (rates.mean(axis=2) * fit.unit + rates.var(axis=2)) @ self.weights**2
            errors = (actual - said[: len(actual)]) @ self.weights
            surprises += list(np.abs(errors / np.sqrt(variances))[~np.isnan(errors)])
        if len(surprises) < _FEWEST_ORIGINS * SCORED_AHEAD:
            return 1.0, 1.0
        usual, rare = np.maximum(np.quantile(surprises, [0.8, 0.95]) / DEVIATIONS, _NARROWEST)
        # The rare errors are one or two months' doing, which is too little to widen on.
        return float(usual), float(min(rare, usual))

    def _outcomes(self, origin: int, seen_until: int) -> Floats:
        return self.series[origin + 1 : min(origin + SCORED_AHEAD, seen_until) + 1]


def draw_rates(rates: Floats, random: np.random.Generator) -> Floats:
    """From months ahead × series × equally likely values."""
    own, shared = random.standard_normal((rates.shape[1], _DRAWS)), random.standard_normal(_DRAWS)
    ranks = (
        scipy.special.ndtr(_TOGETHER**0.5 * shared + (1 - _TOGETHER) ** 0.5 * own) * rates.shape[2]
    )
    places = np.minimum(ranks.astype(np.intp), rates.shape[2] - 1)
    return np.take_along_axis(rates, places[None], axis=2)


def _event_size(series: Floats) -> Floats:
    """Counts vary by their mean, so an index's variance over its mean is the size of an event."""
    recent = series[~np.isnan(series[:, 0])][-_ORIGINS:]
    mean = np.maximum(recent.mean(axis=0), 1e-9)
    variance = (np.diff(recent, axis=0) ** 2).mean(axis=0) / 2
    unsure = 1 + 4 / len(recent)
    return np.asarray(np.maximum(unsure * variance / mean, mean / 2000))
