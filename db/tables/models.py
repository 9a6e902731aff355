"""Trained models, and how well they do."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column, relationship

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner
from forewarn.db.tables.flights import TypeRow


class ModelRow(Table):
    """Never changed once written: training again adds a version."""

    __tablename__ = "models"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    scope: Mapped[str]  # plan, type, or shared between the types of a class
    type_id: Mapped[int | None] = owner("types.id", index=True)
    plan: Mapped[str | None]
    aircraft_class: Mapped[str]
    simulated: Mapped[bool]
    method: Mapped[str]
    version: Mapped[int]
    seed: Mapped[int]
    automatic: Mapped[bool]  # the server trained it unasked
    trained_at: Mapped[datetime] = mapped_column(default=now)
    files: Mapped[str]  # the key of its folder
    flight_ids: Mapped[list[Any]] = mapped_column(deferred=True)  # as the card counts them
    flight_count: Mapped[int]
    variables: Mapped[list[Any]]
    validation_rmse: Mapped[float]

    type: Mapped[TypeRow | None] = relationship(lazy="joined")


class ComparisonRow(Table):
    """A plan's model against its type's, on flights of the plan that neither learnt from."""

    __tablename__ = "comparisons"

    plan_model_id: Mapped[int] = owner("models.id", primary_key=True)
    type_model_id: Mapped[int] = owner("models.id", primary_key=True)
    flights: Mapped[int]
    error_ratio: Mapped[float]  # under 1, the plan's is better


class AssessmentRow(Table):
    """An architecture study or an evaluation of a group's flights."""

    __tablename__ = "assessments"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    type_id: Mapped[int] = owner("types.id", index=True)
    plan: Mapped[str | None]
    method: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    result: Mapped[str]  # JSON

    type: Mapped[TypeRow] = relationship(lazy="joined", innerjoin=True)
