"""Long work as rows in the catalog, so that it outlives a page, a worker and the server."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db.tables.base import now
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.groups import Group
from forewarn.service.tasks import Task
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class Job:
    id: int
    kind: str  # import, analyse, train, demo, study or evaluate
    title: str
    group: Group | None
    flight_ids: tuple[int, ...]  # where it was asked to analyse particular flights
    status: JobStatus
    cancel_requested: bool
    fraction: float
    message: str  # what it is doing; afterwards what came of it, or why it failed
    training_loss: tuple[float, ...]  # one for each epoch so far
    validation_loss: tuple[float, ...]
    result_ids: tuple[int, ...]  # of the import report, the models, the study or the evaluation
    created_at: datetime
    finished_at: datetime | None

    @property
    def active(self) -> bool:
        return self.status in ACTIVE


@needs("curate")
def submit(workspace: Workspace, task: Task) -> Job:
    """Returns at once. Asking again for work that is still waiting gives the same job."""
    with workspace.catalog.writing() as session:
        return _job(Veil(session), enqueue(session, task))


@needs("flights")
def get_job(workspace: Workspace, job_id: int) -> Job:
    with workspace.catalog.reading() as session:
        return _job(Veil(session), require(session, JobRow, job_id, "job"))


@needs("flights")
def list_jobs(workspace: Workspace, *, active_only: bool = False, limit: int = 20) -> list[Job]:
    """Those that are running, then those that wait, then the rest, the newest first."""
    active = JobRow.status.in_(ACTIVE)
    query = select(JobRow).order_by(JobRow.status != "running", ~active, JobRow.id.desc())
    with workspace.catalog.reading() as session:
        rows = session.scalars((query.where(active) if active_only else query).limit(limit))
        veil = Veil(session)
        return [_job(veil, row) for row in rows.all()]


@needs("curate")
def cancel(workspace: Workspace, job_id: int) -> None:
    """What the job has finished stays, and nothing half-done does."""
    with workspace.catalog.writing() as session:
        row = require(session, JobRow, job_id, "job")
        if row.status == "queued":
            finish(row, "cancelled", "Cancelled")
        elif row.status == "running":
            row.cancel_requested, row.message = True, "Cancelling"


@needs("curate")
def restart(workspace: Workspace, job_id: int) -> Job:
    with workspace.catalog.writing() as session:
        row = require(session, JobRow, job_id, "job")
        if row.status == "done":
            raise ForewarnError("That job is done. Only a failed or cancelled one is restarted.")
        if row.status not in ACTIVE:
            requeue(row)
            row.attempts = 0
        return _job(Veil(session), row)


def enqueue(session: Session, task: Task) -> JobRow:
    # A running job may have chosen its flights already, so only training is not asked for twice.
    same = ("queued",) if task.lane == "flights" else ACTIVE
    waiting = (JobRow.status.in_(same), ~JobRow.cancel_requested)
    query = select(JobRow).filter_by(kind=task.kind, arguments=arguments_of(task)).where(*waiting)
    if row := session.scalar(query):
        return row
    group = task.subject()
    row = JobRow(
        kind=task.kind,
        lane=task.lane,
        title=task.title(session),
        type_id=group.type_id if group else None,
        plan=group.plan if group else None,
        arguments=arguments_of(task),
    )
    session.add(row)
    session.flush()
    return row


def arguments_of(task: Task) -> str:
    return json.dumps(asdict(task), sort_keys=True, default=str)


def requeue(row: JobRow) -> None:
    row.status, row.message, row.fraction = "queued", "Waiting", 0.0
    row.training_loss, row.validation_loss, row.result_ids = [], [], []
    row.cancel_requested, row.finished_at = False, None


def finish(row: JobRow, status: JobStatus, message: str) -> None:
    row.status, row.message, row.finished_at = status, message, now()
    if status == "done":
        row.fraction = 1.0


def _job(veil: Veil, row: JobRow) -> Job:
    # The catalog does not know the name of a file that is still being read.
    reading = veil.hides() and row.message.startswith("Reading ")
    return view_of(
        Job,
        row,
        message="Reading the files" if reading else veil.text(row.message),
        group=Group(row.type_id, row.plan) if row.type_id else None,
        flight_ids=tuple(json.loads(row.arguments).get("flight_ids", ())),
        training_loss=tuple(row.training_loss),
        validation_loss=tuple(row.validation_loss),
        result_ids=tuple(row.result_ids),
    )
