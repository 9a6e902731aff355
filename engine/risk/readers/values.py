"""Dates and numbers as people write them. A whole column settles what one cell leaves open."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Final
from unicodedata import normalize

from dateutil.parser import parserinfo

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import DAY_FIRST, MONTH_FIRST
from forewarn.engine.risk.months import EARLIEST_YEAR

DASHES: Final = frozenset({"", "-", "–", "—"})
_BLANKS: Final = DASHES | {"***", "null", "na", "n/a", "nan", "none", "#n/a"}
_EXCEL_EPOCH: Final = date(1899, 12, 30)
_TIME = re.compile(
    r"(?i)(?:[\s,T]+|^)(?:at )?\d{1,2}:\d\d(?::[\d.,]+)?\s*(?:[ap]m)?\s*(?:Z|UTC|GMT|[-+][\d:]+)?"
)
# Among months, "Mar-12" is one of 2012. Among days, it is one whose year a spreadsheet has hidden.
_NO_YEAR = re.compile(r"[^\W\d]+\W*\d\d?|\d\d?\W*[^\W\d]+\.?")
_NAMES = parserinfo()
_GROUPED = r"[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+"


class AmbiguousDatesError(ForewarnError):
    """Every date could have its day or its month first."""


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS


def read_dates(
    texts: Iterable[str], order: str | None, monthly: bool = False
) -> tuple[dict[str, date | None], str | None]:
    """Each text's date, and the order of day and month where that mattered.

    `order` decides only where the dates themselves do not. A month alone gives its first day.
    """
    readings = {
        text: (None, None)
        if _NO_YEAR.fullmatch(text) and not monthly
        else (_date(text, True), _date(text, False))
        for text in dict.fromkeys(texts)
    }
    open_ones = {text: pair for text, pair in readings.items() if pair[0] != pair[1]}
    proofs = Counter(
        DAY_FIRST if one else MONTH_FIRST
        for one, other in open_ones.values()
        if not (one and other)
    )
    if len(proofs) == 1 or (proofs and min(proofs.values()) <= proofs.total() / 20):
        order = proofs.most_common(1)[0][0]
    elif monthly and not proofs and open_ones:
        days = [{day.day for day in side if day} for side in zip(*readings.values(), strict=True)]
        if (len(days[0]) == 1) != (len(days[1]) == 1):
            order = DAY_FIRST if len(days[0]) == 1 else MONTH_FIRST
    if not order and not proofs and all("." in text for text in open_ones):
        order = DAY_FIRST  # nobody puts the month first between points
    if not order:
        raise AmbiguousDatesError(_doubt(open_ones, bool(proofs)))
    chosen = {text: pair[order == MONTH_FIRST] for text, pair in readings.items()}
    return chosen, order if open_ones else None


def _doubt(readings: dict[str, tuple[date | None, date | None]], mixed: bool) -> str:
    if mixed:
        examples = (next(t for t, pair in readings.items() if not pair[side]) for side in (1, 0))
        return "some dates have the day first ({}) and others the month ({})".format(*examples)
    text, pair = next(iter(readings.items()))
    first, second = (f"{day.day} {day:%B}" for day in pair if day)
    return f"{text} could be {first} or {second}, and no other date settles it"


def _date(text: str, day_first: bool) -> date | None:
    text = _TIME.sub("", normalize("NFKC", text[:80])).strip(" '")
    if re.fullmatch(r"[2-7]\d{4}(\.\d+)?", text):
        return _EXCEL_EPOCH + timedelta(int(text[:5]))
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)?", text):
        text = "-".join(filter(None, packed.groups()))
    parts = _parts(text, day_first)
    if parts is None or len(parts[0]) not in (2, 4) or max(map(len, parts[1:])) > 2:
        return None
    year, month, day = map(int, parts)
    if year < 100:
        year += 2000 if 2000 + year <= date.today().year + 10 else 1900
    try:
        return date(year, month, day) if year >= EARLIEST_YEAR else None
    except ValueError:
        return None


def _parts(text: str, day_first: bool) -> tuple[str, str, str] | None:
    """Year, month and day."""
    named = next(filter(None, map(_NAMES.month, re.findall(r"[A-Za-z]+", text))), None)
    match re.findall(r"\d+", text), named:
        case [year], int():
            return year, str(named), "1"
        case [one, other], int():
            return (one, str(named), other) if len(one) == 4 else (other, str(named), one)
        case [year, month], None if len(year) == 4:
            # A spreadsheet shortens 2012.10 to 2012.1, so that could be January or October.
            return None if text.endswith(".1") else (year, month, "1")
        case [month, year], None if len(year) == 4:
            return year, month, "1"
        case [year, month, day], None if len(year) == 4:
            return year, month, day
        case [one, other, year], None:
            return (year, other, one) if day_first else (year, one, other)
    return None


def read_numbers(header: str, texts: list[str], whole: bool) -> list[float | None]:
    """None for what is no number of zero or more. In `whole` numbers, 1,234 is over a thousand."""
    cells = [re.sub(r"[\s'’]|^\+", "", normalize("NFKC", text)) for text in texts]
    marks = {_decimal_mark(cell) for cell in cells} - {None}
    unclear = next((cell for cell in cells if re.fullmatch(_GROUPED.format(","), cell)), None)
    if unclear and not marks and not whole:
        raise ForewarnError(
            f"in the column “{header}”, the comma in {unclear} could mark decimals or thousands. "
            "Save it with decimal points and no thousands separator"
        )
    numbers: list[float | None] = []
    for cell in cells:
        mark = _decimal_mark(cell) or ("" if whole else "," if marks == {","} else ".")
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
    if not marks or re.fullmatch(_GROUPED.format(marks[-1]), cell):
        return None
    return str(marks[-1])
