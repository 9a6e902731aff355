"""Puts the flights of one recording into the catalog: all of them or none, and none twice."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Session

from forewarn.db.signals import SignalFile, is_intact, list_signals, write_signals
from forewarn.db.store import Store
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.phases import find_phases
from forewarn.service.aliases import remember_aircraft
from forewarn.service.editing import forget_analyses, retype
from forewarn.service.flights import KNOWN
from forewarn.service.groups import fold
from forewarn.service.identity import Twin, find_twin, flown_at
from forewarn.service.type_matching import match_type, named_type
from forewarn.service.workspace import Workspace

_FULLER_S = 5.0  # a copy with this much more time in the air takes the place of the stored one


@dataclass(frozen=True, eq=False)
class Staged:
    """A flight whose samples are on disk, so that the transaction that adds it is short."""

    flight: Flight
    columns: dict[str, Any]
    path: Path


@dataclass(frozen=True)
class Catalogued:
    flight_id: int
    twin_source: str | None  # the name that it was in the catalog under already
    stored: bool  # its samples went in, because it is new or the fuller copy
    replaced: str | None = None  # the original that it took the place of


def stage(files: Store, flights: Sequence[Flight], prefix: str) -> list[Staged]:
    """Their keys begin with `prefix`, so a caller can find the files even if this is cut short."""
    staged = []
    for number, flight in enumerate(flights):
        write_signals(path := files.signals(key := f"{prefix}{number}"), flight.channels)
        columns = _columns(flight) | {"signals": key, "flights_in_original": len(flights)}
        on_disk = replace(flight.recording, channels=SignalFile(path))
        staged.append(Staged(replace(flight, recording=on_disk), columns, path))
    return staged


def add_flight(
    session: Session, staged: Staged, original: str | None, type_name: str | None
) -> FlightRow:
    kind, shape = match_type(session, staged.flight, type_name)
    session.add_all([kind, shape] if shape else [kind])
    session.flush()
    row = FlightRow(
        **staged.columns,
        **_route(staged.flight),
        type=kind,
        named_type=fold(named_type(staged.flight)) or None,
        shape_id=shape.id if shape else None,
        original=original,
    )
    session.add(row)
    session.flush()
    return row


def add_unless_known(
    workspace: Workspace,
    session: Session,
    staged: Staged,
    original: str,
    type_name: str | None,
    unused: list[Path],
) -> Catalogued:
    """Adds to `unused` the files to remove once the transaction has gone through."""
    twin = find_twin(workspace, session, staged.flight, original)
    if twin is None:
        return Catalogued(add_flight(session, staged, original, type_name).id, None, True)
    row, source, replaced = twin.row, twin.row.source, twin.row.original
    stored = workspace.store.signals(row.signals)
    if is_intact(stored) and not _is_fuller(staged.flight, row, stored):
        unused.append(staged.path)
        return Catalogued(row.id, source, False)
    unused += [stored, *forget_analyses(workspace, session, [FlightRow.id == row.id])]
    replace_flight(session, twin, staged, original)
    if row.type.provisional and type_name is None and (named := named_type(staged.flight)):
        retype(session, row, named)
    return Catalogued(row.id, source, True, replaced)


def _is_fuller(flight: Flight, row: FlightRow, stored: Path) -> bool:
    """As when the first copy was an extract, or was taken while the file was being written."""
    names = (flight.channels, [channel.name for channel in list_signals(stored)])
    ours, theirs = (sum(name in KNOWN for name in some) for some in names)
    more_s = flight.airborne_s * ours / max(theirs, 1) - row.airborne_s
    lands = row.touchdown_s is None and flight.touchdown_s is not None
    return more_s > _FULLER_S or (lands and more_s > -_FULLER_S)


def replace_flight(session: Session, twin: Twin, staged: Staged, original: str) -> None:
    """The flight keeps its id, its labels and its verdicts."""
    row, route = twin.row, _route(staged.flight)
    remember_aircraft(session, [FlightRow.id == row.id])
    if row.plan is None:
        row.origin, row.destination, row.plan = route.values()
    for name, value in staged.columns.items():
        setattr(row, name, value)
    row.original, row.imported_at = original, now()
    session.execute(
        update(AnnotationRow)
        .filter_by(flight_id=row.id)
        .values(
            start_s=AnnotationRow.start_s - twin.shift_s, end_s=AnnotationRow.end_s - twin.shift_s
        )
    )


def _route(flight: Flight) -> dict[str, str | None]:
    return {"origin": flight.origin, "destination": flight.destination, "plan": flight.plan}


def _columns(flight: Flight) -> dict[str, Any]:
    recording = flight.recording
    of_recording = (
        "source",
        "format",
        "aircraft",
        "date_doubtful",
        "recorder_start_s",
        "simulated",
    )
    of_flight = ("start_s", "end_s", "liftoff_s", "touchdown_s", "airborne_s", "aircraft_class")
    return {
        **{name: getattr(recording, name) for name in of_recording},
        **{name: getattr(flight, name) for name in of_flight},
        "started": recording.started.isoformat() if recording.started else None,
        "flown_at": flown_at(flight),
        "first_airborne_s": flight.airborne[0][0],
        "airborne": [list(span) for span in flight.airborne],
        "phases": [astuple(phase) for phase in find_phases(flight)],
        "notes": [asdict(note) for note in recording.notes],
    }
