"""Dynon SkyView user data logs."""

import re

from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.origin import Origin, is_signed


def recognise(name: str, table: Table) -> Origin | None:
    dialect = load_dialect("dynon")
    if not is_signed(dialect, table):
        return None
    named = re.search(dialect.settings["aircraft_in_name"], name)
    return Origin(dialect, table, aircraft=named["aircraft"] if named else None)
