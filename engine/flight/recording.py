"""What a reader returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from forewarn.engine.flight.channel import Channels

NoteKind = Literal["masked", "repaired", "assumed", "gap", "doubtful"]


@dataclass(frozen=True)
class Note:
    """One thing that was masked, repaired or assumed, in a sentence for the analyst."""

    kind: NoteKind
    text: str
    channel: str | None = None


@dataclass(frozen=True, eq=False)
class Recording:
    source: str  # the file's name, without its folder or archive
    format: str  # as people call it: "NASA DASHlink"
    # Known variables under their names and units; any other under the recorder's own name.
    channels: Channels
    notes: tuple[Note, ...] = ()
    aircraft: str | None = None  # tail or serial number
    type: str | None = None  # only where the file names it
    started: datetime | None = None  # of the first sample; naive where the zone is unknown
    date_doubtful: bool = False
    recorder_start_s: float | None = None  # the recorder's own clock at the first sample
    simulated: bool = False
