"""The monthly index, and what the Risk page and its report say about it."""

from dataclasses import dataclass
from typing import Final

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.risk import OccurrenceRow, RegisterImportRow
from forewarn.engine.risk.alerts import AlertLines, alert_lines, triggered
from forewarn.engine.risk.index import (
    EXPOSURES,
    IN_THE_MATRIX,
    RATE_PER,
    Exposure,
    History,
    MonthStatus,
    Weights,
)
from forewarn.engine.risk.matrix import CATEGORIES, Category
from forewarn.engine.risk.months import check_month
from forewarn.engine.risk.readers.contents import WITHOUT_FATALITIES
from forewarn.engine.risk.reporting import ReportingChange, reporting_changes
from forewarn.engine.risk.summary import Driver, Trend, drivers, headline, periods, trend
from forewarn.service.access import needs
from forewarn.service.risk.history import (
    counted_events,
    current_history,
    load_history,
    shows_simulated,
)
from forewarn.service.risk.register import likelihood_column
from forewarn.service.workspace import Workspace

_MATRIX_MONTHS: Final = 12
_CHANGE_MATTERS_MONTHS: Final = 48


@dataclass(frozen=True)
class MonthIndex:
    """In a missing month, the figures are None."""

    month: str
    events: float | None
    index: float | None
    status: MonthStatus
    categories: dict[Category, float | None]  # events
    from_table: bool
    flights: float | None
    hours: float | None
    index_per_1000_flights: float | None
    index_per_1000_hours: float | None
    alerts: list[int]  # the lines, from 1 to 3, whose pattern the index completes
    reporting_change: str | None  # one that begins in this month
    simulated: bool


@dataclass(frozen=True)
class Standing:
    """Where the register stands in its last complete month."""

    month: str
    value: float
    headline: str
    trend: Trend
    drivers: list[Driver]
    drivers_weighted: bool  # False: they are counts, since a table's index cannot be shared out
    recent: tuple[str, str]  # the months that the trend and the drivers are of


@dataclass(frozen=True, eq=False)
class Overview:
    history: History  # as rates, with an exposure
    simulated: bool
    exposure: Exposure | None
    exposures: list[Exposure]  # those that the register has
    lines: dict[int, AlertLines]
    alerts: dict[str, list[int]]
    standing: Standing | None  # None without a complete month
    changes: list[ReportingChange]
    matrix: dict[str, int]  # events by cell, like "4C"
    matrix_months: tuple[str, str] | None  # None where only tables cover them
    fatal_unknown: bool  # it has no fatal accident, but its source could not have shown one

    @property
    def weights(self) -> Weights:
        return self.history.weights

    @property
    def recent_changes(self) -> list[ReportingChange]:
        """Those that still bear on the trend, the alert lines or the forecast."""
        recent = self.history.months[-_CHANGE_MATTERS_MONTHS:]
        return [change for change in self.changes if change.month in recent]

    @property
    def subject(self) -> str:
        return subject_of(self.exposure)


def subject_of(exposure: Exposure | None) -> str:
    return f"risk index per {RATE_PER:,} {exposure}" if exposure else "risk index"


@needs("aggregates")
def monthly_index(workspace: Workspace, until: str | None = None) -> list[MonthIndex]:
    """Every month from the register's first to its last."""
    history, simulated = current_history(workspace, until)
    index, events, tabled = history.index, history.events, history.tabled
    rates, (_, alerts) = [history.per(name).index for name in EXPOSURES], _alerts(history)
    changes = reporting_changes(history)
    events[tabled & (index > 0) & ~events.any(axis=1)] = np.nan  # a table of the index alone
    return [
        MonthIndex(
            month,
            number(events[at].sum()),
            number(index[at]),
            history.status[at],
            dict(zip(CATEGORIES, map(number, events[at]), strict=True)),
            bool(tabled[at]),
            number(history.exposure["flights"][at]),
            number(history.exposure["hours"][at]),
            number(rates[0][at]),
            number(rates[1][at]),
            alerts.get(month, []),
            " ".join(one.sentence for one in changes if one.month == month) or None,
            simulated,
        )
        for at, month in enumerate(history.months)
    ]


@needs("aggregates")
def risk_overview(
    workspace: Workspace, exposure: Exposure | None = None, until: str | None = None
) -> Overview:
    """An exposure that the register lacks gives the plain index."""
    with workspace.catalog.reading() as session:
        counts = load_history(session, simulated := shows_simulated(session))
        counts = counts.until(check_month(until)) if until else counts
        matrix, matrix_months = _matrix(session, counts, simulated)
        fatal_unknown = _is_fatal_unknown(session, counts, simulated)
    exposures = exposures_of(counts)
    exposure = exposure if exposure in exposures else None
    history = counts.per(exposure)
    lines, alerts = _alerts(history)
    standing, changes = None, reporting_changes(counts)
    if month := history.last_complete:
        found, recent = trend(history), np.array(history.months)[periods(history)[0]].tolist()
        subject, year = f"The {subject_of(exposure)}", int(month[:4])
        standing = Standing(
            month,
            float(history.index[history.months.index(month)]),
            headline(history, subject, found, lines.get(year), alerts.get(month, []), changes),
            found,
            *drivers(history),
            (recent[0], recent[-1]),
        )
    return Overview(
        history,
        simulated,
        exposure,
        exposures,
        lines,
        alerts,
        standing,
        changes,
        matrix,
        matrix_months,
        fatal_unknown,
    )


def exposures_of(history: History) -> list[Exposure]:
    return [name for name in EXPOSURES if (history.exposure[name][history.complete] > 0).any()]


def number(value: float) -> float | None:
    """For JSON and tables: whole where it is whole, and None for NaN."""
    if np.isnan(value):
        return None
    return int(value) if value == int(value) else float(f"{value:.10g}")


def _alerts(history: History) -> tuple[dict[int, AlertLines], dict[str, list[int]]]:
    values = np.where(history.complete, history.index, np.nan)
    lines = alert_lines(history.months, values)
    return lines, triggered(history.months, values, lines)


def _is_fatal_unknown(session: Session, history: History, simulated: bool) -> bool:
    if history.listed[..., -1].any():
        return False
    notes = session.scalars(select(RegisterImportRow.notes).filter_by(simulated=simulated))
    return any(WITHOUT_FATALITIES in own for own in notes)


def _matrix(
    session: Session, history: History, simulated: bool
) -> tuple[dict[str, int], tuple[str, str] | None]:
    months = history.months[-_MATRIX_MONTHS:]
    if history.tabled[-_MATRIX_MONTHS:].all():
        return {}, None
    placed = (
        select(OccurrenceRow.severity, likelihood_column(history).label("level"))
        .where(*counted_events(simulated), OccurrenceRow.month.between(months[0], months[-1]))
        .subquery()
    )
    rows = session.execute(
        select(placed.c.severity, placed.c.level, func.count()).group_by(*placed.c)
    )
    cells = {f"{level}{IN_THE_MATRIX[severity]}": count for severity, level, count in rows}
    return cells, (months[0], months[-1])
