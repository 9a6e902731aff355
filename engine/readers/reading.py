"""From a file to a cleaned recording."""

import io
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.readers import limits
from forewarn.engine.readers.binary import find_reader
from forewarn.engine.readers.cleaning import clean, quality_notes
from forewarn.engine.readers.mapping import NeedsMapping, Profile
from forewarn.engine.readers.matlab import InflateError
from forewarn.engine.readers.sources import Source, scan

_GZIP, _BLOCK_BYTES = b"\x1f\x8b", 2**22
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
    data = _gunzip(source.data) if source.data.startswith(_GZIP) else source.data
    if reader := find_reader(data):
        return reader.read(source.name, data, variables, profiles)
    # Loading Arrow takes longer than reading a flight, so it waits until a table needs it.
    from forewarn.engine.readers.characters import read_characters
    from forewarn.engine.readers.tabular import read_table

    return read_table(source.name, read_characters(data), variables, profiles)


def _gunzip(data: bytes) -> bytes:
    from isal import igzip

    expanded = io.BytesIO()
    try:
        with igzip.open(io.BytesIO(data)) as stream:  # type: ignore[no-untyped-call]
            while block := stream.read(_BLOCK_BYTES):
                expanded.write(block)
                limits.check_size(expanded.tell())
    except (OSError, EOFError, InflateError) as error:
        raise ForewarnError(f"the gzip file is damaged or cut off ({error})") from error
    return expanded.getvalue()


def _date_notes(started: datetime | None) -> list[Note]:
    if started is None:
        return []
    # A day's grace, since the recorder's zone may be unknown.
    if started.date() > (datetime.now(UTC) + timedelta(days=1)).date():
        return [Note("doubtful", f"The recorder's date, {started:%Y-%m-%d}, is in the future.")]
    if started.year < _EARLIEST_YEAR:
        return [Note("doubtful", f"The recorder's date, {started:%Y-%m-%d}, was never set.")]
    return []
