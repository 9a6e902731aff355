"""A group's flights side by side: their percentile bands, and where their findings fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import undefer_group

from forewarn.db.signals import list_signals
from forewarn.db.tables.analyses import AnalysisRow, FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.arrays import Floats
from forewarn.engine.findings import FindingKind
from forewarn.engine.flight.frame import prepare
from forewarn.engine.flight.phases import PhaseName
from forewarn.engine.flight.variables import ALL_VARIABLES
from forewarn.engine.precursors.card import Method
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.flights import read_flight
from forewarn.service.groups import Group
from forewarn.service.memo import until_changed
from forewarn.service.percentiles import has_percentiles, percentiles
from forewarn.service.retrying import again_if_changed
from forewarn.service.verdicts import DISMISSED
from forewarn.service.workspace import Workspace

MAX_BAND_FLIGHTS = 100  # the newest
MAX_COUNTED_FLIGHTS = 1200
_POINTS = 401


@dataclass(frozen=True, eq=False)
class Band:
    variable: str
    progress: Floats  # 0 to 100% of the time from lift-off to touch-down
    percentiles: Floats  # a row for each of PERCENTILES
    flight_ids: tuple[int, ...]
    sources: tuple[str, ...]
    traces: Floats  # a row for each flight; NaN in gaps and where it lacks the variable


@dataclass(frozen=True)
class FindingCount:
    phase: PhaseName | None
    variable: str | None  # the first that the finding names
    kind: FindingKind
    findings: int
    flights: int


@needs("flights")
@again_if_changed
def band_variables(workspace: Workspace, group: Group) -> list[str]:
    """Those that the group records and that have percentiles, which bearings and states do not."""
    query = select(FlightRow.signals).where(*group.conditions).order_by(FlightRow.id.desc())
    with workspace.catalog.reading() as session:
        keys = session.scalars(query.limit(10)).all()
    recorded = {c.name for key in keys for c in list_signals(workspace.store.signals(key))}
    return [name for name in ALL_VARIABLES if name in recorded and has_percentiles(name)]


@needs("flights")
@again_if_changed
def percentile_bands(workspace: Workspace, group: Group, variables: Sequence[str]) -> list[Band]:
    progress = np.linspace(0, 100, _POINTS)
    query = select(FlightRow).where(*group.conditions).order_by(FlightRow.id.desc())
    with workspace.catalog.reading() as session:
        rows = session.scalars(
            query.limit(MAX_BAND_FLIGHTS).options(undefer_group("details"))
        ).all()
        veil = Veil(session)
        sources = tuple(veil.source(row.id, row.source) for row in rows)
    traces = np.full((len(variables), len(rows), _POINTS), np.nan)
    for index, row in enumerate(rows):
        flight = read_flight(workspace, row, variables)
        frame = prepare(flight.channels, variables)
        if frame.time_s.size:
            time_s = np.linspace(flight.airborne[0][0], flight.airborne[-1][1], _POINTS)
            at = np.rint(time_s - frame.time_s[0]).astype(int)
            inside = (at >= 0) & (at < frame.time_s.size)
            traces[:, index, inside] = frame.values[at[inside]].T
    ids = tuple(row.id for row in rows)
    return [
        Band(name, progress, percentiles(own, fewest=1), ids, sources, own)
        for name, own in zip(variables, traces, strict=True)
    ]


@needs("aggregates")
@until_changed
def count_analysed(workspace: Workspace, group: Group, method: Method = "default") -> int:
    query = select(func.count()).select_from(AnalysisRow).filter_by(method=method).join(FlightRow)
    with workspace.catalog.reading() as session:
        return session.execute(query.where(*group.conditions)).scalar_one()


@needs("aggregates")
@until_changed
def count_findings(
    workspace: Workspace, group: Group, method: Method = "default"
) -> list[FindingCount]:
    """Of the newest flights, the commonest first, leaving out those that were dismissed."""
    newest = select(FlightRow.id).where(*group.conditions).order_by(FlightRow.id.desc())
    by = (FindingRow.phase, FindingRow.first_variable, FindingRow.kind)
    query: Any = (
        select(*by, func.count(), func.count(FindingRow.flight_id.distinct()))
        .where(FindingRow.flight_id.in_(newest.limit(MAX_COUNTED_FLIGHTS)))
        .where(FindingRow.method == method)
        .where(FindingRow.verdict.is_(None) | FindingRow.verdict.not_in(DISMISSED))
        .group_by(*by)
        .order_by(func.count().desc(), *by)
    )
    with workspace.catalog.reading() as session:
        return [FindingCount(*row) for row in session.execute(query)]
