"""Opens the SQLite catalog, and hands out its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, select, update
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from forewarn.db.tables.base import RevisionRow
from forewarn.engine.errors import ForewarnError

# The newest migration. It is written here so that an up-to-date catalog never loads Alembic.
REVISION = "0006"
_WAIT_FOR_WRITER_S = 60


class Catalog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _WAIT_FOR_WRITER_S},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(begin="BEGIN IMMEDIATE")
        try:
            if self._revision() != REVISION:
                from forewarn.db.migrations.upgrade import upgrade

                upgrade(path)
        except DatabaseError as error:
            raise self._failure(error) from error

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view, which never waits for a writer."""
        with Session(self._engine, autoflush=False) as session:
            yield session

    @contextmanager
    def writing(self, *, counted: bool = True) -> Iterator[Session]:
        """All or nothing, one writer at a time. Only a job's progress goes uncounted."""
        try:
            with Session(self._writer, expire_on_commit=False) as session, session.begin():
                yield session
                if counted:
                    session.execute(update(RevisionRow).values(number=RevisionRow.number + 1))
        except OperationalError as error:
            raise self._failure(error) from error

    def changes(self) -> int:
        with self._engine.connect() as connection:
            return connection.execute(select(RevisionRow.number)).scalar_one()

    def close(self) -> None:
        self._engine.dispose()

    def _revision(self) -> str | None:
        if not self._path.exists():
            return None
        with self._engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _failure(self, error: DatabaseError) -> ForewarnError:
        return ForewarnError(f"The catalog {self._path} cannot be used: {error.orig}.")


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin` starts each transaction, and not the driver
    connection.execute("PRAGMA foreign_keys = ON")


def _begin(connection: Connection) -> None:
    # A transaction that reads and only then asks to write fails at once if another got in between.
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))
