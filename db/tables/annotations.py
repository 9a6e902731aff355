"""What people said about flights."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner


class AnnotationRow(Table):
    """A person's verdict on a span of a flight. It outlives the finding that it was given on."""

    __tablename__ = "annotations"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    flight_id: Mapped[int] = owner("flights.id", index=True)
    start_s: Mapped[float]
    end_s: Mapped[float]
    kind: Mapped[str]
    rule: Mapped[str | None]
    verdict: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
