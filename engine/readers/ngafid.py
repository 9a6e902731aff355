"""Extracts of the US National General Aviation Flight Information Database."""

from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.origin import Origin, is_signed


def recognise(name: str, table: Table) -> Origin | None:
    dialect = load_dialect("ngafid")
    if not is_signed(dialect, table):
        return None
    return Origin(dialect, table)
