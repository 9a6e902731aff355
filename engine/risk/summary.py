"""What a manager reads first: the level, its direction, what drives it, and the matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.risk.alerts import PATTERNS, AlertLines
from forewarn.engine.risk.index import UNLIKELY_SILENCE, History
from forewarn.engine.risk.matrix import CATEGORIES, Category
from forewarn.engine.risk.months import month_name, shifted
from forewarn.engine.risk.reporting import ReportingChange
from forewarn.engine.risk.seasons import YEAR

Direction = Literal["rising", "falling", "steady", "unknown"]
RECENT: Final = 6
MATRIX_MONTHS: Final = 36
# The fewest events a year, of one category and severity, for each likelihood above the lowest.
LIKELIHOOD_FROM: Final = {5: 12.0, 4: 3.0, 3: 0.5, 2: 0.1}
_CLEAR: Final = 2.0  # standard errors


@dataclass(frozen=True)
class Trend:
    """The last six complete months against the same a year before, or else the six before."""

    direction: Direction
    recent: float
    earlier: float | None
    year_before: bool

    @property
    def against(self) -> str:
        return "a year before" if self.year_before else "in the six before"


@dataclass(frozen=True)
class Driver:
    """A month's mean, over the same periods as the trend."""

    category: Category
    events: float
    recent: float  # its part of the index, or its events where the index cannot be shared out
    earlier: float | None
    silent_since: str | None  # its last event's month, where the silence since is no chance


def figure_text(value: float | None) -> str:
    if value is None or np.isnan(value):
        return "–"
    if value >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def periods(history: History) -> tuple[Bools, Bools, bool]:
    """The recent months, those that they are set against, and whether these are a year before."""
    complete = np.flatnonzero(history.complete)
    recent = complete[-RECENT:]
    year_before = bool(np.isin(recent - YEAR, complete).sum() >= RECENT - 1)
    earlier = recent - YEAR if year_before else complete[-2 * RECENT : -RECENT]
    places = np.arange(len(history.months))
    chosen = np.isin(places, earlier) & history.complete
    # A table's index and ours are not on one scale.
    alike = len({*history.tabled[recent], *history.tabled[chosen]}) == 1
    return np.isin(places, recent), chosen & (chosen.sum() >= RECENT - 1) & alike, year_before


def trend(history: History) -> Trend:
    """The history has a complete month. A change counts where chance would seldom make it."""
    recent, earlier, year_before = periods(history)
    index = history.index
    now = float(index[recent].mean())
    if not earlier.any():
        return Trend("unknown", now, None, False)
    steps = np.diff(index[history.complete][-2 * YEAR :])
    error = np.sqrt((steps**2).mean() / 2 * (1 / recent.sum() + 1 / earlier.sum()))
    change = now - (before := float(index[earlier].mean()))
    direction: Direction = "rising" if change > 0 else "falling"
    return Trend(direction if abs(change) > _CLEAR * error else "steady", now, before, year_before)


def headline(
    history: History,
    subject: str,
    found: Trend,
    lines: AlertLines | None,
    alerts: list[int],
    changes: Sequence[ReportingChange],
) -> str:
    at = np.flatnonzero(history.complete)[-1]
    value, level = history.index[at], ""
    if alerts:
        level = f", which sets off an alert ({PATTERNS[alerts[0]]})"
    elif lines:
        crossed = sum(value > lines.line(deviations) for deviations in PATTERNS)
        ordinal = ("", "first", "second", "third")[crossed]
        level = f", above the {ordinal} alert line" if crossed else ", below the alert lines"
    direction = {
        "rising": "and it is rising",
        "falling": "and it is falling",
        "steady": "with no clear rise or fall",
        "unknown": "and the history is too short to give a direction",
    }[found.direction]
    when = month_name(history.months[at])
    # A change in reporting bears on the sentence until the months that it compares all follow it.
    since, up = (
        shifted(history.months[at], -YEAR - RECENT),
        bool(alerts) or found.direction == "rising",
    )
    bearing = [
        change.month
        for change in changes
        if change.certain and not change.category and change.month > since
        if (up if change.rose else found.direction == "falling")
    ]
    caveat = f"; but reporting changed in {month_name(bearing[-1])}" if bearing else ""
    return f"{subject} was {figure_text(value)} in {when}{level}, {direction}{caveat}."


def drivers(history: History) -> tuple[list[Driver], bool]:
    """The largest first, and whether they are parts of the index."""
    recent, earlier, _ = periods(history)
    weighted = not history.tabled[recent].any()
    parts: Floats = history.category_index if weighted else history.events
    found = [
        Driver(
            name,
            float(history.events[recent, at].mean()),
            float(parts[recent, at].mean()),
            float(parts[earlier, at].mean()) if earlier.any() else None,
            _silent_since(history, at),
        )
        for at, name in enumerate(CATEGORIES)
    ]
    return sorted(found, key=lambda driver: -driver.recent), weighted


def _silent_since(history: History, category: int) -> str | None:
    counts = history.events[history.complete, category]
    if not counts.any():
        return None
    last = np.flatnonzero(counts)[-1]
    expected = counts[: last + 1].mean() * (len(counts) - last - 1)
    quiet_for_long = len(counts) - last > RECENT and expected > UNLIKELY_SILENCE
    return str(np.array(history.months)[history.complete][last]) if quiet_for_long else None


def likelihoods(history: History) -> list[list[int]]:
    """Categories × severities, from how often each has occurred.

    Three years tell the frequent ones apart. What is rarer is judged on the whole history.
    """
    listed = history.listed[(np.array(history.status) != "missing") & ~history.tabled]
    yearly = listed[-MATRIX_MONTHS:].sum(axis=0) * YEAR / np.clip(len(listed), YEAR, MATRIX_MONTHS)
    ever = listed.sum(axis=0) * YEAR / max(len(listed), YEAR)
    yearly = np.where(yearly >= LIKELIHOOD_FROM[3], yearly, np.minimum(yearly, ever))
    levels = 1 + sum(yearly >= fewest for fewest in LIKELIHOOD_FROM.values())
    found: list[list[int]] = np.asarray(levels).tolist()
    return found
