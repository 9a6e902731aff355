"""Which months a list speaks for. In those, no event means a quiet month."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Final

from forewarn.engine.risk.index import MonthStatus
from forewarn.engine.risk.months import days_in, month_name, month_of, months_from, span_name
from forewarn.engine.risk.readers.contents import Contents, MonthRecord

_SILENT_DAYS: Final = 7
_HOLE_MONTHS, _LONGEST_QUIET = 3, 36
_UNLIKELY: Final = 15  # events expected, of which none came


def cover(contents: Contents, latest: date) -> None:
    """Adds the months from the first event to the last."""
    days = defaultdict(list)
    for event in (event for events in contents.lists for event in events):
        days[month_of(event.day)].append(event.day.day)
    if not days:
        return
    months = months_from(min(days), max(days))
    spans = [[event.day.year for event in events] for events in contents.lists if events]
    years = {year for span in spans for year in range(min(span), max(span) + 1)}
    status: dict[str, MonthStatus] = {
        month: "complete" if int(month[:4]) in years else "missing" for month in months
    }
    counts = [len(days.get(month, ())) for month in months]
    for empty, run in groupby(range(len(months)), lambda at: not counts[at]):
        first, last = (places := list(run))[0], places[-1]
        if empty and (note := _hole(months, counts, first, last, status)):
            contents.notes.append(note)
    if why := _unfinished(months[-1], [max(days[month]) for month in sorted(days)[-13:]], latest):
        status[months[-1]] = "unfinished"
        contents.notes.append(f"{month_name(months[-1])} is taken as unfinished: {why}.")
    contents.months += [MonthRecord(month, one) for month, one in status.items()]


def _hole(
    months: Sequence[str], counts: list[int], first: int, last: int, status: dict[str, MonthStatus]
) -> str | None:
    """A long silence in a busy register is a hole in the file, and no run of quiet months."""
    sides = (counts[max(first - 6, 0) : first], counts[last + 1 : last + 7])
    rates, length = sorted(sum(side) / len(side) for side in sides), last - first + 1
    # Beside a stray date, only the busy side knows what is usual.
    stray = first == 1 or last == len(months) - 2
    usual = rates[1] if stray and length > 12 else rates[0]
    if usual * length < _UNLIKELY and length <= _LONGEST_QUIET:
        return None
    span = span_name(months[first], months[last])
    if length < _HOLE_MONTHS:
        return (
            f"There are no events in {span}, where about {usual:.0f} a month are usual. That "
            "counts as zero: mark it as missing if nothing was recorded."
        )
    status.update(dict.fromkeys(months[first : last + 1], "missing"))
    return (
        f"There are no events in {span}, which is too long to be chance. Those months are taken as "
        "missing: mark them as complete if they were quiet."
    )


def _unfinished(month: str, last_days: list[int], latest: date) -> str | None:
    """From the day of the last event in each of the last months that have one."""
    *before, last = last_days
    if month >= month_of(latest):
        return "it is not over"
    if days_in(month) - last > _SILENT_DAYS and last < min(before, default=32):
        return f"the list ends on its day {last}"
    return None
