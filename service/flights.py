"""One catalogued flight: what is known about it, and its samples."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import undefer_group

from forewarn.db.signals import ChannelInfo, list_signals, read_signals
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.phases import Phase
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.flight.variables import ALL_VARIABLES
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.retrying import again_if_changed
from forewarn.service.telling_channels import has_telling_name, telling_channels
from forewarn.service.views import in_batches, require, view_of
from forewarn.service.workspace import Workspace

KNOWN = frozenset(ALL_VARIABLES)  # all that a detector reads
_EITHER_WAY = "The file's day and month could be the other way round."


@dataclass(frozen=True)
class FlightDetails:
    summary: FlightSummary
    format: str
    aircraft_class: AircraftClass
    original: str | None  # the SHA-256 of the file; None when simulated
    signals: str  # changes whenever the samples do: a key for caches
    imported_at: datetime
    started: datetime | None  # of the file's first sample; naive where the zone is unknown
    recorder_start_s: float | None
    start_s: float
    end_s: float
    airborne: tuple[tuple[float, float], ...]
    phases: tuple[Phase, ...]
    notes: tuple[Note, ...]  # what was masked, repaired and assumed
    channels: tuple[ChannelInfo, ...]
    hidden_channels: int  # left out, since they tell the aircraft, the flight number or the date


@needs("flights")
@again_if_changed
def get_flight(workspace: Workspace, flight_id: int) -> FlightDetails:
    with workspace.catalog.reading() as session:
        row = require(session, FlightRow, flight_id, "flight")
        veil = Veil(session)
        hidden = _hidden_channels(workspace, veil, row)
        bare = _veiled(veil, row, as_flight(row, {}))
        channels = list_signals(workspace.store.signals(row.signals))
        return view_of(
            FlightDetails,
            row,
            summary=summarise(session, [row])[0],
            started=bare.recording.started,
            recorder_start_s=bare.recording.recorder_start_s,
            airborne=bare.airborne,
            phases=tuple(Phase(*phase) for phase in row.phases),
            notes=bare.recording.notes,
            channels=tuple(channel for channel in channels if channel.name not in hidden),
            hidden_channels=len(hidden),
        )


@needs("flights")
def sample_keys(workspace: Workspace, flight_ids: Sequence[int]) -> tuple[str, ...]:
    """For caches, since a fuller copy of a flight brings other samples under the same id."""
    keys = select(FlightRow.signals).where(FlightRow.id.in_(flight_ids)).order_by(FlightRow.id)
    with workspace.catalog.reading() as session:
        return tuple(session.scalars(keys))


@needs("flights")
def get_notes(workspace: Workspace, flight_ids: Sequence[int]) -> dict[int, tuple[Note, ...]]:
    """What was masked, repaired and assumed in each, without opening the flights' samples."""
    with workspace.catalog.reading() as session:
        veil, whole = Veil(session), select(FlightRow).options(undefer_group("details"))
        return {
            row.id: _veiled(veil, row, as_flight(row, {})).recording.notes
            for some in in_batches(flight_ids)
            for row in session.scalars(whole.where(FlightRow.id.in_(some)))
        }


@needs("flights")
@again_if_changed
def load_flight(
    workspace: Workspace, flight_id: int, names: Collection[str] | None = None
) -> Flight:
    """With every channel, or with those of `names` that it has, which is quicker."""
    with workspace.catalog.reading() as session:
        row, veil = require(session, FlightRow, flight_id, "flight"), Veil(session)
        flight = read_flight(workspace, row, names)
        if not KNOWN.issuperset(flight.channels):
            hidden = _hidden_channels(workspace, veil, row)
            shown = {name: one for name, one in flight.channels.items() if name not in hidden}
            flight = as_flight(row, shown)
        return _veiled(veil, row, flight)


@needs("flights")
def load_channels(
    workspace: Workspace, flight_id: int, names: Collection[str] | None = None
) -> dict[str, Channel]:
    return dict(load_flight(workspace, flight_id, names).channels)


def read_flight(workspace: Workspace, row: FlightRow, names: Collection[str] | None) -> Flight:
    return as_flight(row, read_signals(workspace.store.signals(row.signals), names))


def as_flight(row: FlightRow, channels: Channels) -> Flight:
    recording = view_of(
        Recording,
        row,
        channels=channels,
        notes=tuple(Note(**note) for note in row.notes),
        type=row.type.name,
        started=datetime.fromisoformat(row.started) if row.started else None,
    )
    airborne = tuple((start_s, end_s) for start_s, end_s in row.airborne)
    return view_of(Flight, row, recording=recording, airborne=airborne)


def _hidden_channels(workspace: Workspace, veil: Veil, row: FlightRow) -> frozenset[str]:
    if not veil.hides(row.id):
        return frozenset()
    path = workspace.store.signals(row.signals)
    # The unit of a column of text is a legend of what it held.
    worded = {
        channel.name
        for channel in list_signals(path)
        if channel.name not in KNOWN and veil.tells(f"{channel.name} ; {channel.unit}")
    }
    return telling_channels(path, row.aircraft, row.flown_at) | worded


def _reworded(note: str) -> str:
    # A profile is named after the first file that it read, unless somebody thought of better.
    note = re.sub("the profile '.*'", "a saved profile", note)
    # The month of the second reading is the day of the first.
    return re.sub(r"The date is read as .*?, but could be .*?\.", _EITHER_WAY, note)


def _veiled(veil: Veil, row: FlightRow, flight: Flight) -> Flight:
    if not veil.hides(row.id):
        return flight
    notes = (
        replace(note, text=veil.text(_reworded(note.text)))
        for note in flight.recording.notes
        if note.channel in KNOWN or not has_telling_name(note.channel or "")
    )
    recording = replace(
        flight.recording,
        source=veil.source(row.id, row.source),
        aircraft=veil.aircraft(row.aircraft),
        started=None,
        recorder_start_s=None,
        notes=tuple(notes),
    )
    return replace(flight, recording=recording)
