"""Spreadsheets. A sheet is read as the text it would be saved as, so both get the same repairs."""

import csv
import io
import re
import zipfile

from python_calamine import CalamineError, CalamineWorkbook

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers import limits
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.text import read_text

_MOST_CELLS = 100_000_000  # a sheet is held as a full rectangle, however empty
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def check_extent(archive: zipfile.ZipFile) -> None:
    limits.check_size(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                last = _LAST_CELL.search(sheet.read(4096))
            if last:
                columns = sum((c - 64) * 26**place for place, c in enumerate(reversed(last[1])))
                limits.check_columns(columns)
                if columns * int(last[2]) > _MOST_CELLS:
                    raise ForewarnError(f"a sheet spans more than {_MOST_CELLS:,} cells")


def read_workbook(data: bytes) -> Table:
    text = io.StringIO()
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = (
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        )
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        if sheet.height:
            csv.writer(text, lineterminator="\n").writerows(sheet.iter_rows())
    except CalamineError as error:
        raise ForewarnError(f"it cannot be opened as a workbook ({error})") from error
    table = read_text(text.getvalue().encode())
    if len(workbook.sheet_names) > 1:
        table.notes.append(Note("assumed", f"Only the largest sheet, '{sheet.name}', was read."))
    return table
