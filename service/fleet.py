"""The list of flights: filtered, sorted, paged and summed in SQL. It loads no numerical library."""

import re
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, Select, case, exists, extract, func, or_, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.findings import SEVERITIES, FindingKind, Severity
from forewarn.service.access import needs
from forewarn.service.aliases import Veil, month_of
from forewarn.service.memo import until_changed
from forewarn.service.verdicts import Verdict
from forewarn.service.views import LARGEST_ID, find, in_batches, require, view_of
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

    @property
    def month(self) -> str | None:
        return month_of(self.flown_at)

    @property
    def flown(self) -> str | None:
        """When, as closely as the reader may know: "2001-11-13 16:16" or "2001-11"."""
        return f"{self.flown_at:%Y-%m-%d %H:%M}" if self.flown_at else self.month


@dataclass(frozen=True)
class AliasedSummary(FlightSummary):
    """Its source and aircraft are aliases, and `flown_at` is None."""

    flown_in: str | None

    @property
    def month(self) -> str | None:
        return self.flown_in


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
    flown: str | None  # last, as `FlightSummary.flown` spells it
    last_delivery: datetime


EVERY_FLIGHT = FlightFilter()
# Plain rows, which are read in half the time of mapped ones.
_SUMMED_UP = select(*(c for c in FlightRow.__table__.c if c.name in FlightSummary.__annotations__))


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
    with workspace.catalog.reading() as session:
        key = _sort_key(Veil(session), sort)
        order = (key.desc() if descending else key.asc()).nulls_last()
        # The ids alone are sorted, which an index can do without the table.
        ids = select(FlightRow.id).where(*conditions(session, where)).order_by(order, FlightRow.id)
        query = _SUMMED_UP.where(FlightRow.id.in_(ids.offset(offset).limit(limit).correlate(None)))
        return summarise(session, session.execute(query.order_by(order, FlightRow.id)).all())


@needs("flights")
def get_summary(workspace: Workspace, flight_id: int) -> FlightSummary:
    return get_summaries(workspace, [flight_id])[0]


@needs("flights")
def get_summaries(workspace: Workspace, flight_ids: Sequence[int]) -> list[FlightSummary]:
    with workspace.catalog.reading() as session:
        ids = list(dict.fromkeys(flight_ids))
        rows = {
            row.id: row
            for some in in_batches([one for one in ids if abs(one) <= LARGEST_ID])
            for row in session.execute(_SUMMED_UP.where(FlightRow.id.in_(some)))
        }
        found = [rows.get(one) or require(session, FlightRow, one, "flight") for one in ids]
        return summarise(session, found)


@needs("flights")
def has_flight(workspace: Workspace, flight_id: int) -> bool:
    with workspace.catalog.reading() as session:
        return find(session, FlightRow, flight_id) is not None


@needs("aggregates")
@until_changed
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
        query = query.where(*_flight_conditions(session, where))
        if finding_conditions(where):
            query = query.where(FlightRow.id.in_(_flights_with_finding(where).correlate(None)))
        return Totals(*session.execute(query).one())


@needs("flights")
@until_changed
def list_aircraft(
    workspace: Workspace, where: FlightFilter = EVERY_FLIGHT
) -> list[AircraftSummary]:
    """The aircraft that has been silent longest comes first."""
    by = (FlightRow.aircraft, FlightRow.type_id)
    latest = (func.max(FlightRow.flown_at), func.max(FlightRow.imported_at))
    query: Any = select(*by, func.count(), *latest).where(FlightRow.aircraft.is_not(None))
    with workspace.catalog.reading() as session:
        rows = session.execute(query.where(*conditions(session, where)).group_by(*by))
        types = {kind.id: kind.name for kind in session.scalars(select(TypeRow))}
        veil = Veil(session)
        spelling = "%Y-%m" if veil.hides() else "%Y-%m-%d %H:%M"
        listed = [
            AircraftSummary(
                veil.aircraft(name) or "", types[kind], n, last and last.strftime(spelling), at
            )
            for name, kind, n, last, at in rows
        ]
    return sorted(listed, key=lambda one: (one.last_delivery, one.aircraft))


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
    found = _flight_conditions(session, where)
    return [*found, _has_finding(where)] if finding_conditions(where) else found


def _has_finding(where: FlightFilter) -> ColumnElement[bool]:
    own = (FindingRow.flight_id == FlightRow.id, FindingRow.method == "default")
    return exists().where(*own, *finding_conditions(where)).correlate(FlightRow)


def _flights_with_finding(where: FlightFilter) -> Select[Any]:
    """For a sum over the fleet, where looking each flight up in another order is slow."""
    if where.severity:  # which the review queue's indexes lack
        return select(FlightRow.id).where(_has_finding(where))
    queued = FindingRow.priority.is_not(None)  # as every finding of the default method is
    return select(FindingRow.flight_id).where(queued, *finding_conditions(where))


def _flight_conditions(session: Session, where: FlightFilter) -> list[ColumnElement[bool]]:
    equal = (
        (FlightRow.simulated, shows_simulated(session, where)),
        (FlightRow.type_id, where.type_id),
        (FlightRow.plan, where.plan),
        (FlightRow.status, where.status),
    )
    found = [column == value for column, value in equal if value is not None]
    return [*found, *_identity_conditions(Veil(session), where)]


def summarise(session: Session, rows: Sequence[FlightRow | Row[Any]]) -> list[FlightSummary]:
    kinds: dict[int, set[str]] = defaultdict(set)
    verdicts: dict[int, set[str]] = defaultdict(set)
    ids = [row.id for row in rows if row.finding_count]
    query = select(FindingRow.flight_id, FindingRow.kind, FindingRow.verdict).distinct()
    for some in in_batches(ids):
        own = query.where(FindingRow.flight_id.in_(some), FindingRow.method == "default")
        for flight_id, kind, verdict in session.execute(own):
            kinds[flight_id].add(kind)
            verdicts[flight_id].update([verdict] if verdict else [])
    veil = Veil(session)
    types = {one: session.get_one(TypeRow, one).name for one in {row.type_id for row in rows}}
    return [
        _summary(
            veil,
            row,
            type=types[row.type_id],
            kinds=(*sorted(kinds[row.id]),),
            verdicts=(*sorted(verdicts[row.id]),),
        )
        for row in rows
    ]


def _summary(veil: Veil, row: FlightRow | Row[Any], **own: object) -> FlightSummary:
    if not veil.hides(row.id):
        return view_of(FlightSummary, row, **own)
    return view_of(
        AliasedSummary,
        row,
        **own,
        source=veil.source(row.id, row.source),
        aircraft=veil.aircraft(row.aircraft),
        flown_at=None,
        flown_in=month_of(row.flown_at),
    )


def _sort_key(veil: Veil, sort: str) -> Any:
    """The order of the real names and dates would give them away."""
    if veil.hides() and sort == "source":
        return FlightRow.id
    if veil.hides() and sort == "aircraft":
        return case(veil.fleet() or {"": ""}, value=FlightRow.aircraft)
    if veil.hides() and sort == "flown_at":
        return extract("year", FlightRow.flown_at) * 12 + extract("month", FlightRow.flown_at)
    return SORT_KEYS[sort]


def _identity_conditions(veil: Veil, where: FlightFilter) -> Iterator[ColumnElement[bool]]:
    """They match only what the asker is shown: else a filter would confirm any guess."""
    if where.aircraft is not None:
        named = [real for real, shown in veil.fleet().items() if shown == where.aircraft]
        yield FlightRow.aircraft.in_(named)
    if since := where.since:
        first = since.replace(day=1) if veil.hides() else since
        yield FlightRow.flown_at >= datetime.combine(first, time.min)
    if until := where.until:
        last = until.replace(day=monthrange(until.year, until.month)[1]) if veil.hides() else until
        yield FlightRow.flown_at <= datetime.combine(last, time.max)
    if not (text := (where.search or "").strip()):
        return
    if not veil.hides():
        columns = (FlightRow.source, FlightRow.plan, FlightRow.aircraft)
        yield or_(*(column.icontains(text, autoescape=True) for column in columns))
        return
    number = re.fullmatch(r"(?i)(?:flight)?\s*([0-9]{1,10})", text)
    yield or_(
        FlightRow.id.in_([min(int(number[1]), LARGEST_ID)] if number else []),
        FlightRow.plan.icontains(text, autoescape=True),
        FlightRow.aircraft.in_([r for r, alias in veil.fleet().items() if text.upper() in alias]),
    )


def finding_conditions(where: FlightFilter) -> list[ColumnElement[bool]]:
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
