"""The list of flights: filtered, sorted, paged and summed in SQL. It loads no numerical library."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Row, case, extract, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.findings import SEVERITIES, FindingKind, Severity
from forewarn.service.access import needs
from forewarn.service.aliases import Veil, month_of
from forewarn.service.flight_filter import (
    EVERY_FLIGHT,
    FlightFilter,
    Status,
    conditions,
    conditions_for_sums,
    holds_flights,
)
from forewarn.service.memo import until_changed
from forewarn.service.verdicts import Verdict
from forewarn.service.views import LARGEST_ID, find, in_batches, require, view_of
from forewarn.service.workspace import Workspace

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
        return Totals(*session.execute(query.where(*conditions_for_sums(session, where))).one())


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
        return holds_flights(session, simulated)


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
