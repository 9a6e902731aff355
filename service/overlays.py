"""Two flights on one time axis, aligned on a moment that both have."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.views import find, require
from forewarn.service.workspace import Workspace

# A pair is the ids of a finding of each flight, whose starts are to meet.
Alignment = Literal["lift-off", "touch-down"] | tuple[int, int]


@dataclass(frozen=True)
class Overlay:
    flight: FlightSummary  # the other one
    signals: str  # changes whenever its samples do: a key for caches
    shift_s: float  # added to its times, they are on the first flight's clock
    meeting_s: float  # on the first flight's clock


@needs("flights")
def align(workspace: Workspace, flight_id: int, other_id: int, on: Alignment) -> Overlay:
    """Raises where either flight lacks that moment: nothing else is taken in its place."""
    with workspace.catalog.reading() as session:
        own, other = (require(session, FlightRow, one, "flight") for one in (flight_id, other_id))
        if isinstance(on, tuple):
            own_s, other_s = _start(session, own, on[0]), _start(session, other, on[1])
        else:
            own_s, other_s = _moment(own, on, "This"), _moment(other, on, "The other")
        return Overlay(summarise(session, [other])[0], other.signals, own_s - other_s, own_s)


def _moment(flight: FlightRow, name: str, which: str) -> float:
    if (time_s := flight.liftoff_s if name == "lift-off" else flight.touchdown_s) is None:
        raise ForewarnError(f"{which} flight’s recording holds no {name}.")
    return time_s


def _start(session: Session, flight: FlightRow, finding_id: int) -> float:
    finding = find(session, FindingRow, finding_id)
    if finding is None or finding.flight_id != flight.id:
        raise ForewarnError("A finding to align on is gone, as after a new analysis. Choose again.")
    return finding.start_s
