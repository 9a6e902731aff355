"""What people said about flights. None of it can be made again."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner


class AnnotationRow(Table):
    """What is thought of a span of a flight. It outlives the finding that it was made on."""

    __tablename__ = "annotations"
    __table_args__ = (Index(None, "occurrence", "flight_id"), LASTING_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = owner("flights.id", index=True)
    start_s: Mapped[float]
    end_s: Mapped[float]
    # Of the finding that it was last attached to. No kind: someone marked the span themselves.
    kind: Mapped[str | None]
    rule: Mapped[str | None]
    variable: Mapped[str | None]  # of a sensor fault, since two channels can fail at once
    finding_severity: Mapped[str | None]
    finding_summary: Mapped[str | None]

    verdict: Mapped[str | None]
    category: Mapped[str | None]
    severity: Mapped[str | None]  # on the risk matrix, A to E
    likelihood: Mapped[int | None]
    note: Mapped[str] = mapped_column(default="")
    withdrawn: Mapped[bool] = mapped_column(default=False)  # only its history is left
    # Of the confirmed annotations of one episode, this is the one that counts as the event.
    occurrence: Mapped[bool] = mapped_column(default=False)

    version: Mapped[int] = mapped_column(default=0)
    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    changed_by: Mapped[str]
    changed_at: Mapped[datetime] = mapped_column(default=now)


class ChangeRow(Table):
    """One entry of an annotation's history. Never altered."""

    __tablename__ = "annotation_changes"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    annotation_id: Mapped[int] = owner("annotations.id", index=True)
    author: Mapped[str]
    made_at: Mapped[datetime] = mapped_column(default=now)
    what: Mapped[str]
    before: Mapped[dict[str, Any]]
    after: Mapped[dict[str, Any]]


class ActionRow(Table):
    """A corrective action."""

    __tablename__ = "actions"
    __table_args__ = (Index(None, "done", "due"), LASTING_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    annotation_id: Mapped[int] = owner("annotations.id", index=True)
    text: Mapped[str]
    owner: Mapped[str]
    due: Mapped[date]
    done: Mapped[bool] = mapped_column(default=False)
    version: Mapped[int] = mapped_column(default=0)


class JudgementRow(Table):
    """A verdict, set against the model or rule that made the finding, to measure its precision.

    A model's stay when a newer version takes over. A rule's go when it no longer makes the finding.
    """

    __tablename__ = "judgements"
    __table_args__ = (Index(None, "simulated", "model_id", "kind", "rule", "verdict"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    annotation_id: Mapped[int] = owner("annotations.id", index=True)
    simulated: Mapped[bool]
    model_id: Mapped[int | None] = owner("models.id")
    kind: Mapped[str]
    rule: Mapped[str | None]
    verdict: Mapped[str | None]
