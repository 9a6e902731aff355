"""Long work."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner


class JobRow(Table):
    __tablename__ = "jobs"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    lane: Mapped[str]
    title: Mapped[str]
    type_id: Mapped[int | None] = owner("types.id")
    plan: Mapped[str | None]
    arguments: Mapped[str]  # canonical JSON, so that equal jobs compare equal
    status: Mapped[str] = mapped_column(default="queued", index=True)
    cancel_requested: Mapped[bool] = mapped_column(default=False)
    attempts: Mapped[int] = mapped_column(default=0)
    fraction: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="Waiting")
    training_loss: Mapped[list[Any]] = mapped_column(default=list)
    validation_loss: Mapped[list[Any]] = mapped_column(default=list)
    result_ids: Mapped[list[Any]] = mapped_column(default=list)
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]
