"""Which months a list speaks for. In those, no event means a quiet month."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import Final

from forewarn.engine.risk.index import UNLIKELY_SILENCE, MonthStatus
from forewarn.engine.risk.months import days_in, month_name, month_of, months_from, span_name
from forewarn.engine.risk.readers.contents import Contents, MonthRecord

_SILENT_DAYS, _WEEKEND_DAYS = 7, 2
_FEWEST_TO_COMPARE: Final = 3
_UNLIKELY_AT_AN_END: Final = 7  # events expected, of which none came
_HOLE_MONTHS, _LONGEST_QUIET = 3, 36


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
    eventful = sorted(days)
    late, early = _begins_late(eventful[:13], days), _ends_early(eventful[:-14:-1], days, latest)
    for month, why in ((months[0], late), (months[-1], early)):
        if why:
            status[month] = "unfinished"
            contents.notes.append(f"{month_name(month)} is taken as unfinished: {why}.")
    contents.months += [
        MonthRecord(
            month,
            one,
            lacks_start=bool(late) and month == months[0],
            last_day=max(days[month]) if month == months[-1] else None,
        )
        for month, one in status.items()
    ]


def _hole(
    months: Sequence[str], counts: list[int], first: int, last: int, status: dict[str, MonthStatus]
) -> str | None:
    """A long silence in a busy register is a hole in the file, and no run of quiet months."""
    sides = (counts[max(first - 6, 0) : first], counts[last + 1 : last + 7])
    rates, length = sorted(sum(side) / len(side) for side in sides), last - first + 1
    # Beside a stray date, only the busy side knows what is usual.
    stray = first == 1 or last == len(months) - 2
    usual = rates[1] if stray and length > 12 else rates[0]
    if usual * length < UNLIKELY_SILENCE and length <= _LONGEST_QUIET:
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


def _begins_late(months: Sequence[str], days: Mapping[str, list[int]]) -> str | None:
    """Of the first month that has events, and then some that follow it."""
    silences = [min(days[month]) - 1 for month in months]
    if _is_cut(silences, [len(days[month]) for month in months]):
        return f"the list begins on its day {silences[0] + 1}"
    return None


def _ends_early(months: Sequence[str], days: Mapping[str, list[int]], latest: date) -> str | None:
    """Of the last month that has events, and then some that go before it."""
    if months[0] >= month_of(latest):
        return "it is not over"
    silences = [days_in(month) - max(days[month]) for month in months]
    long = silences[0] > _SILENT_DAYS and max(days[months[0]]) < min(
        (max(days[m]) for m in months[1:]), default=32
    )
    if long or _is_cut(silences, [len(days[month]) for month in months]):
        return f"the list ends on its day {max(days[months[0]])}"
    return None


def _is_cut(silences: Sequence[int], counts: Sequence[int]) -> bool:
    """In a busy register, even a few days without events at one end of a month are no chance."""
    own, *others = silences
    if len(others) < _FEWEST_TO_COMPARE or own <= max(others) + _WEEKEND_DAYS:
        return False
    return own * sum(counts[1:4]) / 91 >= _UNLIKELY_AT_AN_END
