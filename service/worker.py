"""A process that runs the jobs of one lane, and ends when its server does, however that ends.

Only one process at a time holds a lane's lock, so a job that it finds running there was cut short
by a crash.
"""

import json
import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock
from pydantic import TypeAdapter
from sqlalchemy import select

from forewarn.db import store
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import Progress
from forewarn.service.failures import explain, outline
from forewarn.service.jobs import JobStatus, finish, requeue
from forewarn.service.pool.processes import end_with
from forewarn.service.tasks import TASKS, ImportTask, Outcome
from forewarn.service.workspace import Workspace

MAX_ATTEMPTS = 3
_POLL_S = 0.1
_REPORT_S = 0.25
_CANCEL_WITHIN_S = 2.0  # after that the process ends, since loading TensorFlow cannot be broken off
_IDLE_S = 300  # TensorFlow's memory is given back only when the process ends


class _Cancelled(BaseException):
    """Not an Exception, so that code which carries on after a bad file does not carry on."""


@dataclass
class _Reporter:
    """Takes progress as fast as it comes, and writes it from a thread of its own."""

    workspace: Workspace
    job_id: int
    latest: Progress = field(default_factory=lambda: Progress(0, "Starting"))
    losses: list[tuple[float, float]] = field(default_factory=list)
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def __call__(self, progress: Progress) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        self.latest = progress
        if progress.training_loss is not None and progress.validation_loss is not None:
            self.losses.append((progress.training_loss, progress.validation_loss))

    def follow(self) -> None:
        while not self.ended.wait(_REPORT_S):
            with suppress(ForewarnError):  # a full disk may pass, and Cancel must work when it has
                self._report()

    def _report(self) -> None:
        with self.workspace.catalog.writing(counted=False) as session:
            row = session.get(JobRow, self.job_id)
            if row and not row.cancel_requested:
                self.write(row)
                return
        self.cancelled.set()
        if not self.ended.wait(_CANCEL_WITHIN_S):
            with self.workspace.catalog.writing() as session:
                if row := session.get(JobRow, self.job_id):
                    finish(row, "cancelled", "Cancelled")
            os._exit(0)

    def write(self, row: JobRow) -> None:
        row.fraction, row.message = self.latest.fraction, self.latest.message
        losses = self.losses.copy()
        row.training_loss, row.validation_loss = [a for a, _ in losses], [b for _, b in losses]


def work(workspace: Workspace, lane: str, idle_s: float = _IDLE_S) -> None:
    """Runs the lane's jobs, the oldest first, until there has been none for `idle_s`."""
    with FileLock(workspace.root / f"{lane}.lock"):
        _recover(workspace, lane)
        idle_since = time.monotonic()
        while True:
            if row := _claim(workspace, lane):
                _run(workspace, row)
                idle_since = time.monotonic()
            elif time.monotonic() - idle_since >= idle_s:
                return
            else:
                time.sleep(_POLL_S)


def _recover(workspace: Workspace, lane: str) -> None:
    with workspace.catalog.writing() as session:
        for row in session.scalars(select(JobRow).filter_by(lane=lane, status="running")):
            if row.cancel_requested:
                finish(row, "cancelled", "Cancelled")
            elif row.attempts < MAX_ATTEMPTS:
                requeue(row)
            else:
                cause = "The machine may have run out of memory."
                finish(row, "failed", f"It was cut short {MAX_ATTEMPTS} times. {cause}")


def _claim(workspace: Workspace, lane: str) -> JobRow | None:
    waiting = select(JobRow).filter_by(lane=lane, status="queued").order_by(JobRow.id).limit(1)
    with workspace.catalog.reading() as session:
        if session.scalar(waiting) is None:
            return None
    with workspace.catalog.writing(counted=False) as session:
        if row := session.scalar(waiting):
            row.status, row.message, row.attempts = "running", "Starting", row.attempts + 1
        return row


def _run(workspace: Workspace, job: JobRow) -> None:
    reporter = _Reporter(workspace, job.id)
    thread = threading.Thread(target=reporter.follow, daemon=True)
    thread.start()
    status: JobStatus
    spent: list[Path] = []
    try:
        task = TypeAdapter(TASKS[job.kind]).validate_python(json.loads(job.arguments))
        outcome = task.run(workspace, reporter)
        status = "failed" if outcome.failed else "done"
        if isinstance(task, ImportTask) and not outcome.failed:  # which can be restarted
            spent = [path for path in task.paths if path.parent == workspace.uploads]
    except _Cancelled:
        status, outcome = "cancelled", Outcome("Cancelled")
    except Exception as error:
        status, outcome = "failed", Outcome(explain(workspace.root, error))
    reporter.ended.set()
    thread.join()
    with workspace.catalog.writing() as session:
        if row := session.get(JobRow, job.id):
            reporter.write(row)
            row.result_ids = list(outcome.ids)
            finish(row, status, outcome.message)
    store.remove(*spent)  # only now, since a job that is cut short runs again


def _give_way_to_pages() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)


if __name__ == "__main__":
    _, folder, lane, server = sys.argv
    end_with(int(server))
    _give_way_to_pages()
    try:
        work(Workspace(folder), lane)
    except Exception as error:
        # Outside a job, Forewarn's own messages speak of the workspace and never of a flight.
        print(error if isinstance(error, ForewarnError) else outline(error), file=sys.stderr)
        sys.exit(1)
    os._exit(0)
