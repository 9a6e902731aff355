"""Dates as people write them. A whole column settles what one cell leaves open."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Final
from unicodedata import normalize

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.mapping import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from forewarn.engine.risk.months import EARLIEST_YEAR
from forewarn.engine.risk.readers.wordings import folded, vocabulary

_EXCEL_EPOCH: Final = date(1899, 12, 30)
_TIME = re.compile(
    r"(?i)(?:[\s,T]+|^)(?:at )?\d{1,2}:\d\d(?::[\d.,]+)?\s*(?:[ap]m)?\s*(?:Z|UTC|GMT|[-+][\d:]+)?"
)
# Among months, "Mar-12" is one of 2012. Among days, it is one whose year a spreadsheet has hidden.
_NO_YEAR = re.compile(r"[^\W\d]+\W*\d\d?|\d\d?\W*[^\W\d]+\.?")
_SHORT = re.compile(r"(\d\d)([-/. ])(\d\d)\2(\d\d)")
_FILLERS: Final = {"m", "年", "月"}  # as in 2020M01


class AmbiguousDatesError(ForewarnError):
    """No date shows which of its parts comes first."""


def read_dates(
    texts: Iterable[str], order: str | None, monthly: bool = False
) -> tuple[dict[str, date | None], str | None]:
    """Each text's date, and the order of day and month where that mattered.

    `order` decides only where the dates themselves do not. A month alone gives its first day.
    """
    bare = _without_times(texts)
    if (order in (None, YEAR_FIRST)) and (example := _could_begin_with_year(bare.values(), order)):
        if order is None:
            raise AmbiguousDatesError(f"{example} could begin with its year or end with it")
        full = {text: _SHORT.sub(_year_last, own) for text, own in bare.items()}
        return {text: _date(own, True) for text, own in full.items()}, order
    order = None if order == YEAR_FIRST else order
    readings = {
        text: (None, None)
        if _NO_YEAR.fullmatch(text) and not monthly
        else (_date(own, True), _date(own, False))
        for text, own in bare.items()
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


def _without_times(texts: Iterable[str]) -> dict[str, str]:
    bare = {
        text: _TIME.sub("", normalize("NFKC", text[:80])).strip(" '")
        for text in dict.fromkeys(texts)
    }
    # Six digits are a year and a month, unless several of them cannot be.
    packed = {text: own for text, own in bare.items() if re.fullmatch(r"\d{6}", own)}
    if sum(not _date(own, True) for own in packed.values()) > len(packed) / 20:
        bare |= {text: f"{own[:2]}-{own[2:4]}-{own[4:]}" for text, own in packed.items()}
    return bare


def _could_begin_with_year(texts: Iterable[str], order: str | None) -> str | None:
    """An example, where that holds. In a register, years vary less than days of the month do."""
    short = [match for text in texts if (match := _SHORT.fullmatch(text))]
    days = [_date(_year_last(match), True) for match in short]
    if sum(bool(day and day <= date.today()) for day in days) <= 0.9 * len(days):
        return None
    firsts, lasts = ({int(match[at]) for match in short} for at in (1, 4))
    wider = max(lasts) - min(lasts) - max(firsts) + min(firsts)
    # A day that is always 1 stands for its month. Between dashes, the year often comes first.
    likely = lasts == {1} or (firsts != {1} and (wider > 0 or (wider == 0 and short[0][2] == "-")))
    return short[0][0] if likely or order == YEAR_FIRST else None


def _year_last(short: re.Match[str]) -> str:
    return f"{short[4]}-{short[3]}-{short[1]}"


def _doubt(readings: dict[str, tuple[date | None, date | None]], mixed: bool) -> str:
    if mixed:
        examples = (next(t for t, pair in readings.items() if not pair[side]) for side in (1, 0))
        return "some dates have the day first ({}) and others the month ({})".format(*examples)
    text, pair = next(iter(readings.items()))
    first, second = (f"{day.day} {day:%B}" for day in pair if day)
    return f"{text} could be {first} or {second}, and no other date settles it"


def _date(text: str, day_first: bool) -> date | None:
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
    words = [folded(word) for word in re.findall(r"[^\W\d_]+", text)]
    # The last, since a weekday comes first, and Tuesday is "mar" in several languages.
    named = next(filter(None, map(vocabulary("months").get, reversed(words))), None)
    match re.findall(r"\d+", text), named:
        case [year], str(month):
            return year, month, "1"
        case [one, other], str(month):
            return (one, month, other) if len(one) == 4 else (other, month, one)
        case [_, _], None if not _FILLERS.issuperset(words):
            return None  # a quarter, a week, a subtotal, or a day of a month that is not known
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
