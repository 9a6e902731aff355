"""Whether a list's ids mean what an earlier import's did. Two registers may both count from 1."""

from collections import defaultdict
from collections.abc import Sequence
from operator import ne
from typing import Any

from forewarn.engine.risk.readers.contents import Occurrence
from forewarn.service.groups import fold
from forewarn.service.risk.matching import (
    CORRECTED_BY_DAYS,
    Matching,
    comparable,
    facts_of,
    redated,
)

_TELLING = 3  # of this many events, a correction leaves half as they were


class SharedIds:
    """The events and the rows of one import that have an id in common."""

    def __init__(self, events: Sequence[Occurrence], places: list[int], rows: list[Any]) -> None:
        self.rows, self._events = rows, events
        (pairs := Matching(events)).by_id_and_day(places, rows)
        self.same_day = dict(pairs.rows)
        pairs.by_id_alone(places, rows)
        self.pairs = pairs.rows
        self.unchanged = {at for at, row in self.pairs.items() if _is_unchanged(events[at], row)}
        settled = {self.pairs[at].id for at in self.unchanged}
        others = {tuple(facts_of(row)) for row in rows if row.id not in settled}
        changed = self.pairs.keys() - self.unchanged
        # Each is just like an event that had another id.
        self._shifted = {at for at in changed if tuple(facts_of(events[at])) in others}
        self.renumbered = 2 * len(self._shifted) >= max(len(changed), 1)
        self._displaced = {tuple(facts_of(self.pairs[at])) for at in changed}
        self._moved = [
            (events[at], row) for at, row in pairs.rows.items() if at not in self.same_day
        ]
        self._only_redated = all(tuple(facts_of(one)) in redated(row) for one, row in self._moved)

    def agree(self, *, vouched_for: bool) -> bool:
        """With `vouched_for`, the file continues other imports."""
        if self.renumbered:
            return False
        if vouched_for and self._only_redated:
            return True
        if not (self.unchanged or vouched_for):
            return self._is_small_correction()
        if len(self.pairs) >= _TELLING and 2 * len(self.unchanged) < len(self.pairs):
            return False
        strangers = sum(_is_stranger(*pair) for pair in self._moved)
        return len(self.same_day) >= len(self._moved) and len(self.unchanged) >= 2 * strangers

    def hints(self, *, vouched_for: bool) -> set[int]:
        """The events that could be this import's, whatever the ids as a whole say."""
        near = {
            at
            for at, row in self.pairs.items()
            if (vouched_for or self._only_redated or _same_words(self._events[at], row))
            and abs((self._events[at].day - row.day).days) <= CORRECTED_BY_DAYS
        }
        return self.same_day.keys() | self._shifted | self._under_other_ids() | near

    def _under_other_ids(self) -> set[int]:
        """The events that are just like a row whose id has gone to another."""
        events = enumerate(self._events if self._displaced else ())
        return {at for at, event in events if tuple(facts_of(event)) in self._displaced}

    def _is_small_correction(self) -> bool:
        """Where no event is as it was, the ids have only the changed ones to speak for them."""
        pairs = [(self._events[at], row) for at, row in self.pairs.items()]
        return (
            len(pairs) < _TELLING
            and bool(self.same_day)
            and not self._under_other_ids()
            and all(_same_words(*pair) or _differences(*pair) == 1 for pair in pairs)
        )


def match_ids(matching: Matching, rows: Sequence[Any]) -> list[SharedIds]:
    """Matches by the ids that can be trusted, and gives the imports whose ids leave a doubt."""
    places, imports = defaultdict(list), defaultdict(list)
    for at, event in enumerate(matching.events):
        places[event.reference].append(at)
    for row in rows:
        if row.reference:
            imports[row.import_id].append(row)
    shared = [
        SharedIds(
            matching.events,
            [at for one in dict.fromkeys(row.reference for row in own) for at in places[one]],
            own,
        )
        for own in imports.values()
    ]
    distrusted, unchanged = [], sum(len(ids.unchanged) for ids in shared)
    for ids in sorted(shared, key=lambda ids: len(ids.pairs) - len(ids.unchanged)):
        vouched_for = unchanged > len(ids.unchanged)
        if ids.agree(vouched_for=vouched_for):
            matching.adopt(ids.pairs)
        else:
            distrusted.append((ids, ids.hints(vouched_for=vouched_for)))
    return [ids for ids, hints in distrusted if hints - matching.rows.keys()]


def _is_unchanged(event: Occurrence, row: Any) -> bool:
    own, *stored = (
        comparable(facts, event.category is None, event.maybe_fatal)
        for facts in (facts_of(event), row.arrived_as, facts_of(row))
    )
    return own in stored


def _is_stranger(event: Occurrence, row: Any) -> bool:
    """Of an event with another day: more than its date would have to be corrected."""
    return not _same_words(event, row) and _differences(event, row) > 1


def _same_words(event: Occurrence, row: Any) -> bool:
    return bool(event.description) and fold(event.description) == fold(row.description)


def _differences(event: Occurrence, row: Any) -> int:
    own = event.day, event.category or row.category, event.severity
    return sum(map(ne, own, (row.day, row.category, row.severity)))
