"""What a group's models can and cannot do: the paper's architecture study, and the evaluation."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import select

from forewarn.db.tables.flights import TypeRow
from forewarn.db.tables.models import AssessmentRow
from forewarn.engine.evaluation.evaluate import Evaluation, evaluate
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.study import Study, run_study
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.service.access import needs
from forewarn.service.groups import Group, group_label
from forewarn.service.stored_flights import StoredFlights
from forewarn.service.training_sets import MAX_FLIGHTS, spread, trainable
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

MAX_EVALUATED_FLIGHTS = 60

Result = TypeVar("Result", Study, Evaluation)


@dataclass(frozen=True)
class Assessment(Generic[Result]):
    id: int
    group: Group
    label: str
    simulated: bool
    method: Method
    created_at: datetime
    result: Result


@needs("curate")
def study_group(
    workspace: Workspace, group: Group, *, seed: int = 0, on_progress: OnProgress = ignore_progress
) -> Assessment[Study]:
    flights = _flights(workspace, group, MAX_FLIGHTS)
    return _keep(workspace, group, "paper", run_study(flights, seed=seed, on_progress=on_progress))


@needs("curate")
def evaluate_group(
    workspace: Workspace,
    group: Group,
    *,
    method: Method = "default",
    seed: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Assessment[Evaluation]:
    """Flights with a confirmed finding are left out, since their alarms would not be false."""
    flights = list(_flights(workspace, group, MAX_EVALUATED_FLIGHTS))
    result = evaluate(flights, method=method, seed=seed, on_progress=on_progress)
    return _keep(workspace, group, method, result)


@needs("flights")
def list_studies(workspace: Workspace, type_id: int | None = None) -> list[Assessment[Study]]:
    """The newest first."""
    return _list(workspace, Study, type_id)


@needs("flights")
def list_evaluations(
    workspace: Workspace, type_id: int | None = None
) -> list[Assessment[Evaluation]]:
    """The newest first."""
    made = _list(workspace, Evaluation, type_id)
    if workspace.actor.knows():
        return made
    return [replace(one, result=_nameless(one.result)) for one in made]


def _flights(workspace: Workspace, group: Group, most: int) -> StoredFlights:
    with workspace.catalog.reading() as session:
        return StoredFlights.of(session, workspace.store, spread(trainable(session, group), most))


def _keep(workspace: Workspace, group: Group, method: Method, result: Result) -> Assessment[Result]:
    with workspace.catalog.writing() as session:
        row = AssessmentRow(
            kind=type(result).__name__,
            type=require(session, TypeRow, group.type_id, "aircraft type"),
            plan=group.plan,
            method=method,
            result=TypeAdapter(type(result)).dump_json(result).decode(),
        )
        session.add(row)
        session.flush()
        return _assessment(row, result)


def _list(
    workspace: Workspace, kind: type[Result], type_id: int | None
) -> list[Assessment[Result]]:
    query = select(AssessmentRow).filter_by(kind=kind.__name__).order_by(AssessmentRow.id.desc())
    if type_id is not None:
        query = query.filter_by(type_id=type_id)
    adapter = TypeAdapter(kind)
    with workspace.catalog.reading() as session:
        return [_assessment(r, adapter.validate_json(r.result)) for r in session.scalars(query)]


def _nameless(result: Evaluation) -> Evaluation:
    numbered = enumerate(result.flights, 1)
    flights = (replace(one, source=f"Held-out flight {number}") for number, one in numbered)
    return replace(result, flights=tuple(flights))


def _assessment(row: AssessmentRow, result: Result) -> Assessment[Result]:
    return view_of(
        Assessment,
        row,
        group=Group(row.type_id, row.plan),
        label=group_label(row.type.name, row.plan),
        simulated=row.type.simulated,
        result=result,
    )
