"""Files on their way in, and what became of them."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from forewarn.db.tables.base import LASTING_IDS, Table, now, owner


class ImportRow(Table):
    __tablename__ = "imports"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str]
    started_at: Mapped[datetime] = mapped_column(default=now)
    finished: Mapped[bool] = mapped_column(default=False)


class ImportEntryRow(Table):
    """What became of one file."""

    __tablename__ = "import_entries"
    __table_args__ = (Index(None, "import_id", "outcome"), LASTING_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    import_id: Mapped[int] = owner("imports.id", index=True)
    source: Mapped[str]
    location: Mapped[str]
    outcome: Mapped[str]
    message: Mapped[str]
    flight_ids: Mapped[list[Any]]


class PendingRow(Table):
    """A file that is kept until someone says what its columns mean."""

    __tablename__ = "pending_files"
    __table_args__ = LASTING_IDS

    id: Mapped[int] = mapped_column(primary_key=True)
    original: Mapped[str] = mapped_column(unique=True)
    source: Mapped[str]
    type_name: Mapped[str | None]
    preview: Mapped[dict[str, Any]] = mapped_column(deferred=True)
    received_at: Mapped[datetime] = mapped_column(default=now)


class ProfileRow(Table):
    __tablename__ = "profiles"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    profile: Mapped[dict[str, Any]]


class WatchedFileRow(Table):
    """A file of the watched folder, as it was when it was handed to the import."""

    __tablename__ = "watched_files"

    path: Mapped[str] = mapped_column(primary_key=True)
    size: Mapped[int] = mapped_column(BigInteger)
    modified_ns: Mapped[int] = mapped_column(BigInteger)
