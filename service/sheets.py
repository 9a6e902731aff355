"""Tables as CSV or Excel files, in which text stays text."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from forewarn.db import store
from forewarn.engine.errors import ForewarnError

Cell = str | float | bool | date | None

SHEET_FORMATS = (".csv", ".xlsx")
PROTECTED = "Protected safety data"
PROTECTED_USE = "For improving safety only: not for discipline, prosecution or publication."
EXCEL_ROWS = 1_048_575  # beneath the headings
_WIDTHS = (12, 60)


@dataclass(frozen=True)
class Sheet:
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]  # read once, so that they need not fit in memory


def write_sheets(path: Path, sheets: Mapping[str, Sheet], *, notice: Sequence[str] = ()) -> int:
    """In the format of the file's extension. Gives the number of rows of the first sheet.

    A CSV file holds that sheet alone. A workbook ends with one that has the lines of `notice`.
    """
    if (suffix := path.suffix.lower()) not in SHEET_FORMATS:
        raise ForewarnError(f"{path}: its extension must be {' or '.join(SHEET_FORMATS)}.")
    with writing_output(path) as partial:
        if suffix == ".csv":
            return _write_csv(partial, next(iter(sheets.values())))
        about = {"About": Sheet(notice[:1], [[line] for line in notice[1:]])} if notice else {}
        return _write_excel(partial, {**sheets, **about})


@contextmanager
def writing_output(path: Path) -> Iterator[Path]:
    """Like `store.writing`, for a file that the user named."""
    if not path.parent.is_dir():
        raise ForewarnError(f"{path}: the folder {path.parent} does not exist.")
    try:
        with store.writing(path) as partial:
            yield partial
    except OSError as error:
        raise ForewarnError(f"{path} cannot be written: {error.strerror}.") from error


def inert(text: str) -> str:
    """For a CSV file: a spreadsheet would run text that begins like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _write_csv(path: Path, sheet: Sheet) -> int:
    count = 0
    # Without the byte order mark, Excel garbles every "°".
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(inert, sheet.headers))
        for row in sheet.rows:
            writer.writerow([inert(cell) if isinstance(cell, str) else cell for cell in row])
            count += 1
    return count


def _write_excel(path: Path, sheets: Mapping[str, Sheet]) -> int:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        counts = [_add_sheet(book, name, sheet) for name, sheet in sheets.items()]
    return counts[0]


def _add_sheet(book: Any, name: str, sheet: Sheet) -> int:
    """Rows that one worksheet cannot hold run on into the next."""
    days, moments = (book.add_format({"num_format": f"yyyy-mm-dd{t}"}) for t in ("", " hh:mm"))
    bold = book.add_format({"bold": True})
    widths = [len(header) for header in sheet.headers]
    parts: list[Any] = []

    def begin() -> None:
        parts.append(book.add_worksheet(f"{name} {len(parts) + 1}" if parts else name))
        parts[-1].freeze_panes(1, 0)
        parts[-1].set_row(0, None, bold)
        for column, header in enumerate(sheet.headers):
            parts[-1].write_string(0, column, header)

    begin()
    count = 0
    for cells in sheet.rows:
        if count and not count % EXCEL_ROWS:
            begin()
        part, row = parts[-1], count % EXCEL_ROWS + 1
        count += 1
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                part.write_string(row, column, cell)
                widths[column] = max(widths[column], len(cell))
            elif isinstance(cell, date):
                part.write_datetime(row, column, cell, moments if type(cell) is datetime else days)
                widths[column] = max(widths[column], 16)
            elif cell is not None and math.isfinite(cell):
                part.write(row, column, cell)
    for part in parts:
        for column, width in enumerate(widths):
            part.set_column(column, column, min(max(width + 2, _WIDTHS[0]), _WIDTHS[1]))
    return count
