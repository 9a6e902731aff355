"""Which rules each flight was checked against, and which of them it broke."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, Final

from sqlalchemy import ColumnElement, Integer, and_, case, cast, func, or_, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import CoverageRow, FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.findings import SEVERITIES, Severity, at_least

LABELS: Final = (FlightRow.flown_at, FlightRow.date_doubtful, FlightRow.aircraft)
_UNDECIDED = or_(FindingRow.verdict.is_(None), FindingRow.verdict == "follow_up")
COUNTS_AS_AN_EVENT: Final = and_(
    FindingRow.method == "default",
    or_(and_(_UNDECIDED, ~FindingRow.intentional), FindingRow.verdict == "confirmed"),
)
_NOT_ASSESSED = "!"


@dataclass(frozen=True, slots=True)
class CheckedFlight:
    id: int
    type_id: int
    month: str | None
    aircraft: str | None
    origin: str | None
    destination: str | None
    rules: frozenset[str]  # that its analysis lists, whether or not they could be assessed
    assessed: frozenset[str]
    broken: dict[str, int]  # of the assessed ones, each with its gravest place in `SEVERITIES`


def of_type(type_id: int | None, *, indexed: bool = True) -> ColumnElement[bool]:
    """With None, every real flight. Unless `indexed`, another condition leads the search."""
    if indexed:
        return ~FlightRow.simulated if type_id is None else FlightRow.type_id == type_id
    if type_id is None:
        return cast(FlightRow.simulated, Integer) == 0
    return FlightRow.type_id + 0 == type_id


def flights_from(type_id: int | None, first_id: int) -> ColumnElement[bool]:
    return and_(of_type(type_id, indexed=not first_id), FlightRow.id >= first_id)


def month_flown(flight: Any) -> str | None:
    return f"{flight.flown_at:%Y-%m}" if flight.flown_at and not flight.date_doubtful else None


def checked_flights(
    session: Session, chosen: ColumnElement[bool], rules: Collection[str], least: Severity
) -> list[CheckedFlight]:
    """Each flight's checks and events come as two lists of words, which most flights share.

    A join of the two tables would try every finding against every check.
    """
    check = case((CoverageRow.assessed, CoverageRow.check), else_=_NOT_ASSESSED + CoverageRow.check)
    checks = select(func.aggregate_strings(check, " ")).where(
        CoverageRow.flight_id == FlightRow.id, CoverageRow.method == "default"
    )
    events = select(func.aggregate_strings(FindingRow.rule + ":" + FindingRow.severity, " ")).where(
        FindingRow.flight_id == FlightRow.id,
        FindingRow.severity.in_(at_least(least)),
        COUNTS_AS_AN_EVENT,
    )

    @cache
    def coverage(listed: str | None) -> tuple[frozenset[str], frozenset[str]]:
        words = (listed or "").split()
        every = frozenset(word.removeprefix(_NOT_ASSESSED) for word in words)
        return every.intersection(rules), frozenset(words).intersection(rules)

    def flight(row: Any) -> CheckedFlight:
        every, assessed = coverage(row.checks)
        broken: dict[str, int] = {}
        for rule, _, severity in (word.rpartition(":") for word in (row.events or "").split()):
            if rule in assessed:
                broken[rule] = max(SEVERITIES.index(severity), broken.get(rule, 0))
        labels = month_flown(row), row.aircraft, row.origin, row.destination
        return CheckedFlight(row.id, row.type_id, *labels, every, assessed, broken)

    query = select(
        *(FlightRow.id, FlightRow.type_id, FlightRow.origin, FlightRow.destination, *LABELS),
        checks.scalar_subquery().label("checks"),
        events.scalar_subquery().label("events"),
    )
    return list(map(flight, session.execute(query.where(chosen))))
