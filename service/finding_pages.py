"""The fleet's findings a page at a time, at the same cost for the last page as for the first."""

from dataclasses import dataclass

from sqlalchemy import select

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.service.access import needs
from forewarn.service.findings import StoredFinding, stored_finding
from forewarn.service.flight_filter import (
    EVERY_FLIGHT,
    FlightFilter,
    conditions,
    finding_conditions,
)
from forewarn.service.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class FleetFinding(StoredFinding):
    flight_id: int
    simulated: bool


@needs("flights")
def list_findings(
    workspace: Workspace,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    after_id: int = 0,
    limit: int | None = None,
) -> list[FleetFinding]:
    """Those of the default method, by id. A flight that is not among them may be unanalysed."""
    query = select(FindingRow, FlightRow.simulated).join(FlightRow).order_by(FindingRow.id)
    query = query.where(FindingRow.id > after_id, FindingRow.method == "default")
    with workspace.catalog.reading() as session:
        query = query.where(*conditions(session, where), *finding_conditions(where))
        return [
            FleetFinding(**vars(stored_finding(row)), flight_id=row.flight_id, simulated=simulated)
            for row, simulated in session.execute(query.limit(limit))
        ]
