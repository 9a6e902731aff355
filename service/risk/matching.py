"""Which events of a file are in the register already."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from forewarn.engine.risk.readers.contents import Occurrence

_CORRECTED_BY_DAYS = 31


def facts_of(event: Any) -> list[str]:
    return [event.day.isoformat(), event.category or "other", event.severity]


def match(events: Sequence[Occurrence], rows: Sequence[Any]) -> list[Any | None]:
    """For each event, its row of the catalog, if it has one. No row is given twice."""
    found: list[Any | None] = [None] * len(events)
    taken: set[int] = set()

    def give(at: int, row: Any) -> None:
        found[at] = row
        taken.add(row.id)

    by_reference = defaultdict(list)
    for row in rows:
        by_reference[row.reference].append(row)
    pairs = [
        (at, event, row)
        for at, event in enumerate(events)
        if event.reference
        for row in by_reference.get(event.reference, ())
    ]
    for at, event, row in pairs:
        if not found[at] and row.id not in taken and _same_day(event, row):
            give(at, row)

    # Two registers may both count from 1. So an id with another date is the same event, corrected,
    # only where most of the ids that the two files share mean the same thing.
    shared = Counter(row.import_id for _, _, row in pairs)
    agreed = Counter(row.import_id for _, event, row in pairs if _same_day(event, row))
    for at, event, row in pairs:
        same_register = 2 * agreed[row.import_id] >= shared[row.import_id]
        lone = len(events) == 1 and _nearly(event, row)
        if not found[at] and row.id not in taken and (same_register or lone):
            give(at, row)

    # Without ids, the second of two like events in a file is the second in the register.
    alike: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for row in reversed(rows):
        for facts in {tuple(row.arrived_as), tuple(facts_of(row))} if row.id not in taken else ():
            alike[bool(row.reference), *facts].append(row)
    for at, event in enumerate(events):
        for with_reference in (False,) if event.reference else (False, True):
            candidates = alike.get((with_reference, *facts_of(event)), [])
            while candidates and not found[at]:
                if (row := candidates.pop()).id not in taken:
                    give(at, row)
    return found


def _same_day(event: Occurrence, row: Any) -> bool:
    return bool(event.day == row.day or event.day.isoformat() == row.arrived_as[0])


def _nearly(event: Occurrence, row: Any) -> bool:
    near = abs((event.day - row.day).days) <= _CORRECTED_BY_DAYS
    return near and facts_of(event)[1:] == facts_of(row)[1:]
