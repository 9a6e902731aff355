"""A register's months, and their severity-weighted index."""

from dataclasses import dataclass, replace
from typing import Final, Literal, get_args

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.risk.matrix import MatrixSeverity
from forewarn.engine.risk.months import months_from

EventSeverity = Literal["incident", "serious incident", "accident", "fatal accident"]
EVENT_SEVERITIES: Final[tuple[EventSeverity, ...]] = get_args(EventSeverity)
IN_THE_MATRIX: Final[dict[EventSeverity, MatrixSeverity]] = {
    "incident": "D",
    "serious incident": "C",
    "accident": "B",
    "fatal accident": "A",
}

Weights = tuple[float, ...]  # one for each of `EVENT_SEVERITIES`
DEFAULT_WEIGHTS: Final[Weights] = (1, 3, 10, 30)  # ours: CAAC's own were not found

MonthStatus = Literal["complete", "unfinished", "missing"]
Exposure = Literal["flights", "hours"]
EXPOSURES: Final[tuple[Exposure, ...]] = get_args(Exposure)
RATE_PER: Final = 1000
UNLIKELY_SILENCE: Final = 15  # events expected, of which none came


@dataclass(frozen=True, eq=False)
class History:
    """Every month from the first to the last. A month has listed events or a table's totals."""

    months: tuple[str, ...]
    status: tuple[MonthStatus, ...]
    weights: Weights
    listed: Floats  # months × categories × severities
    totals: Floats  # months × categories, from a monthly table, which knows no severities
    stated_index: Floats  # a monthly table's own, and NaN in any other month
    exposure: dict[Exposure, Floats]  # NaN where it is not known

    @property
    def complete(self) -> Bools:
        return np.array([status == "complete" for status in self.status], bool)

    @property
    def tabled(self) -> Bools:
        return ~np.isnan(self.stated_index)

    @property
    def last_complete(self) -> str | None:
        return self.months[np.flatnonzero(self.complete)[-1]] if self.complete.any() else None

    @property
    def events(self) -> Floats:
        """Months × categories. Like the index, NaN in a missing month."""
        return self._known(self.listed.sum(axis=2) + self.totals)

    @property
    def index(self) -> Floats:
        weighted = self.listed.sum(axis=1) @ np.array(self.weights, np.float64)
        return self._known(np.where(self.tabled, self.stated_index, weighted))

    @property
    def category_index(self) -> Floats:
        """NaN also in a table's month, whose index cannot be shared out."""
        weighted = self.listed @ np.array(self.weights, np.float64)
        return self._known(np.where(self.tabled[:, None], np.nan, weighted))

    def until(self, month: str) -> "History":
        kept = sum(one <= month for one in self.months)
        return History(
            self.months[:kept],
            self.status[:kept],
            self.weights,
            self.listed[:kept],
            self.totals[:kept],
            self.stated_index[:kept],
            {name: values[:kept] for name, values in self.exposure.items()},
        )

    def through(self, month: str) -> "History":
        """With missing months added, up to that one."""
        added = months_from(self.months[-1], month)[1:] if self.months else []

        missing: tuple[MonthStatus] = ("missing",)

        def padded(values: Floats, fill: float) -> Floats:
            return np.concatenate([values, np.full((len(added), *values.shape[1:]), fill)])

        return History(
            (*self.months, *added),
            self.status + missing * len(added),
            self.weights,
            padded(self.listed, 0),
            padded(self.totals, 0),
            padded(self.stated_index, np.nan),
            {name: padded(values, np.nan) for name, values in self.exposure.items()},
        )

    def scaled(self, factors: Floats) -> "History":
        """A month whose factor is NaN becomes missing."""
        unknown = np.isnan(factors)
        status = zip(self.status, unknown, strict=True)
        factors = np.nan_to_num(factors)
        return replace(
            self,
            status=tuple("missing" if lost else one for one, lost in status),
            listed=self.listed * factors[:, None, None],
            totals=self.totals * factors[:, None],
            stated_index=self.stated_index * factors,
        )

    def per(self, exposure: Exposure | None) -> "History":
        """As rates. A month without flying has none."""
        if exposure is None:
            return self
        flown = self.exposure[exposure]
        return self.scaled(RATE_PER / np.where(flown > 0, flown, np.nan))

    def _known(self, values: Floats) -> Floats:
        values[np.array([status == "missing" for status in self.status], bool)] = np.nan
        return values
