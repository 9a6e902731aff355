"""Chooses a reader by a file's first bytes."""

import io
import re
import zipfile
from collections.abc import Collection, Sequence

import pyarrow as pa
from isal import igzip

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers import alfa, arinc, dashlink, limits, structured, workbook
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.header import NoTableError
from forewarn.engine.readers.mapping import Profile
from forewarn.engine.readers.matlab import InflateError
from forewarn.engine.readers.sources import ZIP_ERRORS, is_workbook
from forewarn.engine.readers.tabular import read_table
from forewarn.engine.readers.text import read_text, to_lines

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{\]])')
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_BLOCK_BYTES = 2**22


def read_bytes(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if data.startswith(b"PAR1"):
        return _read_parquet(name, data, variables, profiles)
    if data.startswith(b"PK\x03\x04"):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if not is_workbook(archive):
                    limits.check_size(sum(member.file_size for member in archive.infolist()))
                    return alfa.read_sequence(name, archive, variables)
        except (*ZIP_ERRORS, OSError) as error:
            raise ForewarnError(f"it is damaged or cut off ({error})") from error
    is_sheet = data.startswith((b"PK\x03\x04", _OLD_WORKBOOK))
    table = workbook.read_workbook(data) if is_sheet else _read_characters(data)
    return read_table(name, table, variables, profiles)


def _gunzip(data: bytes) -> bytes:
    expanded = io.BytesIO()
    try:
        with igzip.open(io.BytesIO(data)) as stream:  # type: ignore[no-untyped-call]
            while block := stream.read(_BLOCK_BYTES):
                expanded.write(block)
                limits.check_size(expanded.tell())
    except (OSError, EOFError, InflateError) as error:
        raise ForewarnError(f"the gzip file is damaged or cut off ({error})") from error
    return expanded.getvalue()


def _read_parquet(
    name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
) -> Recording:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(data))
        limits.check_columns(file.metadata.num_columns)
        limits.check_size(file.metadata.num_rows * file.metadata.num_columns * 4)
        if dashlink.is_conversion(file):
            return dashlink.read_parquet(name, file, variables)
        table = structured.from_arrow(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise ForewarnError(f"the Parquet file is damaged or cut off ({error})") from error
    return read_table(name, table, variables, profiles)


def _read_characters(data: bytes) -> Table:
    try:
        lines = to_lines(data)
        if len(_CONTROL.findall(lines, 0, 4096)) > 20:
            raise NoTableError("it is binary, in no format that Forewarn reads")
        return structured.read_json(lines) if _JSON.match(lines) else read_text(lines)
    except NoTableError as error:
        if arinc.recognises(data):
            raise ForewarnError(
                "it is a raw ARINC 717 recording, which cannot be decoded without the aircraft's "
                "frame layout. Import the decoded export (CSV, Excel or Parquet) from your "
                "read-out software"
            ) from error
        raise
