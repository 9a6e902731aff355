"""Arrays of different lengths in one Parquet file: a row group each, so any can be read alone."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from forewarn.db.store import writing
from forewarn.engine.errors import ForewarnError

_INDEX = b"forewarn"
_CHECKSUM = b"forewarn_crc32"  # of the index, which Parquet's own checksums leave out


def write_arrays(path: Path, arrays: Sequence[NDArray[Any]], index: Any) -> None:
    """The arrays are floats of one size. `index` is JSON that says which is which."""
    kind = pa.from_numpy_dtype(arrays[0].dtype)
    schema = pa.schema([pa.field("value", kind, nullable=False)])
    with (
        writing(path) as partial,
        pq.ParquetWriter(
            partial,
            schema,
            compression="lz4",  # a third larger than zstd, and a third quicker both ways
            use_dictionary=False,
            use_byte_stream_split=True,
            write_statistics=False,
            write_batch_size=2**14,
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for array in arrays:
            # Through buffers, here and below: the usual conversions import pandas.
            buffer = pa.py_buffer(np.ascontiguousarray(array))
            column = pa.Array.from_buffers(kind, array.size, [None, buffer])
            writer.write_table(pa.Table.from_arrays([column], schema=schema), max(array.size, 1))
        text = json.dumps(index).encode()
        writer.add_key_value_metadata({_INDEX: text, _CHECKSUM: str(zlib.crc32(text))})


class ArrayFile:
    def __init__(self, file: Any) -> None:
        self._file = file
        footer = file.metadata.metadata
        # Files of the first release have no such checksum.
        if _CHECKSUM in footer and int(footer[_CHECKSUM]) != zlib.crc32(footer[_INDEX]):
            raise ValueError("the index is damaged")
        self.index = json.loads(footer[_INDEX])

    def read(self, positions: Iterable[int]) -> dict[int, NDArray[Any]]:
        """Flat and read-only."""
        arrays = {}
        for position in sorted(set(positions)):
            column = self._file.reader.read_row_group(position, use_threads=False).column(0)
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            dtype = np.dtype(f"f{column.type.byte_width}")
            arrays[position] = np.frombuffer(column.buffers()[1] or b"", dtype, len(column))
            arrays[position].flags.writeable = False
        return arrays


@contextmanager
def open_arrays(path: Path, remedy: str) -> Iterator[ArrayFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield ArrayFile(file)
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        raise ForewarnError(f"{path} is missing or damaged. {remedy}") from error
