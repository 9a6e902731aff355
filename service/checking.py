"""Verifies all that a workspace stores, and makes again what can be made from the originals."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast, get_args

from sqlalchemy import select
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import InstrumentedAttribute

from forewarn.db import store
from forewarn.db.scores import read_scores
from forewarn.db.signals import is_intact
from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.imports import PendingRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.card import Method
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of
from forewarn.service.access import needs
from forewarn.service.analysis import analyse_flights
from forewarn.service.inventory import model_loads, named_files
from forewarn.service.models import summarise_model
from forewarn.service.rebuilding import rebuild_signals, reread_flights
from forewarn.service.spin import models as spin_models
from forewarn.service.spin import uploads as spin_uploads
from forewarn.service.workspace import Workspace

_DAMAGED = "missing or damaged"


@dataclass(frozen=True)
class Defect:
    subject: str
    outcome: Literal["rebuilt", "lost", "harmless"]
    message: str  # what is wrong, and what was done or can be


@dataclass(frozen=True)
class Checked:
    files: int
    defects: list[Defect]


@needs("accounts")
def check(
    workspace: Workspace, on_progress: OnProgress = ignore_progress, *, reread: bool = False
) -> Checked:
    """It may run beside the server. Flights keep their ids, labels and annotations.

    With `reread`, a sound flight is rebuilt too if its original now reads differently.
    """
    on_progress(Progress(0, "Checking the catalog"))
    if fault := _fault_in_catalog(workspace):
        # Nothing is rebuilt on the word of a damaged catalog.
        message = f"It is damaged ({fault}), so no file was checked. Restore a backup."
        return Checked(1, [Defect(f"The catalog {workspace.catalog.name}", "lost", message)])
    run = _Check(workspace, part_of(on_progress, 0, 0.2) if reread else on_progress)
    steps = (run.originals, run.models, run.signals, run.scores, run.spins, run.strays)
    defects = [defect for step in steps for defect in step()]
    if reread:
        defects += _reread(workspace, part_of(on_progress, 0.2, 1))
    return Checked(1 + run.done, defects)


def _reread(workspace: Workspace, on_progress: OnProgress) -> Iterator[Defect]:
    found = reread_flights(workspace, on_progress)
    for row in found.replaced:
        yield Defect(_named(row), "rebuilt", "Its original now reads differently.")
    for row, cause in found.unread:
        yield Defect(_named(row), "lost", f"It cannot be read again, and stays as it was. {cause}")
    for failure in found.failures:
        yield Defect("An analysis", "lost", failure)


def _fault_in_catalog(workspace: Workspace) -> str | None:
    """PostgreSQL looks after its own pages and keys."""
    if workspace.settings.catalog:
        return None
    with workspace.catalog.reading() as session:
        ask = session.connection().exec_driver_sql
        try:
            if (verdict := str(ask("PRAGMA integrity_check(1)").scalar())) != "ok":
                return verdict.splitlines()[-1]
            orphan = ask("PRAGMA foreign_key_check").first()
        except DatabaseError as error:
            return str(error.orig)
    return f"a row of {orphan[0]} refers to one of {orphan[2]} that is gone" if orphan else None


class _Check:
    """A file that fails is looked up again, since its row may have been deleted meanwhile."""

    def __init__(self, workspace: Workspace, on_progress: OnProgress) -> None:
        self._workspace, self._files, self._on_progress = workspace, workspace.store, on_progress
        self._reading = workspace.catalog.reading
        with self._reading() as session:
            self._total = sum(1 for _ in named_files(workspace, session))
        self.done = 0

    def originals(self) -> Iterator[Defect]:
        for key in self._failing(_hashes_to_its_name, FlightRow.original, PendingRow.original):
            with self._workspace.catalog.writing(counted=False) as session:
                flights = session.scalars(select(FlightRow).filter_by(original=key)).all()
                waiting = session.scalar(select(PendingRow).filter_by(original=key))
                if _hashes_to_its_name(self._files, key) or not (flights or waiting):
                    continue
                aside = self._set_aside(self._files.original(key))
            name = _named(*flights) if flights else f"{cast(PendingRow, waiting).source} (waiting)"
            state = f"was damaged, and is now at {aside}" if aside else "is missing"
            yield Defect(name, "lost", f"Its original file {state}. Import that file again.")

    def models(self) -> Iterator[Defect]:
        for key in self._failing(model_loads, ModelRow.files):
            with self._reading() as session:
                if (row := session.scalar(select(ModelRow).filter_by(files=key))) is None:
                    continue
                model = summarise_model(session, row)
            name = f"Model {model.id} ({model.label}, version {model.version}, {model.method})"
            if model.newest:
                remedy = "Copy its folder from a backup, or train a new version"
                where = self._files.model(key)
                yield Defect(
                    name, "lost", f"{where} is {_DAMAGED}, and cannot be rebuilt. {remedy}."
                )
            else:
                yield Defect(name, "harmless", f"It is {_DAMAGED}, but a newer one has its place.")

    def signals(self) -> Iterator[Defect]:
        for key in self._failing(lambda files, k: is_intact(files.signals(k)), FlightRow.signals):
            with self._reading() as session:
                if (row := session.scalar(select(FlightRow).filter_by(signals=key))) is None:
                    continue
            fault = f"Its samples were {_DAMAGED}"
            try:
                outcome = rebuild_signals(self._workspace, row.id)
            except ForewarnError as error:
                yield Defect(_named(row), "lost", f"{fault}, and cannot be rebuilt. {error}")
            else:
                yield Defect(_named(row), "rebuilt", f"{fault}. {outcome}")

    def scores(self) -> Iterator[Defect]:
        for key in self._failing(_has_scores, AnalysisRow.scores):
            query = select(FlightRow, AnalysisRow.method).join(AnalysisRow).filter_by(scores=key)
            with self._reading() as session:
                if (found := session.execute(query).first()) is None:
                    continue
            row, fault = found[0], f"Its scores were {_DAMAGED}"
            if failures := analyse_flights(
                self._workspace, [row.id], cast(Method, found[1])
            ).failures:
                cause = failures[0].removeprefix(f"{_named(row)}: ")
                yield Defect(_named(row), "lost", f"{fault}, and cannot be rebuilt. {cause}")
            else:
                yield Defect(_named(row), "rebuilt", f"{fault}. It has been analysed again.")

    def spins(self) -> Iterator[Defect]:
        workspace = self._workspace
        openers = {"default": spin_models.open_model, "paper": spin_models.open_paper_report}
        for method in get_args(Method):
            for name in spin_models.list_models(workspace, method):
                self.done += 1
                try:
                    openers[method](workspace, name)
                except ForewarnError as error:
                    yield Defect(f"Spin model {name}", "lost", f"{error} It cannot be rebuilt.")
        for key, name in spin_uploads.list_uploads(workspace).items():
            self.done += 1
            if not spin_uploads.is_intact(workspace, key):
                yield Defect(f"Spin trace {name}", "lost", f"It is {_DAMAGED}. Upload it again.")

    def strays(self) -> Iterator[Defect]:
        """Never removed unasked: after a return to an older catalog they are the only copy."""
        # Originals come and go under the write lock.
        with self._workspace.catalog.writing(counted=False) as session:
            held = set(self._files.root.glob("originals/??/[!.]*"))
            strays = sorted(held.difference(named_files(self._workspace, session)))
        for path in strays:
            message = "No flight comes from this original. Import it to have it back, or delete it."
            yield Defect(str(path), "harmless", message)

    def _failing(
        self, is_sound: Callable[[store.Store, str], bool], *columns: InstrumentedAttribute[Any]
    ) -> Iterator[str]:
        with self._reading() as session:
            keys = {key: None for one in columns for key in session.scalars(select(one)) if key}
        for key in keys:
            self.done += 1
            self._on_progress(Progress(min(self.done / (self._total + 1), 1), "Checking the files"))
            if not is_sound(self._files, key):
                yield key

    def _set_aside(self, original: Path) -> Path | None:
        """An import would take it for the file that it is named after, and not store that."""
        if not original.exists():
            return None
        (folder := self._files.root / "damaged").mkdir(exist_ok=True)
        return original.replace(folder / original.name)


def _hashes_to_its_name(files: store.Store, sha256: str) -> bool:
    try:
        with files.original(sha256).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except PermissionError:
        raise  # which says nothing about the file
    except OSError:
        return False


def _has_scores(files: store.Store, key: str) -> bool:
    try:
        read_scores(files.scores(key))
    except ForewarnError:
        return False
    return True


def _named(*flights: FlightRow) -> str:
    ids = ", ".join(str(flight.id) for flight in flights)
    return f"{flights[0].source} (flight{'s' * (len(flights) > 1)} {ids})"
