"""From a file to a cleaned recording."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.readers import dashlink
from forewarn.engine.readers.cleaning import clean, quality_notes
from forewarn.engine.readers.mapping import NeedsMapping, Profile
from forewarn.engine.readers.sources import Source, scan

_EARLIEST_YEAR = 1981  # a receiver without a date starts in January 1980


def read(
    path: str | Path, *, variables: Collection[str] | None = None, profiles: Sequence[Profile] = ()
) -> Recording:
    """The one recording at `path`. With `variables`, other channels may be left undecoded."""
    sources = list(islice((source for source in scan(path) if not source.skipped), 2))
    if len(sources) != 1:
        held = "more than one recording: read each that `scan` gives" if sources else "no recording"
        raise ForewarnError(f"{Path(path).name}: it holds {held}.")
    return read_source(sources[0], variables=variables, profiles=profiles)


def read_source(
    source: Source, *, variables: Collection[str] | None = None, profiles: Sequence[Profile] = ()
) -> Recording:
    """Raises `NeedsMapping` for a table that is unclear and that none of `profiles` fits."""
    try:
        recording = _decode(source, variables, profiles)
    except NeedsMapping:
        raise
    except ForewarnError as error:
        raise ForewarnError(f"{source.name}: {error}.") from error
    channels, _ = clean(recording.channels)
    date_notes = _date_notes(recording.started)
    return replace(
        recording,
        channels=channels,
        notes=(*recording.notes, *date_notes, *quality_notes(channels)),
        date_doubtful=recording.date_doubtful or bool(date_notes),
    )


def _decode(
    source: Source, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    if reason := source.problem or source.skipped:
        raise ForewarnError(reason)
    if source.data.startswith(b"MATLAB"):
        return dashlink.read_mat(source.name, source.data, variables)
    # Loading Arrow takes longer than reading a flight, so it waits until a table needs it.
    from forewarn.engine.readers.containers import read_bytes

    return read_bytes(source.name, source.data, variables, profiles)


def _date_notes(started: datetime | None) -> list[Note]:
    if started is None:
        return []
    # A day's grace, since the recorder's zone may be unknown.
    if started.date() > (datetime.now(UTC) + timedelta(days=1)).date():
        return [Note("doubtful", f"The recorder's date, {started:%Y-%m-%d}, is in the future.")]
    if started.year < _EARLIEST_YEAR:
        return [Note("doubtful", f"The recorder's date, {started:%Y-%m-%d}, was never set.")]
    return []
