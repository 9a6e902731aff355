"""Puts a file's contents into the register, so that nothing counts twice."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Final

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from forewarn.db.tables.risk import MonthMarkRow, OccurrenceRow, RegisterImportRow
from forewarn.engine.risk.index import EXPOSURES
from forewarn.engine.risk.months import month_of
from forewarn.engine.risk.readers.contents import Contents, Occurrence
from forewarn.service.risk.matching import facts_of, match
from forewarn.service.views import counted

_FIELDS: Final = ("day", "category", "severity", "likelihood", "description")


def store_contents(
    session: Session, contents: Contents, source: str, author: str, *, simulated: bool = False
) -> RegisterImportRow:
    entry = RegisterImportRow(
        source=source,
        simulated=simulated,
        author=author,
        months=[asdict(record) for record in contents.months],
        added=0,
        known=0,
        updated=0,
        notes=list(dict.fromkeys(contents.notes)),
        unread=[asdict(row) for row in contents.unread],
        replaced=[],
    )
    session.add(entry)
    session.flush()
    for events in filter(None, contents.lists):
        _store_list(session, entry, events)
    if not simulated:
        _supersede_marks(session, entry, contents)
    return entry


def _store_list(session: Session, entry: RegisterImportRow, events: Sequence[Occurrence]) -> None:
    table = OccurrenceRow.__table__
    query = select(table).where(table.c.simulated == entry.simulated).order_by(table.c.id)
    rows = session.execute(query).all()
    matched = match(events, rows)
    new, changes, replaced, overruled = [], [], [], 0
    for event, row in zip(events, matched, strict=True):
        if row is None:
            new.append(_new_row(entry, event))
            continue
        change = _change(event, row)
        if row.changed_by:
            overruled += bool(change or row.removed)
        elif change:
            changes.append({"id": row.id, **change})
            before = {name: getattr(row, name) for name in change}
            replaced.append({"id": row.id, **before, "day": row.day.isoformat()})
        if event.reference and not row.reference:
            changes.append({"id": row.id, "reference": event.reference})
    if new:
        session.execute(insert(table), new)  # type: ignore[arg-type]
    if changes:
        session.execute(update(OccurrenceRow), changes)
    entry.added += len(new)
    entry.updated += len(replaced)
    entry.known += len(events) - len(new) - len(replaced)
    entry.replaced = [*entry.replaced, *replaced]

    first, last = min(event.day for event in events), max(event.day for event in events)
    within = sum(first <= row.day <= last and not row.removed for row in rows)
    others = within - sum(first <= row.day <= last and not row.removed for row in matched if row)
    if overruled:
        note = f"Corrections made here by hand were kept for {counted(overruled, 'event')}."
        entry.notes = [*entry.notes, note]
    if new and others:
        note = (
            f"Between the file's first and last date, the register also has "
            f"{counted(others, 'event')} that the file lacks. If the file was meant to replace "
            "those, remove them, or undo this import."
        )
        entry.notes = [*entry.notes, note]


def _new_row(entry: RegisterImportRow, event: Occurrence) -> dict[str, Any]:
    return {name: getattr(event, name) for name in _FIELDS} | {
        "simulated": entry.simulated,
        "import_id": entry.id,
        "reference": event.reference,
        "month": month_of(event.day),
        "category": event.category or "other",
        "arrived_as": facts_of(event),
    }


def _change(event: Occurrence, row: Any) -> dict[str, Any]:
    """What the file does not know stays as it is. Only an id is sure enough to correct by."""
    if not event.reference:
        return {}
    given = {name: value for name in _FIELDS if (value := getattr(event, name))}
    if event.maybe_fatal and row.severity == "fatal accident":
        del given["severity"]
    change = {name: value for name, value in given.items() if value != getattr(row, name)}
    return change | {"month": month_of(event.day)} if "day" in change else change


def _supersede_marks(session: Session, entry: RegisterImportRow, contents: Contents) -> None:
    """A month that was marked as lacking data has it once a file brings some."""
    grown = set(session.scalars(select(OccurrenceRow.month).filter_by(import_id=entry.id)))
    marks = {row.month: row for row in session.scalars(select(MonthMarkRow))}
    for record in contents.months:
        if mark := marks.get(record.month):
            if mark.status != "complete" and record.month in grown:
                mark.status = None
            for name in EXPOSURES:
                if getattr(record, name) is not None:
                    setattr(mark, name, None)
