"""Which flights someone asks for, as conditions in SQL."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Literal

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.findings import FindingKind, Severity, at_least
from forewarn.service.aliases import Veil
from forewarn.service.verdicts import Verdict
from forewarn.service.views import LARGEST_ID

Status = Literal["not_analysed", "out_of_date", "analysed"]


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


EVERY_FLIGHT = FlightFilter()


def shows_simulated(session: Session, where: FlightFilter = EVERY_FLIGHT) -> bool:
    if where.simulated is not None:
        return where.simulated
    if where.type_id is not None and (row := session.get(TypeRow, where.type_id)):
        return row.simulated
    return not holds_flights(session, False) and holds_flights(session, True)


def conditions(session: Session, where: FlightFilter) -> list[ColumnElement[bool]]:
    """The filter as conditions on `FlightRow`, for any query of the services."""
    found = _flight_conditions(session, where)
    return [*found, _has_finding(where)] if finding_conditions(where) else found


def conditions_for_sums(session: Session, where: FlightFilter) -> list[ColumnElement[bool]]:
    """The same, but quicker where every flight is read and slower where a page of them is."""
    found = _flight_conditions(session, where)
    if not (of_finding := finding_conditions(where)):
        return found
    if where.severity:  # which the review queue's indexes lack
        ids = select(FlightRow.id).where(_has_finding(where))
    else:  # the queue holds every finding of the default method
        ids = select(FindingRow.flight_id).where(FindingRow.priority.is_not(None), *of_finding)
    return [*found, FlightRow.id.in_(ids.correlate(None))]


def _has_finding(where: FlightFilter) -> ColumnElement[bool]:
    own = (FindingRow.flight_id == FlightRow.id, FindingRow.method == "default")
    return exists().where(*own, *finding_conditions(where)).correlate(FlightRow)


def _flight_conditions(session: Session, where: FlightFilter) -> list[ColumnElement[bool]]:
    equal = (
        (FlightRow.simulated, shows_simulated(session, where)),
        (FlightRow.type_id, where.type_id),
        (FlightRow.plan, where.plan),
        (FlightRow.status, where.status),
    )
    found = [column == value for column, value in equal if value is not None]
    return [*found, *_identity_conditions(Veil(session), where)]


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
        found.append(FindingRow.severity.in_(at_least(where.severity)))
    if where.rule:
        found.append(FindingRow.rule == where.rule)
    if where.verdict:
        found.append(
            FindingRow.verdict == (None if where.verdict == "unreviewed" else where.verdict)
        )
    return found


def holds_flights(session: Session, simulated: bool) -> bool:
    return bool(session.scalar(select(exists().where(FlightRow.simulated == simulated))))
