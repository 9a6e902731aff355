"""Opens the catalog, in SQLite or PostgreSQL, and hands out its transactions."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import (
    URL,
    Connection,
    Engine,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    update,
)
from sqlalchemy.exc import ArgumentError, DatabaseError, DataError, IntegrityError, ProgrammingError
from sqlalchemy.orm import Session

from forewarn.db.tables.base import RevisionRow
from forewarn.engine.errors import ForewarnError

# The newest migration. It is written here so that an up-to-date catalog never loads Alembic.
REVISION = "0006"
_WAIT_FOR_WRITER_S = 60
_MISTAKES = (IntegrityError, DataError, ProgrammingError)  # of the statement, not the catalog
_COUNT_A_CHANGE = update(RevisionRow).values(number=RevisionRow.number + 1)


class Catalog:
    _engine: Engine
    _reader: Engine
    _writer: Engine
    _turn: AbstractContextManager[object] = nullcontext()
    _asker: object = None

    def __init__(
        self, place: Path | str, *, create: bool = True, backups: Path | None = None
    ) -> None:
        """`place` is SQLite's file, or a PostgreSQL URL. `backups` gets it before migrating."""
        if isinstance(place, Path):
            self.name = str(place)
            self._open_sqlite(place)
        else:
            self._open_postgresql(place)
        try:
            missing = isinstance(place, Path) and not place.exists()
            revision = None if missing else self._revision()
            if revision is None and not create:
                raise ForewarnError(
                    f"The catalog {self.name} is missing or empty, though the workspace has been "
                    "used. Put it back from a backup, or start afresh in a new folder."
                )
            if revision != REVISION:
                from forewarn.db.migrations.upgrade import upgrade

                self._engine.dispose()  # a migration waits for every connection to close
                upgrade(self._engine.url, self.name, backups)
        except DatabaseError as error:
            self.close()
            raise self._failure(error) from error

    def asked_by(self, asker: object) -> "Catalog":
        """The same catalog, whose sessions say in their `info` who is asking."""
        view = copy(self)
        view._asker = asker
        return view

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """One consistent view, which never waits for a writer."""
        try:
            with Session(self._reader, autoflush=False, info={"asker": self._asker}) as session:
                yield session
        except _MISTAKES:
            raise
        except DatabaseError as error:
            raise self._failure(error) from error

    @contextmanager
    def writing(self, *, counted: bool = True) -> Iterator[Session]:
        """All or nothing, one writer at a time. Only a job's progress goes uncounted."""
        session = Session(self._writer, expire_on_commit=False, info={"asker": self._asker})
        try:
            with self._turn, session, session.begin():
                if self._engine.name == "postgresql":
                    session.execute(select(RevisionRow.id).with_for_update())
                yield session
                if counted:
                    session.connection().execute(_COUNT_A_CHANGE)
        except Timeout as error:
            raise ForewarnError(
                f"The catalog {self.name} cannot be used: another writer has it locked."
            ) from error
        except _MISTAKES:
            raise
        except DatabaseError as error:
            raise self._failure(error) from error

    def changes(self) -> int:
        with self._engine.connect() as connection:
            return connection.execute(select(RevisionRow.number)).scalar_one()

    def close(self) -> None:
        self._engine.dispose()

    def _open_sqlite(self, path: Path) -> None:
        self._engine = self._reader = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _WAIT_FOR_WRITER_S},
            max_overflow=-1,
            hide_parameters=True,  # of a failed statement, which goes to the log
        )
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)
        self._writer = self._engine.execution_options(begin="BEGIN IMMEDIATE")
        # A commit checkpoints after SQLite's own lock is released. Before 3.51.3, another writer
        # that gets in just then can have its commit lost.
        self._turn = FileLock(path.with_suffix(".lock"), _WAIT_FOR_WRITER_S, poll_interval=0.005)

    def _open_postgresql(self, address: str) -> None:
        try:
            url = make_url(address)
            self.name = str(url.set(query={}))  # which hides its password
            self._engine = self._writer = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args={
                    "connect_timeout": 10,
                    "options": f"-c lock_timeout={_WAIT_FOR_WRITER_S}s",
                },
                max_overflow=-1,
                hide_parameters=True,
                pool_pre_ping=True,
            )
        except (ArgumentError, ValueError):
            raise ForewarnError("The catalog's address is not a PostgreSQL URL.") from None
        except ImportError as error:
            raise ForewarnError('PostgreSQL needs Forewarn\'s "postgresql" extra.') from error
        self._reader = self._engine.execution_options(isolation_level="REPEATABLE READ")

    def _revision(self) -> str | None:
        with self._engine.connect() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _failure(self, error: DatabaseError) -> ForewarnError:
        cause = str(error.orig).partition("\n")[0]
        code = getattr(error.orig, "sqlite_errorname", "")
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            cause += ". Restore a backup"
        elif code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN")) and _is_full(Path(self.name)):
            cause = "its disk is full"  # SQLite says so only when it is the data that does not fit
        return ForewarnError(f"The catalog {self.name} cannot be used: {cause}.")


def _is_full(path: Path) -> bool:
    return path.parent.is_dir() and shutil.disk_usage(path.parent).free < 2**20


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin` starts each transaction, and not the driver
    connection.execute("PRAGMA foreign_keys = ON")


def _begin(connection: Connection) -> None:
    # A transaction that reads and only then asks to write fails at once if another got in between.
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))
