"""Whether a list is a newer export of an earlier one, or another list of the same days.

Ids settle that, where they agree. Else it is judged by how much of the earlier list it repeats, and
asked about where that leaves a doubt, since either guess would falsify the index. So is an event
that was typed in, and that the list may have with other facts.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Final, Literal

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.wording import listing
from forewarn.engine.risk.months import month_name, month_of, span_name
from forewarn.engine.risk.readers.contents import Occurrence
from forewarn.service.risk.matching import Matching, facts_of, redated
from forewarn.service.risk.numbering import SharedIds, match_ids
from forewarn.service.views import counted

Overlap = Literal["replace", "add"]
_NEARLY_ALL: Final = 0.9
_RENUMBERED: Final = 5  # fewer events than this may have twins under other ids by chance


class OverlapError(ForewarnError):
    """It takes an `Overlap` to go on."""


class TypedOverlapError(OverlapError):
    """About events that were typed in, which an answer about lists must not overwrite."""


@dataclass(frozen=True)
class Overlaps:
    """What the file does, where that is in doubt."""

    lists: Overlap | None = None  # to the events of earlier files
    typed: Overlap | None = None


UNANSWERED = Overlaps()


@dataclass(frozen=True)
class Reconciled:
    rows: dict[int, Any]  # of the list's events, by their places in it
    dropped: list[Any]  # rows that the list takes out
    retyped: set[int]  # ids of rows that were typed in, and that take the list's facts


def reconcile(events: Sequence[Occurrence], rows: Sequence[Any], answers: Overlaps) -> Reconciled:
    by_id, overlap = Matching(events), answers.lists
    dropped, apart, doubts = [], set(), []
    first, last = min(event.day for event in events), max(event.day for event in events)
    for ids in match_ids(by_id, rows):
        doubts.append(_doubt_about_ids(ids))
        if overlap == "replace":
            by_id.by_facts(ids.rows, renumbered=True)
            by_id.adopt({} if ids.renumbered else ids.pairs)
            kept = _Earlier([row for row in ids.rows if not row.removed] or ids.rows, first, last)
            by_id.by_day(kept.rows)
            dropped += [row for row in by_id.free(kept.inner) if row.import_id and not row.removed]
    gone = {row.id for row in dropped}
    rows = [row for row in rows if row.id not in gone]
    (matching := by_id.copy()).by_facts(rows)
    lists: dict[int, list[Any]] = defaultdict(list)
    for row in rows:
        if row.import_id and not row.removed:
            lists[row.import_id].append(row)
    earlier_lists = [_Earlier(own, first, last) for own in lists.values()]
    for earlier in earlier_lists:
        if not (earlier.in_doubt(matching, by_id) and matching.new()):
            continue
        doubts.append(earlier.doubt(matching))
        if overlap == "replace":
            matching.by_day(() if earlier.touching else earlier.rows)
            dropped += matching.free(earlier.inner)
        elif not earlier.is_repeated(matching):
            apart |= {row.id for row in earlier.rows}
    # Unless it repeats other days too, and so is an export that overlaps on purpose.
    if matching.new() and all(row.day in (first, last) for row in matching.rows.values()):
        met = [row for one in earlier_lists if one.meeting for row in by_id.free(one.rows)]
        if alike := [row for row in met if row.id in matching.taken]:
            doubts.append(_doubt_where_they_meet(alike))
            apart |= {row.id for row in met if overlap == "add"}
    if apart:  # what the two had in common was chance
        matching.release(apart - by_id.taken.keys())
        matching.by_facts([row for row in rows if row.id not in apart])

    typed = [row for row in rows if not (row.import_id or row.reference or row.removed)]
    (trial := matching.copy()).by_likeness(typed)
    retyped = [row for row in matching.free(typed) if row.id in trial.taken]
    if doubts and overlap is None:
        raise OverlapError(doubts[0])
    if retyped and answers.typed is None:
        raise TypedOverlapError(_doubt_about_typed(retyped))
    dropped = [row for row in dropped if not row.changed_by]
    if answers.typed == "replace":
        return Reconciled(trial.rows, dropped, {row.id for row in retyped})
    return Reconciled(matching.rows, dropped, set())


def _doubt_about_ids(ids: SharedIds) -> str:
    return (
        f"it shares {counted(len(ids.pairs), 'id')} with an earlier list, and has other events "
        f"under {len(ids.pairs) - len(ids.unchanged):,} of them. Nothing shows whether it corrects "
        "that list or adds to it"
    )


def _doubt_where_they_meet(alike: Sequence[Any]) -> str:
    return (
        f"it meets an earlier list on a day in {month_name(alike[0].month)}, and there has "
        f"{counted(len(alike), 'event')} like that list's. Nothing shows whether it repeats that "
        "day or continues it"
    )


def _doubt_about_typed(rows: Sequence[Any]) -> str:
    named = listing([f"{row.severity}, {row.category}, {month_name(row.month)}" for row in rows])
    return (
        f"it lacks {counted(len(rows), 'event')} typed in here ({named}), and has as many on or "
        "near the same day with other facts. Nothing shows whether they are the same"
    )


class _Earlier:
    """What one earlier import brought, on the days that the new list covers too."""

    def __init__(self, rows: Sequence[Any], first: date, last: date) -> None:
        since, until = min(row.day for row in rows), max(row.day for row in rows)
        self.first, self.last = max(since, first), min(until, last)
        # One list may end in the middle of the day on which the next begins. They also meet where
        # one of them has that day alone.
        self.touching = since < until == first < last or first < last == since < until
        self.meeting = (until == first or last == since) and (since < until or first < last)
        self.rows = [row for row in rows if first <= row.day <= last]
        cut = (first if since < first else None), (last if last < until else None)
        self.inner = [row for row in self.rows if row.day not in cut]

    def is_repeated(self, matching: Matching) -> bool:
        """Two thirds of it, or all but one. Separate lists of a busy fleet share up to half."""
        lacking = len(matching.free(self.rows))
        return len(self.rows) - lacking >= 2 * lacking - 1 and not self.touching

    def in_doubt(self, matching: Matching, by_id: Matching) -> bool:
        """Where the list is plainly a newer export, this matches what it has reclassified."""
        lacking, events = matching.free(self.rows), matching.events
        if not lacking:
            return False
        fresh = self._fresh(matching)
        if all(row.reference for row in lacking) and all(events[at].reference for at in fresh):
            twins = {tuple(facts_of(events[at])) for at in fresh}
            renumbered = sum(tuple(facts_of(row)) in twins for row in lacking)
            return renumbered >= max(_RENUMBERED, _NEARLY_ALL * len(self.rows))
        if self.is_repeated(matching):
            matching.by_day(lacking)
            late = any(events[at].day < self.last for at in self._fresh(matching))
            new = {tuple(facts_of(events[at])) for at in matching.new()}
            return any(
                late or not new.isdisjoint(redated(row)) for row in matching.free(self.inner)
            )
        if len(by_id.free(self.rows)) > len(lacking):
            # Too much in common to be apart, and too little to be the same.
            return bool(fresh) or self.touching
        if self.touching:
            return False
        (trial := matching.copy()).by_day(lacking)
        # A file that has nothing else, or repeats another import, may correct a single event.
        side = min if matching.rows or not trial.new() else max
        paired = len(trial.rows) - len(matching.rows)
        return bool(fresh) and paired >= _NEARLY_ALL * side(len(fresh), len(lacking))

    def doubt(self, matching: Matching) -> str:
        lacking = counted(len(matching.free(self.rows)), "event")
        return (
            f"in {span_name(month_of(self.first), month_of(self.last))} it lacks {lacking} of an "
            "earlier list, and has some that are new. Nothing shows whether it corrects that list "
            "or adds to it"
        )

    def _fresh(self, matching: Matching) -> list[int]:
        return [at for at in matching.new() if self.first <= matching.events[at].day <= self.last]
