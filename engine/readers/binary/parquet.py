"""Parquet files: any table, and DASHlink's flights as they are published in this form."""

from collections.abc import Collection, Sequence

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers import dashlink, limits
from forewarn.engine.readers.mapping import Profile


def recognises(data: bytes) -> bool:
    return data.startswith(b"PAR1")


def read(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    from forewarn.engine.readers.structured import from_arrow
    from forewarn.engine.readers.tabular import read_table

    try:
        file = ParquetFile(pa.BufferReader(data))
        limits.check_columns(file.metadata.num_columns)
        limits.check_size(file.metadata.num_rows * file.metadata.num_columns * 4)
        if dashlink.is_conversion(file):
            return dashlink.read_parquet(name, file, variables)
        table = from_arrow(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise ForewarnError(f"the Parquet file is damaged or cut off ({error})") from error
    return read_table(name, table, variables, profiles)
