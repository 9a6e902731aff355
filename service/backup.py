"""Saves a workspace as one zip, while it is in use."""

import hashlib
import json
import os
import stat
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatch
from importlib.metadata import version
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.catalog import REVISION
from forewarn.db.migrations.upgrade import save_copy
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.service import settings
from forewarn.service.access import needs
from forewarn.service.inventory import model_loads, named_files
from forewarn.service.workspace import BACKUPS, CATALOG, CATALOG_FILES, SCRATCH, Workspace

MANIFEST = "forewarn-backup.json"
_NOT_COPIED = (*SCRATCH, *CATALOG_FILES, BACKUPS, settings.NAME, MANIFEST)
_CATCH_UPS = 4
_BRIEF_BYTES = 32 * 2**20  # as much as writers can be kept waiting for


class Manifest(BaseModel):
    release: str
    revision: str  # of the catalog
    made_at: datetime
    uploads: str  # the folder by which its jobs know their files
    files: list[str]  # the zip may hold more: those that were deleted while it was being made


@dataclass(frozen=True)
class Backup:
    path: Path
    flights: int
    bytes: int
    missing: int  # files that the catalog names, and that the workspace had lost or damaged already


@needs("accounts")
def back_up(
    workspace: Workspace, target: Path, on_progress: OnProgress = ignore_progress
) -> Backup:
    """The workspace as it stood at one moment. In a folder, the zip is named after that."""
    target = _free_name(workspace, target)
    with (
        store.writing(target) as partial,
        TemporaryDirectory(store.PARTIAL, ".", target.parent) as scratch,
    ):
        partial.touch(0o600)
        with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
            files = _Files(workspace, archive, on_progress)
            with workspace.catalog.reading() as view:
                names = _settle(workspace, files, view)
                on_progress(Progress(0.9, "Saving the catalog"))
                save_copy(view.connection(), catalog := Path(scratch, CATALOG))
                flights = view.execute(select(func.count(FlightRow.id))).scalar_one()
                held = {*names, *(name.rpartition("/")[0] for name in names)}
                wanted = map(files.name_of, named_files(workspace, view))
                missing = sum(name not in held or files.is_damaged(name) for name in wanted)
            archive.write(catalog, CATALOG, zipfile.ZIP_DEFLATED)
            # A restored copy must never write to the database of the workspace that it came from.
            archive.writestr(settings.NAME, as_toml(replace(workspace.settings, catalog=None)))
            manifest = Manifest(
                release=version("forewarn"),
                revision=REVISION,
                made_at=now(),
                uploads=str(workspace.uploads),
                files=[*names, settings.NAME, CATALOG],
            )
            archive.writestr(MANIFEST, manifest.model_dump_json(), zipfile.ZIP_DEFLATED)
    return Backup(target, flights, target.stat().st_size, missing)


def _free_name(workspace: Workspace, target: Path) -> Path:
    target = target.expanduser().resolve()
    if target.is_dir():
        target /= f"forewarn-{now():%Y%m%d-%H%M%S}.zip"
    root = workspace.root
    if target.is_relative_to(root) and not target.is_relative_to(root / BACKUPS):
        raise ForewarnError(f"{target} is inside the workspace, and would be lost with it.")
    if target.exists():
        raise ForewarnError(f"{target} is there already. Give another name, or a folder.")
    if not target.parent.is_dir():
        # It may be a disk that is not mounted, and then the backup would land on this one.
        raise ForewarnError(f"There is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise ForewarnError(f"{target.parent} is read-only or another user's.")
    return target


def _settle(workspace: Workspace, files: "_Files", view: Session) -> list[str]:
    """Copies the files, begins `view` at a moment when they match it, and gives their names.

    A file is written before its row and removed after it. So while nobody can commit, every file
    that the catalog names is there. Writers wait only for those that came since the last round.
    """
    for _ in range(_CATCH_UPS):
        with workspace.catalog.reading() as session:
            jobs = _open_jobs(session)
        before = files.copied_bytes
        files.copy_new(jobs)
        if files.copied_bytes - before < _BRIEF_BYTES:
            break
    with workspace.catalog.writing(counted=False):
        return files.copy_new(_open_jobs(view))


def _open_jobs(session: Session) -> str:
    return " ".join(session.scalars(select(JobRow.arguments).where(JobRow.status != "done")))


class _Files:
    """Whatever lies in the workspace, so that a new kind of file needs no mention here."""

    def __init__(self, workspace: Workspace, archive: zipfile.ZipFile, report: OnProgress) -> None:
        self._workspace, self._archive, self._report = workspace, archive, report
        self._stamps: dict[Path, tuple[int, int]] = {}
        self._done = 0.0
        self.copied_bytes = 0

    def name_of(self, path: Path) -> str:
        return path.relative_to(self._workspace.root).as_posix()

    def is_damaged(self, name: str) -> bool:
        """Of those that nothing can make again. `check` rebuilds samples and scores."""
        kind, key = name.split("/")[0], name.split("/")[-1]
        if kind == "originals":
            with self._archive.open(name) as copy:
                return hashlib.file_digest(cast(BufferedIOBase, copy), "sha256").hexdigest() != key
        files = self._workspace.store
        # One that has been deleted since it was copied is no loss.
        return kind == "models" and not model_loads(files, key) and files.model(key).exists()

    def copy_new(self, jobs: str) -> list[str]:
        """Gives the names of all that are there now."""
        present = dict(self._under(self._workspace.root, jobs))
        new = [path for path, stamp in present.items() if self._stamps.get(path) != stamp]
        for done, path in enumerate(new):
            self._done = max(self._done, 0.9 * done / len(present))
            self._report(Progress(self._done, "Saving the files"))
            try:
                with warnings.catch_warnings(action="ignore"):  # of a name twice: the last counts
                    self._archive.write(path, self.name_of(path))
            except FileNotFoundError:
                del present[path]
            else:
                self._stamps[path] = present[path]
                self.copied_bytes += present[path][0]
        return [self.name_of(path) for path in present]

    def _under(self, folder: Path, jobs: str) -> Iterator[tuple[Path, tuple[int, int]]]:
        for path in sorted(folder.iterdir()):
            if self._is_wanted(path, jobs):
                with suppress(FileNotFoundError):  # it has gone since the folder was listed
                    status = path.stat()
                    if stat.S_ISDIR(status.st_mode):
                        yield from self._under(path, jobs)
                    elif stat.S_ISREG(status.st_mode):
                        yield path, (status.st_size, status.st_mtime_ns)

    def _is_wanted(self, path: Path, jobs: str) -> bool:
        folder = path.parent
        if folder == self._workspace.root:
            return not any(fnmatch(path.name, pattern) for pattern in _NOT_COPIED)
        if folder == self._workspace.uploads:
            return path.name in jobs  # the others are still arriving, or have been imported
        return not (path.name.startswith(".") and path.suffix == store.PARTIAL)


def as_toml(chosen: settings.Settings) -> str:
    given = {name: value for name, value in vars(chosen).items() if value is not None}
    return "".join(
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in given.items()
    )
