"""The formats that are not text. Each module of this folder is one, and is a `Reader`.

All of them are imported before the first file is read, so each imports Arrow, which takes longer
to load than a flight takes to read, only inside `read`.
"""

from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Protocol

from forewarn.engine.flight.recording import Recording
from forewarn.engine.readers.mapping import Profile


class Reader(Protocol):
    def recognises(self, data: bytes) -> bool:
        """By a mark that no other format has, such as its first bytes."""

    def read(
        self, name: str, data: bytes, variables: Collection[str] | None, profiles: Sequence[Profile]
    ) -> Recording:
        """Not yet cleaned. A format that holds a table hands it to `tabular.read_table`."""


def find_reader(data: bytes) -> Reader | None:
    return next((reader for reader in _readers() if reader.recognises(data)), None)


@cache
def _readers() -> list[Reader]:
    return [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
