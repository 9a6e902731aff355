"""Numbers as people write them. A whole table settles what one cell leaves open."""

import re
from collections.abc import Iterable
from typing import Final
from unicodedata import normalize

from forewarn.engine.errors import ForewarnError

DASHES: Final = frozenset({"", "-", "–", "—"})
_BLANKS: Final = DASHES | {"***", "null", "na", "n/a", "nan", "none", "#n/a"}
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_OTHER_MARK: Final = {".": ",", ",": "."}


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS


def mark_shown_by(counts: Iterable[str]) -> str | None:
    """The decimal mark of a table whose whole numbers have the other between their thousands."""
    marks = {grouped[1] for text in counts if (grouped := _GROUPED.fullmatch(text))}
    return _OTHER_MARK[marks.pop()] if len(marks) == 1 else None


def read_numbers(
    header: str, texts: list[str], whole: bool, usual_mark: str | None = None
) -> list[float | None]:
    """None for what is no number of zero or more. In `whole` numbers, 1,234 is over a thousand.

    `usual_mark` is the table's decimal mark, for a column that does not show its own.
    """
    cells = [re.sub(r"[\s'’]|^\+", "", normalize("NFKC", text)) for text in texts]
    marks = {_decimal_mark(cell) for cell in cells} - {None}
    unclear = next(filter(None, map(_GROUPED.fullmatch, cells)), None)
    if unclear and not (marks or whole or usual_mark):
        raise ForewarnError(
            f"in the column “{header}”, {unclear[0]} could mark decimals or thousands. "
            "Save it as an Excel workbook, or with two decimals and no thousands separator"
        )
    of_column = "" if whole else "," if (marks or {usual_mark}) == {","} else "."
    numbers: list[float | None] = []
    for cell in cells:
        mark = _decimal_mark(cell) or of_column
        digits = "".join("." if c == mark else c for c in cell if c == mark or c not in ".,")
        if clock := re.fullmatch(r"(\d+):([0-5]\d)(:00)?", cell):  # hours and minutes
            numbers.append(None if whole else int(clock[1]) + int(clock[2]) / 60)
        elif re.fullmatch(r"(\d{1,12}\.?\d*|\.\d+)([eE][-+]?0?\d)?", digits):
            numbers.append(float(digits))
        else:
            numbers.append(None)
    return numbers


def _decimal_mark(cell: str) -> str | None:
    """The last mark, unless it could set off thousands."""
    marks = re.findall(r"[.,]", cell)
    return str(marks[-1]) if marks and not _GROUPED.fullmatch(cell) else None
