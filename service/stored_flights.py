"""Catalogued flights that need the catalog no more, so that any worker can take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

from sqlalchemy.orm import Session

from forewarn.db.signals import SignalFile
from forewarn.db.store import Store
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.flight.flight import Flight
from forewarn.service.flights import KNOWN, as_flight
from forewarn.service.views import require


@dataclass(frozen=True)
class StoredFlights(Sequence[Flight]):
    """Keeps no samples, so that a training set need not fit in memory."""

    _flights: Sequence[tuple[Flight, Path]]

    @classmethod
    def of(cls, session: Session, files: Store, ids: Sequence[int]) -> "StoredFlights":
        rows = (require(session, FlightRow, one, "flight") for one in ids)
        return cls([(as_flight(row, {}), files.signals(row.signals)) for row in rows])

    def __len__(self) -> int:
        return len(self._flights)

    @overload
    def __getitem__(self, index: int) -> Flight: ...
    @overload
    def __getitem__(self, index: slice) -> "StoredFlights": ...
    def __getitem__(self, index: int | slice) -> "Flight | StoredFlights":
        if isinstance(index, slice):
            return StoredFlights(self._flights[index])
        bare, path = self._flights[index]
        return replace(bare, recording=replace(bare.recording, channels=SignalFile(path, KNOWN)))
