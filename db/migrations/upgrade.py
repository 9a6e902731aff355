"""Creates the catalog, or brings it to the newest revision: wholly, or not at all."""

import sqlite3
from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import URL, Connection, NullPool, create_engine

from forewarn.db.store import writing
from forewarn.engine.errors import ForewarnError


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", "forewarn.db:migrations")
    return config


def upgrade(url: URL, name: str) -> None:
    # A connection of its own keeps foreign keys off: with them on, altering a table in SQLite
    # deletes the rows that cascade from it.
    with create_engine(url, poolclass=NullPool).connect() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('forewarn'))")
            _older_revision(connection, name)
            _migrate(connection)
            return
        path = Path(str(url.database))
        with FileLock(path.with_suffix(".lock")):
            older = _older_revision(connection, name)
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            if older:
                copy_sqlite(path, path.with_name("backups") / f"catalog-{older}.sqlite")
            _migrate(connection)


def copy_sqlite(path: Path, copy: Path) -> None:
    """A consistent copy, whoever is writing."""
    with (
        writing(copy) as partial,
        closing(sqlite3.connect(path)) as source,
        closing(sqlite3.connect(partial)) as target,
    ):
        source.backup(target)


def _older_revision(connection: Connection, name: str) -> str | None:
    """None for a catalog that is empty or up to date."""
    found = MigrationContext.configure(connection).get_current_revision()
    newest, *older = (
        script.revision for script in ScriptDirectory.from_config(configuration()).walk_revisions()
    )
    if found not in (None, newest, *older):
        raise ForewarnError(
            f"The catalog {name} was written by a newer Forewarn. Upgrade Forewarn to open it."
        )
    return found if found in older else None


def _migrate(connection: Connection) -> None:
    config = configuration()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
    connection.commit()
