"""From a file to a cleaned recording."""

from collections.abc import Collection, Sequence
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers import dashlink
from forewarn.engine.readers.mapping import Profile
from forewarn.engine.readers.sources import Source, scan


def read(
    path: str | Path, *, variables: Collection[str] | None = None, profiles: Sequence[Profile] = ()
) -> Recording:
    source = next(source for source in scan(path) if not source.skipped)
    return read_source(source, variables=variables, profiles=profiles)


def read_source(
    source: Source, *, variables: Collection[str] | None = None, profiles: Sequence[Profile] = ()
) -> Recording:
    try:
        if reason := source.problem or source.skipped:
            raise ForewarnError(reason)
        if source.data.startswith(b"MATLAB"):
            return dashlink.read_mat(source.name, source.data, variables)
        if source.data.startswith(b"PAR1"):
            import pyarrow as pa
            import pyarrow.parquet as pq

            file = pq.ParquetFile(pa.BufferReader(source.data))
            return dashlink.read_parquet(source.name, file, variables)
        raise ForewarnError("it is in no format that Forewarn reads")
    except ForewarnError as error:
        raise ForewarnError(f"{source.name}: {error}.") from error
