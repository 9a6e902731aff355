"""How often each rule is broken, and how the routine measurements are spread."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from heapq import nlargest
from itertools import chain
from operator import attrgetter
from typing import Literal, TypeVar, get_args

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow, MeasurementRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.evaluation.estimates import Estimate, share
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.findings import Severity, at_least
from forewarn.engine.flight.flight import AircraftClass
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.event_flights import (
    COUNTS_AS_AN_EVENT,
    LABELS,
    CheckedFlight,
    checked_flights,
    flights_from,
    month_flown,
    of_type,
)
from forewarn.service.groups import AircraftType, list_types
from forewarn.service.memo import until_changed
from forewarn.service.workspace import Workspace

Breakdown = Literal["month", "aircraft", "origin", "destination"]
MAX_EVENTS_LISTED = 12
USUAL_FLIGHTS = 2000  # of a larger fleet, the latest so many are counted unless all are asked for
SMALLEST_GROUP = 5  # a rate among fewer flights points at one of them
_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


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
    withheld: int = 0  # flights of types that are too small for this role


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
@until_changed
def count_outstanding(workspace: Workspace, type_id: int | None) -> int:
    """Flights with no analysis, or with one by other rules or another model than today's."""
    due = FlightRow.status.in_(("not_analysed", "out_of_date"))
    query = select(func.count()).where(of_type(type_id), due)
    with workspace.catalog.reading() as session:
        return session.scalar(query) or 0


@needs("aggregates")
def first_of_latest(workspace: Workspace, type_id: int | None) -> int:
    """The `first_id` that keeps `USUAL_FLIGHTS` flights; 0 where there are no more than that."""
    beyond = select(FlightRow.id).offset(USUAL_FLIGHTS).limit(1)
    with workspace.catalog.reading() as session:
        if not session.scalar(beyond.where(of_type(type_id))):
            return 0
        latest = beyond.where(of_type(type_id, indexed=False)).order_by(FlightRow.id.desc())
        return session.execute(latest).scalar_one() + 1


@needs("aggregates")
@until_changed
def event_rates(workspace: Workspace, selection: Selection) -> EventRates | None:
    """Without what was dismissed, or is suggested as intentional and not confirmed.

    For a role that sees no flights, nothing in it points at one: None where all of it would.
    """
    labels, chosen = rule_labels(), flights_from(selection.type_id, selection.first_id)
    with workspace.catalog.reading() as session:
        flights = checked_flights(session, chosen, labels, selection.least_severity)
        if not workspace.actor.may("flights"):
            return _for_a_manager(flights, selection.rule, labels)
        veil = Veil(session)
        rates = _count(flights, selection.rule, labels, cache(veil.aircraft))
        return replace(rates, worst=_worst(session, veil, flights, selection))


@needs("flights")
def readings(workspace: Workspace, type_id: int, first_id: int = 0) -> dict[str, list[Reading]]:
    """By measurement. For one type only, since another's speeds are not comparable."""
    measured, chosen = MeasurementRow, flights_from(type_id, first_id)
    query = select(
        measured.name, measured.flight_id, measured.value, measured.touch_and_go, measured.airport
    )
    with workspace.catalog.reading() as session:
        shown_as = cache(Veil(session).aircraft)
        flights = session.execute(select(FlightRow.id, *LABELS).where(chosen))
        labels = {f.id: (month_flown(f), shown_as(f.aircraft)) for f in flights}
        rows = session.execute(query.join(FlightRow).where(chosen).order_by(measured.flight_id))
        found = defaultdict(list)
        for name, flight_id, value, touch_and_go, airport in rows:
            found[name].append(Reading(flight_id, value, touch_and_go, *labels[flight_id], airport))
    return dict(found)


def _count(
    flights: Sequence[CheckedFlight],
    rule: str | None,
    labels: dict[str, str],
    shown_as: Callable[[str | None], str | None] | None,
) -> EventRates:
    """Without `shown_as`, there is no breakdown by aircraft."""

    def rate(key: str | None, some: Sequence[CheckedFlight]) -> Rate:
        assessed = sum(rule in one.assessed if rule else bool(one.assessed) for one in some)
        broken = sum(rule in one.broken if rule else bool(one.broken) for one in some)
        return Rate(key, key, broken, assessed, len(some) - assessed)

    def by(key_of: Callable[[CheckedFlight], str | None]) -> list[Rate]:
        return [rate(key, some) for key, some in _grouped(flights, key_of).items()]

    broken = Counter(chain.from_iterable(one.broken for one in flights))
    assessed = Counter[str]()
    for (listed, checked), count in Counter((one.rules, one.assessed) for one in flights).items():
        assessed.update({name: count * (name in checked) for name in listed})
    by_rule = [Rate(r, labels[r], broken[r], n, len(flights) - n) for r, n in assessed.items()]
    breakdowns: dict[Breakdown, list[Rate]] = {
        name: by(attrgetter(name)) for name in get_args(Breakdown) if name != "aircraft"
    }
    if shown_as:
        breakdowns["aircraft"] = by(lambda one: shown_as(one.aircraft))
    return _in_order(rate(None, flights), by_rule, breakdowns)


def _in_order(overall: Rate, by_rule: list[Rate], by: dict[Breakdown, list[Rate]]) -> EventRates:
    """Months by date and the others by how busy they are, with the unknown last."""

    def ordered(name: Breakdown) -> list[Rate]:
        return sorted(by[name], key=lambda r: (not r.key, -r.assessed * (name != "month"), r.key))

    by_rule = sorted(by_rule, key=lambda rate: (-rate.with_event, not rate.assessed, rate.label))
    return EventRates(overall, by_rule, {name: ordered(name) for name in by}, [])


def _worst(
    session: Session, veil: Veil, flights: Sequence[CheckedFlight], selection: Selection
) -> list[ListedEvent]:
    """The gravest, and among equals those of the latest flights."""
    broken = {
        one.id: own
        for one in flights
        if (own := {r: level for r, level in one.broken.items() if selection.rule in (None, r)})
    }
    ids = nlargest(MAX_EVENTS_LISTED, broken, key=lambda one: (max(broken[one].values()), one))
    query = select(FindingRow, FlightRow.source).join(FlightRow).where(FlightRow.id.in_(ids))
    grave = at_least(selection.least_severity)
    events = [
        ListedEvent(f.flight_id, f.id, veil.source(f.flight_id, source), f.severity, f.summary)
        for f, source in session.execute(query.where(COUNTS_AS_AN_EVENT))
        if f.rule in broken[f.flight_id] and f.severity in grave
    ]
    events.sort(key=lambda one: (-grave.index(one.severity), -one.flight_id, one.finding_id))
    return events[:MAX_EVENTS_LISTED]


def _for_a_manager(
    flights: Sequence[CheckedFlight], rule: str | None, labels: dict[str, str]
) -> EventRates | None:
    """The sum of what each type shows alone, or the fleet less the others would give one away."""
    shown, withheld = [], 0
    for own in _grouped(flights, attrgetter("type_id")).values():
        if (rates := _count(own, rule, labels, None)).overall.assessed >= SMALLEST_GROUP:
            shown.append(rates)
        else:
            withheld += len(own)
    if not shown:
        return None
    overall = _sum(None, None, [rates.overall for rates in shown])
    of_rules = (r for rates in shown for r in rates.by_rule if not 0 < r.assessed < SMALLEST_GROUP)
    total = overall.assessed + overall.not_assessed
    by_rule = [replace(rate, not_assessed=total - rate.assessed) for rate in _merged(of_rules)]
    by = {
        name: _merged(rate for rates in shown for rate in _pooled(rates.by[name]))
        for name in shown[0].by
    }
    return replace(_in_order(overall, by_rule, by), withheld=withheld)


def _pooled(rates: list[Rate]) -> list[Rate]:
    """Small groups go together, with as many others as it takes: the total gives the rest away."""
    apart = sorted((rate for rate in rates if rate.key), key=lambda rate: -rate.assessed)
    pool = [rate for rate in rates if not rate.key]
    while apart and (
        apart[-1].assessed < SMALLEST_GROUP or 0 < sum(r.assessed for r in pool) < SMALLEST_GROUP
    ):
        pool.append(apart.pop())
    return [*apart, _sum(None, "Others", pool)] if pool else apart


def _merged(rates: Iterable[Rate]) -> list[Rate]:
    alike = _grouped(rates, attrgetter("key", "label"))
    return [_sum(key, label, some) for (key, label), some in alike.items()]


def _sum(key: str | None, label: str | None, rates: Sequence[Rate]) -> Rate:
    counts = ((rate.with_event, rate.assessed, rate.not_assessed) for rate in rates)
    return Rate(key, label, *map(sum, zip(*counts, strict=True)))


def _grouped(items: Iterable[_Item], key_of: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key_of(item)].append(item)
    return groups
