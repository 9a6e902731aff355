"""What became of each file of each import. Reports are kept."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db.tables.imports import ImportEntryRow, ImportRow
from forewarn.service.access import needs
from forewarn.service.views import counted, require, view_of
from forewarn.service.workspace import Workspace

FileOutcome = Literal["imported", "duplicate", "no_flight", "skipped", "needs_mapping", "failed"]


@dataclass(frozen=True)
class ImportEntry:
    source: str
    location: str  # with its folders and archives
    outcome: FileOutcome
    message: str  # the cause, without the file's name
    flight_ids: tuple[int, ...] = ()  # new or known; a flight may have been deleted since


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
        """Nothing in it could be read."""
        return self.finished and all(e.outcome in ("skipped", "failed") for e in self.entries)

    @property
    def summary(self) -> str:
        outcomes = Counter(entry.outcome for entry in self.entries)
        wording: dict[FileOutcome, str] = {
            "imported": "imported",
            "duplicate": "in the catalog already",
            "no_flight": "without a flight",
            "needs_mapping": "waiting for a mapping",
            "failed": "failed",
            "skipped": "skipped",
        }
        parts = [f"{outcomes[key]:,} {words}" for key, words in wording.items() if outcomes[key]]
        return (
            f"{counted(len(self.entries), 'file')}: {', '.join(parts)}." if parts else "No files."
        )


@needs("flights")
def get_report(workspace: Workspace, import_id: int) -> ImportReport:
    with workspace.catalog.reading() as session:
        return _report(session, require(session, ImportRow, import_id, "import"))


@needs("flights")
def list_reports(workspace: Workspace, *, offset: int = 0, limit: int = 20) -> list[ImportReport]:
    """The newest first."""
    query = select(ImportRow).order_by(ImportRow.id.desc()).offset(offset).limit(limit)
    with workspace.catalog.reading() as session:
        return [_report(session, row) for row in session.scalars(query)]


def _report(session: Session, row: ImportRow) -> ImportReport:
    query = select(ImportEntryRow).filter_by(import_id=row.id).order_by(ImportEntryRow.id)
    entries = (
        view_of(ImportEntry, e, flight_ids=tuple(e.flight_ids)) for e in session.scalars(query)
    )
    return view_of(ImportReport, row, entries=tuple(entries))
