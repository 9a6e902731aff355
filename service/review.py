"""The queue of episodes that await a verdict. Its cost does not grow with the fleet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlalchemy import exists, func, literal_column, select, tuple_
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.episodes import Episode
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.annotating import annotation_of, change, comment_on, own_annotation, record
from forewarn.service.annotation_fields import chosen, clean_text
from forewarn.service.attaching import attach
from forewarn.service.concern import LEAST_PRIORITY
from forewarn.service.findings import StoredFinding, stored_finding
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.flight_filter import EVERY_FLIGHT, FlightFilter, conditions
from forewarn.service.memo import until_changed
from forewarn.service.verdicts import Verdict
from forewarn.service.views import find, in_batches
from forewarn.service.workspace import Workspace

COUNTED_UP_TO = 1000
MOST_AT_ONCE = 5000
_IN_ONE_TRANSACTION = 200  # so that other writers wait a second at most
_FEW_FLIGHTS, _SOME_FLIGHTS = 200, 3000


class Position(NamedTuple):
    """In the queue, which runs from the highest down."""

    priority: int
    flight_id: int
    episode: int


@dataclass(frozen=True)
class QueuedEpisode(Episode):
    findings: tuple[StoredFinding, ...]
    position: Position
    flight: FlightSummary
    # Those that the filter matches. Dismissing one rule's must not dismiss a stall beside them.
    finding_ids: tuple[int, ...]


@dataclass(frozen=True)
class Decision:
    decided: list[int]
    contested: dict[int, str]  # left as they are, with who had given them another verdict meanwhile
    gone: list[int]  # their flight has been analysed again, or deleted

    @property
    def trouble(self) -> str | None:
        if self.contested:
            authors = " and ".join(sorted(set(self.contested.values())))
            return (
                f"Conflict: {authors} changed the verdict while you were looking. Theirs stands, "
                "and yours is kept in the history."
            )
        if self.gone:
            return (
                f"No verdict was stored on finding {self.gone[0]}, which is not in this workspace. "
                "If its flight has been analysed again since, look at it anew."
            )
        return None


@needs("flights")
def list_queue(
    workspace: Workspace,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    after: Position | None = None,
    limit: int = 50,
) -> list[QueuedEpisode]:
    """The gravest first. Without a verdict in the filter, those that have none yet."""
    ids = _some_flights(workspace, _of_flights(where))
    with workspace.catalog.reading() as session:
        query = _positions(session, where, ids, by_flight=len(ids) <= _FEW_FLIGHTS)
        verdict, *position = query.selected_columns
        if after:
            query = query.where(tuple_(*position) < after)
        query = query.order_by(verdict.desc(), *(column.desc() for column in position))
        positions = [Position(*row[1:]) for row in session.execute(query.limit(limit))]
        return [one for some in in_batches(positions) for one in _episodes(session, some, where)]


@needs("aggregates")
def count_queue(workspace: Workspace, where: FlightFilter = EVERY_FLIGHT) -> int:
    """It stops at one more than `COUNTED_UP_TO`."""
    ids = _some_flights(workspace, _of_flights(where))
    # Without an order to keep, the first flights' findings are enough, unless few match.
    by_flight = len(ids) <= (_SOME_FLIGHTS if where == _of_flights(where) else _FEW_FLIGHTS)
    with workspace.catalog.reading() as session:
        first = _positions(session, where, ids, by_flight).limit(COUNTED_UP_TO + 1).subquery()
        return session.scalar(select(func.count()).select_from(first)) or 0


@needs("annotate")
def decide(
    workspace: Workspace,
    finding_ids: Sequence[int],
    verdict: str | None,
    *,
    was: Sequence[Verdict | None] | None = None,
    comment: str = "",
) -> Decision:
    """One verdict for many findings. `was` has the verdict that each had when it was looked at."""
    given, comment = chosen("verdict", verdict), clean_text(comment, "comment")
    if len(finding_ids) > MOST_AT_ONCE:
        raise ForewarnError(f"One verdict can be given to at most {MOST_AT_ONCE:,} findings.")
    if was is not None and len(was) != len(finding_ids):
        raise ForewarnError("Each finding needs the verdict that it had.")
    seen = {} if was is None else dict(zip(finding_ids, was, strict=True))
    decision, ids = Decision([], {}, []), list(dict.fromkeys(finding_ids))
    for first in range(0, len(ids), _IN_ONE_TRANSACTION):
        with workspace.catalog.writing() as session:
            flights = set()
            for finding_id in ids[first : first + _IN_ONE_TRANSACTION]:
                if (finding := find(session, FindingRow, finding_id)) is None:
                    decision.gone.append(finding_id)
                    continue
                flights.add(finding.flight_id)
                if finding.verdict in (given, seen.get(finding_id, finding.verdict)):
                    row = own_annotation(workspace, session, finding)
                    change(workspace, session, row, {"verdict": given})
                    decision.decided.append(finding_id)
                else:
                    row = annotation_of(workspace, session, finding)
                    record(workspace, session, row, "conflict", {}, {"verdict": given})
                    decision.contested[finding_id] = row.changed_by
                if comment:
                    comment_on(workspace, session, row, comment)
            for flight_id in flights:
                attach(session, session.get_one(FlightRow, flight_id))
    return decision


def _of_flights(where: FlightFilter) -> FlightFilter:
    return replace(where, kind=None, severity=None, rule=None, verdict=None)


@until_changed
def _some_flights(workspace: Workspace, where: FlightFilter) -> Sequence[int]:
    """It stops at one more than `_SOME_FLIGHTS`."""
    with workspace.catalog.reading() as session:
        query = select(FlightRow.id).where(*conditions(session, where))
        return session.scalars(query.limit(_SOME_FLIGHTS + 1)).all()


def _positions(session: Session, where: FlightFilter, ids: Sequence[int], by_flight: bool) -> Any:
    # Walking the queue's index comes upon a few flights' episodes too seldom, so those are looked
    # up. An expression in place of a column keeps the planner off the other way's index.
    priority: Any = FindingRow.priority
    if by_flight:
        priority = func.coalesce(FindingRow.priority, literal_column("0"))
        among = [FindingRow.flight_id.in_(ids), FindingRow.method == "default"]
    elif len(ids) <= _SOME_FLIGHTS:
        among = [(FindingRow.flight_id + 0).in_(ids)]
    else:
        of_flight = conditions(session, _of_flights(where))
        among = [exists().where(FlightRow.id == FindingRow.flight_id, *of_flight)]
    query = select(FindingRow.verdict, priority, FindingRow.flight_id, FindingRow.episode)
    query = query.distinct().filter_by(**_wanted(where))
    return query.where(*among, priority >= LEAST_PRIORITY[where.severity or "low"])


def _wanted(where: FlightFilter) -> dict[str, str | None]:
    verdict = None if where.verdict == "unreviewed" else where.verdict
    sorts = {"kind": where.kind, "rule": where.rule}
    return {"verdict": verdict} | {name: value for name, value in sorts.items() if value}


def _episodes(
    session: Session, positions: Sequence[Position], where: FlightFilter
) -> list[QueuedEpisode]:
    ids = {position.flight_id for position in positions}
    rows = session.scalars(select(FlightRow).where(FlightRow.id.in_(ids))).all()
    flights = {flight.id: flight for flight in summarise(session, rows)}
    own = select(FindingRow).where(
        FindingRow.flight_id.in_(ids),
        FindingRow.method == "default",
        tuple_(FindingRow.flight_id, FindingRow.episode).in_([one[1:] for one in positions]),
    )
    findings: dict[tuple[int, ...], list[StoredFinding]] = defaultdict(list)
    for row in session.scalars(own.order_by(FindingRow.start_s, FindingRow.id)):
        findings[row.flight_id, row.episode].append(stored_finding(row))
    wanted = _wanted(where).items()
    return [
        QueuedEpisode(
            tuple(found),
            position,
            flights[position.flight_id],
            tuple(f.id for f in found if all(getattr(f, name) == v for name, v in wanted)),
        )
        for position in positions
        if (found := findings[position[1:]])
    ]
