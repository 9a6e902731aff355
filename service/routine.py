"""What the server does unasked: it analyses new flights, and trains groups that have enough."""

from datetime import timedelta

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.jobs import JobRow
from forewarn.service.jobs import ACTIVE, arguments_of, enqueue
from forewarn.service.tasks import AnalyseTask, Task, TrainTask
from forewarn.service.training_sets import due_targets
from forewarn.service.workspace import Workspace

# Files often arrive one by one, and a model should learn from all of them.
QUIET = timedelta(seconds=3)


def queue_routine_work(workspace: Workspace) -> bool:
    """False where flights are still arriving, so that it is to be called again."""
    with workspace.catalog.reading() as session:
        busy = _exists(session, JobRow.lane == "flights", JobRow.status.in_(ACTIVE))
        latest = session.scalar(select(func.max(FlightRow.imported_at)).filter_by(simulated=False))
        if busy or (latest and abs(now() - latest) < QUIET):
            return False
        tasks = [task for task in _due(session) if not _was_tried(session, task)]
    if tasks:
        with workspace.catalog.writing() as session:
            for task in tasks:
                enqueue(session, task)
    return True


def _due(session: Session) -> list[Task]:
    tasks: list[Task] = []
    newest = select(func.max(FlightRow.imported_at)).filter_by(
        simulated=False, status="not_analysed"
    )
    if imported_at := session.scalar(newest):
        tasks.append(AnalyseTask(due_at=imported_at.isoformat()))
    if not _exists(session, JobRow.kind == "train", JobRow.status.in_(ACTIVE)):
        tasks += [TrainTask(target, due_at_flights=size) for target, size in due_targets(session)]
    return tasks


def _was_tried(session: Session, task: Task) -> bool:
    """Work that failed or was cancelled is not asked for again until there are other flights."""
    return _exists(session, JobRow.kind == task.kind, JobRow.arguments == arguments_of(task))


def _exists(session: Session, *where: ColumnElement[bool]) -> bool:
    return bool(session.scalar(select(exists().where(*where))))
