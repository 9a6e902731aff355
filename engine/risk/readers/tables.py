"""Finds the tables in a file, as rows of text that keep their line numbers."""

import csv
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Final

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.header import VALUE, make_headings
from forewarn.engine.readers.sources import ZIP_ERRORS, holds_workbook, scan, unpacked_size
from forewarn.engine.readers.text import to_lines
from forewarn.engine.readers.workbook import every_sheet
from forewarn.engine.risk.readers.contents import MAX_BYTES, UnreadRow
from forewarn.engine.risk.readers.wordings import target_of

MAX_ROWS: Final = 500_000
MAX_CELLS: Final = 20_000_000
_SEPARATORS, _HEAD_ROWS, _SHOWN = ",;\t|", 50, 160
Row = tuple[int, list[str]]  # its line, and its cells
_Sheet = tuple[str, Iterable[Row], str | None]  # with its name and its decimal mark


@dataclass(frozen=True)
class Table:
    name: str
    headers: list[str]
    rows: list[Row]  # each at least as long as `headers`
    decimal_mark: str | None  # where the kind of file tells

    def column(self, header: str) -> list[str]:
        at = self.headers.index(header)
        return [cells[at] for _, cells in self.rows]

    def unread(self, row: Row, reason: str) -> UnreadRow:
        return UnreadRow(self.name, row[0], ", ".join(filter(None, row[1]))[:_SHOWN], reason)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ForewarnError(
            f"it holds more than a register's limit of {MAX_BYTES // 2**20} MiB. Split it up"
        )


def find_tables(path: Path) -> list[Table]:
    """Of a file, its sheets, or the files in a zip or folder."""
    if path.is_file():
        check_size(path.stat().st_size)
    if path.is_file() and zipfile.is_zipfile(path):
        with suppress(*ZIP_ERRORS, OSError), zipfile.ZipFile(path) as archive:  # `scan` names those
            check_size(unpacked_size(archive) // 4)
    tables, size = [], 0
    for source in scan(path):
        if source.problem:
            raise ForewarnError(source.problem)
        check_size(size := size + len(source.data))
        # A short list is no recording, but it is what is wanted here. Notes come without data.
        is_workbook = holds_workbook(source.data)
        sheets = (
            _sheets(source.name, source.data) if is_workbook else _text(source.name, source.data)
        )
        tables += [table for sheet in sheets if (table := _table(*sheet))]
    if not tables:
        raise ForewarnError("it holds no table with a row of column names and rows under it")
    return tables


def _sheets(name: str, data: bytes) -> Iterator[_Sheet]:
    sheets = every_sheet(data, MAX_CELLS)
    for title, rows in sheets.items():
        label = f"{name}, sheet “{title}”" if len(sheets) > 1 else name
        yield label, enumerate(([_as_text(cell) for cell in row] for row in rows), 1), "."


def _as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _text(name: str, data: bytes) -> Iterator[_Sheet]:
    text = to_lines(data).decode().replace("\0", "").rstrip()
    _check_rows(text.count("\n") // 4)  # leaving room for empty rows, and cells of several lines
    lines = text.split("\n")

    def regularity(separator: str) -> tuple[int, int]:
        head = filter(None, lines[: 20 * _HEAD_ROWS])
        widths = Counter(line.count(separator) for line in islice(head, _HEAD_ROWS))
        named = max(
            sum(map(bool, map(target_of, line.split(separator)))) for line in lines[:_HEAD_ROWS]
        )
        return named, max((rows for width, rows in widths.items() if width), default=0)

    separator = max(_SEPARATORS, key=regularity)
    yield name, _records(lines, separator), "." if separator == "," else None


def _records(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """A quote that is never properly closed is only a character, and swallows no later rows."""
    at = 0
    while at < len(lines):
        cells, used = lines[at].split(separator), 1
        if '"' in lines[at]:
            ahead = (f"{line}\n" for line in lines[at : at + 4 * _HEAD_ROWS])
            reader = csv.reader(ahead, delimiter=separator, skipinitialspace=True, strict=True)
            try:
                cells, used = next(reader), reader.line_num
            except csv.Error:
                cells = [cell.strip().strip('"') for cell in cells]
        yield at + 1, cells
        at += used


def _table(name: str, records: Iterable[Row], decimal_mark: str | None) -> Table | None:
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in records)
    rows = list(islice((row for row in stripped if any(row[1])), MAX_ROWS + _HEAD_ROWS + 1))
    if len(rows) < 2:
        return None
    at = max(range(min(len(rows) - 1, _HEAD_ROWS)), key=lambda at: _rank(rows[at][1]))
    names = rows[at][1]
    if sum(map(bool, names)) < 2:
        return None
    headers = [heading.header for heading in make_headings(names)[0]]
    _check_rows(len(rows) - at - 1)
    _check_cells(len(headers) * len(rows))
    padding = [""] * len(headers)
    body = [(n, cells + padding[len(cells) :]) for n, cells in rows[at + 1 :] if cells != names]
    return Table(name, headers, body, decimal_mark) if body else None


def _check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise ForewarnError(f"it has more than a register's limit of {MAX_ROWS:,} rows")


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise ForewarnError(f"it has more than a register's limit of {MAX_CELLS:,} cells")


def _rank(cells: list[str]) -> tuple[bool, bool, int]:
    """The header is the fullest row of words, and best one with names that are known."""
    filled = [cell for cell in cells if cell]
    wordy = len(filled) > 1 and not any(map(VALUE.fullmatch, filled))
    return wordy and len({*map(target_of, filled)} - {None}) > 1, wordy, len(filled) * wordy
