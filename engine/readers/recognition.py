"""Which format a table is in. Each file of formats/ that says when it is `tried` is one."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec

from forewarn.engine.readers import general
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import load_dialect, read_toml
from forewarn.engine.readers.origin import Origin, is_signed

Recogniser = Callable[[str, Table], Origin | None]


def recognise(name: str, table: Table) -> Origin:
    origins = (recogniser(name, table) for recogniser in _recognisers())
    return next(filter(None, origins), None) or general.recognise(name, table)


@cache
def _recognisers() -> list[Recogniser]:
    """A format that needs code has a module of its name, with a `recognise`."""
    stems = (file.name.removesuffix(".toml") for file in (files(__package__) / "formats").iterdir())
    tried = {stem: read_toml(f"formats/{stem}").get("tried") for stem in stems}
    return [
        import_module(module).recognise
        if find_spec(module := f"{__package__}.{stem}")
        else partial(_by_signature, stem)
        for _, stem in sorted((turn, stem) for stem, turn in tried.items() if turn)
    ]


def _by_signature(stem: str, _name: str, table: Table) -> Origin | None:
    dialect = load_dialect(stem)
    return Origin(dialect, table) if is_signed(dialect, table) else None
