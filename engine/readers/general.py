"""Any other table, Forewarn's own exports among them."""

from functools import cache

from forewarn.engine.flight.variables import ALL_VARIABLES, describe
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import Dialect, Rule, load_dialect, plain
from forewarn.engine.readers.names import match_columns
from forewarn.engine.readers.origin import Origin, is_signed

_SURELY_AN_EXPORT = 8  # columns with Forewarn's own names


def recognise(name: str, table: Table) -> Origin:
    marks = (column for column in table.columns if plain(column.name) == "simulated")
    simulated = any((column.values == 1).all() for column in marks)
    if is_signed(dashlink := load_dialect("dashlink"), table):
        return Origin(dashlink, table, type=dashlink.settings["type"])
    dialect = _export() if _is_export(table) else load_dialect("table")
    return Origin(dialect, table, simulated=simulated)


def _is_export(table: Table) -> bool:
    own = set(match_columns(_export(), table.names))
    usual = set(match_columns(load_dialect("table"), table.names))
    return "time" in own and len(own) > 1 and (len(own) > _SURELY_AN_EXPORT or usual <= own)


@cache
def _export() -> Dialect:
    rules = [Rule(name, plain(name), describe(name).unit) for name in ALL_VARIABLES]
    export, unclear = load_dialect("export"), load_dialect("table").settings["unclear"]
    return Dialect(export.name, (*export.rules, *rules), export.settings | {"unclear": unclear})
