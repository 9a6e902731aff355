"""Trains a model and adds it to the workspace. Calling this loads TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.tables.flights import TypeRow
from forewarn.db.tables.models import ComparisonRow, ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.flight import Flight
from forewarn.engine.monitor import analyse
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.inputs import FLIGHT_DYNAMICS
from forewarn.engine.precursors.model import Model
from forewarn.engine.precursors.training import train
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of
from forewarn.service.access import needs
from forewarn.service.choice import refresh_status
from forewarn.service.failures import explain
from forewarn.service.groups import Group
from forewarn.service.models import (
    ModelSummary,
    newest_model,
    read_model,
    summarise_model,
)
from forewarn.service.pool import unclaimed_files, workers
from forewarn.service.stored_flights import StoredFlights
from forewarn.service.training_sets import (
    Shared,
    Target,
    describe_target,
    label_of,
    spread,
    trainable,
    training_set,
)
from forewarn.service.workspace import Workspace

_MAX_COMPARED = 10


@needs("curate")
def train_model(
    workspace: Workspace,
    target: Target,
    *,
    method: Method = "default",
    seed: int = 0,
    automatic: bool = False,
    on_progress: OnProgress = ignore_progress,
) -> ModelSummary:
    (outcome,) = _train(workspace, [target], method, seed, automatic, on_progress)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@needs("curate")
def train_models(
    workspace: Workspace,
    targets: Sequence[Target],
    *,
    method: Method = "default",
    seed: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> tuple[list[ModelSummary], list[str]]:
    """Side by side. A group that fails does not stop the others, and is named with the cause."""
    labels = [describe_target(workspace, target) for target in targets]
    outcomes = _train(workspace, targets, method, seed, False, on_progress)
    return [model for model in outcomes if not isinstance(model, Exception)], [
        explain(workspace.root, error, label)
        for error, label in zip(outcomes, labels, strict=True)
        if isinstance(error, Exception)
    ]


@dataclass(frozen=True)
class _Order:
    label: str
    flights: StoredFlights
    method: Method
    seed: int
    variables: Sequence[str] | None
    folder: Path
    on_progress: OnProgress

    def __getstate__(self) -> dict[str, object]:
        """Another process cannot call back into this one."""
        return vars(self) | {"on_progress": ignore_progress}


def _fit(order: _Order) -> None:
    try:
        model = train(
            order.flights,
            method=order.method,
            seed=order.seed,
            variables=order.variables,
            on_progress=order.on_progress,
        )
    except ForewarnError as error:
        raise ForewarnError(f"{order.label}: {error}") from error
    store.remove(order.folder)  # of an attempt whose worker died before it could say so
    with store.writing_folder(order.folder) as folder:
        model.save(folder)


def _train(
    workspace: Workspace,
    targets: Sequence[Target],
    method: Method,
    seed: int,
    automatic: bool,
    on_progress: OnProgress,
) -> list[ModelSummary | Exception]:
    rows: list[ModelRow] = []

    def order(target: Target) -> _Order:
        with workspace.catalog.reading() as session:
            label, ids = label_of(session, target), training_set(session, target)
            flights = StoredFlights.of(session, workspace.store, ids)
            row = _new_row(session, target)
        row.method, row.seed, row.automatic, row.files = method, seed, automatic, store.new_key()
        row.flight_ids, row.flight_count = ids, len(ids)
        share = len(rows) / len(targets), (len(rows) + 1) / len(targets)
        rows.append(row)
        own = part_of(on_progress, *share, f"{label}: ") if len(targets) > 1 else on_progress
        variables = FLIGHT_DYNAMICS if isinstance(target, Shared) else None
        unclaimed.add(folder := workspace.store.model(row.files))
        return _Order(label, flights, method, seed, variables, folder, own)

    outcomes: list[ModelSummary | Exception] = []
    with unclaimed_files() as unclaimed, workers(workspace, long_tasks=len(targets)) as pool:
        for done, (sent, fitted) in enumerate(pool.attempt(_fit, map(order, targets))):
            sent.on_progress(Progress(0, "Training"))
            try:
                fitted()
                outcomes.append(_add(workspace, targets[done], rows[done], unclaimed))
            except Exception as error:
                outcomes.append(error)
    return outcomes


def _add(workspace: Workspace, target: Target, row: ModelRow, unclaimed: set[Path]) -> ModelSummary:
    card = read_model(workspace, row).card
    row.variables, row.validation_rmse = list(card.variables), card.validation_rmse
    comparisons = _compare_with_rivals(workspace, row)
    with workspace.catalog.writing() as session:
        label_of(session, target)  # the type may have gone in the meantime
        last = newest_model(session, row.method, row.aircraft_class, row.type_id, row.plan)
        row.version = last.version + 1 if last else 1
        session.add(row)
        session.flush()
        for comparison in comparisons:
            comparison.plan_model_id = comparison.plan_model_id or row.id
            comparison.type_model_id = comparison.type_model_id or row.id
        session.add_all(comparisons)
        refresh_status(session, row.type_id)
        unclaimed.remove(workspace.store.model(row.files))
        return summarise_model(session, row)


def _new_row(session: Session, target: Target) -> ModelRow:
    if isinstance(target, Shared):
        return ModelRow(scope="shared", aircraft_class=target.aircraft_class, simulated=False)
    kind = session.get_one(TypeRow, target.type_id)
    return ModelRow(
        scope="plan" if target.plan else "type",
        type_id=kind.id,
        plan=target.plan,
        aircraft_class=kind.aircraft_class,
        simulated=kind.simulated,
    )


def _compare_with_rivals(workspace: Workspace, new: ModelRow) -> list[ComparisonRow]:
    """A plan's new model with its type's, or a type's with each of its plans'."""
    if new.type_id is None:
        return []
    with workspace.catalog.reading() as session:

        def newest(plan: str | None) -> ModelRow | None:
            return newest_model(session, new.method, new.aircraft_class, new.type_id, plan)

        pairs: list[tuple[ModelRow | None, ModelRow | None]]
        if new.plan:
            pairs = [(new, newest(None))]
        else:
            plans = select(ModelRow.plan).filter_by(type_id=new.type_id, scope="plan").distinct()
            pairs = [(newest(plan), new) for plan in session.scalars(plans)]
        compared = [
            _compare(workspace, session, of_plan, of_type)
            for of_plan, of_type in pairs
            if of_plan and of_type
        ]
    return [comparison for comparison in compared if comparison]


def _compare(
    workspace: Workspace, session: Session, of_plan: ModelRow, of_type: ModelRow
) -> ComparisonRow | None:
    assert of_plan.type_id
    try:
        models = [read_model(workspace, row) for row in (of_plan, of_type)]
    except ForewarnError:
        return None  # a damaged rival must not stand in the way of training again
    seen = {
        row.flight_ids[position]
        for row, model in zip((of_plan, of_type), models, strict=True)
        for position in model.card.training_flights
    }
    unseen = [i for i in trainable(session, Group(of_plan.type_id, of_plan.plan)) if i not in seen]
    ratios = [
        ratio
        for flight in StoredFlights.of(session, workspace.store, spread(unseen, _MAX_COMPARED))
        if (ratio := _log_error_ratio(flight, *models)) is not None
    ]
    if not ratios:
        return None
    return ComparisonRow(
        plan_model_id=of_plan.id,
        type_model_id=of_type.id,
        flights=len(ratios),
        error_ratio=float(np.exp(np.mean(ratios))),
    )


def _log_error_ratio(flight: Flight, one: Model, other: Model) -> float | None:
    """Over the seconds and variables that both score, each variable counting the same."""
    first, second = (analyse(flight, replace(m, faults=None), None).scores for m in (one, other))
    assert first is not None
    assert second is not None
    _, *rows = np.intersect1d(first.time_s, second.time_s, return_indices=True)
    _, *columns = np.intersect1d(first.variables, second.variables, return_indices=True)
    errors = np.abs(
        [
            (scores.observed - scores.expected)[np.ix_(own_rows, own_columns)]
            for scores, own_rows, own_columns in zip((first, second), rows, columns, strict=True)
        ]
    )
    sums = np.where(np.isfinite(errors).all(axis=0), errors, 0).sum(axis=1)
    scored = (sums > 0).all(axis=0)
    return float(np.log(sums[0, scored] / sums[1, scored]).mean()) if scored.any() else None
