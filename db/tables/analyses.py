"""What the detectors found. All of it can be made again from the flights."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner

_QUEUE = ("verdict", "priority", "flight_id", "episode")


class AnalysisRow(Table):
    __tablename__ = "analyses"

    flight_id: Mapped[int] = owner("flights.id", primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    basis: Mapped[str]  # a digest of the model, the rules and the algorithms that made it
    analysed_at: Mapped[datetime] = mapped_column(default=now)
    model_id: Mapped[int | None] = mapped_column(ForeignKey("models.id"), index=True)
    why: Mapped[str]  # this model, or none
    scores: Mapped[str | None]  # the key of its Parquet file


def _partial(name: str, filled: str, *columns: str) -> Index:
    """Only a query with a condition on the `filled` column can be planned on it."""
    where = text(f"{filled} IS NOT NULL")
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


class FindingRow(Table):
    __tablename__ = "findings"
    __table_args__ = (
        Index("ix_findings_of_flight", "flight_id", "method", "kind", "severity", "verdict"),
        Index("ix_findings_alike", "kind", "first_variable", "phase", "id"),
        _partial("ix_findings_alike_reviewed", "verdict", "kind", "first_variable", "id"),
        _partial("ix_findings_queue", "priority", *_QUEUE),
        _partial("ix_findings_queue_kind", "priority", "kind", *_QUEUE),
        _partial("ix_findings_queue_rule", "priority", "rule", *_QUEUE),
        LASTING_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = owner("flights.id")
    method: Mapped[str]
    episode: Mapped[int]  # counted within the flight
    kind: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float]
    raised_s: Mapped[float]
    severity: Mapped[str]
    variables: Mapped[list[Any]]
    first_variable: Mapped[str | None]
    summary: Mapped[str]
    rule: Mapped[str | None] = mapped_column(index=True)
    intentional: Mapped[bool]
    onsets: Mapped[list[Any]]
    phase: Mapped[str | None]
    priority: Mapped[int | None]  # its episode's, in the review queue: the default method only
    annotation_id: Mapped[int | None]  # the one that it overlaps
    verdict: Mapped[str | None]  # that annotation's


class CoverageRow(Table):
    __tablename__ = "coverage"

    flight_id: Mapped[int] = owner("flights.id", primary_key=True)
    method: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    check: Mapped[str]
    label: Mapped[str]
    assessed: Mapped[bool]
    reason: Mapped[str]
    missing: Mapped[list[Any]]


class MeasurementRow(Table):
    """One routine figure of one take-off or landing."""

    __tablename__ = "measurements"

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = owner("flights.id", index=True)
    name: Mapped[str] = mapped_column(index=True)
    value: Mapped[float]
    time_s: Mapped[float]
    operation: Mapped[str]
    airport: Mapped[str | None]
    touch_and_go: Mapped[bool]
