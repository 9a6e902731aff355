"""Changes in reporting: the number of minor reports steps, and that of grave events does not."""

from dataclasses import dataclass
from typing import Final

import numpy as np
import scipy

from forewarn.engine.arrays import Floats
from forewarn.engine.risk.index import History
from forewarn.engine.risk.matrix import CATEGORIES, Category
from forewarn.engine.risk.months import month_name

_WINDOW, _FEWEST_BEFORE, _FEWEST_AFTER = 12, 9, 3
_LEAST_STEP: Final = 1.6
_EVIDENCE: Final = 20.0  # a likelihood ratio's statistic, high because every month is tried


@dataclass(frozen=True)
class ReportingChange:
    month: str  # the first of the new level
    category: Category | None  # None: of the whole register
    minor: tuple[float, float]  # reports a month, before and after
    grave: tuple[float, float]
    certain: bool  # False where grave events are too few to rule out that they stepped too
    from_table: bool  # then `minor` counts all events, and `grave` is the index
    mostly: Category | None  # where over half of the step lies

    @property
    def rose(self) -> bool:
        return self.minor[1] > self.minor[0]

    @property
    def sentence(self) -> str:
        what = "events" if self.from_table else "incidents"
        if self.category:
            what = f"“{self.category}” {what}"
        grave = "the index" if self.from_table else "serious incidents and accidents"
        mostly = f", mostly under “{self.mostly}”" if self.mostly else ""
        if not self.certain:
            meaning = "Those are too few to tell a change in reporting from a change in danger."
        elif self.rose:
            meaning = "That points to more reporting, not more danger."
        else:
            meaning = "That points to less reporting, not less danger."
        return (
            f"From {month_name(self.month)}, reported {what} {'rose' if self.rose else 'fell'} "
            f"from {self.minor[0]:,.1f} to {self.minor[1]:,.1f} a month{mostly}, while {grave} "
            f"went from {self.grave[0]:,.1f} to {self.grave[1]:,.1f}. {meaning}"
        )


def reporting_changes(history: History) -> list[ReportingChange]:
    """The oldest first. Lists and tables are searched apart, since they count different things."""
    changes = []
    for from_table in (False, True):
        chosen = history.complete & (history.tabled == from_table)
        months = np.array(history.months)[chosen].tolist()
        if from_table:
            minor, grave = history.totals[chosen], history.stated_index[chosen, None]
        else:
            minor, grave = history.listed[chosen, :, 0], history.listed[chosen, :, 1:].sum(axis=2)
        whole = _steps(minor.sum(axis=1))
        found = [(at, None) for at in whole]
        # A category's own step counts where the register's does not explain it.
        parts = [] if from_table else range(len(CATEGORIES))
        own = [(at, part) for part in parts for at in _steps(minor[:, part])]
        for at, part in [*found, *own]:
            explained = part is not None and any(abs(at - one) <= _WINDOW / 2 for one in whole)
            columns = slice(None) if part is None else slice(part, part + 1)
            judged = _judge(minor[:, columns], grave[:, columns].sum(axis=1), at, from_table)
            if judged and not explained:
                category = None if part is None else CATEGORIES[part]
                levels, grave_levels, certain, mostly = judged
                changes.append(
                    ReportingChange(
                        months[at], category, levels, grave_levels, certain, from_table, mostly
                    )
                )
    return sorted(changes, key=lambda change: change.month)


def _sides(values: Floats, at: int) -> tuple[Floats, Floats]:
    return values[max(at - _WINDOW, 0) : at], values[at : at + _WINDOW]


def _steps(counts: Floats) -> list[int]:
    """Where the year after differs most from the year before, and by more than chance or season."""
    scores = np.zeros(len(counts))
    for at in range(_FEWEST_BEFORE, len(counts) - _FEWEST_AFTER + 1):
        before, after = _sides(counts, at)
        # Also against the same months of the year before, so that a busy season is no step.
        same_months = counts[max(at - _WINDOW, 0) : max(at - _WINDOW + len(after), 0)]
        if same_months.size and all(_is_step(one, after) for one in (before, same_months)):
            scores[at] = _evidence(before, after, _dispersion(before, after))
    found = []
    while scores.size and scores.max() > _EVIDENCE:
        found.append(at := int(scores.argmax()))
        scores[max(at - _WINDOW + 1, 0) : at + _WINDOW] = 0
    return found


def _is_step(before: Floats, after: Floats) -> bool:
    return bool(abs(np.log((after.mean() + 0.5) / (before.mean() + 0.5))) > np.log(_LEAST_STEP))


def _dispersion(before: Floats, after: Floats) -> float:
    """How many times Poisson's variance the months have around their side's mean."""
    squares = sum(
        ((side - side.mean()) ** 2).sum() / max(side.mean(), 0.1) for side in (before, after)
    )
    return max(1.0, float(squares) / (len(before) + len(after) - 2))


def _evidence(before: Floats, after: Floats, dispersion: float, step: float = 1.0) -> float:
    """Against the rate's having been multiplied by `step`, as a quasi-Poisson likelihood ratio."""
    totals, spans = (
        np.array([before.sum(), after.sum()]),
        np.array([len(before), len(after) * step]),
    )
    expected = np.maximum(totals.sum() * spans / spans.sum(), 1e-9)
    return float(2 * scipy.special.xlogy(totals, totals / expected).sum() / dispersion)


def _judge(
    minor: Floats, grave: Floats, at: int, from_table: bool
) -> tuple[tuple[float, float], tuple[float, float], bool, Category | None] | None:
    """None where the grave events moved with the reports: that is a change in danger or traffic."""
    by_category = [side.mean(axis=0) for side in _sides(minor, at)]
    levels = (float(by_category[0].sum()), float(by_category[1].sum()))
    before, after = _sides(grave, at)
    step = (levels[1] + 0.1) / (levels[0] + 0.1)
    followed = np.log((after.mean() + 0.01) / (before.mean() + 0.01)) / np.log(step)
    dispersion = _dispersion(before, after)
    # A table's index holds the minor reports too, so it follows them part of the way.
    if followed > (0.7 if from_table else 0.5) and _evidence(before, after, dispersion) > 4:
        return None
    certain = followed <= 0.7 and _evidence(before, after, dispersion, step) > 6
    shares = (by_category[1] - by_category[0]) / (levels[1] - levels[0])
    mostly = CATEGORIES[shares.argmax()] if len(shares) > 1 and shares.max() > 0.5 else None
    return levels, (float(before.mean()), float(after.mean())), bool(certain), mostly
