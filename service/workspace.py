"""One folder that holds everything: the catalog, the originals, the signals and the models."""

from copy import copy
from pathlib import Path

from platformdirs import user_data_path

from forewarn.db.catalog import Catalog
from forewarn.db.store import Store, new_key
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import OWNER, Actor
from forewarn.service.settings import read_settings


class Workspace:
    """Made if it is not there yet. Threads may share one, and processes may each open their own."""

    def __init__(self, root: Path | str | None = None, *, watched: Path | None = None) -> None:
        """By default, in the user's data directory."""
        root = root or user_data_path("forewarn", appauthor=False)
        self.root = Path(root).expanduser().resolve()
        # The folder whose files the server imports.
        self.watched = watched.expanduser().resolve() if watched else None
        if self.watched and not self.watched.is_dir():
            raise ForewarnError(f"{self.watched} cannot be watched: it is not a folder.")
        if self.watched and self.watched.is_relative_to(self.root):
            raise ForewarnError(f"{self.watched} cannot be watched: it is inside the workspace.")
        try:
            # Flight data is sensitive, so a new workspace is for its owner alone.
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cause = "it is a file" if self.root.is_file() else error.strerror
            raise ForewarnError(f"{self.root} cannot be a workspace: {cause}.") from error
        self.settings = read_settings(self.root)
        self.store = Store(self.root)
        # A new catalog beside stored flights would take them for litter, and sweep them away.
        self.catalog = Catalog(
            self.settings.catalog or self.root / "catalog.sqlite", create=self.store.is_empty()
        )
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
