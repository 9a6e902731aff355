"""Which columns of a table tell the time, and what they say."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np

from forewarn.engine.flight.recording import Note
from forewarn.engine.readers import units
from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.clock import Timeline
from forewarn.engine.readers.names import match_columns
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.stamps import (
    DAY_S,
    Stamps,
    in_utc,
    read_dates,
    read_offsets,
    read_stamps,
    with_colons,
)

_LAST_YEAR_S = 2.5e11


@dataclass(frozen=True)
class Timing:
    time: int | None = None
    unit: str = ""
    date: int | None = None
    date_order: str = ""
    utc_offset: int | None = None
    rate_hz: float | None = None  # in place of a time column
    utc: bool = False


@dataclass(frozen=True, eq=False)
class Clocks:
    stamps: Stamps
    calendar: Stamps | None = None  # dates beside a clock that has none


def find_timing(origin: Origin) -> Timing:
    table, settings = origin.table, origin.dialect.settings
    matches = match_columns(origin.dialect, table.names)
    time, date, offset = (
        next((m for m in matches.get(role, ()) if not table.columns[m.columns[0]].is_empty), None)
        for role in ("time", "date", "utc_offset")
    )
    timing = Timing(
        date=date.columns[0] if date else None,
        date_order=origin.date_order,
        utc_offset=offset.columns[0] if offset else None,
        utc=settings.get("date_is_utc", False),
    )
    if time:
        column = table.columns[time.columns[0]]
        utc = timing.utc or bool(re.search("(?i)utc|gmt", column.header + column.unit))
        stated = column.unit if units.usual(column.unit, "s") else ""
        unit = stated or time.unit or time.rule.unit or ""
        return replace(timing, time=time.columns[0], unit=unit, utc=utc)
    clock = next((at for at, column in enumerate(table.columns) if _shows_time(column)), None)
    return replace(timing, time=clock, rate_hz=settings.get("rate_hz") if clock is None else None)


def _shows_time(column: Column) -> bool:
    if not column.is_text or column.is_empty:
        return False
    cells = column.cells.drop_null()
    first, last = cells[0].as_py(), cells[-1].as_py()
    return first != last and bool(re.search(r"\d:\d\d:\d\d", first))


def read_clocks(table: Table, timing: Timing) -> Clocks:
    if timing.time is None:
        return Clocks(Stamps(np.arange(table.rows) / (timing.rate_hz or 1), unit="s"))
    column = with_colons(table.columns[timing.time])
    stamps = read_stamps(column, timing.unit or timing.date_order)
    calendar = None
    if timing.date is not None and timing.date != timing.time and not stamps.dated:
        calendar = read_dates(table.columns[timing.date], timing.date_order)
        if not calendar.dated or np.isnan(calendar.seconds).all():
            calendar = None
        elif stamps.of_day:
            seconds = np.floor(calendar.seconds / DAY_S) * DAY_S + stamps.seconds
            stamps, calendar = replace(calendar, seconds=seconds, unit=stamps.unit), None
    if stamps.dated and stamps.zone_s is None:
        if timing.utc:
            stamps = replace(stamps, zone_s=0.0)
        elif timing.utc_offset is not None:
            stamps = in_utc(stamps, read_offsets(table.columns[timing.utc_offset]))
    if calendar and timing.utc:
        calendar = replace(calendar, zone_s=0.0)
    return Clocks(stamps, calendar)


def find_start(clocks: Clocks, timeline: Timeline) -> tuple[datetime | None, list[Note]]:
    """When the first row was written, with a note if the order of day and month is a guess."""
    dated, start_s = clocks.stamps, timeline.origin_s
    if clocks.calendar:
        dated = clocks.calendar
        row = int(np.argmax(~np.isnan(dated.seconds)))
        start_s = round(dated.seconds[row] - timeline.time_s[row])
    if not dated.dated or not 0 <= start_s < _LAST_YEAR_S:
        return None, []
    started = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=round(start_s, 3))
    if dated.zone_s is None or abs(dated.zone_s) >= DAY_S:
        started = started.replace(tzinfo=None)
    else:
        started = started.astimezone(timezone(timedelta(seconds=dated.zone_s)))
    if dated.other_date is None:
        return started, []
    text = (
        f"The date is read as {started:%d %B %Y}, but could be {dated.other_date:%d %B %Y}. "
        "Write dates as year-month-day, with the whole year, to settle it."
    )
    return started, [Note("doubtful", text)]
