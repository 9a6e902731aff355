"""Flights and their aircraft types."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from forewarn.db.tables.base import LASTING_IDS, Table, now


class TypeRow(Table):
    __tablename__ = "types"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    folded_name: Mapped[str] = mapped_column(unique=True)
    aircraft_class: Mapped[str]
    simulated: Mapped[bool]
    provisional: Mapped[bool]  # until someone names it
    rules: Mapped[dict[str, Any] | None]  # None: the defaults of its class and name

    @property
    def rules_edited(self) -> bool:
        return self.rules is not None


class ShapeRow(Table):
    """What files that name no type look like, so that the next one finds its fellows."""

    __tablename__ = "shapes"

    id: Mapped[int] = mapped_column(primary_key=True)
    format: Mapped[str]
    aircraft_class: Mapped[str]
    channels: Mapped[list[Any]]
    liftoff_kt: Mapped[float | None]


class FlightRow(Table):
    __tablename__ = "flights"
    __table_args__ = (
        Index(None, "simulated", "concern"),
        Index(None, "simulated", "flown_at"),
        Index(None, "type_id", "plan"),
        # These two hold all that the fleet is summed, sorted and filtered by, and spare the table.
        Index(
            "ix_flights_sums",
            *("simulated", "type_id", "plan"),
            *("status", "severity", "precursors_assessed", "airborne_s", "episode_count"),
            *("concern", "flown_at", "aircraft", "source"),
        ),
        Index(
            "ix_flights_deliveries", "simulated", "aircraft", "type_id", "flown_at", "imported_at"
        ),
        Index(None, "aircraft", "flown_at"),
        LASTING_IDS,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    type_id: Mapped[int] = mapped_column(ForeignKey("types.id"))
    # What its file says of its type: a name, folded, or failing that a shape.
    named_type: Mapped[str | None] = mapped_column(index=True)
    shape_id: Mapped[int | None] = mapped_column(ForeignKey("shapes.id"), index=True)
    simulated: Mapped[bool]
    imported_at: Mapped[datetime] = mapped_column(default=now)

    source: Mapped[str]
    format: Mapped[str]
    original: Mapped[str | None] = mapped_column(index=True)  # SHA-256; None when simulated
    flights_in_original: Mapped[int]
    signals: Mapped[str]  # the key of its Parquet file
    aircraft: Mapped[str | None]
    started: Mapped[str | None]  # of the file's first sample: ISO 8601, with its zone if known
    date_doubtful: Mapped[bool]
    recorder_start_s: Mapped[float | None]

    flown_at: Mapped[datetime | None]  # its first moment in the air
    start_s: Mapped[float]
    end_s: Mapped[float]
    liftoff_s: Mapped[float | None]
    touchdown_s: Mapped[float | None]
    first_airborne_s: Mapped[float] = mapped_column(index=True)
    airborne_s: Mapped[float] = mapped_column(index=True)
    aircraft_class: Mapped[str]
    origin: Mapped[str | None]
    destination: Mapped[str | None]
    plan: Mapped[str | None]
    airborne: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")
    phases: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")
    notes: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="details")

    # Summed up from the default method's analysis, so that the fleet is ranked in one table.
    status: Mapped[str] = mapped_column(default="not_analysed", index=True)
    concern: Mapped[float | None]
    severity: Mapped[str | None]
    headline: Mapped[str | None]
    finding_count: Mapped[int | None]
    episode_count: Mapped[int | None]
    awaiting_count: Mapped[int | None]  # episodes that are neither confirmed nor dismissed
    precursors_assessed: Mapped[bool] = mapped_column(default=False)

    type: Mapped[TypeRow] = relationship(lazy="joined", innerjoin=True)
