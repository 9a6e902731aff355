"""The fleet's flights, episodes and confirmed events, summed by type and month."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Final

from sqlalchemy import String, bindparam, case, cast, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.risk.months import month_of, shifted
from forewarn.service.memo import until_changed
from forewarn.service.workspace import Workspace

UNDATED: Final = "undated"
MONTH_FLOWN: Final = func.coalesce(
    case((~FlightRow.date_doubtful, func.substr(cast(FlightRow.flown_at, String), 1, 7))), UNDATED
)
_ANALYSED: Final = FlightRow.status != "not_analysed"
# An event on a flight that is not in the denominator would falsify the rate.
COUNTED_EVENT: Final = AnnotationRow.occurrence.is_(True), _ANALYSED

_OF_TYPE: Final = FlightRow.type_id == bindparam("type")
_SUMS: Final = select(
    func.min(FlightRow.imported_at),
    func.count().filter(_ANALYSED),
    func.count().filter(~_ANALYSED),
    func.count().filter(FlightRow.status == "out_of_date"),
    func.coalesce(func.sum(FlightRow.episode_count), 0),
    func.coalesce(func.sum(FlightRow.awaiting_count), 0),
).where(_OF_TYPE)
_SINCE: Final = ~FlightRow.date_doubtful, FlightRow.flown_at >= bindparam("since")
_FIRST_SINCE: Final = select(func.min(FlightRow.flown_at)).where(_OF_TYPE, *_SINCE)
_OF_A_MONTH: Final = _SUMS.where(*_SINCE, FlightRow.flown_at < bindparam("before"))
_OF_UNDATED: Final = (
    _SUMS.where(FlightRow.date_doubtful),
    _SUMS.where(~FlightRow.date_doubtful, FlightRow.flown_at.is_(None)),
)


@dataclass
class Tally:
    flights: int = 0  # analysed, each once: the denominator
    not_analysed: int = 0
    out_of_date: int = 0
    episodes: int = 0
    unreviewed: int = 0  # not confirmed, and lacking a verdict or awaiting a follow-up
    # By category, severity and likelihood; the last two are None until someone rates it.
    events: Counter[tuple[str, str | None, int | None]] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


@dataclass(frozen=True)
class Sums:
    tallies: dict[tuple[int, str], Tally]  # by type and month
    first_imported: dict[tuple[int, str], datetime]


@until_changed
def fleet_sums(workspace: Workspace) -> Sums:
    """Summed once for each state of the catalog, whatever is then filtered."""
    sums = Sums(defaultdict(Tally), {})
    rated = AnnotationRow.category, AnnotationRow.severity, AnnotationRow.likelihood
    by = FlightRow.type_id, MONTH_FLOWN.label("month"), *rated
    events = select(*by, func.count()).join_from(AnnotationRow, FlightRow).where(*COUNTED_EVENT)
    with workspace.catalog.reading() as session:
        for type_id in session.scalars(select(TypeRow.id)).all():
            for month, (imported_at, *figures) in _months(session, type_id):
                if imported_at:
                    sums.tallies[type_id, month].add(Tally(*figures))
                    sums.first_imported[type_id, month] = imported_at
        counts = session.execute(events.group_by(*by))
        for type_id, month, category, severity, likelihood, count in counts:
            sums.tallies[type_id, month].events[category or "other", severity, likelihood] += count
    return sums


def _months(session: Session, type_id: int) -> Iterator[tuple[str, Any]]:
    """Each is one stretch of an index, where grouping by month would sort every flight."""
    connection = session.connection()
    given: dict[str, Any] = {"type": type_id, "since": datetime.min}
    for query in _OF_UNDATED:
        yield UNDATED, connection.execute(query, given).one()
    while first := connection.scalar(_FIRST_SINCE, given):
        given["before"] = datetime.fromisoformat(f"{shifted(month_of(first), 1)}-01")
        yield month_of(first), connection.execute(_OF_A_MONTH, given).one()
        given["since"] = given["before"]
