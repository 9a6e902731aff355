"""The workspace's `settings.toml`. It lies in the folder, so every process that opens it agrees."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from forewarn.engine.errors import ForewarnError

NAME = "settings.toml"


@dataclass(frozen=True)
class Settings:
    workers: int | str | None = None  # local processes, or a Dask scheduler; None: one a core
    catalog: str | None = None  # a PostgreSQL URL; None: SQLite, in the folder


def read_settings(folder: Path) -> Settings:
    path = folder / NAME
    if not path.exists():
        return Settings()
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ForewarnError(f"{path} cannot be read as TOML: {error}.") from error
    match given.pop("workers", None):
        case int(count) if count >= 1:
            workers: int | str | None = count
        case str(address) if address.startswith(("tcp://", "tls://")):
            workers = address
        case None:
            workers = None
        case _:
            raise ForewarnError(
                f"{path}: workers is a number of processes, or the address of a Dask scheduler "
                'like "tcp://scheduler:8786".'
            )
    catalog = given.pop("catalog", None)
    if catalog is not None and not str(catalog).startswith("postgresql://"):
        raise ForewarnError(f'{path}: catalog is a URL like "postgresql://user@host/forewarn".')
    if given:
        raise ForewarnError(
            f"{path} sets {', '.join(given)}. Its settings are workers and catalog."
        )
    return Settings(workers, catalog)
