"""The occurrence register, and what is computed from it."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner
from forewarn.db.tables.flights import FlightRow

# All that the fleet's trend sums, since reading the wide rows themselves takes ten times as long.
Index(
    "ix_flights_trend",
    *(FlightRow.type_id, FlightRow.date_doubtful, FlightRow.flown_at, FlightRow.status),
    *(FlightRow.imported_at, FlightRow.episode_count, FlightRow.awaiting_count),
)


class RegisterImportRow(Table):
    __tablename__ = "register_imports"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str]
    simulated: Mapped[bool]
    author: Mapped[str]
    imported_at: Mapped[datetime] = mapped_column(default=now)
    months: Mapped[list[Any]] = mapped_column(deferred=True)  # what it says of each month
    added: Mapped[int]
    known: Mapped[int]
    updated: Mapped[int]
    notes: Mapped[list[Any]]
    unread: Mapped[list[Any]] = mapped_column(deferred=True)
    replaced: Mapped[list[Any]] = mapped_column(
        deferred=True
    )  # changed events and marks, as before


class OccurrenceRow(Table):
    __tablename__ = "occurrences"
    __table_args__ = (
        Index("ix_occurrences_counted", "simulated", "removed", "month", "category", "severity"),
        LASTING_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    simulated: Mapped[bool]
    import_id: Mapped[int | None] = mapped_column(ForeignKey("register_imports.id"), index=True)
    reference: Mapped[str | None]
    day: Mapped[date]
    month: Mapped[str]
    category: Mapped[str]
    severity: Mapped[str]
    likelihood: Mapped[int | None]
    description: Mapped[str]
    # Its day, category and severity as they first came, by which a later import knows it again.
    arrived_as: Mapped[list[Any]]
    changed_by: Mapped[str | None]  # by hand, after which no import overwrites it
    changed_at: Mapped[datetime | None]
    removed: Mapped[bool] = mapped_column(default=False)  # kept, so that no import brings it back


class MonthMarkRow(Table):
    """What someone said of a month of the real register, over what its files say."""

    __tablename__ = "register_months"

    month: Mapped[str] = mapped_column(primary_key=True)
    status: Mapped[str | None]
    flights: Mapped[float | None]
    hours: Mapped[float | None]


class WaitingRegisterRow(Table):
    """A file that is kept until someone says what its columns and wordings mean."""

    __tablename__ = "register_files"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    source: Mapped[str]
    author: Mapped[str]
    content: Mapped[bytes] = mapped_column(deferred=True)
    question: Mapped[dict[str, Any]] = mapped_column(deferred=True)


class RegisterProfileRow(Table):
    """Answers about tables of one shape. The newest count, and go if their import is undone."""

    __tablename__ = "register_profiles"

    id: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[int] = owner("register_imports.id", index=True)
    shape: Mapped[str]
    answers: Mapped[dict[str, Any]]


class WeightRow(Table):
    """No rows: the default weights."""

    __tablename__ = "risk_weights"

    severity: Mapped[str] = mapped_column(primary_key=True)
    weight: Mapped[float]


class FitRow(Table):
    """What the methods said at one origin, under a digest of the months up to it."""

    __tablename__ = "risk_fits"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(unique=True)
    arrays: Mapped[bytes]


class RiskResultRow(Table):
    """A forecast with its back-test, or the paper's study, with a digest of its data."""

    __tablename__ = "risk_results"

    name: Mapped[str] = mapped_column(primary_key=True)
    simulated: Mapped[bool] = mapped_column(primary_key=True)
    digest: Mapped[str]
    result: Mapped[str]  # JSON


class ThresholdChangeRow(Table):
    """When a type's rules were edited, for the marks on the fleet's trend."""

    __tablename__ = "threshold_changes"

    id: Mapped[int] = mapped_column(primary_key=True)
    type_id: Mapped[int] = owner("types.id", index=True)
    changed_at: Mapped[datetime] = mapped_column(default=now)
