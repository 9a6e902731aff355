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
from forewarn.engine.risk.forecast import Band, Level, Problem, index_bands
from forewarn.engine.risk.months import span_name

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

    def coverage(self, level: Level) -> float | None:
        limits = [(trial.actual, *trial.combined.limits(level)) for trial in self.trials]
        inside = sum(lower <= actual <= upper for actual, lower, upper in limits)
        return inside / len(limits) if limits else None

    @property
    def sentence(self) -> str:
        """Of a back-test with trials."""
        origins = span_name(self.trials[0].origin, self.trials[-1].origin)
        return (
            f"{len(self.trials):,} forecasts, 1 to {SCORED_AHEAD} months ahead, made as if in "
            f"{origins}. The 80% interval held {self.coverage(80):.0%} of the outcomes, and the "
            f"95% interval {self.coverage(95):.0%}."
        )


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
