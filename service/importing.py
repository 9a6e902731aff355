"""Imports files. Each goes in whole or not at all, and a bad one does not stop the rest."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from sqlalchemy import delete, select, union
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.signals import is_intact
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.imports import ImportEntryRow, ImportRow, PendingRow
from forewarn.engine.flight.flight import Flight
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.engine.readers.mapping import NeedsMapping, Preview, Profile
from forewarn.engine.readers.sources import Source
from forewarn.service.access import needs
from forewarn.service.cataloguing import Catalogued, add_unless_known, stage
from forewarn.service.editing import release_originals, retype
from forewarn.service.groups import clean_name, fold
from forewarn.service.import_reports import FileOutcome, ImportEntry, ImportReport, get_report
from forewarn.service.intake import NO_FLIGHT, cause_of, flights_in, sources_under
from forewarn.service.mapping import list_profiles
from forewarn.service.views import counted, storable
from forewarn.service.workspace import Workspace


@needs("curate")
def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    *,
    type_name: str | None = None,
    pending: bool = False,
    on_progress: OnProgress = ignore_progress,
) -> ImportReport:
    """With `pending`, it first reads the waiting files that a saved profile now fits."""
    type_name = None if type_name is None else clean_name(type_name)
    with workspace.catalog.writing() as session:
        session.add(row := ImportRow(label=_label(workspace, paths)))
        keys = set(session.scalars(union(select(FlightRow.signals), select(AnalysisRow.scores))))
    workspace.store.sweep(keys)
    run = _Import(workspace, row.id, list_profiles(workspace))
    for source, its_type in run.waiting() if pending else ():
        run.take(source, its_type)
    for source in sources_under(workspace, paths, on_progress):
        run.take(source, type_name)
    with workspace.catalog.writing() as session:
        session.get_one(ImportRow, row.id).finished = True
    return get_report(workspace, row.id)


def _label(workspace: Workspace, paths: Sequence[Path]) -> str:
    names = [
        file.name
        for path in paths
        for file in (
            sorted(path.glob("*")) if path.parent == workspace.uploads else [path.absolute()]
        )
    ]
    if not names:
        return "Files that were waiting for a mapping"
    return storable(names[0]) + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


class _Import:
    def __init__(self, workspace: Workspace, import_id: int, profiles: Sequence[Profile]) -> None:
        self._workspace = workspace
        self._id = import_id
        self._profiles = profiles

    def waiting(self) -> Iterator[tuple[Source, str | None]]:
        with self._workspace.catalog.reading() as session:
            rows = [(row, row.preview) for row in session.scalars(select(PendingRow))]
        for row, preview in rows:
            columns = Preview.model_validate(preview).columns
            names, units = [c.name for c in columns], [c.stated_unit for c in columns]
            if any(profile.fits(names, units) for profile in self._profiles):
                data = self._workspace.store.original(row.original).read_bytes()
                yield Source(row.source, row.source, data), row.type_name

    def take(self, source: Source, type_name: str | None) -> None:
        if source.skipped:
            self._report_alone(source, "skipped", source.skipped)
            return
        original = hashlib.sha256(source.data).hexdigest()
        try:
            if self._report_if_known(source, original, type_name):
                return
            try:
                flights = flights_in(source, self._profiles, type_name)
            except NeedsMapping as question:
                self._keep_pending(source, original, type_name, question)
            else:
                self._catalogue(source, original, flights, type_name)
        except Exception as error:
            self._report_alone(source, "failed", cause_of(self._workspace, source, error))
            release_originals(self._workspace, {original})

    def _report_if_known(self, source: Source, original: str, type_name: str | None) -> bool:
        """Spares reading a file again when every flight of it is there, undamaged."""
        files = self._workspace.store
        query = select(FlightRow).filter_by(original=original).order_by(FlightRow.start_s)
        with self._workspace.catalog.reading() as session:
            rows = session.scalars(query).all()
        whole = (
            rows and len(rows) >= rows[0].flights_in_original and files.original(original).exists()
        )
        if not whole or not all(is_intact(files.signals(row.signals)) for row in rows):
            return False
        with self._workspace.catalog.writing() as session:
            known = [Catalogued(row.id, row.source, stored=False) for row in rows]
            self._report_flights(session, source, known, type_name)
        return True

    def _catalogue(
        self, source: Source, original: str, flights: Sequence[Flight], type_name: str | None
    ) -> None:
        workspace, unused = self._workspace, list[Path]()
        with store.removed_on_failure() as written:
            staged = stage(workspace, flights, written)
            with workspace.catalog.writing() as session:
                results = [
                    add_unless_known(workspace, session, one, original, type_name, unused)
                    for one in staged
                ]
                session.execute(delete(PendingRow).filter_by(original=original))
                if session.scalar(select(FlightRow.id).filter_by(original=original).limit(1)):
                    self._keep_original(source, original)
                self._report_flights(session, source, results, type_name)
        store.remove(*unused)
        if not any(result.twin_source is None for result in results):
            release_originals(workspace, {original})
        release_originals(workspace, {result.replaced for result in results if result.replaced})

    def _keep_pending(
        self, source: Source, original: str, type_name: str | None, question: NeedsMapping
    ) -> None:
        with self._workspace.catalog.writing() as session:
            row = session.scalar(select(PendingRow).filter_by(original=original))
            row = row or PendingRow(original=original)
            row.source, row.type_name = source.name, type_name
            row.preview = question.preview.model_dump(mode="json")
            session.add(row)
            self._keep_original(source, original)
            message = cause_of(self._workspace, source, question)
            self._report(session, source, "needs_mapping", message)

    def _keep_original(self, source: Source, original: str) -> None:
        """Under the write lock, so that a deletion of the same file cannot come between."""
        if not (path := self._workspace.store.original(original)).exists():
            with store.writing(path) as partial:
                partial.write_bytes(source.data)

    def _report_flights(
        self, session: Session, source: Source, results: Sequence[Catalogued], type_name: str | None
    ) -> None:
        ids = tuple(result.flight_id for result in results)
        new = sum(result.twin_source is None for result in results)
        parts = [counted(new, "flight")] if new else []
        for result in results:
            if result.twin_source is not None:
                parts.append(_about_twin(session, result, type_name))
        outcome: FileOutcome = "imported" if any(r.stored for r in results) else "duplicate"
        if results:
            self._report(session, source, outcome, "; ".join(parts), ids)
        else:
            self._report(session, source, "no_flight", NO_FLIGHT)

    def _report_alone(self, source: Source, outcome: FileOutcome, message: str) -> None:
        with self._workspace.catalog.writing() as session:
            self._report(session, source, outcome, message)

    def _report(
        self,
        session: Session,
        source: Source,
        outcome: FileOutcome,
        message: str,
        ids: tuple[int, ...] = (),
    ) -> None:
        entry = ImportEntry(source.name, source.location, outcome, message.rstrip("."), ids)
        session.add(ImportEntryRow(import_id=self._id, **asdict(entry)))


def _about_twin(session: Session, result: Catalogued, type_name: str | None) -> str:
    """A type that is given now replaces a provisional one, but not one that somebody chose."""
    row = session.get_one(FlightRow, result.flight_id)
    twin = f"flight {row.id} ({result.twin_source})"
    text = f"it completes {twin}" if result.stored else f"it is {twin} over again"
    if type_name is None or fold(type_name) == row.type.folded_name:
        return text
    if not row.type.provisional:
        return f'{text}, whose type stays "{row.type.name}" unless it is relabelled'
    retype(session, row, type_name)
    return f'{text}, now of type "{row.type.name}"'
