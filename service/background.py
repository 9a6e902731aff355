"""Keeps the workers, the watched folder and the routine work going while the server runs."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import select, update

from forewarn.db import store
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.choice import refresh_status
from forewarn.service.failures import outline
from forewarn.service.jobs import ACTIVE, finish
from forewarn.service.routine import queue_routine_work
from forewarn.service.watch import Watcher
from forewarn.service.workspace import Workspace

_TICK_S = 0.2
_SLOW_TICKS = 10
_RESTS = 30  # times as long as looking for work took
_KEEP_UPLOADS_S = 7 * 24 * 3600  # those of a job that was cancelled, so that it can be restarted


@contextmanager
def background(workspace: Workspace) -> Iterator[None]:
    """On leaving, the workers end. A job that was running goes on at the next start."""
    supervisor = _Supervisor(workspace)
    supervisor.start()
    try:
        yield
    finally:
        supervisor.stop()


def sweep_uploads(workspace: Workspace) -> None:
    """The old ones, unless a job still waits for them: the server may have been down for long."""
    with workspace.catalog.reading() as session:
        waiting = " ".join(
            session.scalars(select(JobRow.arguments).where(JobRow.status.in_(ACTIVE)))
        )
    for folder in workspace.uploads.glob("*"):
        with suppress(FileNotFoundError):
            if (
                folder.name not in waiting
                and time.time() - folder.stat().st_mtime > _KEEP_UPLOADS_S
            ):
                store.remove(folder)


class _Supervisor(threading.Thread):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(daemon=True)
        self._workspace = workspace
        self._stopping = threading.Event()
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._watcher = Watcher(workspace, workspace.watched) if workspace.watched else None
        self._settled_revision: int | None = None
        self._rested_at = 0.0

    def run(self) -> None:
        tick, last_failure = 0, None
        while not self._stopping.wait(_TICK_S):
            tick += 1
            try:
                self._keep_workers()
                if tick == _SLOW_TICKS:  # by when the first page has been served
                    self._catch_up()
                if tick % _SLOW_TICKS == 0:
                    self._find_work()
            except Exception as error:
                # A full disk or a locked catalog may pass, and jobs must run again when it does.
                if repr(error) != last_failure:
                    print(self._without_names(error), file=sys.stderr)
                last_failure = repr(error)

    def stop(self) -> None:
        self._stopping.set()
        self.join()
        for worker in self._workers.values():
            worker.kill()
            worker.wait()
        if self._workers:
            with self._workspace.catalog.writing(counted=False) as session:
                # Being stopped is not a crash, and does not count towards giving up.
                session.execute(update(JobRow).filter_by(status="running").values(attempts=0))

    def _without_names(self, error: Exception) -> str:
        """The server's output is a log, and a watched file's name may tell the flight."""
        if isinstance(error, ForewarnError):
            return str(error)
        if isinstance(error, OSError) and error.strerror:
            return f"Jobs and the watched folder have to wait: {error.strerror}."
        return outline(error)

    def _keep_workers(self) -> None:
        for lane, worker in list(self._workers.items()):
            if worker.poll() is not None:
                del self._workers[lane]
                if worker.returncode > 0:
                    self._fail_next(lane)
        busy = select(JobRow.lane).where(JobRow.status.in_(ACTIVE)).distinct()
        with self._workspace.catalog.reading() as session:
            lanes = set(session.scalars(busy))
        for lane in lanes - self._workers.keys():
            module = ["forewarn.service.worker", str(self._workspace.root), lane, str(os.getpid())]
            with self._log(lane).open("wb") as log:
                self._workers[lane] = subprocess.Popen(
                    [sys.executable, "-P", "-m", *module],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )

    def _fail_next(self, lane: str) -> None:
        """A worker that cannot even start would otherwise be started for ever."""
        active = select(JobRow).filter_by(lane=lane).where(JobRow.status.in_(ACTIVE))
        with self._workspace.catalog.writing() as session:
            if row := session.scalar(active.order_by(JobRow.status != "running", JobRow.id)):
                finish(row, "failed", f"The worker stopped. The cause is in {self._log(lane)}.")

    def _log(self, lane: str) -> Path:
        return self._workspace.root / f"{lane}-worker.log"

    def _catch_up(self) -> None:
        """With whatever changed while the server was down, such as Forewarn itself."""
        with self._workspace.catalog.writing() as session:
            refresh_status(session)
        sweep_uploads(self._workspace)

    def _find_work(self) -> None:
        if self._watcher:
            self._watcher.poll()
        revision = self._workspace.revision()
        if revision == self._settled_revision or time.monotonic() < self._rested_at:
            return
        spent_s = time.thread_time()
        if queue_routine_work(self._workspace):
            self._settled_revision = revision
        # Every verdict changes the catalog, and looking a large fleet over takes the pages' time.
        self._rested_at = time.monotonic() + _RESTS * (time.thread_time() - spent_s)
