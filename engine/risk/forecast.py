"""The index 1 to 12 months ahead, in total and by category, from past months alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.contest import (
    DEVIATIONS,
    FEWEST_MONTHS,
    FEWEST_TO_COMPETE,
    METHODS,
    Contest,
    Shelf,
    draw_rates,
    fit_afresh,
)
from forewarn.engine.risk.counts import HORIZON, MEMORY, forecast_counts
from forewarn.engine.risk.index import EVENT_SEVERITIES, RATE_PER, Exposure, History
from forewarn.engine.risk.matrix import CATEGORIES, Category
from forewarn.engine.risk.months import month_name, shifted
from forewarn.engine.risk.summary import figure_text

Level = Literal[80, 95]
_LONGEST = 360  # months: older ones add time and no knowledge


class TooShortError(ForewarnError):
    """There is too little history for a forecast."""


@dataclass(frozen=True)
class Band:
    expected: float
    lower_95: float
    lower_80: float
    upper_80: float
    upper_95: float

    def limits(self, level: Level) -> tuple[float, float]:
        return (self.lower_80, self.upper_80) if level == 80 else (self.lower_95, self.upper_95)

    def interval(self, level: Level) -> str:
        return " to ".join(map(figure_text, self.limits(level)))


@dataclass(frozen=True)
class CategoryForecast:
    events: Band
    index: Band | None  # None where a monthly table hides the severities


@dataclass(frozen=True)
class MonthForecast:
    month: str
    index: Band
    categories: dict[Category, CategoryForecast]


@dataclass(frozen=True)
class Forecast:
    origin: str  # the last month that it saw
    months: list[MonthForecast]
    months_known: int
    mix: dict[str, dict[str, float]]  # by severity, or "index", then by method
    method: str  # a sentence


@dataclass(frozen=True, eq=False)
class Problem:
    """A history as the methods see it."""

    months: tuple[str, ...]
    series: Floats  # months × severities, or the index alone; NaN in a month that is not fitted
    weights: Floats
    by_category: Floats  # months × categories × series
    by_severity: bool
    scale: float  # from the series to what is shown

    def contest(self, shelf: Shelf) -> Contest:
        return Contest(self.series, self.weights, self.by_severity, shelf)


def pose(history: History, exposure: Exposure | None = None) -> Problem:
    """The problem ends with the history's last month, so cut it to the origin first."""
    scale = 1.0
    if exposure:
        history, scale = _at_usual_exposure(history, exposure)
    fitted = history.complete
    if (known := np.count_nonzero(fitted[-MEMORY:])) < FEWEST_MONTHS:
        having = f" with their {exposure}" if exposure else ""
        until = f" up to {month_name(history.months[-1])}" if history.months else ""
        raise TooShortError(
            f"The history is too short to forecast from: that takes at least {FEWEST_MONTHS} "
            f"complete months{having}, and the register has {known}{until}."
        )
    tabled = np.flatnonzero(fitted & history.tabled)
    listed_since = np.count_nonzero(fitted[tabled[-1] + 1 :]) if tabled.size else 0
    if by_severity := bool(not tabled.size or listed_since >= FEWEST_TO_COMPETE):
        fitted = fitted & ~history.tabled
        cells, series, weights = history.listed, history.listed.sum(axis=1), history.weights
    else:
        cells, series, weights = history.events[..., None], history.index[:, None], (1,)
    first = max(int(fitted.argmax()), len(fitted) - _LONGEST)
    return Problem(
        history.months[first:],
        np.where(fitted[:, None], series, np.nan)[first:],
        np.array(weights, np.float64),
        np.where(fitted[:, None, None], cells, np.nan)[first:],
        by_severity,
        scale,
    )


def forecast(problem: Problem, shelf: Shelf = fit_afresh) -> Forecast:
    contest, origin = problem.contest(shelf), len(problem.months) - 1
    expected, _ = contest.predict(origin)
    total, categories = index_bands(contest, origin, problem.scale), _categories(problem, expected)
    months = [
        MonthForecast(
            shifted(problem.months[-1], ahead + 1),
            total[ahead],
            {name: bands[ahead] for name, bands in categories.items()},
        )
        for ahead in range(HORIZON)
    ]
    mix, known = contest.mix(origin), int(np.count_nonzero(~np.isnan(problem.series[:, 0])))
    names = EVENT_SEVERITIES if problem.by_severity else ("index",)
    shares = {
        name: dict(zip(METHODS, np.round(column, 3).tolist(), strict=False))
        for name, column in zip(names, mix.T, strict=True)
    }
    if mix[1:].any():
        method = "Four methods, mixed by their back-test on this register."
    else:
        method = (
            f"With only {known} complete months, the count model forecasts alone, and its "
            "intervals are wide."
        )
    if gap := int(np.isnan(problem.series[::-1, 0]).argmin()):
        method += (
            f" No month after {month_name(problem.months[-1 - gap])} is complete, so none was used."
        )
    return Forecast(problem.months[-1], months, known, shares, method)


def index_bands(contest: Contest, origin: int, scale: float) -> list[Band]:
    expected, draws = contest.predict(origin)
    weights = contest.weights * scale
    return _bands(expected @ weights, weights @ draws, contest.surprise(origin))


def _categories(problem: Problem, totals: Floats) -> dict[Category, list[CategoryForecast]]:
    """Each has a count model of its own, scaled so that the categories add up to the total."""
    models = [forecast_counts(cells) for cells in problem.by_category.transpose(1, 0, 2)]
    summed = np.sum([model.expected for model in models], axis=0)
    share = totals / summed if problem.by_severity else np.ones_like(summed)
    random, found = np.random.default_rng(0), {}
    for name, model in zip(CATEGORIES, models, strict=True):
        expected = model.expected * share * problem.scale
        draws = random.poisson(draw_rates(model.rates, random) * share[..., None]) * problem.scale
        events = _bands(expected.sum(axis=1), draws.sum(axis=1))
        index = _bands(expected @ problem.weights, problem.weights @ draws)
        found[name] = [
            CategoryForecast(count, weighted if problem.by_severity else None)
            for count, weighted in zip(events, index, strict=True)
        ]
    return found


def _bands(expected: Floats, draws: Floats, surprise: tuple[float, float] = (1, 1)) -> list[Band]:
    """Wider by stretching; narrower by nearer quantiles, so that a quiet month stays inside."""
    order = [1, 0, 0, 1]
    factors, deviations = np.array(surprise)[order], DEVIATIONS[order] * [-1, -1, 1, 1]
    limits = np.quantile(draws, scipy.special.ndtr(deviations * np.minimum(factors, 1)), axis=1)
    limits = np.maximum(expected + np.maximum(factors, 1)[:, None] * (limits - expected), 0)
    limits.sort(axis=0)
    # Where most months are quiet, the mean can lie above even the 90th percentile.
    lower, upper = np.minimum(limits[:2], expected), np.maximum(limits[2:], expected)
    return [Band(*map(_rounded, values)) for values in zip(expected, *lower, *upper, strict=True)]


def _rounded(value: float) -> float:
    return round(float(value), 2) if value >= 10 else float(f"{value:.4g}")


def _at_usual_exposure(history: History, exposure: Exposure) -> tuple[History, float]:
    """Counts as if each month had today's flying, so that their chance variation is still right."""
    flown = np.where(history.exposure[exposure] > 0, history.exposure[exposure], np.nan)
    recent = flown[history.complete & ~np.isnan(flown)][-12:]
    # Rounded, so that a new month seldom changes the series that the stored fits were made from.
    usual = 2 ** (round(2 * np.log2(recent.mean())) / 2) if recent.size else 1.0
    return history.scaled(usual / flown), RATE_PER / usual
