"""The workspace's files. Each is written once, under a name that the catalog learns afterwards."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_ABANDONED_S = 24 * 3600


def new_key() -> str:
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Store:
    root: Path

    def original(self, sha256: str) -> Path:
        return self._path("originals", sha256)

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
        for pattern in ("signals/*/*", "scores/*/*", "originals/*/.*.partial"):
            for path in self.root.glob(pattern):
                with suppress(OSError):
                    if path.stem not in keys and _abandoned(path):
                        path.unlink()
        marker.touch()

    def _path(self, folder: str, key: str) -> Path:
        return self.root / folder / key[:2] / key


def _abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > _ABANDONED_S


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` only once it is whole and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{new_key()}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


@contextmanager
def removed_on_failure() -> Iterator[list[Path]]:
    """For the files of a transaction: those added to the list go if it does not complete."""
    written: list[Path] = []
    try:
        yield written
    except BaseException:
        remove(*written)
        raise
