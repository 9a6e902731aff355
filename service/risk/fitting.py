"""The jobs behind the Risk page. A manager may ask for them, and sees no other job."""

from dataclasses import dataclass

from sqlalchemy import select

from forewarn.db.tables.jobs import JobRow
from forewarn.service.access import needs
from forewarn.service.jobs import ACTIVE, arguments_of, enqueue
from forewarn.service.tasks import ForecastTask, RiskStudyTask
from forewarn.service.views import view_of
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class Fitting:
    title: str
    status: str
    fraction: float
    message: str

    @property
    def active(self) -> bool:
        return self.status in ACTIVE


@needs("aggregates")
def request_fit(
    workspace: Workspace, task: ForecastTask | RiskStudyTask, *, again: bool = False
) -> Fitting:
    """For a result that is not stored. What failed or was cancelled is asked for only `again`."""
    same = select(JobRow).filter_by(kind=task.kind, arguments=arguments_of(task))
    with workspace.catalog.reading() as session:
        row = session.scalar(same.order_by(JobRow.id.desc()).limit(1))
        if row and row.status != "done" and not again:
            return view_of(Fitting, row)
    with workspace.catalog.writing() as session:
        return view_of(Fitting, enqueue(session, task))
