"""Which events of a file are in the register already."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import product
from typing import Any

from forewarn.engine.risk.readers.contents import Occurrence
from forewarn.service.groups import fold

CORRECTED_BY_DAYS, _MISREMEMBERED_DAYS = 31, 3


def facts_of(event: Any) -> list[str]:
    return [event.day.isoformat(), event.category or "other", event.severity]


def comparable(facts: Sequence[str], any_category: bool, maybe_fatal: bool) -> Hashable:
    """Without what the list does not say."""
    day, category, severity = facts
    severity = severity.removeprefix("fatal ") if maybe_fatal else severity
    return day, any_category or category, severity


class Matching:
    """Gives each event of a list at most one row of the catalog, and each row at most one event."""

    def __init__(self, events: Sequence[Occurrence]) -> None:
        self.events = events
        self.rows: dict[int, Any] = {}  # by the event's place in the list
        self.taken: dict[int, int] = {}  # that place, by the row's id

    def new(self) -> list[int]:
        return [at for at in range(len(self.events)) if at not in self.rows]

    def free(self, rows: Iterable[Any]) -> list[Any]:
        return [row for row in rows if row.id not in self.taken]

    def by_id_and_day(self, places: Sequence[int], rows: Sequence[Any]) -> None:
        """A row that a newer list took out may still have the id that another now has."""
        rows = sorted(rows, key=lambda row: bool(row.removed))
        self._pair_by(places, rows, lambda one, facts: (one.reference, *facts))
        self._pair_by(places, rows, lambda one, facts: (one.reference, facts[0]))

    def by_id_alone(self, places: Sequence[int], rows: Sequence[Any]) -> None:
        """Only an id that the list uses once."""
        uses = Counter(self.events[at].reference for at in places)
        single = [at for at in places if uses[self.events[at].reference] == 1]
        self._pair(single, lambda event: event.reference, rows, lambda row: [row.reference])

    def adopt(self, pairs: dict[int, Any]) -> None:
        for at, row in pairs.items():
            if at not in self.rows and row.id not in self.taken:
                self._give(at, row)

    def by_facts(self, rows: Sequence[Any], *, renumbered: bool = False) -> None:
        """The second of two like events in a file is the second in the register.

        What either side does not say is not compared. Two ids, or two descriptions, are two events.
        """
        for described, with_id in product((True, False), (False, True)):
            asking: dict[tuple[bool, bool, bool], list[int]] = defaultdict(list)
            for at in self.new():
                event = self.events[at]
                two_ids = event.reference and with_id and not renumbered
                if (event.description or not described) and not two_ids:
                    kind = event.category is None, event.maybe_fatal, bool(event.description)
                    asking[kind].append(at)
            for (any_category, maybe_fatal, has_words), places in sorted(asking.items()):
                offered = (
                    row
                    for row in rows
                    if bool(row.reference) == with_id
                    and (described or not (has_words and row.description) or row.changed_by)
                )
                self._by_facts(places, offered, any_category, maybe_fatal, described)

    def by_day(self, rows: Sequence[Any]) -> None:
        """For events that were reclassified: on each day, the most alike go together."""
        for names in (("category", "severity"), ("description",), ("category",), ("severity",), ()):

            def key(one: Any, names: tuple[str, ...] = names) -> Hashable:
                return one.day, *(fold(getattr(one, name) or "") or id(one) for name in names)

            self._pair(self.new(), key, rows, lambda row: [key(row)])

    def by_likeness(self, rows: Sequence[Any]) -> None:
        """For what was typed in: the same words, else the day, else the category on a near day."""
        self._near(rows, "description", CORRECTED_BY_DAYS)
        self.by_day(rows)
        self._near(rows, "category", _MISREMEMBERED_DAYS)

    def release(self, row_ids: set[int]) -> None:
        for row_id in row_ids & self.taken.keys():
            del self.rows[self.taken.pop(row_id)]

    def copy(self) -> "Matching":
        other = Matching(self.events)
        other.rows, other.taken = dict(self.rows), dict(self.taken)
        return other

    def _by_facts(
        self,
        places: list[int],
        rows: Iterable[Any],
        any_category: bool,
        maybe_fatal: bool,
        described: bool,
    ) -> None:
        def key(one: Any, facts: Sequence[str]) -> Hashable:
            return comparable(facts, any_category, maybe_fatal), described and fold(one.description)

        self._pair_by(places, rows, key)

    def _pair_by(
        self,
        places: Sequence[int],
        rows: Iterable[Any],
        key: Callable[[Any, Sequence[str]], Hashable],
    ) -> None:
        """A row answers to the facts that it came with, and to those that it has now."""
        self._pair(
            places,
            lambda event: key(event, facts_of(event)),
            rows,
            lambda row: {key(row, row.arrived_as), key(row, facts_of(row))},
        )

    def _near(self, rows: Sequence[Any], name: str, most_days: int) -> None:
        alike = defaultdict(list)
        for at in self.new() if rows else ():
            alike[self.events[at].day, fold(getattr(self.events[at], name) or "")].append(at)
        for days in sorted(range(-most_days, most_days + 1), key=abs):
            for row in self.free(rows):
                places = alike.get((row.day + timedelta(days), fold(getattr(row, name) or "")))
                if places and getattr(row, name):
                    self._give(places.pop(), row)

    def _pair(
        self,
        places: Sequence[int],
        key_of: Callable[[Occurrence], Hashable],
        rows: Iterable[Any],
        keys_of: Callable[[Any], Iterable[Hashable]],
    ) -> None:
        alike: dict[Hashable, list[Any]] = defaultdict(list)
        for row in reversed(self.free(rows) if places else ()):
            for key in keys_of(row):
                alike[key].append(row)
        for at in places:
            candidates = alike.get(key_of(self.events[at]))
            while candidates and at not in self.rows:
                if (row := candidates.pop()).id not in self.taken:
                    self._give(at, row)

    def _give(self, at: int, row: Any) -> None:
        self.rows[at], self.taken[row.id] = row, at


def redated(row: Any) -> Iterator[tuple[str, ...]]:
    """Its facts, with each date that a correction might give it."""
    for days in range(-CORRECTED_BY_DAYS, CORRECTED_BY_DAYS + 1):
        yield str(row.day + timedelta(days)), row.category, row.severity
