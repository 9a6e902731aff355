"""Spreadsheets. A sheet is read as the text it would be saved as, so both get the same repairs."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers import limits
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.sources import ZIP_ERRORS
from forewarn.engine.readers.text import read_text

_MOST_CELLS = 100_000_000  # a sheet is held as a full rectangle, however empty
_FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d{1,10})"[^>/]*>')
_BLOCK_BYTES, _LONGEST_TAG = 2**22, 256


@contextmanager
def open_workbook(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        if data.startswith(b"PK"):
            _check_zip(data)
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except BaseException as error:
        # Some damage makes Calamine panic, which is no Exception and has no class to import.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise ForewarnError(f"it cannot be opened as a workbook ({error})") from error
        raise


def _check_zip(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_extent(archive)
    except (*ZIP_ERRORS, OSError) as error:
        raise ForewarnError(f"it is damaged or cut off ({error})") from error


def check_extent(archive: zipfile.ZipFile) -> None:
    """By the cells, since the size that a sheet states is optional and often wrong.

    Calamine ends the process when it cannot allocate the rectangle.
    """
    limits.check_size(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                columns, rows = _extent(sheet)
            limits.check_columns(columns)
            if columns * rows > _MOST_CELLS:
                raise ForewarnError(f"a sheet spans more than {_MOST_CELLS:,} cells")


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    columns, rows, tail = 0, 0, b""
    while block := sheet.read(_BLOCK_BYTES):
        if cells := _FILLED_CELL.findall(tail + block):
            letters, numbers = map(set, zip(*cells, strict=True))
            last = max(letters, key=lambda name: (len(name), name))[:7]
            columns = max(columns, sum((c - 64) * 26**at for at, c in enumerate(reversed(last))))
            rows = max(rows, *map(int, numbers))
        tail = block[-_LONGEST_TAG:]
    return columns, rows


def read_workbook(data: bytes) -> Table:
    text = io.StringIO()
    with open_workbook(data) as workbook:
        sheets = (
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        )
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
        if sheet is None or not sheet.height:
            raise ForewarnError("it is empty")
        csv.writer(text, lineterminator="\n").writerows(sheet.iter_rows())
    table = read_text(text.getvalue().encode())
    if len(workbook.sheet_names) > 1:
        table.notes.append(Note("assumed", f"Only the largest sheet, '{sheet.name}', was read."))
    return table
