"""The second source: the fleet's own confirmed findings, per 1,000 flights."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Final

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.models import ModelRow
from forewarn.db.tables.risk import ThresholdChangeRow
from forewarn.engine.evaluation.estimates import Estimate, rate
from forewarn.engine.risk.index import EVENT_SEVERITIES, IN_THE_MATRIX, RATE_PER
from forewarn.engine.risk.months import check_month, months_from
from forewarn.service.access import OWNER, needs
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.flight_filter import shows_simulated
from forewarn.service.risk.fleet_sums import (
    COUNTED_EVENT,
    MONTH_FLOWN,
    UNDATED,
    Sums,
    Tally,
    fleet_sums,
)
from forewarn.service.risk.history import weights_of
from forewarn.service.views import require
from forewarn.service.workspace import Workspace

FEWEST_FLIGHTS: Final = 5  # of a type in a month, for whoever may not see single flights
MOST_LISTED: Final = 200


@dataclass(frozen=True)
class FleetMonth:
    """Rates are per 1,000 analysed flights, and None where there are none."""

    month: str  # or "undated", or "all"
    flights: int
    not_analysed: int
    confirmed: int
    unreviewed: int
    confirmed_rate: Estimate | None
    unreviewed_rate: float | None
    index_rate: float | None  # the confirmed ones, weighted as in the register
    share_reviewed: float | None  # None where nothing was found to review
    categories: dict[str, int]

    @property
    def per_thousand(self) -> float | None:
        return self.confirmed_rate.value if self.confirmed_rate else None


@dataclass(frozen=True)
class DetectorChange:
    month: str  # the latest that had been flown and imported by then
    text: str


@dataclass(frozen=True)
class FleetTrend:
    simulated: bool
    types: dict[int, str]
    months: list[FleetMonth]  # every one from the first to the last, then any undated flights
    overall: FleetMonth
    matrix: dict[str, int]
    unrated: int  # confirmed, but without a severity or a likelihood
    changes: list[DetectorChange]
    out_of_date: int
    withheld: int  # flights in groups too small for this role


@dataclass(frozen=True)
class ConfirmedFinding:
    annotation_id: int
    flight: FlightSummary
    start_s: float
    end_s: float
    category: str
    severity: str | None
    likelihood: int | None
    summary: str


@needs("aggregates")
def fleet_trend(
    workspace: Workspace,
    type_id: int | None = None,
    category: str | None = None,
    until: str | None = None,
) -> FleetTrend:
    """Of one type, or of every real flight; of the simulated ones where there is no other."""
    sums = fleet_sums(workspace.acting_as(OWNER))
    with workspace.catalog.reading() as session:
        kinds = session.scalars(select(TypeRow).order_by(TypeRow.simulated, TypeRow.name)).all()
        simulated = _simulated(session, type_id)
        chosen = {k.id: k for k in kinds if k.simulated == simulated and type_id in (None, k.id)}
        by_letter = dict(
            zip(map(IN_THE_MATRIX.get, EVENT_SEVERITIES), weights_of(session), strict=True)
        )
        months: dict[str, Tally] = defaultdict(Tally)
        overall, withheld = Tally(), 0
        for (kind, month), tally in sums.tallies.items():
            if kind not in chosen or (until and month != UNDATED and month > until):
                continue
            # Left out of every sum, or two sums would give it away by their difference.
            if tally.flights < FEWEST_FLIGHTS and not workspace.actor.may("flights"):
                withheld += tally.flights + tally.not_analysed
                continue
            months[month].add(tally)
            overall.add(tally)
        dated = sorted(months.keys() - {UNDATED})
        every = months_from(dated[0], dated[-1]) if dated else []
        changes = _changes(session, sums, chosen, dated)
    flown = {kind for kind, _ in sums.tallies}
    matrix: Counter[str] = Counter()
    for (own, severity, likelihood), count in overall.events.items():
        if category in (None, own):
            matrix[f"{likelihood}{severity}" if severity and likelihood else ""] += count
    unrated = matrix.pop("", 0)
    return FleetTrend(
        simulated,
        {kind.id: kind.name for kind in kinds if kind.id in flown or kind.id == type_id},
        [_month(m, months[m], category, by_letter) for m in [*every, *months.keys() & {UNDATED}]],
        _month("all", overall, category, by_letter),
        dict(matrix),
        unrated,
        changes,
        overall.out_of_date,
        withheld,
    )


@needs("flights")
def confirmed_findings(
    workspace: Workspace,
    type_id: int | None = None,
    category: str | None = None,
    month: str | None = None,
    cell: str | None = None,
) -> list[ConfirmedFinding]:
    """The events behind a figure: the gravest `MOST_LISTED`."""
    note = AnnotationRow
    with workspace.catalog.reading() as session:
        chosen = [*COUNTED_EVENT, FlightRow.simulated == _simulated(session, type_id)]
        if type_id is not None:
            chosen.append(FlightRow.type_id == type_id)
        if category:
            chosen.append(func.coalesce(note.category, "other") == category)
        if month:
            chosen.append(MONTH_FLOWN.in_([month if month == UNDATED else check_month(month)]))
        if cell:
            chosen += [note.likelihood == int(cell[0]), note.severity == cell[1]]
        order = func.coalesce(note.severity, "F"), note.id.desc()
        query = select(note, FlightRow).join(FlightRow).where(*chosen).order_by(*order)
        rows = session.execute(query.limit(MOST_LISTED)).all()
        flights = summarise(session, [flight for _, flight in rows])
        return [
            ConfirmedFinding(
                row.id,
                flight,
                row.start_s,
                row.end_s,
                row.category or "other",
                row.severity,
                row.likelihood,
                row.finding_summary or "Marked by hand",
            )
            for (row, _), flight in zip(rows, flights, strict=True)
        ]


def _simulated(session: Session, type_id: int | None) -> bool:
    if type_id is None:
        return shows_simulated(session)
    return require(session, TypeRow, type_id, "aircraft type").simulated


def _month(name: str, tally: Tally, category: str | None, weights: dict[Any, float]) -> FleetMonth:
    events = {key: count for key, count in tally.events.items() if category in (None, key[0])}
    categories: Counter[str] = Counter()
    for (own, _, _), count in events.items():
        categories[own] += count
    weighted = sum(weights.get(key[1], weights["D"]) * count for key, count in events.items())
    thousands = tally.flights / RATE_PER
    return FleetMonth(
        name,
        tally.flights,
        tally.not_analysed,
        categories.total(),
        tally.unreviewed,
        rate(categories.total(), thousands),
        tally.unreviewed / thousands if thousands else None,
        weighted / thousands if thousands else None,
        1 - tally.unreviewed / tally.episodes if tally.episodes else None,
        dict(categories),
    )


def _changes(
    session: Session, sums: Sums, kinds: dict[int, TypeRow], shown: list[str]
) -> list[DetectorChange]:
    models = select(ModelRow.type_id, ModelRow.trained_at, ModelRow.version, ModelRow.plan).where(
        ModelRow.method == "default", ModelRow.type_id.in_(kinds)
    )
    edits = select(ThresholdChangeRow.type_id, ThresholdChangeRow.changed_at)
    dated: list[tuple[Any, datetime, str]] = [
        (kind, when, f"model version {version}{f' for {plan}' if plan else ''}")
        for kind, when, version, plan in session.execute(models)
        if version > 1 or plan  # a type's first model replaces none
    ] + [(kind, when, "rules edited") for kind, when in session.execute(edits) if kind in kinds]
    changes = []
    for kind, when, what in sorted(dated, key=lambda change: change[1]):
        present = [m for m in shown if sums.first_imported.get((kind, m), datetime.max) <= when]
        if present:
            changes.append(DetectorChange(present[-1], f"{kinds[kind].name}: {what}"))
    return sorted(dict.fromkeys(changes), key=lambda change: change.month)
