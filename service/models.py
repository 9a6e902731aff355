"""The workspace's trained models. A model never changes: training again adds a version."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.precursors.card import Method, ModelCard
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.groups import group_label
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

if TYPE_CHECKING:
    from forewarn.engine.faults.model import Learnt
    from forewarn.engine.precursors.model import Model

Scope = Literal["plan", "type", "shared"]

_CLASS_NAMES = {"transport": "transport aircraft", "light": "light aircraft", "uav": "drones"}


@dataclass(frozen=True)
class ModelSummary:
    id: int
    label: str
    scope: Scope  # "shared": on the flight dynamics of every type in an aircraft class
    type: str | None
    type_id: int | None
    plan: str | None
    aircraft_class: str
    simulated: bool
    method: Method
    version: int
    newest: bool  # of its group and method
    seed: int
    automatic: bool
    trained_at: datetime
    flight_count: int
    variables: tuple[str, ...]
    validation_rmse: float


@dataclass(frozen=True)
class ModelFlight:
    id: int
    source: str | None  # None once the flight is deleted
    role: Literal["training", "validation", "unused"]


@dataclass(frozen=True)
class ModelDetails:
    summary: ModelSummary
    card: ModelCard
    flights: tuple[ModelFlight, ...]
    sensors: "Learnt | None"  # None: it does not look for sensor faults


@needs("flights")
def list_models(workspace: Workspace, *, simulated: bool | None = None) -> list[ModelSummary]:
    """The newest first. With `simulated` None, of both kinds."""
    query = select(ModelRow).order_by(ModelRow.id.desc())
    if simulated is not None:
        query = query.where(ModelRow.simulated == simulated)
    with workspace.catalog.reading() as session:
        return [summarise_model(session, row) for row in session.scalars(query)]


@needs("flights")
def get_model(workspace: Workspace, model_id: int) -> ModelDetails:
    with workspace.catalog.reading() as session:
        row = require(session, ModelRow, model_id, "model")
        names = select(FlightRow.id, FlightRow.source).where(FlightRow.id.in_(row.flight_ids))
        veil = Veil(session)
        sources = {one.id: veil.source(one.id, one.source) for one in session.execute(names)}
        model = read_model(workspace, row)
        card, sensors = model.card, model.faults.learnt if model.faults else None
        roles: dict[int, Literal["training", "validation"]] = {
            **dict.fromkeys(card.validation_flights, "validation"),
            **dict.fromkeys(card.training_flights, "training"),
        }
        flights = tuple(
            ModelFlight(flight_id, sources.get(flight_id), roles.get(position, "unused"))
            for position, flight_id in enumerate(row.flight_ids)
        )
        return ModelDetails(summarise_model(session, row), card, flights, sensors)


@needs("flights")
def open_model(workspace: Workspace, model_id: int) -> "Model":
    """Ready to score with."""
    with workspace.catalog.reading() as session:
        return read_model(workspace, require(session, ModelRow, model_id, "model"))


@lru_cache(maxsize=16)
def model_at(folder: Path) -> "Model":
    # The detectors take long to import, and a list of models does not need them.
    from forewarn.engine.precursors.model import load_model

    return load_model(folder)


def read_model(workspace: Workspace, row: ModelRow) -> "Model":
    return model_at(workspace.store.model(row.files))


def newest_model(
    session: Session, method: str, aircraft_class: str, type_id: int | None, plan: str | None
) -> ModelRow | None:
    """Of a plan, of a type, or with neither, the one that the class shares."""
    query = select(ModelRow).filter_by(method=method, type_id=type_id, plan=plan)
    if type_id is None:
        query = query.filter_by(aircraft_class=aircraft_class)
    return session.scalar(query.order_by(ModelRow.id.desc()).limit(1))


def summarise_model(session: Session, row: ModelRow) -> ModelSummary:
    return view_of(
        ModelSummary,
        row,
        label=group_label(row.type.name, row.plan)
        if row.type
        else shared_label(row.aircraft_class),
        type=row.type.name if row.type else None,
        newest=row is newest_model(session, row.method, row.aircraft_class, row.type_id, row.plan),
        variables=tuple(row.variables),
    )


def shared_label(aircraft_class: str) -> str:
    return f"Flight dynamics of {_CLASS_NAMES[aircraft_class]}"
