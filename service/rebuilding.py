"""Reads flights again from their original files. They keep their ids, labels and annotations."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import cast

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import undefer_group

from forewarn.db import store
from forewarn.db.signals import read_signals, write_signals
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.precursors.card import Method
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of
from forewarn.engine.readers import read_source
from forewarn.engine.readers.mapping import NeedsMapping, Profile
from forewarn.engine.readers.sources import Source
from forewarn.service.analysis import analyse_flights
from forewarn.service.cataloguing import Staged, replace_flight, stage
from forewarn.service.editing import forget_analyses
from forewarn.service.failures import explain
from forewarn.service.identity import Twin, flown_at
from forewarn.service.mapping import list_profiles
from forewarn.service.pool import unclaimed_signals, workers
from forewarn.service.views import require
from forewarn.service.workspace import Workspace

_SAME_LIFTOFF_S = 2.0
_MOST_UNANALYSED = 50  # at any moment, which is all that an interruption leaves so
_WHOLE_ROWS = select(FlightRow).options(undefer_group("details"))

_ToAnalyse = defaultdict[Method, list[int]]


@dataclass(frozen=True)
class Reread:
    replaced: list[FlightRow]  # as they were
    unread: list[tuple[FlightRow, str]]  # these stay as they are, and why
    failures: list[str]  # of the analyses afterwards


@dataclass(frozen=True)
class _Order:
    rows: Sequence[FlightRow]  # of one original
    profiles: Sequence[Profile]
    files: store.Store
    prefix: str  # of the keys to store new samples under


def rebuild_signals(workspace: Workspace, flight_id: int) -> str:
    """Says what was done. Any other flight of the same file is left as it is, or left deleted."""
    with workspace.catalog.reading() as session:
        row = session.scalar(_WHOLE_ROWS.filter_by(id=flight_id))
        row = row or require(session, FlightRow, flight_id, "flight")
    flight = _same_as(row, _read(workspace.store, row, list_profiles(workspace)))
    if _has_the_facts(flight, row):
        with workspace.catalog.writing() as session:
            if require(session, FlightRow, row.id, "flight").signals == row.signals:
                write_signals(workspace.store.signals(row.signals), flight.channels)
        return "They have been rebuilt from its original."
    due = _ToAnalyse(list)
    _replace(workspace, row, stage(workspace.store, [flight], store.new_key())[0], due)
    analysed = _analyse(workspace, due)[:1] or (["It has been analysed again."] if due else [])
    done = "They have been rebuilt from its original, which now reads differently."
    return " ".join([done, *analysed])


def reread_flights(workspace: Workspace, on_progress: OnProgress) -> Reread:
    """Each that today's readers make something else of is replaced, and analysed as it was."""
    with workspace.catalog.reading() as session:
        originals = list(filter(None, session.scalars(select(FlightRow.original).distinct())))
    found, due = Reread([], [], []), _ToAnalyse(list)
    with unclaimed_signals(workspace.store) as prefixes, workers(workspace) as pool:
        orders = _orders(workspace, originals, prefixes, part_of(on_progress, 0, 0.9))
        for order, outcome in pool.attempt(_stage_changed, orders):
            try:
                changes = outcome()
            except Exception as error:
                changes = [(row, explain(workspace.root, error)) for row in order.rows]
            else:
                prefixes.remove(order.prefix)
            for row, change in changes:
                if isinstance(change, str):
                    found.unread.append((row, change))
                elif _replace(workspace, row, change, due):
                    found.replaced.append(row)
            if sum(map(len, due.values())) >= _MOST_UNANALYSED:
                found.failures.extend(_analyse(workspace, due))
                due.clear()
    found.failures.extend(_analyse(workspace, due, part_of(on_progress, 0.9, 1)))
    return found


def _orders(
    workspace: Workspace, originals: Sequence[str], prefixes: set[str], on_progress: OnProgress
) -> Iterator[_Order]:
    profiles = list_profiles(workspace)
    for done, original in enumerate(originals):
        on_progress(Progress(done / len(originals), "Reading the originals again"))
        with workspace.catalog.reading() as session:
            rows = session.scalars(_WHOLE_ROWS.filter_by(original=original)).all()
        if rows:
            prefixes.add(prefix := store.new_key())
            yield _Order(rows, profiles, workspace.store, prefix)


def _stage_changed(order: _Order) -> list[tuple[FlightRow, Staged | str]]:
    """The flights that read differently, and with its cause each that cannot be read."""
    flights = _read(order.files, order.rows[0], order.profiles)
    changes: list[tuple[FlightRow, Staged | str]] = []
    for row in order.rows:
        try:
            flight = _same_as(row, flights)
            if not (_has_the_facts(flight, row) and _has_the_samples(flight, order.files, row)):
                changes.append((row, stage(order.files, [flight], f"{order.prefix}{row.id}")[0]))
        except ForewarnError as error:
            changes.append((row, str(error)))
    return changes


def _read(files: store.Store, row: FlightRow, profiles: Sequence[Profile]) -> list[Flight]:
    if row.original is None:
        raise ForewarnError(
            "A flight of the demo has no original: `forewarn demo --remove`, then `forewarn demo`."
        )
    path = files.original(row.original)
    data = path.read_bytes() if path.exists() else None
    if data is None or hashlib.sha256(data).hexdigest() != row.original:
        raise ForewarnError("Its original is lost too. Import that file again.")
    try:
        recording = read_source(Source(row.source, row.source, data), profiles=profiles)
    except NeedsMapping as error:
        raise ForewarnError(
            f"No saved profile fits its columns any more. Import {path} and map them again."
        ) from error
    return find_flights(recording, cast(AircraftClass, row.aircraft_class))


def _same_as(row: FlightRow, flights: Sequence[Flight]) -> Flight:
    for flight in flights:
        if abs(flight.airborne[0][0] - row.first_airborne_s) <= _SAME_LIFTOFF_S:
            return flight
    raise ForewarnError("Its original now reads differently, with no flight at that time.")


def _has_the_facts(flight: Flight, row: FlightRow) -> bool:
    """Then its findings still stand. A newer reader or another profile may read it otherwise."""
    return (
        (flight.start_s, flight.end_s) == (row.start_s, row.end_s)
        and (flight.recording.aircraft, flown_at(flight)) == (row.aircraft, row.flown_at)
        and [list(span) for span in flight.airborne] == row.airborne
        and [asdict(note) for note in flight.recording.notes] == row.notes
    )


def _has_the_samples(flight: Flight, files: store.Store, row: FlightRow) -> bool:
    stored = read_signals(files.signals(row.signals), None)
    return stored.keys() == flight.channels.keys() and all(
        np.array_equal(stored[name].time_s, channel.time_s)
        and np.array_equal(stored[name].values, channel.values, equal_nan=True)
        for name, channel in flight.channels.items()
    )


def _replace(workspace: Workspace, row: FlightRow, staged: Staged, due: _ToAnalyse) -> bool:
    """False where the flight was deleted or replaced meanwhile."""
    unused: list[Path] = [staged.path]
    with workspace.catalog.writing() as session:
        if stored := session.scalar(select(FlightRow).filter_by(id=row.id, signals=row.signals)):
            for method in session.scalars(select(AnalysisRow.method).filter_by(flight_id=row.id)):
                due[cast(Method, method)].append(row.id)
            unused = forget_analyses(workspace, session, [FlightRow.id == row.id])
            unused.append(workspace.store.signals(row.signals))
            replace_flight(session, Twin(stored, 0.0), staged, str(row.original))
            stored.flights_in_original = row.flights_in_original
            stored.imported_at = row.imported_at
    store.remove(*unused)
    return stored is not None


def _analyse(
    workspace: Workspace, due: _ToAnalyse, on_progress: OnProgress = ignore_progress
) -> list[str]:
    batches = (analyse_flights(workspace, ids, method, on_progress) for method, ids in due.items())
    return [failure for batch in batches for failure in batch.failures]
