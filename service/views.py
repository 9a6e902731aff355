"""Services return frozen values, never the catalog's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from sqlalchemy.orm import Session

from forewarn.engine.errors import ForewarnError

View = TypeVar("View")
Row = TypeVar("Row")

LARGEST_ID = 2**31 - 1  # of PostgreSQL's INTEGER
_AT_ONCE = 1000


class NotFoundError(ForewarnError):
    """The id or name is not in the catalog, or is no longer."""


def view_of(kind: type[View], row: object, **given: Any) -> View:
    """A dataclass with the fields that are not given taken from the row."""
    names = _field_names(kind)  # type: ignore[arg-type]
    return kind(**{name: given[name] if name in given else getattr(row, name) for name in names})


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def in_batches(ids: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """Few enough at a time for the parameters of one statement."""
    return (ids[first : first + _AT_ONCE] for first in range(0, len(ids), _AT_ONCE))


def find(session: Session, table: type[Row], row_id: int) -> Row | None:
    return session.get(table, row_id) if abs(row_id) <= LARGEST_ID else None


def require(session: Session, table: type[Row], row_id: int, noun: str) -> Row:
    if (row := find(session, table, row_id)) is None:
        raise NotFoundError(f"There is no {noun} {row_id} in this workspace.")
    return row


def storable(name: object) -> str:
    """A file's name may hold bytes that are not text."""
    return str(name).encode(errors="backslashreplace").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
