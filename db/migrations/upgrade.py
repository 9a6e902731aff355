"""Creates the catalog, or brings it to the newest revision."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from filelock import FileLock
from sqlalchemy import URL, NullPool, create_engine

from forewarn.engine.errors import ForewarnError


def configuration() -> Config:
    config = Config()
    config.set_main_option("script_location", "forewarn.db:migrations")
    return config


def upgrade(path: Path) -> None:
    # A connection of its own keeps foreign keys off: with them on, altering a table in SQLite
    # deletes the rows that cascade from it.
    engine = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool)
    with FileLock(path.with_suffix(".lock")), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config = configuration()
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise ForewarnError(
                f"The catalog {path} was written by a newer Forewarn. Upgrade Forewarn to open it."
            ) from error
        connection.commit()
