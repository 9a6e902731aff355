"""The list of flights: filtered, sorted, paged and summed in SQL. It loads no numerical library."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal

from sqlalchemy import ColumnElement, case, exists, func, or_, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.findings import SEVERITIES, FindingKind, Severity
from forewarn.service.access import needs
from forewarn.service.verdicts import Verdict
from forewarn.service.views import find, require, view_of
from forewarn.service.workspace import Workspace

Status = Literal["not_analysed", "out_of_date", "analysed"]

SORT_KEYS: dict[str, Any] = {
    "concern": FlightRow.concern,
    "id": FlightRow.id,
    "source": func.lower(FlightRow.source),
    "type": select(TypeRow.folded_name)
    .where(TypeRow.id == FlightRow.type_id)
    .correlate(FlightRow)
    .scalar_subquery(),
    "plan": FlightRow.plan,
    "aircraft": FlightRow.aircraft,
    "flown_at": FlightRow.flown_at,
    "airborne_s": FlightRow.airborne_s,
    "status": FlightRow.status,
    "severity": case({name: n for n, name in enumerate(SEVERITIES)}, value=FlightRow.severity),
    "finding_count": FlightRow.finding_count,
    "episode_count": FlightRow.episode_count,
}


@dataclass(frozen=True)
class FlightSummary:
    id: int
    source: str
    type: str
    type_id: int
    origin: str | None
    destination: str | None
    plan: str | None
    liftoff_s: float | None
    touchdown_s: float | None
    airborne_s: float
    aircraft: str | None
    flown_at: datetime | None
    date_doubtful: bool
    simulated: bool
    status: Status
    # None until it is analysed. False alarms add nothing to the concern, severity or headline.
    concern: float | None
    severity: Severity | None
    headline: str | None  # the sentence of its worst finding
    finding_count: int | None
    episode_count: int | None
    precursors_assessed: bool  # if not, only rules looked at it, or nothing did
    kinds: tuple[FindingKind, ...]
    verdicts: tuple[Verdict, ...]


@dataclass(frozen=True)
class FlightFilter:
    """Never matches real and simulated flights at once."""

    simulated: bool | None = None  # None: as the type is; else real, unless there is only the demo
    type_id: int | None = None
    plan: str | None = None
    aircraft: str | None = None
    since: date | None = None
    until: date | None = None  # inclusive
    status: Status | None = None
    search: str | None = None  # in the file's name, the plan or the aircraft
    # These hold for one and the same finding.
    kind: FindingKind | None = None
    severity: Severity | None = None  # at least
    rule: str | None = None
    verdict: Verdict | Literal["unreviewed"] | None = None


@dataclass(frozen=True)
class Totals:
    flights: int
    airborne_hours: float
    not_analysed: int
    out_of_date: int
    with_findings: int
    high_severity: int
    episodes: int
    rules_alone: int  # analysed, with no model to look for precursors


@dataclass(frozen=True)
class AircraftSummary:
    aircraft: str
    type: str
    flights: int
    last_flown: datetime | None
    last_delivery: datetime


EVERY_FLIGHT = FlightFilter()


@needs("flights")
def list_flights(
    workspace: Workspace,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    sort: str = "concern",
    descending: bool = True,
    offset: int = 0,
    limit: int | None = None,
) -> list[FlightSummary]:
    """Flights without a value to sort by come last, whichever way it goes."""
    key = SORT_KEYS[sort]
    order = (key.desc() if descending else key.asc()).nulls_last()
    with workspace.catalog.reading() as session:
        query = select(FlightRow).where(*conditions(session, where)).order_by(order, FlightRow.id)
        return summarise(session, session.scalars(query.offset(offset).limit(limit)).all())


@needs("flights")
def get_summary(workspace: Workspace, flight_id: int) -> FlightSummary:
    return get_summaries(workspace, [flight_id])[0]


@needs("flights")
def get_summaries(workspace: Workspace, flight_ids: Sequence[int]) -> list[FlightSummary]:
    with workspace.catalog.reading() as session:
        rows = [require(session, FlightRow, one, "flight") for one in dict.fromkeys(flight_ids)]
        return summarise(session, rows)


@needs("flights")
def has_flight(workspace: Workspace, flight_id: int) -> bool:
    with workspace.catalog.reading() as session:
        return find(session, FlightRow, flight_id) is not None


@needs("aggregates")
def totals(workspace: Workspace, where: FlightFilter = EVERY_FLIGHT) -> Totals:
    count, analysed = func.count(), FlightRow.status != "not_analysed"
    query = select(
        count,
        func.coalesce(func.sum(FlightRow.airborne_s), 0) / 3600,
        count.filter(~analysed),
        count.filter(FlightRow.status == "out_of_date"),
        count.filter(FlightRow.severity.is_not(None)),
        count.filter(FlightRow.severity == "high"),
        func.coalesce(func.sum(FlightRow.episode_count), 0),
        count.filter(analysed, ~FlightRow.precursors_assessed),
    )
    with workspace.catalog.reading() as session:
        return Totals(*session.execute(query.where(*conditions(session, where))).one())


@needs("flights")
def list_aircraft(
    workspace: Workspace, where: FlightFilter = EVERY_FLIGHT
) -> list[AircraftSummary]:
    """The aircraft that has been silent longest comes first."""
    delivered = func.max(FlightRow.imported_at)
    query: Any = (
        select(
            FlightRow.aircraft, TypeRow.name, func.count(), func.max(FlightRow.flown_at), delivered
        )
        .join(FlightRow.type)
        .where(FlightRow.aircraft.is_not(None))
        .group_by(FlightRow.aircraft, TypeRow.name)
        .order_by(delivered)
    )
    with workspace.catalog.reading() as session:
        rows = session.execute(query.where(*conditions(session, where)))
        return [AircraftSummary(*row) for row in rows]


@needs("aggregates")
def has_flights(workspace: Workspace, *, simulated: bool) -> bool:
    with workspace.catalog.reading() as session:
        return _has_flights(session, simulated)


def shows_simulated(session: Session, where: FlightFilter = EVERY_FLIGHT) -> bool:
    if where.simulated is not None:
        return where.simulated
    if where.type_id is not None and (row := session.get(TypeRow, where.type_id)):
        return row.simulated
    return not _has_flights(session, False) and _has_flights(session, True)


def conditions(session: Session, where: FlightFilter) -> list[ColumnElement[bool]]:
    """The filter as conditions on `FlightRow`, for any query of the services."""
    equal = (
        (FlightRow.simulated, shows_simulated(session, where)),
        (FlightRow.type_id, where.type_id),
        (FlightRow.plan, where.plan),
        (FlightRow.aircraft, where.aircraft),
        (FlightRow.status, where.status),
    )
    found = [column == value for column, value in equal if value is not None]
    if where.since:
        found.append(FlightRow.flown_at >= datetime.combine(where.since, time.min))
    if where.until:
        found.append(FlightRow.flown_at <= datetime.combine(where.until, time.max))
    if text := (where.search or "").strip():
        columns = (FlightRow.source, FlightRow.plan, FlightRow.aircraft)
        found.append(or_(*(column.icontains(text, autoescape=True) for column in columns)))
    if of_finding := _finding_conditions(where):
        own = (FindingRow.flight_id == FlightRow.id, FindingRow.method == "default")
        found.append(exists().where(*own, *of_finding).correlate(FlightRow))
    return found


def summarise(session: Session, rows: Sequence[FlightRow]) -> list[FlightSummary]:
    kinds: dict[int, set[str]] = defaultdict(set)
    verdicts: dict[int, set[str]] = defaultdict(set)
    ids = [row.id for row in rows if row.finding_count]
    query = select(FindingRow.flight_id, FindingRow.kind, FindingRow.verdict).distinct()
    for first in range(0, len(ids), 10_000):  # under SQLite's limit on parameters
        among = FindingRow.flight_id.in_(ids[first : first + 10_000])
        for flight_id, kind, verdict in session.execute(
            query.where(among, FindingRow.method == "default")
        ):
            kinds[flight_id].add(kind)
            verdicts[flight_id].update([verdict] if verdict else [])
    return [
        view_of(
            FlightSummary,
            row,
            type=row.type.name,
            kinds=tuple(sorted(kinds[row.id])),
            verdicts=tuple(sorted(verdicts[row.id])),
        )
        for row in rows
    ]


def _finding_conditions(where: FlightFilter) -> list[ColumnElement[bool]]:
    found = []
    if where.kind:
        found.append(FindingRow.kind == where.kind)
    if where.severity:
        found.append(FindingRow.severity.in_(SEVERITIES[SEVERITIES.index(where.severity) :]))
    if where.rule:
        found.append(FindingRow.rule == where.rule)
    if where.verdict:
        found.append(
            FindingRow.verdict == (None if where.verdict == "unreviewed" else where.verdict)
        )
    return found


def _has_flights(session: Session, simulated: bool) -> bool:
    return bool(session.scalar(select(exists().where(FlightRow.simulated == simulated))))
