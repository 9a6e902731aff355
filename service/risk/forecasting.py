"""The forecast and its back-test: made on request, or stored for the page."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from forewarn.engine.progress import OnProgress, ignore_progress, part_of
from forewarn.engine.risk.backtest import Backtest, back_test
from forewarn.engine.risk.counts import HORIZON
from forewarn.engine.risk.forecast import Band, Forecast, Problem, TooShortError, forecast, pose
from forewarn.engine.risk.index import Exposure, History
from forewarn.engine.risk.months import check_month, month_name, shifted
from forewarn.service.access import needs
from forewarn.service.risk.history import current_history
from forewarn.service.risk.overview import exposures_of
from forewarn.service.risk.results import digest_of, load_result, save_result, stored_fits
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class Outlook:
    forecast: Forecast
    backtest: Backtest


@dataclass(frozen=True)
class StoredOutlook:
    outlook: Outlook | None  # None: too short a history, or a refit is due
    too_short: str | None
    digest: str | None  # of the data, for asking for that refit only once


@needs("aggregates")
def forecast_index(
    workspace: Workspace, until: str | None = None, exposure: Exposure | None = None
) -> Forecast:
    """Twelve months on from `until`, or from the last complete month. Nothing later is used."""
    problem = _problem(current_history(workspace)[0], until, exposure)
    with stored_fits(workspace) as shelf:
        return forecast(problem, shelf)


@needs("aggregates")
def stored_outlook(workspace: Workspace, exposure: Exposure | None = None) -> StoredOutlook:
    """Fits nothing, and gives nothing that was made from other data than today's."""
    history, simulated = current_history(workspace)
    try:
        digest = _digest(_problem(history, None, exposure))
    except TooShortError as error:
        return StoredOutlook(None, str(error), None)
    outlook = load_result(workspace, _outlooks(), _name(exposure), simulated, digest)
    return StoredOutlook(outlook, None, digest)


@needs("aggregates")
def fit_outlook(
    workspace: Workspace,
    exposure: Exposure | None = None,
    until: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Outlook:
    """Back-tests, forecasts and stores, unless that is done already."""
    history, simulated = current_history(workspace)
    past = until if until and until < (history.last_complete or "") else None
    return _fit(workspace, history, simulated, exposure, past, on_progress)


def forecast_records(made: Forecast, months: int) -> list[dict[str, Any]]:
    """For JSON. `lower` and `upper` are the 95% interval's."""

    def fields(name: str, band: Band) -> dict[str, float]:
        limits = {"lower": band.lower_95, "upper": band.upper_95}
        return {name: band.expected, **limits, "lower_80": band.lower_80, "upper_80": band.upper_80}

    return [
        {"month": month.month, **fields("index", month.index)}
        | {
            "categories": {
                name: {
                    "events": fields("expected", part.events),
                    "index": part.index and fields("expected", part.index),
                }
                for name, part in month.categories.items()
            }
        }
        for month in made.months[:months]
    ]


def refit(workspace: Workspace, history: History, simulated: bool, on_progress: OnProgress) -> None:
    """The index, and its rate for each exposure with enough months."""
    views = [None, *exposures_of(history)]
    for done, exposure in enumerate(views):
        stage = part_of(on_progress, done / len(views), (done + 1) / len(views))
        try:
            _fit(workspace, history, simulated, exposure, None, stage)
        except TooShortError:
            continue


def _fit(
    workspace: Workspace,
    history: History,
    simulated: bool,
    exposure: Exposure | None,
    past: str | None,
    on_progress: OnProgress,
) -> Outlook:
    problem = _problem(history, past, exposure)
    place = (_name(exposure) + (" of the past" if past else ""), simulated, _digest(problem))
    if not (outlook := load_result(workspace, _outlooks(), *place)):
        with stored_fits(workspace) as shelf:
            tested = back_test(problem, shelf=shelf, on_progress=on_progress)
            outlook = Outlook(forecast(problem, shelf), tested)
        save_result(workspace, _outlooks(), *place, outlook)
    return outlook


def _problem(history: History, until: str | None, exposure: Exposure | None) -> Problem:
    if not history.months:
        raise TooShortError("The register is empty: import occurrences before you forecast.")
    origin = check_month(until) if until else history.last_complete or ""
    if until and origin < history.months[0]:
        raise TooShortError(
            f"The register begins in {month_name(history.months[0])}, after {month_name(origin)}."
        )
    history = history.until(origin)
    if (last := history.last_complete) and origin > shifted(last, HORIZON):
        raise TooShortError(
            f"There is no complete month between {month_name(last)} and {month_name(origin)}, "
            f"which is too long to forecast across. Forecast from {last}, or import later months."
        )
    return pose(history.through(origin), exposure)


def _digest(problem: Problem) -> str:
    described = f"{problem.months[-1]} {problem.scale}"
    return digest_of(described, problem.series, problem.by_category, problem.weights)


def _name(exposure: Exposure | None) -> str:
    return f"forecast per {exposure}" if exposure else "forecast"


@cache
def _outlooks() -> TypeAdapter[Outlook]:
    return TypeAdapter(Outlook)
