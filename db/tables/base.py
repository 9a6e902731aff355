"""What every table stands on."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import JSON, ForeignKey, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

# Ids stand in URLs and scripts, so that of a deleted row must never come to mean another.
LASTING_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


def owner(column: str, **options: Any) -> Any:
    """A row with this column goes when its owner does."""
    return mapped_column(ForeignKey(column, ondelete="CASCADE"), **options)


class RevisionRow(Table):
    """One row, which counts the catalog's changes so that pages know when to draw again."""

    __tablename__ = "revision"

    id: Mapped[int] = mapped_column(primary_key=True)
    number: Mapped[int]
