"""The workspace's files. Each is written once, under a name that the catalog learns afterwards."""

import errno
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from forewarn.engine.errors import ForewarnError

PARTIAL = ".partial"
_ABANDONED_S = 24 * 3600
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_SHARING_VIOLATION = 32


def new_key() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Store:
    root: Path

    def original(self, sha256: str) -> Path:
        return self._path("originals", sha256)

    def other_copies(self, flight_id: int) -> Path:
        """The folder for files of the flight that hold samples which it lacks."""
        return self.root / "originals" / f"flight-{flight_id}"

    def signals(self, key: str) -> Path:
        return self._path("signals", key).with_suffix(".parquet")

    def scores(self, key: str) -> Path:
        return self._path("scores", key).with_suffix(".parquet")

    def model(self, key: str) -> Path:
        return self.root / "models" / key

    def is_empty(self) -> bool:
        return not any(self.root.glob("signals/*/*.parquet"))

    def signals_under(self, prefix: str) -> list[Path]:
        return list(self.signals(prefix).parent.glob(f"{prefix}*"))

    def sweep(self, keys_in_use: Callable[[], Container[str | None]]) -> None:
        """Once a day, removes what a killed process left: half-written files, arrays with no row.

        Recent files stay, since their writer may be about to add the row.
        """
        marker = self.root / ".swept"
        if marker.exists() and not _abandoned(marker):
            return
        keys = keys_in_use()
        unfinished = (f"{folder}/.*{PARTIAL}" for folder in ("originals/*", "models", "spin/*"))
        for pattern in ("signals/*/*", "scores/*/*", *unfinished):
            for path in self.root.glob(pattern):
                with suppress(OSError):
                    if path.stem not in keys and _abandoned(path):
                        remove(path)
        marker.touch()

    def _path(self, folder: str, key: str) -> Path:
        return self.root / folder / key[:2] / key


def keep(path: Path, content: bytes) -> None:
    """For a file that is named by its content."""
    if not path.exists():
        with writing(path) as partial:
            partial.write_bytes(content)


def _abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_S


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` only once it is whole and on disk."""
    _make_folder(path.parent)
    partial = path.with_name(f".{new_key()}{PARTIAL}")
    try:
        yield partial
        for written in [*partial.rglob("*"), partial] if partial.is_dir() else [partial]:
            _sync(written)
        partial.replace(path)
        _sync(path.parent)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise ForewarnError(f"The disk that holds {path.parent} is full.") from error
    finally:
        remove(partial)


@contextmanager
def writing_folder(path: Path) -> Iterator[Path]:
    """Like `writing`, for a folder that is not there yet."""
    with writing(path) as partial:
        partial.mkdir()
        yield partial


def flush(path: Path) -> None:
    """Puts on disk a file that was written in place, and its name."""
    _sync(path)
    _sync(path.parent)


def remove(*paths: Path) -> None:
    for path in paths:
        try:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except PermissionError as error:
            # Windows cannot remove a file that a page is reading. The sweep takes it later.
            if getattr(error, "winerror", None) != _SHARING_VIOLATION:
                raise


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    is_folder = path.is_dir()
    if is_folder and sys.platform == "win32":  # it opens no folder, and NTFS journals names
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if not (is_folder and error.errno == errno.EINVAL):  # a network drive may not sync one
            raise
    finally:
        os.close(descriptor)


@contextmanager
def removed_on_failure() -> Iterator[list[Path]]:
    """For the files of a transaction: those added to the list go if it does not complete."""
    written: list[Path] = []
    try:
        yield written
    except BaseException:
        remove(*written)
        raise
