"""What the rules found and measured on analysed flights, as plain rows to do statistics on."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Select, select

from forewarn.db.tables import CoverageRow, FindingRow, FlightRow, MeasurementRow, TypeRow
from forewarn.engine.findings import Severity
from forewarn.service.fleet import FlightFilter, Verdict, conditions
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class AnalysedFlight:
    id: int
    source: str
    type: str
    aircraft: str | None
    origin: str | None
    destination: str | None
    flown_at: datetime | None
    date_doubtful: bool
    liftoff_s: float | None
    touchdown_s: float | None
    status: str


@dataclass(frozen=True)
class RuleEvent:
    flight_id: int
    rule: str
    severity: Severity
    intentional: bool
    start_s: float
    phase: str | None
    verdict: Verdict | None


@dataclass(frozen=True)
class RuleCoverage:
    flight_id: int
    check: str
    assessed: bool


@dataclass(frozen=True)
class StoredMeasurement:
    flight_id: int
    name: str
    value: float
    time_s: float
    operation: str
    airport: str | None
    touch_and_go: bool


def analysed_flights(workspace: Workspace, where: FlightFilter) -> list[AnalysedFlight]:
    query = select(*_columns(AnalysedFlight, FlightRow, type=TypeRow.name)).join(FlightRow.type)
    return [AnalysedFlight(*row) for row in _rows(workspace, query, where)]


def rule_events(workspace: Workspace, where: FlightFilter) -> list[RuleEvent]:
    query = select(*_columns(RuleEvent, FindingRow)).join(FlightRow)
    query = query.where(FindingRow.rule.is_not(None), FindingRow.kind != "precursor")
    return [RuleEvent(*row) for row in _rows(workspace, query, where)]


def rule_coverage(workspace: Workspace, where: FlightFilter) -> list[RuleCoverage]:
    query = select(*_columns(RuleCoverage, CoverageRow)).join(FlightRow)
    query = query.where(CoverageRow.method == "default")
    return [RuleCoverage(*row) for row in _rows(workspace, query, where)]


def measurements(
    workspace: Workspace, where: FlightFilter, name: str | None = None
) -> list[StoredMeasurement]:
    query = select(*_columns(StoredMeasurement, MeasurementRow)).join(FlightRow)
    if name is not None:
        query = query.where(MeasurementRow.name == name)
    return [StoredMeasurement(*row) for row in _rows(workspace, query, where)]


def _columns(view: type, table: type, **others: Any) -> list[Any]:
    return [
        others[name] if name in others else getattr(table, name) for name in view.__annotations__
    ]


def _rows(workspace: Workspace, query: Select[Any], where: FlightFilter) -> list[Any]:
    with workspace.catalog.reading() as session:
        query = query.where(FlightRow.status != "not_analysed", *conditions(session, where))
        return list(session.execute(query.order_by(FlightRow.id)))
