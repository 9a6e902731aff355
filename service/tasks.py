"""The kinds of job. Each imports what it needs as it runs, which is never in the web process."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from sqlalchemy.orm import Session

from forewarn.engine.precursors.card import Method
from forewarn.engine.progress import OnProgress, part_of
from forewarn.service.flight_filter import EVERY_FLIGHT, FlightFilter
from forewarn.service.groups import Group, list_types
from forewarn.service.training_sets import Shared, Target, label_of
from forewarn.service.views import counted
from forewarn.service.workspace import Workspace

# Each lane has its own worker, so that an import never waits behind an hour of training.
Lane = Literal["flights", "models", "risk"]


@dataclass(frozen=True)
class Outcome:
    message: str
    ids: tuple[int, ...] = ()
    failed: bool = False


@dataclass(frozen=True)
class Task(ABC):
    """`run` may be cut short at any point and run again, so each step of it is all or nothing."""

    kind: ClassVar[str]
    lane: ClassVar[Lane]

    def subject(self) -> Group | None:
        return None

    @abstractmethod
    def title(self, session: Session) -> str: ...

    @abstractmethod
    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome: ...


@dataclass(frozen=True)
class ImportTask(Task):
    """Imports and analyses. An upload folder among the paths is removed afterwards."""

    kind, lane = "import", "flights"
    paths: tuple[Path, ...] = ()
    type_name: str | None = None
    pending: bool = False  # also the files that were waiting for a mapping

    def title(self, session: Session) -> str:
        return "Import"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.analysis import analyse_flights, outstanding
        from forewarn.service.importing import import_files

        report = import_files(
            workspace,
            self.paths,
            type_name=self.type_name,
            pending=self.pending,
            on_progress=part_of(on_progress, 0, 0.7),
        )
        analysing = part_of(on_progress, 0.7, 1)
        ids = {*report.flight_ids}
        sides = (FlightFilter(simulated=simulated) for simulated in (False, True))
        due = [one for where in sides for one in outstanding(workspace, where) if one in ids]
        batch = analyse_flights(workspace, due, on_progress=analysing)
        message = " ".join([report.summary, *batch.failures[:1]])
        return Outcome(message, (report.id,), report.failed)


@dataclass(frozen=True)
class AnalyseTask(Task):
    """The flights given; or of the group, or of the fleet, those that are not up to date."""

    kind, lane = "analyse", "flights"
    flight_ids: tuple[int, ...] = ()
    group: Group | None = None
    method: Method = "default"
    due_at: str | None = None  # set when the server asks, so that it asks only once

    def subject(self) -> Group | None:
        return self.group

    def title(self, session: Session) -> str:
        if self.flight_ids:
            return f"Analyse {counted(len(self.flight_ids), 'flight')}"
        return f"Analyse {label_of(session, self.group) if self.group else 'the fleet'}"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.analysis import analyse_flights, outstanding

        where = self.group.filter if self.group else EVERY_FLIGHT
        ids = self.flight_ids or outstanding(workspace, where, self.method)
        batch = analyse_flights(workspace, ids, self.method, on_progress)
        done = f"Analysed {counted(len(batch.analysed), 'flight')}." if ids else "All up to date."
        return Outcome(" ".join([done, *batch.failures[:3]]), failed=bool(batch.failures))


@dataclass(frozen=True)
class TrainTask(Task):
    """Trains, and analyses the flights that the new model is for."""

    kind, lane = "train", "models"
    group: Target
    method: Method = "default"
    seed: int = 0
    due_at_flights: int | None = None  # set when the server asks, so that it asks only once

    def subject(self) -> Group | None:
        return None if isinstance(self.group, Shared) else self.group

    def title(self, session: Session) -> str:
        return f"Train {label_of(session, self.group)}"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.analysis import analyse_flights, outstanding
        from forewarn.service.training import train_model

        model = train_model(
            workspace,
            self.group,
            method=self.method,
            seed=self.seed,
            automatic=self.due_at_flights is not None,
            on_progress=part_of(on_progress, 0, 0.85),
        )
        ids = [
            flight_id
            for group in self._served(workspace)
            for flight_id in outstanding(workspace, group.filter, self.method)
        ]
        batch = analyse_flights(workspace, ids, self.method, part_of(on_progress, 0.85, 1))
        message = (
            f"Trained version {model.version} on {counted(model.flight_count, 'flight')}, "
            f"and analysed {len(batch.analysed):,}."
        )
        return Outcome(" ".join([message, *batch.failures[:1]]), (model.id,))

    def _served(self, workspace: Workspace) -> list[Group]:
        if isinstance(self.group, Group):
            return [self.group]
        types = list_types(workspace, simulated=False)
        return [Group(t.id) for t in types if t.aircraft_class == self.group.aircraft_class]


@dataclass(frozen=True)
class DemoTask(Task):
    kind, lane = "demo", "models"

    def title(self, session: Session) -> str:
        return "Make the simulated demo fleet"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.demo import create_demo

        create_demo(workspace, on_progress=on_progress)
        return Outcome("The simulated fleet is ready.")


@dataclass(frozen=True)
class StudyTask(Task):
    kind, lane = "study", "models"
    group: Group

    def subject(self) -> Group | None:
        return self.group

    def title(self, session: Session) -> str:
        return f"Architecture study of {label_of(session, self.group)}"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.assessments import study_group

        study = study_group(workspace, self.group, on_progress=on_progress)
        return Outcome("The study is ready.", (study.id,))


@dataclass(frozen=True)
class EvaluateTask(Task):
    kind, lane = "evaluate", "models"
    group: Group
    method: Method = "default"

    def subject(self) -> Group | None:
        return self.group

    def title(self, session: Session) -> str:
        return f"Evaluate {label_of(session, self.group)}"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.assessments import evaluate_group

        made = evaluate_group(workspace, self.group, method=self.method, on_progress=on_progress)
        return Outcome("The evaluation is ready.", (made.id,))


@dataclass(frozen=True)
class ForecastTask(Task):
    kind, lane = "forecast", "risk"
    digest: str  # of the register as it was asked for, so that a page asks only once

    def title(self, session: Session) -> str:
        return "Back-test and forecast the risk index"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.risk.forecasting import refit
        from forewarn.service.risk.history import current_history

        refit(workspace, *current_history(workspace), on_progress)
        return Outcome("The forecast is ready.")


@dataclass(frozen=True)
class RiskStudyTask(Task):
    kind, lane = "risk study", "risk"
    digest: str

    def title(self, session: Session) -> str:
        return "Train the paper’s risk network"

    def run(self, workspace: Workspace, on_progress: OnProgress) -> Outcome:
        from forewarn.service.risk.what_if import train_paper

        train_paper(workspace, on_progress=on_progress)
        return Outcome("The network is ready.")


TASKS = {task.kind: task for task in Task.__subclasses__()}
