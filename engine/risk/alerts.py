"""ICAO's alert levels: a year's mean and deviation set the lines for the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from forewarn.engine.arrays import Floats

FEWEST_MONTHS: Final = 6
# By the line that they are about, in deviations above the mean.
PATTERNS: Final = {
    3: "one month above the third alert line",
    2: "two months running above the second alert line",
    1: "three months running above the first alert line",
}


@dataclass(frozen=True)
class AlertLines:
    mean: float
    deviation: float

    def line(self, deviations: int) -> float:
        return self.mean + deviations * self.deviation


def alert_lines(months: Sequence[str], values: Floats) -> dict[int, AlertLines]:
    """By the year that they are for. `values` are NaN where a month is not complete."""
    years = np.array([int(month[:4]) for month in months])
    known = {int(year): values[(years == year) & ~np.isnan(values)] for year in np.unique(years)}
    return {
        year + 1: AlertLines(float(some.mean()), float(some.std()))
        for year, some in known.items()
        if len(some) >= FEWEST_MONTHS
    }


def triggered(
    months: Sequence[str], values: Floats, lines: dict[int, AlertLines]
) -> dict[str, list[int]]:
    """The patterns that each month completes, the gravest first. A run stays within its year."""
    found: dict[str, list[int]] = {}
    for at, month in enumerate(months):
        for level in PATTERNS if (year := int(month[:4])) in lines else ():
            first = at - (3 - level)
            within = first >= 0 and months[first][:4] == month[:4]
            if within and (values[first : at + 1] > lines[year].line(level)).all():
                found.setdefault(month, []).append(level)
    return found
