"""Puts the flights of one recording into the catalog: all of them or none, and none twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import update
from sqlalchemy.orm import Session

from forewarn.db.signals import SignalFile, read_signals, write_signals
from forewarn.db.store import Store, keep
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.phases import find_phases
from forewarn.service.aliases import remember_aircraft
from forewarn.service.attaching import attach
from forewarn.service.copies import surplus
from forewarn.service.editing import erase, forget_analyses, retype
from forewarn.service.flights import as_flight
from forewarn.service.groups import fold
from forewarn.service.identity import Twin, find_twins, flown_at
from forewarn.service.type_matching import match_type, named_type
from forewarn.service.workspace import Workspace

_Standing = Literal["repeats", "completes", "overlaps"]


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
    joined: Mapping[int, str] = field(default_factory=dict)  # other parts, now gone into it
    overlapped: Mapping[int, str] = field(default_factory=dict)  # these stay beside it
    replaced: frozenset[str] = frozenset()  # the originals that it took the place of
    spared: frozenset[str] = frozenset()  # originals with samples that no flight is left with


@dataclass(frozen=True)
class _Match:
    twin: Twin
    standing: _Standing  # what the new copy does to the twin
    lossless: bool = True  # whichever gives way holds nothing that the other lacks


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
    twins = find_twins(workspace, session, staged.flight, original)
    matches = [
        _compare(workspace, staged.flight, original, twin, len(twins) == 1) for twin in twins
    ]
    if held := next((match for match in matches if match.standing == "repeats"), None):
        unused.append(staged.path)
        spared = frozenset([] if held.lossless else [original])
        return Catalogued(held.twin.row.id, held.twin.row.source, False, spared=spared)
    overlapped = _sources(match.twin for match in matches if match.standing == "overlaps")
    if not (parts := [match for match in matches if match.standing == "completes"]):
        row = add_flight(session, staged, original, type_name)
        return Catalogued(row.id, None, True, overlapped=overlapped)

    first, *others = (part.twin for part in parts)
    row = first.row
    result = Catalogued(
        row.id,
        row.source,
        True,
        joined=_sources(others),
        overlapped=overlapped,
        replaced=_originals(part for part in parts if part.lossless),
        spared=_originals(part for part in parts if not part.lossless),
    )
    unused.append(workspace.store.signals(row.signals))
    unused += forget_analyses(workspace, session, [FlightRow.id == row.id])
    if labelled := next((part.twin.row for part in parts if part.twin.row.plan), None):
        row.origin, row.destination, row.plan = labelled.origin, labelled.destination, labelled.plan
    replace_flight(session, first, staged, original)
    for other in others:
        unused += _join(workspace, session, other, row)
    if row.type.provisional and type_name is None and (named := named_type(staged.flight)):
        retype(session, row, named)
    return result


def _compare(
    workspace: Workspace, flight: Flight, original: str, twin: Twin, alone: bool
) -> _Match:
    """One gives way to the other only if no time in the air is lost by that."""
    same_file = twin.row.original == original
    try:
        stored = as_flight(twin.row, read_signals(workspace.store.signals(twin.row.signals)))
    except ForewarnError:
        # What a damaged one held is not known, so its original stays.
        start_s, end_s = flight.start_s + twin.shift_s, flight.end_s + twin.shift_s
        spans = start_s <= twin.row.first_airborne_s and twin.row.airborne[-1][1] <= end_s
        return _Match(twin, "completes" if same_file or spans else "overlaps", same_file)
    ours, theirs = surplus(flight, stored, twin.shift_s), surplus(stored, flight, -twin.shift_s)
    if same_file or not (ours.flown or theirs.flown):
        fuller = (ours.variables, ours.recorded_s) > (theirs.variables, theirs.recorded_s)
        if fuller and theirs.variables and not alone:  # those may be all that tells them apart
            return _Match(twin, "overlaps")
    else:
        fuller, shorter = ours.flown, theirs if ours.flown else ours
        if shorter.flown or shorter.variables:
            return _Match(twin, "overlaps")
    lost = theirs if fuller else ours
    lossless = same_file or (twin.equal and not (lost.rows or lost.variables or lost.other_columns))
    return _Match(twin, "completes" if fuller else "repeats", lossless)


def _sources(twins: Iterable[Twin]) -> dict[int, str]:
    return {twin.row.id: twin.row.source for twin in twins}


def _originals(matches: Iterable[_Match]) -> frozenset[str]:
    return frozenset(filter(None, (match.twin.row.original for match in matches)))


def _join(workspace: Workspace, session: Session, part: Twin, whole: FlightRow) -> list[Path]:
    """The whole takes over what people said of the part. Gives the files to remove, as `erase`."""
    kind = max(whole, part.row, key=_how_surely_typed).type
    _move_annotations(session, part, whole)
    for copy in workspace.store.other_copies(part.row.id).glob("[!.]*"):
        keep(workspace.store.other_copies(whole.id) / copy.name, copy.read_bytes())
    files = erase(workspace, session, [FlightRow.id == part.row.id])
    retype(session, whole, kind.name)  # which also drops a type that is left without flights
    attach(session, whole)
    return files


def _how_surely_typed(row: FlightRow) -> tuple[bool, bool]:
    """A type that somebody chose comes before the file's, and that before a provisional one."""
    return not row.type.provisional, row.named_type != row.type.folded_name


def replace_flight(session: Session, twin: Twin, staged: Staged, original: str) -> None:
    """The flight keeps its id, its labels and its verdicts."""
    row, route = twin.row, _route(staged.flight)
    remember_aircraft(session, [FlightRow.id == row.id])
    if row.plan is None:
        row.origin, row.destination, row.plan = route.values()
    for name, value in staged.columns.items():
        setattr(row, name, value)
    row.original, row.imported_at = original, now()
    _move_annotations(session, twin, row)


def _move_annotations(session: Session, twin: Twin, to: FlightRow) -> None:
    """Onto the clock of the copy that takes the twin's place."""
    start_s, end_s = AnnotationRow.start_s - twin.shift_s, AnnotationRow.end_s - twin.shift_s
    theirs = update(AnnotationRow).filter_by(flight_id=twin.row.id)
    session.execute(theirs.values(flight_id=to.id, start_s=start_s, end_s=end_s))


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
