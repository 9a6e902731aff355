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

    by_id_and_day = {
        (row.reference, day): row for row in rows for day in (row.arrived_as[0], str(row.day))
    }
    agreed: Counter[int | None] = Counter()
    for at, event in enumerate(events):
        row = by_id_and_day.get((event.reference, str(event.day))) if event.reference else None
        if row and row.id not in taken:
            give(at, row)
            agreed[row.import_id] += 1

    # Two registers may both count from 1. So an id with another date is the same event, corrected,
    # only where most of the ids that the two files share mean the same thing.
    free = {row.reference: row for row in rows if row.reference and row.id not in taken}
    uses = Counter(event.reference for event in events)
    pairs = [
        (at, event, free[event.reference])
        for at, event in enumerate(events)
        if not found[at] and event.reference in free and uses[event.reference] == 1
    ]
    differing = Counter(row.import_id for _, _, row in pairs)
    for at, event, row in pairs:
        same_register = agreed[row.import_id] >= differing[row.import_id]
        if same_register or (len(events) == 1 and _nearly(event, row)):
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


def _nearly(event: Occurrence, row: Any) -> bool:
    near = abs((event.day - row.day).days) <= _CORRECTED_BY_DAYS
    return near and facts_of(event)[1:] == facts_of(row)[1:]
