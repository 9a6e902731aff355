"""Which events of a file are in the register already."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import product
from typing import Any

from forewarn.engine.risk.readers.contents import Occurrence
from forewarn.service.groups import fold

_CORRECTED_BY_DAYS, _MISREMEMBERED_DAYS = 31, 3


def facts_of(event: Any) -> list[str]:
    return [event.day.isoformat(), event.category or "other", event.severity]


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

    def by_id(self, rows: Sequence[Any]) -> None:
        self._pair(
            [at for at, event in enumerate(self.events) if event.reference],
            lambda event: (event.reference, str(event.day)),
            rows,
            lambda row: {(row.reference, row.arrived_as[0]), (row.reference, str(row.day))},
        )
        agreed = Counter(row.import_id for row in self.rows.values())
        # Two registers may both count from 1. So an id with another date is the same event,
        # corrected, only where most of the ids that the two files share mean the same thing.
        free = {row.reference: row for row in self.free(rows) if row.reference}
        uses = Counter(event.reference for event in self.events)
        pairs = [
            (at, free[event.reference])
            for at in self.new()
            if (event := self.events[at]).reference in free and uses[event.reference] == 1
        ]
        differing = Counter(row.import_id for _, row in pairs)
        for at, row in pairs:
            same_register = agreed[row.import_id] >= differing[row.import_id]
            if same_register or (
                len(self.events) == 1 and (*facts_of(self.events[0]),) in redated(row)
            ):
                self._give(at, row)

    def by_facts(self, rows: Sequence[Any]) -> None:
        """The second of two like events in a file is the second in the register.

        What either side does not say is not compared. Two ids, or two descriptions, are two events.
        """
        for described, with_id in product((True, False), (False, True)):
            asking: dict[tuple[bool, bool, bool], list[int]] = defaultdict(list)
            for at in self.new():
                event = self.events[at]
                if (event.description or not described) and not (event.reference and with_id):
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
        self._near(rows, "description", _CORRECTED_BY_DAYS)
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
            day, category, severity = facts
            severity = severity.removeprefix("fatal ") if maybe_fatal else severity
            return day, any_category or category, severity, described and fold(one.description)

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
    for days in range(-_CORRECTED_BY_DAYS, _CORRECTED_BY_DAYS + 1):
        yield str(row.day + timedelta(days)), row.category, row.severity
