"""The register's months, read from its events, its files and what people said of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, Final

import numpy as np
from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.risk import MonthMarkRow, OccurrenceRow, RegisterImportRow, WeightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.index import (
    DEFAULT_WEIGHTS,
    EVENT_SEVERITIES,
    EXPOSURES,
    Exposure,
    History,
    MonthStatus,
    Weights,
)
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import check_month, month_name, month_of, months_from
from forewarn.service.access import needs
from forewarn.service.merging import OvertakenError
from forewarn.service.workspace import Workspace

MAX_WEIGHT: Final = 1e6
_MOST_MONTHS: Final = 1200


def shows_simulated(session: Session) -> bool:
    """The demo's history is on show only for as long as there is no real register."""
    real = exists().where(~RegisterImportRow.simulated) | exists().where(
        OccurrenceRow.simulated.is_(False), OccurrenceRow.removed.is_(False)
    )
    return bool(session.scalar(select(exists().where(RegisterImportRow.simulated) & ~real)))


def counted_events(simulated: bool) -> tuple[Any, ...]:
    return OccurrenceRow.simulated == simulated, OccurrenceRow.removed == False  # noqa: E712


def weights_of(session: Session) -> Weights:
    stored = {row.severity: row.weight for row in session.scalars(select(WeightRow))}
    return tuple(stored[name] for name in EVENT_SEVERITIES) if stored else DEFAULT_WEIGHTS


def load_history(session: Session, simulated: bool) -> History:
    cells = (OccurrenceRow.month, OccurrenceRow.category, OccurrenceRow.severity)
    counts = session.execute(
        select(*cells, func.count()).where(*counted_events(simulated)).group_by(*cells)
    ).all()
    covered, tables, flown = _what_is_said(session, simulated)
    marks = {} if simulated else {row.month: row for row in session.scalars(select(MonthMarkRow))}
    marked = {month: row.status for month, row in marks.items() if row.status}
    known = {*covered, *tables, *(row[0] for row in counts)}
    known |= {month for month, status in marked.items() if status != "missing"}
    months = months_from(min(known), max(known)) if known else []
    places = {month: at for at, month in enumerate(months)}

    weights = weights_of(session)
    listed = np.zeros((len(months), len(CATEGORIES), len(EVENT_SEVERITIES)))
    for month, category, severity, count in counts:
        listed[places[month], CATEGORIES.index(category), EVENT_SEVERITIES.index(severity)] = count
    totals, stated = np.zeros(listed.shape[:2]), np.full(len(months), np.nan)
    status: list[Any] = []
    for at, month in enumerate(months):
        # An event from the form says nothing of the rest of its month.
        own = covered.get(month, "unfinished" if listed[at].any() else "missing")
        # A list and a table of one month tell of the same events, so only the fuller counts.
        table = tables.get(month)
        if table and (own == "missing" or sum(table["totals"]) > listed[at].sum()):
            own, totals[at], listed[at] = table["status"], table["totals"], 0
            given = table["stated_index"]
            stated[at] = weights[0] * totals[at].sum() if given is None else given
        status.append(marked.get(month, own))
    exposure = {}
    for name in EXPOSURES:
        by_hand = {m: v for m, row in marks.items() if (v := getattr(row, name)) is not None}
        values = flown[name] | by_hand
        exposure[name] = np.array([values.get(month, np.nan) for month in months])
    return History(tuple(months), tuple(status), weights, listed, totals, stated, exposure)


def _what_is_said(
    session: Session, simulated: bool
) -> tuple[dict[str, MonthStatus], dict[str, Any], dict[Exposure, dict[str, float]]]:
    """By month: how far lists cover it, its newest table's row, and its newest exposure."""
    lists: dict[str, list[Any]] = defaultdict(list)
    tables: dict[str, Any] = {}
    flown: dict[Exposure, dict[str, float]] = {name: {} for name in EXPOSURES}
    query = select(RegisterImportRow.months).filter_by(simulated=simulated)
    for records in session.scalars(query.order_by(RegisterImportRow.id)):
        for record in records:
            month, status = record["month"], record["status"]
            if record["totals"]:
                tables[month] = record
            elif status and status != "missing":
                lists[month].append(record)
            for name in EXPOSURES:
                if record[name] is not None:
                    flown[name][month] = record[name]
    return {month: _coverage(own) for month, own in lists.items()}, tables, flown


def _coverage(records: list[dict[str, Any]]) -> MonthStatus:
    """One list may take up a month where another left off, if it does reach further."""
    unfinished = (one for one in records if one["status"] == "unfinished")
    cut = max((one["last_day"] or 0 for one in unfinished), default=0)
    started = not all(one["lacks_start"] for one in records)
    ended = any((one["last_day"] or math.inf) > cut for one in records)
    return "complete" if started and ended else "unfinished"


def current_history(workspace: Workspace, until: str | None = None) -> tuple[History, bool]:
    """With whether it is the simulated one."""
    with workspace.catalog.reading() as session:
        history = load_history(session, simulated := shows_simulated(session))
    return (history.until(check_month(until)) if until else history), simulated


@needs("aggregates")
def get_weights(workspace: Workspace) -> Weights:
    with workspace.catalog.reading() as session:
        return weights_of(session)


@needs("register")
def set_weights(
    workspace: Workspace, weights: Sequence[float], shown: Sequence[float] | None = None
) -> None:
    """For an incident, a serious incident, an accident and a fatal accident.

    `shown` is those that a form began with. They mean something only together, so none is merged.
    """
    if len(weights) != len(EVENT_SEVERITIES):
        raise ForewarnError(f"Give four weights: for {', '.join(EVENT_SEVERITIES)}.")
    if not all(0 <= weight <= MAX_WEIGHT for weight in weights) or not any(weights):
        raise ForewarnError(f"Weights are numbers from 0 to {MAX_WEIGHT:,.0f}, and not all zero.")
    if list(weights) != sorted(weights):
        raise ForewarnError("A graver event cannot weigh less than a lighter one.")
    with workspace.catalog.writing() as session:
        if shown is not None and weights_of(session) not in (tuple(shown), tuple(weights)):
            raise OvertakenError("the weights")
        session.execute(delete(WeightRow))
        pairs = zip(EVENT_SEVERITIES, weights, strict=True)
        session.add_all(WeightRow(severity=name, weight=weight) for name, weight in pairs)


@needs("register")
def mark_months(
    workspace: Workspace,
    first: str,
    last: str | None = None,
    *,
    status: MonthStatus | None = None,
    flights: float | None = None,
    hours: float | None = None,
) -> None:
    """Says what the files cannot: whether months are complete, or how much was flown in each."""
    months = months_from(check_month(first), check_month(last or first))
    given = {"status": status, "flights": flights, "hours": hours}
    if not 0 < len(months) <= _MOST_MONTHS:
        raise ForewarnError("The first month must come before the last, by a century at most.")
    if all(value is None for value in given.values()):
        raise ForewarnError("Give the months' status, flights or hours.")
    if not all(value is None or 0 <= value < math.inf for value in (flights, hours)):
        raise ForewarnError("Flights and hours are numbers of zero or more.")
    this_month = month_of(date.today())
    if months[-1] > this_month or (status == "complete" and months[-1] == this_month):
        raise ForewarnError(f"{month_name(months[-1])} is not over yet.")
    with workspace.catalog.writing() as session:
        if shows_simulated(session):
            raise ForewarnError("The simulated history cannot be changed. Import your own first.")
        for month in months:
            row = session.get(MonthMarkRow, month) or MonthMarkRow(month=month)
            for name, value in given.items():
                if value is not None:
                    setattr(row, name, value)
            session.add(row)
