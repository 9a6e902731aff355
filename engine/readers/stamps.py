"""Reads times and dates, however they are spelled, as seconds."""

import re
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from forewarn.engine.arrays import Floats
from forewarn.engine.readers import units
from forewarn.engine.readers.cells import Column, distinct
from forewarn.engine.readers.mapping import DATE_ORDERS, DAY_FIRST, MONTH_FIRST, YEAR_FIRST

DAY_S = 86_400
_EXCEL_EPOCH_DAYS = 25_569
_EXCEL_DAYS = (20_000, 80_000)
_UNIX_S = (1e8, 1e10)
_NO_YEAR = datetime(1904, 1, 1)  # for `4-Mar`: a leap year, and too early to count as a date
_MOST_DATES = 1000  # a column with more is not the date of one recording
_CLOCK = (
    r"(?i)^\s*(?P<date>.*?)[\sT,]*(?P<h>\d{1,3}):(?P<m>\d\d(?:[.,]\d+)?)"
    r"(?::(?P<s>\d\d?(?:[.,]\d+)?))?\s*(?P<half>[ap]m)?\s*(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?\s*$"
)
_SHORT_DASHED = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
_DOTTED_CLOCK = r"(^|[\sT])(\d\d?)\.(\d\d)\.(\d\d(?:[.,]\d+)?\s*)$"
_OFFSET = re.compile(r"([-+]?)(\d\d?):?(\d\d)?(:00)?")


@dataclass(frozen=True, eq=False)
class Stamps:
    seconds: Floats  # NaN where a row has none
    dated: bool = False  # counted from 1970
    zone_s: float | None = None  # known only where `seconds` are in UTC
    of_day: bool = False  # starts again at midnight
    unit: str | None = ""  # of a numeric column; None where it cannot be told
    other_date: datetime | None = None  # the first date, if its parts were in another order


def read_stamps(column: Column, unit: str) -> Stamps:
    """`unit` is that of a number, or the order of day and month; where empty, it is worked out."""
    if column.is_text:
        if (seconds := _plain_clock(column.cells)) is not None:
            return Stamps(seconds, of_day=True)
        if pc.any(pc.match_substring(column.cells, ":")).as_py():
            return _written_clock(column.cells, unit)
        if column.decoded.labels or column.decoded.unreadable > len(column.cells) / 2:
            return _dates(column.cells, unit)
    return _numbers(column.values, units.usual(unit, "s") or "")


def with_colons(column: Column) -> Column:
    """For a column of times, which some countries write as 08.22.54."""
    if column.is_text and not column.is_empty:
        latest = column.cells.drop_null()[-1].as_py()
        if re.search(_DOTTED_CLOCK, latest):
            cells = pc.replace_substring_regex(column.cells, _DOTTED_CLOCK, r"\1\2:\3:\4")
            return replace(column, cells=cells)
    return column


def read_dates(column: Column, order: str) -> Stamps:
    """Like `read_stamps`, for a column in which a bare number is a date."""
    if _within(column.values, (19_000_000, 22_000_000)):
        digits = pa.array(column.values, from_pandas=True).cast(pa.int64(), safe=False)
        return _dates(digits.cast(pa.string()), order)
    return read_stamps(column, "d" if _within(column.values, _EXCEL_DAYS) else order)


def read_offsets(column: Column) -> Floats:
    """Offsets from UTC, as `-05:00` or in hours. NaN where it is neither."""
    if not column.is_text:
        return np.where(np.abs(column.values) <= 14, column.values * 3600, np.nan)
    texts, codes = distinct(column.cells)
    return np.array([*map(_offset_s, texts), np.nan])[codes]


def _offset_s(text: str) -> float:
    if text.upper() in ("Z", "UTC", "GMT"):
        return 0.0
    if not (match := _OFFSET.fullmatch(text)):
        return np.nan
    return (int(match[2]) * 3600 + int(match[3] or 0) * 60) * (-1 if match[1] == "-" else 1)


def _within(values: Floats, bounds: tuple[float, float]) -> bool:
    return bool(np.count_nonzero((values > bounds[0]) & (values < bounds[1])) > len(values) / 2)


def _numbers(values: Floats, unit: str) -> Stamps:
    if not unit and _is_packed_clock(values):
        hours, rest = np.divmod(values, 10_000)
        return Stamps(hours * 3600 + rest // 100 * 60 + rest % 100, of_day=True)
    unit = unit or _unit_by_size(values)
    scale = units.scale(unit or "s", "s")
    if unit == "d":
        dated = _within(values, _EXCEL_DAYS)
        seconds = np.round((values - _EXCEL_EPOCH_DAYS * dated) * DAY_S, 3)
        return Stamps(seconds, dated, of_day=not dated, unit=unit)
    seconds = values * scale
    dated = _within(seconds, _UNIX_S)
    return Stamps(seconds, dated, 0.0 if dated else None, unit=unit or None)


def _is_packed_clock(values: Floats) -> bool:
    """Satellite receivers write 12:34:56 as 123456, which leaps by 40 every minute."""
    known = values[~np.isnan(values)]
    fits = (known % 100 < 60) & (known % 10_000 < 6000) & (known >= 0) & (known < 240_000)
    steps = np.diff(known)
    return bool(fits.all() and ((steps > 40) & (steps < 45)).any() and np.median(steps) < 5)


def _unit_by_size(values: Floats) -> str:
    """Only one unit makes a date of this century, or a rate that a recorder has."""
    steps = np.abs(np.diff(values[~np.isnan(values)]))
    step = np.median(steps[steps > 0]) if steps.any() else 1.0
    for unit, scale in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1.0)):
        if _within(values, (6e8 * scale, 5e9 * scale)) and step < 100 * scale:
            return unit
    for unit, low, high in (("d", 0, 2e-4), ("s", 1e-3, 8), ("ms", 20, 8e3), ("µs", 2e4, 8e6)):
        if low <= step <= high:
            return unit
    return ""


def _plain_clock(cells: pa.Array) -> Floats | None:
    """The usual `hh:mm:ss`, from its bytes: a pattern takes as long as the rest of the file."""
    present = pc.ascii_trim_whitespace(cells.drop_null())
    if not pc.all(pc.equal(pc.binary_length(present), 8)).as_py():
        return None
    digits = np.frombuffer(present.buffers()[2], np.uint8, 8 * len(present)).reshape(-1, 8) - 48
    if not ((digits[:, [2, 5]] == 10).all() and (digits[:, [0, 1, 3, 4, 6, 7]] < 10).all()):
        return None
    seconds = np.full(len(cells), np.nan)
    weights = np.array([36_000.0, 3600, 0, 600, 60, 0, 10, 1])
    seconds[cells.is_valid().to_numpy(zero_copy_only=False)] = digits @ weights
    return seconds


def _written_clock(cells: pa.Array, order: str) -> Stamps:
    parts = pc.extract_regex(cells, _CLOCK)

    def part(name: str) -> pa.Array:
        text = pc.struct_field(parts, name)
        return pc.if_else(pc.equal(text, ""), None, text)

    def number(name: str) -> Floats:
        text = pc.replace_substring(part(name), ",", ".")
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))

    hours, minutes, seconds = number("h"), number("m"), np.nan_to_num(number("s"))
    if (half := part("half")).null_count < len(half):
        afternoon = pc.fill_null(pc.starts_with(half, "p", ignore_case=True), False)
        hours = hours % 12 + 12 * afternoon.to_numpy(zero_copy_only=False)
    clock = hours * 3600 + minutes * 60 + seconds
    if (dates := part("date")).null_count == len(dates):
        # Two fields that change every few rows are minutes and seconds, as Excel shortens them.
        brisk = np.count_nonzero(np.diff(minutes)) > len(minutes) / 30
        if part("s").null_count == len(cells) and brisk:
            return Stamps(hours * 60 + minutes)
        return Stamps(clock, of_day=True)
    days = _dates(dates, order)
    stamps = replace(days, seconds=days.seconds + clock)
    return in_utc(stamps, read_offsets(Column("", "", "", part("zone"))))


def in_utc(stamps: Stamps, offsets_s: Floats) -> Stamps:
    known = np.flatnonzero(~np.isnan(offsets_s))
    if not known.size:
        return stamps
    if known.size < len(offsets_s):
        offsets_s = offsets_s[
            known[(known.searchsorted(range(len(offsets_s)), "right") - 1).clip(0)]
        ]
    return replace(stamps, seconds=stamps.seconds - offsets_s, zone_s=float(offsets_s[0]))


def _dates(cells: pa.Array, order: str) -> Stamps:
    texts, codes = distinct(cells)
    texts = [text if number < _MOST_DATES else "" for number, text in enumerate(texts)]
    orders = [order] if order in DATE_ORDERS else [DAY_FIRST, MONTH_FIRST]
    readings = [np.array([_day(text, one) for text in texts]) for one in orders]
    if len(orders) > 1 and any(map(_SHORT_DASHED.match, texts)):
        year_first = np.array([_day(text, YEAR_FIRST) for text in texts])
        readings += [] if (year_first > time.time() + DAY_S).any() else [year_first]
    days, *rivals = sorted(readings, key=_spread)
    dotted = all("/" not in text and "-" not in text for text in texts)
    rivals = [one for one in rivals if _spread(one) == _spread(days) and not dotted]
    other = next((one for one in rivals if (np.abs(days - one) > 0).any()), days)
    differs = np.flatnonzero(np.abs(days - other) > 0)
    other_date = datetime.fromtimestamp(other[differs[0]], UTC) if differs.size else None
    return Stamps(np.append(days, np.nan)[codes], dated=True, other_date=other_date)


def _spread(days: Floats) -> float:
    known = days[~np.isnan(days)]
    return float(np.ptp(known)) if known.size else np.inf


def _day(text: str, order: str) -> float:
    if not re.search(r"\d.*\d", text):
        return np.nan
    day_first = order == DAY_FIRST and not re.match(r"\d{4}", text)
    try:
        day = parser.parse(
            text, default=_NO_YEAR, dayfirst=day_first, yearfirst=order == YEAR_FIRST, ignoretz=True
        )
    except (ValueError, ArithmeticError):  # dateutil reads a long number as a Decimal
        return np.nan
    return day.replace(tzinfo=UTC).timestamp()
