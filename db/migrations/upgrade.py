"""Creates the catalog, or saves a copy and brings it to the newest revision, all or nothing."""

import sqlite3
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import cast

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import URL, Connection, NullPool, create_engine

from forewarn.db.moving import copy_rows, shut_others_out
from forewarn.db.store import writing
from forewarn.engine.errors import ForewarnError


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", "forewarn.db:migrations")
    return config


def connect(place: URL | Path) -> AbstractContextManager[Connection]:
    """A connection of its own, which keeps SQLite's foreign keys off.

    With them on, altering a table deletes the rows that cascade from it.
    """
    url = URL.create("sqlite", database=str(place)) if isinstance(place, Path) else place
    return create_engine(url, poolclass=NullPool, hide_parameters=True).connect()


def upgrade(url: URL, name: str, backups: Path | None = None) -> None:
    if url.get_backend_name() == "postgresql":
        with connect(url) as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('forewarn'))")
            if older := older_revision(connection, name):
                connection.exec_driver_sql("SELECT id FROM revision FOR UPDATE")  # as writers do
                _keep(connection, older, backups)
            _migrate(connection, "head")
            connection.commit()
        return
    path = Path(str(url.database))
    with connect(url) as connection:
        older_revision(connection, name)  # a newer one is refused before even a lock is made
    with FileLock(path.with_suffix(".lock")), connect(url) as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if older := older_revision(connection, name):
            # The release before would go on writing rows that lack what the migration fills in.
            shut_others_out(connection, name)
            _keep(connection, older, backups or path.with_name("backups"))
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        _migrate(connection, "head")
        connection.commit()


def older_revision(connection: Connection, name: str) -> str | None:
    """None for a catalog that is empty or up to date. A newer one is refused."""
    found = MigrationContext.configure(connection).get_current_revision()
    newest, *older = (
        script.revision for script in ScriptDirectory.from_config(configuration()).walk_revisions()
    )
    if found not in (None, newest, *older):
        raise ForewarnError(
            f"The catalog {name} was written by a newer Forewarn. Upgrade Forewarn to open it."
        )
    return found if found in older else None


def save_copy(connection: Connection, path: Path) -> None:
    """The catalog as this connection's transaction sees it, as a SQLite file of its revision."""
    with writing(path) as partial:
        if connection.dialect.name == "postgresql":
            with connect(partial) as copy:
                copy.exec_driver_sql("BEGIN")
                _migrate(copy, str(MigrationContext.configure(connection).get_current_revision()))
                copy_rows(connection, copy)
                copy.commit()
        try:
            with closing(sqlite3.connect(partial)) as file:
                if connection.dialect.name == "sqlite":
                    cast(sqlite3.Connection, connection.connection.driver_connection).backup(file)
                    file.execute("VACUUM")  # free pages hold what was deleted
                file.execute("PRAGMA journal_mode = WAL")
        except sqlite3.DatabaseError as error:
            raise ForewarnError(f"The catalog cannot be copied to {path}: {error}.") from error


def _keep(connection: Connection, revision: str, backups: Path | None) -> None:
    if backups:
        save_copy(connection, backups / f"catalog-{revision}.sqlite")


def _migrate(connection: Connection, revision: str) -> None:
    config = configuration()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)
