"""Hands each file of a watched folder to the import, once it is complete."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select

from forewarn.db.tables.imports import WatchedFileRow
from forewarn.service.access import needs
from forewarn.service.jobs import enqueue
from forewarn.service.tasks import ImportTask
from forewarn.service.views import storable
from forewarn.service.workspace import Workspace

SETTLE_S = 5.0  # a file that has not changed for this long is taken to be complete
_IN_TRANSIT = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".download")

_Stamp = tuple[int, int]  # size, and time of last change


@dataclass(frozen=True)
class WatchStatus:
    folder: Path | None  # None for whoever may not see file names
    reachable: bool
    files: int  # handed to the import so far


@needs("flights")
def watch_status(workspace: Workspace) -> WatchStatus | None:
    """None where no folder is watched."""
    if (folder := workspace.watched) is None:
        return None
    inside = WatchedFileRow.path.startswith(f"{folder}{os.sep}", autoescape=True)
    with workspace.catalog.reading() as session:
        files = session.execute(select(func.count()).where(inside)).scalar_one()
    return WatchStatus(folder if workspace.actor.knows() else None, folder.is_dir(), files)


class Watcher:
    """Polls, since a network share gives no events. It never changes the folder."""

    def __init__(self, workspace: Workspace, folder: Path, settle_s: float = SETTLE_S) -> None:
        self._workspace, self._folder, self._settle_s = workspace, folder, settle_s
        self._settling: dict[Path, tuple[_Stamp, float]] = {}
        with workspace.catalog.reading() as session:
            rows = session.scalars(select(WatchedFileRow))
            self._taken = {row.path: (row.size, row.modified_ns) for row in rows}

    def poll(self) -> None:
        now, before, self._settling = time.monotonic(), self._settling, {}
        ready = {}
        for path, stamp in visible_files(self._workspace, self._folder):
            on_its_way = not stamp[0] or path.name.lower().endswith(_IN_TRANSIT)
            if on_its_way or self._taken.get(storable(path)) == stamp:
                continue
            seen, since = before.get(path, (None, now))
            if seen == stamp and now - since >= self._settle_s:
                ready[path] = stamp
            else:
                self._settling[path] = (stamp, since if seen == stamp else now)
        if ready:
            self._hand_over(ready)

    def _hand_over(self, ready: dict[Path, _Stamp]) -> None:
        from forewarn.engine.readers.sources import TOPIC_FILE

        # The topics of an ALFA sequence are one recording, which is read by its folder.
        paths = {path.parent if TOPIC_FILE.fullmatch(path.name) else path for path in ready}
        taken = {storable(path): stamp for path, stamp in ready.items()}
        with self._workspace.catalog.writing() as session:
            for path, (size, modified_ns) in taken.items():
                session.merge(WatchedFileRow(path=path, size=size, modified_ns=modified_ns))
            enqueue(session, ImportTask(tuple(sorted(paths))))
        self._taken |= taken


def visible_files(workspace: Workspace, folder: Path) -> Iterator[tuple[Path, _Stamp]]:
    """Without hidden ones, and without a workspace that lies in the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and Path(parent, f) != workspace.root]
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            with suppress(OSError):  # it has gone since the folder was listed
                if stat.S_ISREG((status := path.stat()).st_mode):
                    yield path, (status.st_size, status.st_mtime_ns)
