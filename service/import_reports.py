"""What became of each file of each import. Reports are kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.imports import ImportEntryRow, ImportRow, PendingRow
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.views import counted, require, view_of
from forewarn.service.workspace import Workspace

FileOutcome = Literal["imported", "duplicate", "no_flight", "skipped", "needs_mapping", "failed"]

_WORDING: dict[FileOutcome, str] = {
    "imported": "imported",
    "duplicate": "in the catalog already",
    "no_flight": "without a flight",
    "needs_mapping": "waiting for a mapping",
    "failed": "failed",
    "skipped": "skipped",
}
_BY_URGENCY: tuple[FileOutcome, ...] = (
    *("failed", "needs_mapping", "no_flight"),
    *("duplicate", "imported", "skipped"),
)
COUNTED_TWICE = "and each holds something that the other lacks, so what they share counts twice"
_NEWEST = select(ImportRow).order_by(ImportRow.id.desc())


@dataclass(frozen=True)
class ImportEntry:
    source: str
    location: str  # with its folders and archives
    outcome: FileOutcome
    message: str  # the cause, without the file's name
    flight_ids: tuple[int, ...] = ()  # new or known; a flight may have been deleted since

    @property
    def overlaps(self) -> bool:
        return COUNTED_TWICE in self.message


@dataclass(frozen=True)
class ImportReport:
    id: int
    label: str
    started_at: datetime
    finished: bool  # if not, it is still going or was cut short
    entries: tuple[ImportEntry, ...]

    @property
    def flight_ids(self) -> list[int]:
        return list(dict.fromkeys(one for entry in self.entries for one in entry.flight_ids))

    @property
    def problems(self) -> list[ImportEntry]:
        """Notes beside recordings are no problem, but an import of nothing else has failed."""
        if all(entry.outcome in ("skipped", "failed") for entry in self.entries):
            return list(self.entries)
        return [entry for entry in self.entries if entry.outcome in ("failed", "needs_mapping")]

    @property
    def failed(self) -> bool:
        return self._overview.failed

    @property
    def summary(self) -> str:
        return self._overview.summary

    @property
    def _overview(self) -> "ImportOverview":
        counts = Counter(entry.outcome for entry in self.entries)
        overlaps = sum(entry.overlaps for entry in self.entries)
        return view_of(ImportOverview, self, counts=counts, overlaps=overlaps)


@dataclass(frozen=True)
class ImportOverview:
    """A report without its entries, of which there can be a hundred thousand."""

    id: int
    label: str
    started_at: datetime
    finished: bool
    counts: Counter[FileOutcome]
    overlaps: int  # files with a flight that was kept beside another copy of it

    @property
    def failed(self) -> bool:
        """Nothing in it could be read."""
        return self.finished and self.counts.keys() <= {"skipped", "failed"}

    @property
    def summary(self) -> str:
        counts = self.counts
        parts = [f"{counts[key]:,} {words}" for key, words in _WORDING.items() if counts[key]]
        if not parts:
            return "No files."
        text = f"{counted(counts.total(), 'file')}: {', '.join(parts)}."
        if self.overlaps:
            text += (
                f" In {counted(self.overlaps, 'file')}, a flight overlaps another: both are kept, "
                "and what they share counts twice. The import's report names them."
            )
        return text


@needs("flights")
def get_report(workspace: Workspace, import_id: int) -> ImportReport:
    with workspace.catalog.reading() as session:
        return _report(session, require(session, ImportRow, import_id, "import"))


@needs("flights")
def list_reports(workspace: Workspace, *, limit: int = 20) -> list[ImportReport]:
    """The newest first."""
    with workspace.catalog.reading() as session:
        return [_report(session, row) for row in session.scalars(_NEWEST.limit(limit)).all()]


@needs("flights")
def get_overview(workspace: Workspace, import_id: int) -> ImportOverview:
    with workspace.catalog.reading() as session:
        return _overview(session, require(session, ImportRow, import_id, "import"))


@needs("flights")
def list_overviews(workspace: Workspace, *, offset: int = 0, limit: int) -> list[ImportOverview]:
    """The newest first."""
    with workspace.catalog.reading() as session:
        rows = session.scalars(_NEWEST.offset(offset).limit(limit)).all()
        return [_overview(session, row) for row in rows]


@needs("flights")
def list_entries(
    workspace: Workspace, report: ImportOverview, *, offset: int = 0, limit: int
) -> list[ImportEntry]:
    """Those that need attention first."""
    rows: list[ImportEntryRow] = []
    with workspace.catalog.reading() as session:
        for outcome in _BY_URGENCY:
            if offset < report.counts[outcome] and len(rows) < limit:
                query = _entries_of(report.id).filter_by(outcome=outcome)
                rows += session.scalars(query.offset(offset).limit(limit - len(rows)))
            offset = max(offset - report.counts[outcome], 0)
        return _entries(session, rows)


def waiting_alias(pending_id: int) -> str:
    return f"Waiting file {pending_id}"


def _overview(session: Session, row: ImportRow) -> ImportOverview:
    query = select(ImportEntryRow.outcome, func.count()).filter_by(import_id=row.id)
    counts = dict(session.execute(query.group_by(ImportEntryRow.outcome)).all())
    overlapping = select(func.count()).where(
        ImportEntryRow.import_id == row.id, ImportEntryRow.message.contains(COUNTED_TWICE)
    )
    label, overlaps = _label(session, row), session.scalar(overlapping)
    return view_of(ImportOverview, row, label=label, counts=Counter(counts), overlaps=overlaps)


def _report(session: Session, row: ImportRow) -> ImportReport:
    entries = _entries(session, session.scalars(_entries_of(row.id)).all())
    return view_of(ImportReport, row, label=_label(session, row), entries=tuple(entries))


def _label(session: Session, row: ImportRow) -> str:
    return f"Import {row.id}" if Veil(session).hides() else row.label


def _entries_of(import_id: int) -> Select[ImportEntryRow]:
    return select(ImportEntryRow).filter_by(import_id=import_id).order_by(ImportEntryRow.id)


def _entries(session: Session, rows: Sequence[ImportEntryRow]) -> list[ImportEntry]:
    entries = [view_of(ImportEntry, row, flight_ids=tuple(row.flight_ids)) for row in rows]
    if not (veil := Veil(session)).hides():
        return entries
    waiting = dict(session.execute(select(PendingRow.source, PendingRow.id)).all())

    def veiled(entry: ImportEntry, number: int) -> ImportEntry:
        # Numbered, since an alias made from the name could be had by uploading a guess.
        waits = entry.outcome == "needs_mapping" and entry.source in waiting
        alias = waiting_alias(waiting[entry.source]) if waits else f"File {number}"
        return replace(entry, source=alias, location=alias, message=veil.text(entry.message))

    return [veiled(entry, row.id) for entry, row in zip(entries, rows, strict=True)]
