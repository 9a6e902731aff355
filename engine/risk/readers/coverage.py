"""Which months a list speaks for. In those, no event means a quiet month."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby, pairwise
from typing import Final

from forewarn.engine.readers.wording import count
from forewarn.engine.risk.index import UNLIKELY_SILENCE, MonthStatus
from forewarn.engine.risk.months import days_in, month_name, month_of, months_from, span_name
from forewarn.engine.risk.readers.contents import Contents, MonthRecord
from forewarn.engine.risk.readers.lulls import (
    NO_MERE_SEASON,
    Counts,
    are_thin,
    is_lull,
    is_seasonal,
)

_SILENT_DAYS, _WEEKEND_DAYS = 7, 2
_FEWEST_TO_COMPARE: Final = 3
_UNLIKELY_AT_AN_END: Final = 7  # events expected, of which none came
_HOLE_MONTHS, _LONGEST_QUIET = 3, 36
_MOST_STRAYS: Final = 3  # months, at either end


def cover(contents: Contents, latest: date) -> None:
    """Adds the months from the first event to the last."""
    days = defaultdict(list)
    for event in (event for events in contents.lists for event in events):
        days[month_of(event.day)].append(event.day.day)
    if not days:
        return
    listed = months_from(min(days), max(days))
    for month in sorted(_strays(days, latest)):
        contents.notes.append(
            f"{month_name(month)} has only {count(len(days.pop(month)), 'event')} and stands apart "
            "from the rest of the list, as a mistyped date would. It is taken as unfinished, and "
            "any empty months beside it as missing: mark them as complete if they were quiet."
        )
    months = months_from(min(days), max(days))
    spans = [[event.day.year for event in events] for events in contents.lists if events]
    years = {year for span in spans for year in range(min(span), max(span) + 1)}
    # The list does not speak for a stray's month, whose events alone then make it unfinished.
    status: dict[str, MonthStatus] = dict.fromkeys(listed, "missing")
    status.update((month, "complete") for month in months if int(month[:4]) in years)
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


def _strays(days: Mapping[str, list[int]], latest: date) -> set[str]:
    """The months that have nothing but a few mistyped dates: beyond either end, or in a hole."""
    eventful = sorted(days)
    counts = {month: len(days.get(month, ())) for month in months_from(eventful[0], eventful[-1])}
    strays: set[str] = set()
    cuts = _ends_early(eventful[:-14:-1], days, latest), _begins_late(eventful[:13], days)
    for is_cut in cuts:
        beyond = set(_beyond_the_end(counts))
        # A list that is merely cut within its last month may be taken up there by another.
        if is_cut and len(beyond) == 1:
            beyond.clear()
        strays |= beyond & days.keys()
        counts = {month: counts[month] for month in reversed(counts) if month not in beyond}
    return strays | _in_holes(counts)


def _beyond_the_end(counts: Counts) -> list[str]:
    """The months after the last that the list really covers. `counts` may run either way."""
    months = list(counts)
    eventful = [at for at, month in enumerate(months) if counts[month]]
    for end, stray in pairwise(eventful[-_MOST_STRAYS - 1 :]):
        body, lull, beyond = (
            {month: counts[month] for month in some}
            for some in (months[: end + 1], months[end + 1 : stray + 1], months[end + 1 :])
        )
        far = len(lull) > _LONGEST_QUIET + 1 and sum(body.values()) > sum(beyond.values())
        if are_thin(beyond, body) and (far or is_lull(lull, body)):
            return list(beyond)
    return []


def _in_holes(counts: Counts) -> set[str]:
    months = list(counts)
    eventful = [at for at, month in enumerate(months) if counts[month]]
    found = set()
    for left, stray, right in zip(eventful, eventful[1:], eventful[2:], strict=False):
        if right - left > _HOLE_MONTHS + 1:
            before, lull, after = (
                {month: counts[month] for month in some}
                for some in (months[: left + 1], months[left + 1 : right], months[right:])
            )
            if is_lull(lull, before) and is_lull(lull, after):
                found.add(months[stray])
    return found


def _hole(
    months: Sequence[str], counts: list[int], first: int, last: int, status: dict[str, MonthStatus]
) -> str | None:
    """A long silence in a busy register is a hole in the file, and no run of quiet months."""
    sides = (counts[max(first - 6, 0) : first], counts[last + 1 : last + 7])
    usual, length = min(sum(side) / len(side) for side in sides), last - first + 1
    if usual * length < UNLIKELY_SILENCE and length <= _LONGEST_QUIET:
        return None
    by_month, quiet = dict(zip(months, counts, strict=True)), months[first : last + 1]
    if is_seasonal(dict.fromkeys(quiet, 0), by_month, usual):
        return None
    span = span_name(months[first], months[last])
    if length == 1 or (length < _HOLE_MONTHS and usual * length < NO_MERE_SEASON):
        return (
            f"There are no events in {span}, where about {usual:.0f} a month are usual. That "
            "counts as zero: mark it as missing if nothing was recorded."
        )
    status.update(dict.fromkeys(quiet, "missing"))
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
