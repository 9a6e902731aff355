"""Imports files. Each goes in whole or not at all, and a bad one does not stop the rest."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, starmap
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.signals import is_intact
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.imports import ImportEntryRow, ImportRow, PendingRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.engine.readers.mapping import NeedsMapping, Preview, Profile
from forewarn.engine.readers.sources import Source
from forewarn.service.access import needs
from forewarn.service.cataloguing import Catalogued, Staged, add_unless_known, stage
from forewarn.service.editing import release_originals, retype
from forewarn.service.groups import clean_name, fold
from forewarn.service.import_reports import (
    COUNTED_TWICE,
    FileOutcome,
    ImportEntry,
    ImportReport,
    get_report,
)
from forewarn.service.intake import NO_FLIGHT, cause_of, flights_in, sources_under
from forewarn.service.mapping import list_profiles
from forewarn.service.pool import unclaimed_signals, workers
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
    sources = ((source, type_name) for source in sources_under(workspace, paths, on_progress))
    with unclaimed_signals(workspace.store) as unclaimed:
        run = _Import(workspace, row.id, list_profiles(workspace), unclaimed)
        workspace.store.sweep(run.keys_in_use)
        run.take(chain(run.waiting() if pending else (), sources))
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


@dataclass(frozen=True)
class _Order:
    source: Source
    original: str  # its SHA-256
    type_name: str | None
    profiles: Sequence[Profile]
    files: store.Store
    prefix: str  # of the keys to store its flights under
    known: tuple[str, ...]  # the keys that they are stored under already


def _read(order: _Order) -> list[Staged] | None:
    """None, which spares reading it, if it is no recording or its flights are there undamaged."""
    stored = [is_intact(order.files.signals(key)) for key in order.known]
    if order.source.skipped or (stored and all(stored)):
        return None
    flights = flights_in(order.source, order.profiles, order.type_name)
    return stage(order.files, flights, order.prefix)


class _Import:
    def __init__(
        self, workspace: Workspace, import_id: int, profiles: Sequence[Profile], unclaimed: set[str]
    ) -> None:
        self._workspace = workspace
        self._id = import_id
        self._profiles = profiles
        self._unclaimed = unclaimed  # prefixes of files that no row refers to

    def waiting(self) -> Iterator[tuple[Source, str | None]]:
        with self._workspace.catalog.reading() as session:
            rows = [(row, row.preview) for row in session.scalars(select(PendingRow))]
        for row, preview in rows:
            columns = Preview.model_validate(preview).columns
            names, units = [c.name for c in columns], [c.stated_unit for c in columns]
            if any(profile.fits(names, units) for profile in self._profiles):
                try:
                    data = self._workspace.store.original(row.original).read_bytes()
                except OSError:
                    problem = "the workspace's copy of it is gone. Import it again"
                    yield Source(row.source, row.source, problem=problem), row.type_name
                else:
                    yield Source(row.source, row.source, data), row.type_name

    def keys_in_use(self) -> set[str | None]:
        with self._workspace.catalog.reading() as session:
            keys = (FlightRow.signals, AnalysisRow.scores, ModelRow.files)
            return {key for column in keys for key in session.scalars(select(column))}

    def take(self, sources: Iterable[tuple[Source, str | None]]) -> None:
        """Workers read and store the samples. Files enter the catalog here, in their order."""
        with workers(self._workspace) as pool:
            orders = starmap(self._order, sources)
            for order, outcome in pool.attempt(_read, orders, lambda o: len(o.source.data)):
                self._receive(order, outcome)

    def _order(self, source: Source, type_name: str | None) -> _Order:
        original = hashlib.sha256(source.data).hexdigest()
        with self._workspace.catalog.reading() as session:
            known = tuple(row.signals for row in self._whole_copy(session, original))
        self._unclaimed.add(prefix := store.new_key())
        files = self._workspace.store
        return _Order(source, original, type_name, self._profiles, files, prefix, known)

    def _whole_copy(self, session: Session, original: str) -> Sequence[FlightRow]:
        """The file's flights, if the file and every one of them is there already."""
        query = select(FlightRow).filter_by(original=original).order_by(FlightRow.start_s)
        rows = session.scalars(query).all()
        whole = rows and len(rows) >= rows[0].flights_in_original
        return rows if whole and self._workspace.store.original(original).exists() else ()

    def _receive(self, order: _Order, outcome: Callable[[], list[Staged] | None]) -> None:
        source = order.source
        if source.skipped:
            self._report_alone(source, "skipped", source.skipped)
            return
        try:
            try:
                staged = outcome()
                if staged is None and not self._report_as_known(order):
                    staged = _read(replace(order, known=()))  # it has been deleted since
            except NeedsMapping as question:
                self._keep_pending(source, order.original, order.type_name, question)
            else:
                if staged is not None:
                    self._catalogue(order, staged)
        except Exception as error:
            self._report_alone(source, "failed", cause_of(self._workspace, source, error))
            release_originals(self._workspace, {order.original})

    def _report_as_known(self, order: _Order) -> bool:
        with self._workspace.catalog.writing() as session:
            rows = self._whole_copy(session, order.original)
            if known := [Catalogued(row.id, row.source, stored=False) for row in rows]:
                self._report_flights(session, order.source, known, order.type_name)
                self._unclaimed.remove(order.prefix)
        return bool(known)

    def _catalogue(self, order: _Order, staged: Sequence[Staged]) -> None:
        workspace, original, unused = self._workspace, order.original, list[Path]()
        with workspace.catalog.writing() as session:
            added = [
                add_unless_known(workspace, session, one, original, order.type_name, unused)
                for one in staged
            ]
            results = [self._keep_other_copies(session, order, result) for result in added]
            session.execute(delete(PendingRow).filter_by(original=original))
            if session.scalar(select(FlightRow.id).filter_by(original=original).limit(1)):
                self._keep_original(order.source, original)
            self._report_flights(session, order.source, results, order.type_name)
            self._follow_joins(session, results)
            # Before the commit, so that no interruption can take the samples from a stored row.
            self._unclaimed.remove(order.prefix)
        store.remove(*unused)
        needless = {one for result in added for one in result.replaced | result.spared}
        if not any(result.twin_source is None for result in results):
            needless.add(original)
        release_originals(workspace, needless)

    def _keep_other_copies(self, session: Session, order: _Order, result: Catalogued) -> Catalogued:
        """Not a log's earlier state, which is all in the later one even if it reads otherwise."""
        if not result.spared:
            return result

        def content(original: str | None) -> bytes:
            if original == order.original:
                return order.source.data
            path = self._workspace.store.original(str(original))
            return path.read_bytes() if path.exists() else b""

        kept = content(session.get_one(FlightRow, result.flight_id).original)
        others = {one: own for one in result.spared if not kept.startswith(own := content(one))}
        for original, own in others.items():
            store.keep(self._workspace.store.other_copies(result.flight_id) / original, own)
        return replace(result, spared=frozenset(others))

    def _follow_joins(self, session: Session, results: Sequence[Catalogued]) -> None:
        """The parts may have come in this same import, whose flights are shown at its end."""
        if now_in := {part: result.flight_id for result in results for part in result.joined}:
            for entry in session.scalars(select(ImportEntryRow).filter_by(import_id=self._id)):
                entry.flight_ids = [now_in.get(one, one) for one in entry.flight_ids]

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
        store.keep(self._workspace.store.original(original), source.data)

    def _report_flights(
        self, session: Session, source: Source, results: Sequence[Catalogued], type_name: str | None
    ) -> None:
        ids = tuple(result.flight_id for result in results)
        new = sum(result.twin_source is None for result in results)
        parts = [counted(new, "flight")] if new else []
        for result in results:
            if result.twin_source is not None:
                parts.append(_about_twin(session, result, type_name))
            if result.overlapped:
                parts.append(f"it overlaps {_named(result.overlapped)}, {COUNTED_TWICE}")
            parts += [
                f"a copy with other samples is kept as {self._place_of(result.flight_id, original)}"
                for original in sorted(result.spared)
            ]
        outcome: FileOutcome = "imported" if any(r.stored for r in results) else "duplicate"
        if results:
            self._report(session, source, outcome, "; ".join(parts), ids)
        else:
            self._report(session, source, "no_flight", NO_FLIGHT)

    def _place_of(self, flight_id: int, original: str) -> str:
        path = self._workspace.store.other_copies(flight_id) / original
        return path.relative_to(self._workspace.root).as_posix()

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


def _named(sources: Mapping[int, str]) -> str:
    return " and ".join(f"flight {flight_id} ({source})" for flight_id, source in sources.items())


def _about_twin(session: Session, result: Catalogued, type_name: str | None) -> str:
    """A type that is given now replaces a provisional one, but not one that somebody chose."""
    row = session.get_one(FlightRow, result.flight_id)
    twin = _named({row.id: str(result.twin_source)})
    text = f"it completes {twin}" if result.stored else f"it is {twin} over again"
    if result.joined:
        text += f", which takes in {_named(result.joined)} with any annotations"
    if type_name is None or fold(type_name) == row.type.folded_name:
        return text
    if not row.type.provisional:
        return f'{text}, whose type stays "{row.type.name}" unless it is relabelled'
    retype(session, row, type_name)
    return f'{text}, now of type "{row.type.name}"'
