"""What the forecast would have said at past origins, against what then happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.engine.risk.contest import (
    FEWEST_MONTHS,
    FEWEST_TO_COMPETE,
    METHODS,
    SCORED_AHEAD,
    Contest,
    Shelf,
    fit_afresh,
)
from forewarn.engine.risk.forecast import Band, Problem, index_bands

COMBINED: Final = "Combined"
_ORIGINS: Final = 60


@dataclass(frozen=True)
class Trial:
    origin: str
    ahead: int
    month: str
    actual: float
    combined: Band
    others: dict[str, float]  # each method's forecast, and those of two rules of thumb


@dataclass(frozen=True)
class Backtest:
    trials: list[Trial]

    def errors(self, ahead: int | None = None) -> dict[str, float]:
        """Mean absolute errors, the least first. Empty where no forecast reached that far."""
        trials = [trial for trial in self.trials if ahead in (None, trial.ahead)]
        said = [{COMBINED: trial.combined.expected} | trial.others for trial in trials]
        errors = {
            name: float(
                np.mean([abs(s[name] - t.actual) for s, t in zip(said, trials, strict=True)])
            )
            for name in (said[0] if said else ())
        }
        return dict(sorted(errors.items(), key=lambda item: item[1]))

    @property
    def coverage_80(self) -> float:
        inside = [t.combined.lower_80 <= t.actual <= t.combined.upper_80 for t in self.trials]
        return float(np.mean(inside))

    @property
    def coverage_95(self) -> float:
        inside = [t.combined.lower_95 <= t.actual <= t.combined.upper_95 for t in self.trials]
        return float(np.mean(inside))


def back_test(
    problem: Problem,
    origins: Sequence[str] | None = None,
    shelf: Shelf = fit_afresh,
    on_progress: OnProgress = ignore_progress,
) -> Backtest:
    """By default at the last five years' origins. Each sees only the months up to itself."""
    contest = problem.contest(shelf)
    chosen = [problem.months.index(month) for month in origins] if origins else _recent(contest)
    index, trials = problem.series @ problem.weights * problem.scale, []
    for done, origin in enumerate(chosen):
        on_progress(Progress(done / len(chosen), f"Back-testing from {problem.months[origin]}"))
        bands = index_bands(contest, origin, problem.scale)
        said = contest.fit(origin).forecasts @ problem.weights * problem.scale
        past = index[: origin + 1][~np.isnan(index[: origin + 1])]
        rules = {"Mean of the last 12 months": past[-12:].mean(), "Last month again": past[-1]}
        for ahead, actual in enumerate(index[origin + 1 :][:SCORED_AHEAD]):
            others = dict(zip(METHODS, said[:, ahead], strict=False)) | rules
            if not np.isnan(actual):
                trials.append(
                    Trial(
                        problem.months[origin],
                        ahead + 1,
                        problem.months[origin + ahead + 1],
                        float(actual),
                        bands[ahead],
                        {name: float(f"{value:.6g}") for name, value in others.items()},
                    )
                )
    return Backtest(trials)


def _recent(contest: Contest) -> list[int]:
    """Those at which every method ran, or where these are few, all that had a forecast."""
    last = len(contest.series) - 1
    known = {
        origin: contest.months_known(origin) for origin in range(max(last - _ORIGINS, 0), last)
    }
    competed = [origin for origin, months in known.items() if months >= FEWEST_TO_COMPETE]
    if len(competed) >= SCORED_AHEAD:
        return competed
    return [origin for origin, months in known.items() if months >= FEWEST_MONTHS]
