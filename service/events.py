"""How often each rule is broken, and how the routine measurements are spread."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Integer, Select, and_, cast, func, or_, select

from forewarn.db.tables.analyses import CoverageRow, FindingRow, MeasurementRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.evaluation.estimates import Estimate, share
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.findings import SEVERITIES, Severity
from forewarn.engine.flight.flight import AircraftClass
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.groups import AircraftType, list_types
from forewarn.service.workspace import Workspace

Breakdown = Literal["month", "aircraft", "origin", "destination"]
MAX_EVENTS_LISTED = 12
USUAL_FLIGHTS = 2000  # of a larger fleet, the latest so many are counted unless all are asked for
SMALLEST_GROUP = 5  # a rate among fewer flights points at one of them
_LABELS = (FlightRow.flown_at, FlightRow.date_doubtful, FlightRow.aircraft)


@dataclass(frozen=True)
class Selection:
    """A type holds real flights or simulated ones, so no selection can mix them."""

    type_id: int | None = None  # None: every real flight
    rule: str | None = None  # None: any rule
    least_severity: Severity = "low"
    first_id: int = 0  # flights that were imported before this one are left out


@dataclass(frozen=True)
class Rate:
    """A flight counts once, however many events it had."""

    key: str | None  # None where the month, aircraft or airport is unknown
    label: str | None
    with_event: int
    assessed: int
    not_assessed: int  # these flights are in neither of the counts above

    @property
    def share(self) -> Estimate | None:
        return share(self.with_event, self.assessed)


@dataclass(frozen=True)
class ListedEvent:
    flight_id: int
    finding_id: int
    source: str
    severity: Severity
    summary: str


@dataclass(frozen=True)
class EventRates:
    overall: Rate
    by_rule: list[Rate]  # of every rule, the most often broken first
    by: dict[Breakdown, list[Rate]]
    worst: list[ListedEvent]


@dataclass(frozen=True)
class Reading:
    flight_id: int
    value: float
    touch_and_go: bool
    month: str | None
    aircraft: str | None
    airport: str | None


@needs("aggregates")
def types_with_flights(workspace: Workspace) -> list[AircraftType]:
    """The real ones first."""
    return [kind for side in (False, True) for kind in list_types(workspace, simulated=side)]


def rule_labels() -> dict[str, str]:
    """Of every class's rules, by id, in alphabetical order."""
    rules = (rule for name in get_args(AircraftClass) for rule in default_rules(name).rules)
    return {rule.id: rule.label for rule in sorted(rules, key=lambda rule: rule.label)}


@needs("aggregates")
def count_outstanding(workspace: Workspace, type_id: int | None) -> int:
    """Flights with no analysis, or with one by other rules or another model than today's."""
    due = FlightRow.status.in_(("not_analysed", "out_of_date"))
    query = select(func.count()).where(_flights_of(type_id), due)
    with workspace.catalog.reading() as session:
        return session.scalar(query) or 0


@needs("aggregates")
def first_of_latest(workspace: Workspace, type_id: int | None) -> int:
    """The `first_id` that keeps `USUAL_FLIGHTS` flights; 0 where there are no more than that."""
    query = select(FlightRow.id).where(_flights_of(type_id)).order_by(FlightRow.id.desc())
    with workspace.catalog.reading() as session:
        return (
            (left_out + 1)
            if (left_out := session.scalar(query.offset(USUAL_FLIGHTS).limit(1)))
            else 0
        )


@needs("aggregates")
def event_rates(workspace: Workspace, selection: Selection) -> EventRates | None:
    """Without what was dismissed, or is suggested as intentional and not confirmed.

    For a role that sees no flights, nothing in it points at one: None where all of it would.
    """
    chosen = _flights_of(selection.type_id, selection.first_id)
    of_a_rule = _of_a_rule(selection)
    of_rule = [CoverageRow.check == selection.rule] if selection.rule else []
    events = _events(selection).where(chosen)
    assessed = select(CoverageRow.flight_id).where(of_a_rule, CoverageRow.assessed, *of_rule)
    with workspace.catalog.reading() as session:
        broken = events.where(*of_rule).with_only_columns(FindingRow.flight_id)
        flights = session.execute(
            select(
                *_LABELS,
                FlightRow.origin,
                FlightRow.destination,
                FlightRow.id.in_(assessed).label("assessed"),
                FlightRow.id.in_(broken.correlate(None)).label("broken"),
            ).where(chosen)
        ).all()
        counting = events.with_only_columns(FindingRow.rule, func.count(FlightRow.id.distinct()))
        with_event = dict(session.execute(counting.group_by(FindingRow.rule)).all())
        rules = session.execute(
            select(
                CoverageRow.check,
                func.max(CoverageRow.label),
                func.sum(cast(CoverageRow.assessed, Integer)),
            )
            .join(FlightRow)
            .where(of_a_rule, chosen)
            .group_by(CoverageRow.check)
        ).all()
        worst = session.execute(
            events.where(*of_rule)
            .order_by(*(FindingRow.severity != level for level in reversed(SEVERITIES)))
            .order_by(FlightRow.id.desc(), FindingRow.id)
            .limit(MAX_EVENTS_LISTED)
        ).all()
        veil = Veil(session)
        shown_as = {name: veil.aircraft(name) for name in {flight.aircraft for flight in flights}}

    by_rule = [
        Rate(check, label, with_event.get(check, 0), count, len(flights) - count)
        for check, label, count in rules
    ]
    by_rule.sort(key=lambda rate: (-rate.with_event, not rate.assessed, rate.label))
    rates = EventRates(
        overall=_rate(None, flights),
        by_rule=by_rule,
        by={
            "month": sorted(_rates(flights, _month), key=lambda rate: rate.key or "~"),
            "aircraft": _rates(flights, lambda flight: shown_as[flight.aircraft]),
            "origin": _rates(flights, lambda flight: flight.origin),
            "destination": _rates(flights, lambda flight: flight.destination),
        },
        worst=[
            ListedEvent(flight_id, finding_id, veil.source(flight_id, source), *what)
            for flight_id, finding_id, source, *what in worst
        ],
    )
    return rates if workspace.actor.may("flights") else _without_flights(rates)


@needs("flights")
def readings(workspace: Workspace, type_id: int, first_id: int = 0) -> dict[str, list[Reading]]:
    """By measurement. For one type only, since another's speeds are not comparable."""
    measured = MeasurementRow
    query = (
        select(
            measured.name,
            measured.flight_id,
            measured.value,
            measured.touch_and_go,
            measured.airport,
        )
        .join(FlightRow)
        .where(_flights_of(type_id, first_id), measured.flight_id >= first_id)
    )
    with workspace.catalog.reading() as session:
        shown_as = Veil(session).fleet()
        flights = select(FlightRow.id, *_LABELS).where(_flights_of(type_id, first_id))
        labels = {f.id: (_month(f), shown_as.get(f.aircraft)) for f in session.execute(flights)}
        found = defaultdict(list)
        for name, flight_id, value, touch_and_go, airport in session.execute(query):
            found[name].append(Reading(flight_id, value, touch_and_go, *labels[flight_id], airport))
    return dict(found)


def _flights_of(type_id: int | None, first_id: int = 0) -> ColumnElement[bool]:
    chosen = ~FlightRow.simulated if type_id is None else FlightRow.type_id == type_id
    return and_(chosen, FlightRow.id >= first_id) if first_id else chosen


def _of_a_rule(selection: Selection) -> ColumnElement[bool]:
    """The learnt detectors have their coverage too, but no rate."""
    return and_(
        CoverageRow.method == "default",
        CoverageRow.check.in_(list(rule_labels())),
        CoverageRow.flight_id >= selection.first_id,
    )


def _without_flights(rates: EventRates) -> EventRates | None:
    if rates.overall.assessed < SMALLEST_GROUP:
        return None
    by_rule = [rate for rate in rates.by_rule if not 0 < rate.assessed < SMALLEST_GROUP]
    by = {name: _pooled(groups) for name, groups in rates.by.items()}
    del by["aircraft"]
    return EventRates(rates.overall, by_rule, by, [])


def _pooled(rates: list[Rate]) -> list[Rate]:
    """Small groups go together, with as many others as it takes: the total gives the rest away."""
    apart = sorted((rate for rate in rates if rate.key), key=lambda rate: -rate.assessed)
    pool = [rate for rate in rates if not rate.key]
    while apart and (
        apart[-1].assessed < SMALLEST_GROUP or 0 < sum(r.assessed for r in pool) < SMALLEST_GROUP
    ):
        pool.append(apart.pop())
    counts = ((rate.with_event, rate.assessed, rate.not_assessed) for rate in pool)
    others = [Rate(None, "Others", *map(sum, zip(*counts, strict=True)))] if pool else []
    return [rate for rate in rates if rate in apart] + others


def _events(selection: Selection) -> Select[*tuple[Any, ...]]:
    """Only on flights where the rule was assessed: the others are not in the denominator."""
    same_rule = and_(CoverageRow.flight_id == FlightRow.id, CoverageRow.check == FindingRow.rule)
    undecided = or_(FindingRow.verdict.is_(None), FindingRow.verdict == "follow_up")
    unintended = and_(undecided, ~FindingRow.intentional)
    return (
        select(FlightRow.id, FindingRow.id, FlightRow.source)
        .add_columns(FindingRow.severity, FindingRow.summary)
        .select_from(FindingRow)
        .join(FlightRow)
        .join(CoverageRow, same_rule)
        .where(_of_a_rule(selection), CoverageRow.assessed, FindingRow.method == "default")
        .where(FindingRow.severity.in_(SEVERITIES[SEVERITIES.index(selection.least_severity) :]))
        .where(FindingRow.flight_id >= selection.first_id)
        .where(or_(unintended, FindingRow.verdict == "confirmed"))
    )


def _month(flight: Any) -> str | None:
    return f"{flight.flown_at:%Y-%m}" if flight.flown_at and not flight.date_doubtful else None


def _rates(flights: Iterable[Any], key_of: Callable[[Any], str | None]) -> list[Rate]:
    """The busiest first, and the unknown last."""
    groups = defaultdict(list)
    for flight in flights:
        groups[key_of(flight)].append(flight)
    rates = [_rate(key, group) for key, group in groups.items()]
    return sorted(rates, key=lambda rate: (rate.key is None, -rate.assessed, rate.key))


def _rate(key: str | None, flights: Iterable[Any]) -> Rate:
    counts = Counter((bool(flight.assessed), bool(flight.broken)) for flight in flights)
    with_event = counts[True, True]
    return Rate(key, key, with_event, with_event + counts[True, False], counts[False, False])
