"""Finds the names and units among the first rows of a table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers import limits, units
from forewarn.engine.readers.assignment import unique_name
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.names import is_known, split_unit
from forewarn.engine.readers.wording import listing

# A number, a date or a time.
VALUE = re.compile(r"[-+−(]?[.,]?\d[-+\d\s.,:/'eETZ)]*")
# But not a spreadsheet's error, such as #DIV/0!
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|N/A$)")


class NoTableError(ForewarnError):
    pass


@dataclass(frozen=True)
class Heading:
    header: str  # as written, and unique in its table
    name: str
    unit: str


@dataclass(frozen=True)
class Header:
    headings: list[Heading]
    above: list[list[str]]
    below: list[list[str]]
    notes: list[Note]

    @property
    def rows(self) -> int:
        return len(self.above) + 1 + len(self.below)


def find_header(rows: Sequence[list[str]]) -> Header:
    """`rows` are stripped cells, from the first line of the file to some way into its data."""
    limits.check_columns(max(map(len, rows)))
    candidates = [at for at, row in enumerate(rows) if _is_wordy(row)]
    if not candidates:
        raise NoTableError("it has no row of column names")
    at = max(candidates, key=lambda at: _rank(rows[at]))
    end = next((row for row in range(at + 1, len(rows)) if is_data(rows[row])), None)
    if end is None:
        raise NoTableError("it has no rows of numbers under a row of column names")
    above, below = list(rows[:at]), list(rows[at + 1 : end])
    beside = [row for row in below if any(row)][:2] + [row for row in above if any(row)][-1:]
    unit_row = next((row for row in beside if _is_units(row)), [])
    width = Counter(len(row) for row in rows[end:] if is_data(row)).most_common(1)[0][0]
    named = max(column for column, name in enumerate(rows[at]) if name) + 1
    names = (rows[at] + [""] * width)[: max(width, named)]
    headings, notes = make_headings(names, unit_row)
    return Header(headings, above, below, notes)


def make_headings(
    names: Sequence[str], unit_row: Sequence[str] = ()
) -> tuple[list[Heading], list[Note]]:
    limits.check_columns(len(names))
    headings = []
    taken: set[str] = set()
    repeated: dict[str, None] = {}
    for column, written in enumerate(names):
        written = " ".join(unicodedata.normalize("NFKC", written).lstrip("#").split())
        name, unit = split_unit(written)
        if column < len(unit_row) and not units.is_unit(unit):
            unit = unit_row[column].strip("#()[]- ") or unit
        if written in taken:
            repeated[written] = None
        header = unique_name(written or f"column {column + 1}", taken)
        taken.add(header)
        headings.append(Heading(header, name or header, unit.strip("-")))
    if not repeated:
        return headings, []
    text = (
        f"More than one column is called {listing(list(repeated))}. All are kept, the later ones "
        "with a number added, and the first is the one that is analysed."
    )
    return headings, [Note("doubtful", text)]


def is_data(row: list[str]) -> bool:
    return any(map(VALUE.fullmatch, row)) and not _COMMENT.match(row[0]) and not _is_units(row)


def _is_wordy(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    if len(filled) < 2 or all(map(VALUE.fullmatch, filled[:2])):
        return False
    return sum(1 for cell in filled if VALUE.fullmatch(cell)) <= len(filled) / 4


def _rank(row: list[str]) -> tuple[bool, int, bool]:
    general = load_dialect("table")
    names = {cell for cell in row if cell and "=" not in cell and not units.is_unit(cell)}
    known = not _is_units(row) and any(is_known(general, split_unit(cell)[0]) for cell in row)
    return known, len(names), not row[0].startswith("#")


def _is_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell.strip("-")]
    if not filled or VALUE.fullmatch(filled[0]):
        return False
    found = sum(
        (cell[0] in "([" and not VALUE.fullmatch(cell)) or units.is_unit(cell) for cell in filled
    )
    return found >= 0.4 * len(filled)
