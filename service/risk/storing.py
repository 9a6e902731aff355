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
from forewarn.service.risk.matching import facts_of
from forewarn.service.risk.overlaps import UNANSWERED, Overlaps, reconcile
from forewarn.service.views import counted

_FIELDS: Final = ("day", "category", "severity", "likelihood", "description")


def store_contents(
    session: Session,
    contents: Contents,
    source: str,
    author: str,
    *,
    overlaps: Overlaps = UNANSWERED,
    simulated: bool = False,
) -> RegisterImportRow:
    """Raises `OverlapError` where it takes an answer that `overlaps` lacks."""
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
        _store_list(session, entry, events, overlaps)
    if not simulated:
        _supersede_marks(session, entry, contents)
    return entry


def _store_list(
    session: Session,
    entry: RegisterImportRow,
    events: Sequence[Occurrence],
    overlaps: Overlaps,
) -> None:
    table = OccurrenceRow.__table__
    query = select(table).where(table.c.simulated == entry.simulated).order_by(table.c.id)
    rows = session.execute(query).all()
    found = reconcile(events, rows, overlaps)
    matched, dropped = found.rows, found.dropped
    new = [_new_row(entry, event) for at, event in enumerate(events) if at not in matched]
    changes, updated, overruled = [(row, {"removed": True}) for row in dropped], 0, 0
    for at, row in matched.items():
        change: dict[str, Any] = _change(events[at], row)
        if row.id in found.retyped:
            change |= {
                "import_id": entry.id,
                "arrived_as": facts_of(events[at]),
                "changed_by": None,
            }
        elif row.changed_by:
            overruled, change = overruled + bool(change), {}
        updated += bool(change)
        if (reference := events[at].reference) and reference != row.reference:
            change["reference"] = reference
        if change:
            changes.append((row, change))
    if new:
        session.execute(insert(table), new)  # type: ignore[arg-type]
    if changes:
        session.execute(update(OccurrenceRow), [{"id": row.id, **to} for row, to in changes])
    entry.added += len(new)
    entry.updated += updated
    entry.known += len(matched) - updated
    entry.replaced = [*entry.replaced, *(_as_it_was(row, change) for row, change in changes)]

    first, last = min(event.day for event in events), max(event.day for event in events)
    settled = {row.id for row in (*matched.values(), *dropped)}
    others = sum(first <= r.day <= last and not r.removed and r.id not in settled for r in rows)
    notes = {
        "Corrections made here by hand were kept for {}.": overruled,
        "Taken out of the register, since the file no longer has them: {}.": len(dropped),
        "Within the file's dates, the register keeps {} that the file lacks.": others,
    }
    said = (note.format(counted(count, "event")) for note, count in notes.items() if count)
    entry.notes = [*entry.notes, *said]


def _as_it_was(row: Any, change: dict[str, Any]) -> dict[str, Any]:
    before = {name: getattr(row, name) for name in change}
    return {"id": row.id, **before} | ({"day": row.day.isoformat()} if "day" in change else {})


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
    """What the file does not know stays as it is."""
    given = {name: value for name in _FIELDS if (value := getattr(event, name))}
    given["removed"] = False
    if event.maybe_fatal and row.severity == "fatal accident":
        del given["severity"]
    change = {name: value for name, value in given.items() if value != getattr(row, name)}
    return change | {"month": month_of(event.day)} if "day" in change else change


def months_brought(session: Session, entry: RegisterImportRow) -> set[str]:
    listed = session.scalars(select(OccurrenceRow.month).filter_by(import_id=entry.id))
    return {*listed, *(record["month"] for record in entry.months if record["totals"])}


def _supersede_marks(session: Session, entry: RegisterImportRow, contents: Contents) -> None:
    """A month that was marked as lacking data has it once a file brings some."""
    grown = set(session.scalars(select(OccurrenceRow.month).filter_by(import_id=entry.id)))
    marks = {row.month: row for row in session.scalars(select(MonthMarkRow))}
    # Undoing takes such marks away, but for those that were there before.
    complete = {month for month, mark in marks.items() if mark.status == "complete"}
    older = sorted(complete & months_brought(session, entry))
    entry.replaced = [*entry.replaced, *({"mark": month, "status": "complete"} for month in older)]
    for record in contents.months:
        if mark := marks.get(record.month):
            before = {name: getattr(mark, name) for name in ("status", *EXPOSURES)}
            if mark.status != "complete" and record.month in grown:
                mark.status = None
            for name in EXPOSURES:
                if getattr(record, name) is not None:
                    setattr(mark, name, None)
            if lost := {name: was for name, was in before.items() if was != getattr(mark, name)}:
                entry.replaced = [*entry.replaced, {"mark": mark.month, **lost}]
