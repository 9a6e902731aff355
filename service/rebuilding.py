"""Reads a flight's samples again from its original file."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import undefer_group

from forewarn.db import store
from forewarn.db.signals import write_signals
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.precursors.card import Method
from forewarn.engine.readers import read_source
from forewarn.engine.readers.mapping import NeedsMapping
from forewarn.engine.readers.sources import Source
from forewarn.service.analysis import analyse_flights
from forewarn.service.cataloguing import add_unless_known, stage
from forewarn.service.mapping import list_profiles
from forewarn.service.views import require
from forewarn.service.workspace import Workspace

_SAME_LIFTOFF_S = 2.0


def rebuild_signals(workspace: Workspace, flight_id: int) -> str:
    """Says what was done. Any other flight of the same file is left as it is, or left deleted."""
    with workspace.catalog.reading() as session:
        query = select(FlightRow).filter_by(id=flight_id).options(undefer_group("details"))
        row = session.scalar(query) or require(session, FlightRow, flight_id, "flight")
        methods = session.scalars(select(AnalysisRow.method).filter_by(flight_id=row.id)).all()
    flight = _read_again(workspace, row)
    if _is_as_stored(flight, row):
        with workspace.catalog.writing() as session:
            if require(session, FlightRow, row.id, "flight").signals == row.signals:
                write_signals(workspace.store.signals(row.signals), flight.channels)
        return "They have been rebuilt from its original."
    _replace(workspace, row, flight)
    batches = [analyse_flights(workspace, [row.id], cast(Method, method)) for method in methods]
    failures = [failure for batch in batches for failure in batch.failures]
    analysed = failures[:1] or (["It has been analysed again."] if methods else [])
    done = "They have been rebuilt from its original, which now reads differently."
    return " ".join([done, *analysed])


def _read_again(workspace: Workspace, row: FlightRow) -> Flight:
    if row.original is None:
        raise ForewarnError(
            "A flight of the demo has no original: `forewarn demo --remove`, then `forewarn demo`."
        )
    path = workspace.store.original(row.original)
    data = path.read_bytes() if path.exists() else None
    if data is None or hashlib.sha256(data).hexdigest() != row.original:
        raise ForewarnError("Its original is lost too. Import that file again.")
    try:
        source = Source(row.source, row.source, data)
        recording = read_source(source, profiles=list_profiles(workspace))
    except NeedsMapping as error:
        raise ForewarnError(
            f"No saved profile fits its columns any more. Import {path} and map them again."
        ) from error
    for flight in find_flights(recording, cast(AircraftClass, row.aircraft_class)):
        if abs(flight.airborne[0][0] - row.first_airborne_s) <= _SAME_LIFTOFF_S:
            return flight
    raise ForewarnError("Its original now reads differently, with no flight at that time.")


def _is_as_stored(flight: Flight, row: FlightRow) -> bool:
    """Then its findings still stand. A newer reader or another profile may read it otherwise."""
    return (
        (flight.start_s, flight.end_s) == (row.start_s, row.end_s)
        and [list(span) for span in flight.airborne] == row.airborne
        and [asdict(note) for note in flight.recording.notes] == row.notes
    )


def _replace(workspace: Workspace, row: FlightRow, flight: Flight) -> None:
    unused: list[Path] = []
    with store.removed_on_failure() as written:
        (staged,) = stage(workspace.store, [flight], store.new_key())
        written.append(staged.path)
        with workspace.catalog.writing() as session:
            stored = require(session, FlightRow, row.id, "flight")
            if (
                add_unless_known(
                    workspace, session, staged, str(row.original), None, unused
                ).flight_id
                != row.id
            ):
                raise ForewarnError("Its original now reads as another flight.")
            stored.flights_in_original = row.flights_in_original
    store.remove(*unused)
