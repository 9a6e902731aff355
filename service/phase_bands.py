"""One phase of a flight beside the same phase of the other flights of its plan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, undefer_group

from forewarn.db.tables.flights import FlightRow
from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.nearest import nearest_samples
from forewarn.engine.flight.phases import Phase
from forewarn.engine.flight.variables import describe
from forewarn.service.access import needs
from forewarn.service.flights import read_flight
from forewarn.service.groups import Group
from forewarn.service.percentiles import has_percentiles, percentiles
from forewarn.service.retrying import again_if_changed
from forewarn.service.views import counted, require
from forewarn.service.workspace import Workspace

FEWEST_FLIGHTS = 3
MOST_FLIGHTS = 30  # the newest
_POINTS = 201


@dataclass(frozen=True, eq=False)
class PhaseBand:
    phase: Phase  # of the flight that was asked about
    plan: str | None  # None where the plan has too few flights, and those of the type stand in
    flights: int
    usual_s: float  # the median length of their phases
    time_s: Floats  # on that flight's clock: the others' phases are stretched to fit
    percentiles: Floats  # a row for each of PERCENTILES; NaN where too few flights have a value


@needs("flights")
@again_if_changed
def phase_band(workspace: Workspace, flight_id: int, at_s: float, variable: str) -> PhaseBand:
    """For the phase that holds that time. Raises where too few flights can be compared."""
    if not has_percentiles(variable):
        raise ForewarnError(f"{describe(variable).label} has no percentiles.")
    with workspace.catalog.reading() as session:
        flight = require(session, FlightRow, flight_id, "flight")
        phases = _phases(flight)
        phase = next((one for one in phases if at_s < one.end_s), phases[-1])
    for plan in dict.fromkeys([flight.plan, None]):
        with workspace.catalog.reading() as session:
            others = _newest(session, Group(flight.type_id, plan), flight_id)
        known = [
            (same.end_s - same.start_s, trace)
            for other in others
            if (same := _same_phase(other, flight, phase))
            and np.isfinite(trace := _trace(workspace, other, same, variable)).any()
        ]
        if len(known) >= FEWEST_FLIGHTS:
            lengths_s, traces = map(np.array, zip(*known, strict=True))
            time_s = np.linspace(phase.start_s, phase.end_s, _POINTS)
            usual_s = float(np.median(lengths_s))
            return PhaseBand(
                phase, plan, len(known), usual_s, time_s, percentiles(traces, FEWEST_FLIGHTS)
            )
    raise ForewarnError(
        f"A band takes {FEWEST_FLIGHTS} other flights of the type that record this variable in "
        f"their {phase.name} phase. The workspace has {counted(len(known), 'such flight')}."
    )


def _newest(session: Session, group: Group, but: int) -> Sequence[FlightRow]:
    ids = select(FlightRow.id).where(*group.conditions, FlightRow.id != but)
    newest = session.scalars(ids.order_by(FlightRow.id.desc()).limit(MOST_FLIGHTS)).all()
    rows = select(FlightRow).where(FlightRow.id.in_(newest)).options(undefer_group("details"))
    return session.scalars(rows).all()


def _same_phase(other: FlightRow, flight: FlightRow, phase: Phase) -> Phase | None:
    """A phase can come more than once: the one at the likest point of the flight is taken."""
    start, end = _progress(flight, phase)

    def likeness(candidate: Phase) -> float:
        first, last = _progress(other, candidate)
        return (min(end, last) - max(start, first)) / (max(end, last) - min(start, first) or 1)

    return max((p for p in _phases(other) if p.name == phase.name), key=likeness, default=None)


def _trace(workspace: Workspace, flight: FlightRow, phase: Phase, variable: str) -> Floats:
    if channel := read_flight(workspace, flight, [variable]).channels.get(variable):
        return nearest_samples(channel, np.linspace(phase.start_s, phase.end_s, _POINTS))
    return np.full(_POINTS, np.nan)


def _phases(row: FlightRow) -> list[Phase]:
    return [Phase(*phase) for phase in row.phases]


def _progress(row: FlightRow, phase: Phase) -> tuple[float, float]:
    """From 0 at the first lift-off to 1 at the last touch-down."""
    first_s, last_s = row.airborne[0][0], row.airborne[-1][1]
    length_s = max(last_s - first_s, 1)
    return (phase.start_s - first_s) / length_s, (phase.end_s - first_s) / length_s
