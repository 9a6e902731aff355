"""One folder that holds everything: the catalog, the originals, the signals and the models."""

import os
import stat
from contextlib import suppress
from copy import copy
from pathlib import Path

from platformdirs import user_data_path

from forewarn.db.catalog import Catalog
from forewarn.db.store import PARTIAL, Store, new_key
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import OWNER, Actor
from forewarn.service.settings import NAME as SETTINGS
from forewarn.service.settings import read_settings

CATALOG = "catalog.sqlite"
BACKUPS = "backups"  # of the catalog alone, from before each migration
CATALOG_FILES = tuple(CATALOG + ending for ending in ("", "-wal", "-shm", "-journal"))
_CATALOGUED = ".catalogued"  # shows that there has been one
# Names at the top of the folder that hold nothing to keep.
SCRATCH = ("*.lock", "*.log", ".swept", _CATALOGUED, f".*{PARTIAL}", "lost+found")


def folder_of(root: Path | str | None) -> Path:
    return Path(root or user_data_path("forewarn", appauthor=False)).expanduser().resolve()


def require_workspace(root: Path) -> None:
    if not any((root / name).exists() for name in (CATALOG, _CATALOGUED, SETTINGS, "signals")):
        raise ForewarnError(f"There is no workspace at {root}.")


def make_folder(root: Path) -> None:
    """Flight data is sensitive, so a new workspace is closed to the machine's other users."""
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if root.is_file() else error.strerror
        raise ForewarnError(f"{root} cannot be a workspace: {cause}.") from error
    for path in (root, root / CATALOG):
        if path.exists() and not os.access(path, os.R_OK | os.W_OK):
            raise ForewarnError(
                f"{path} is read-only or another user's, and even to read a workspace Forewarn "
                "must write to it. Make it writable, or work on a copy."
            )
    mode = root.stat().st_mode
    is_new = all(path.name in (SETTINGS, "lost+found") for path in root.iterdir())
    if is_new and mode & stat.S_IRWXO and not mode & stat.S_ISVTX:
        # A group that may write there was let in on purpose.
        shut = stat.S_IRWXO if mode & stat.S_IWGRP else stat.S_IRWXO | stat.S_IRWXG
        with suppress(OSError):  # it is another's to decide on, or the disk knows no permissions
            root.chmod(stat.S_IMODE(mode) & ~shut)


class Workspace:
    """Made if it is not there yet. Threads may share one, and processes may each open their own."""

    def __init__(self, root: Path | str | None = None, *, watched: Path | None = None) -> None:
        """By default, in the user's data directory."""
        self.root = folder_of(root)
        # The folder whose files the server imports.
        self.watched = watched.expanduser().resolve() if watched else None
        if self.watched and not self.watched.is_dir():
            raise ForewarnError(f"{self.watched} cannot be watched: it is not a folder.")
        if self.watched and self.watched.is_relative_to(self.root):
            raise ForewarnError(f"{self.watched} cannot be watched: it is inside the workspace.")
        make_folder(self.root)
        self.settings = read_settings(self.root)
        self.store = Store(self.root)
        # A new catalog would hide the loss of the old one, and sweep away its flights as litter.
        marker = self.root / _CATALOGUED
        had_one = marker.exists() and not self.settings.catalog
        self.catalog = Catalog(
            self.settings.catalog or self.root / CATALOG,
            create=self.store.is_empty() and not had_one,
            backups=self.root / BACKUPS,
        )
        if not (had_one or self.settings.catalog):
            marker.touch()
        self.actor = OWNER

    def acting_as(self, actor: Actor) -> "Workspace":
        """The same workspace, with that person's rights and under their name."""
        view = copy(self)
        view.actor = actor
        view.catalog = self.catalog.asked_by(actor)
        return view

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Workspace) and (self.root, self.actor) == (other.root, other.actor)

    def __hash__(self) -> int:
        return hash((self.root, self.actor))

    def revision(self) -> int:
        """Rises with every change to flights, findings, models or reports. Cheap to poll."""
        return self.catalog.changes()

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    def new_upload_folder(self) -> Path:
        """For files on their way in. The job that imports the folder removes it."""
        folder = self.uploads / new_key()
        folder.mkdir(parents=True)
        return folder
