"""What a table's header tells about its format and its aircraft."""

import re
from dataclasses import dataclass

from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import Dialect, compile_name, plain


@dataclass(frozen=True)
class Origin:
    dialect: Dialect
    table: Table
    aircraft: str | None = None
    type: str | None = None
    date_order: str = ""
    simulated: bool = False


def is_signed(dialect: Dialect, table: Table) -> bool:
    """Whether the table has the format's title, or all the columns that only it has."""
    title = dialect.settings.get("title")
    firsts = (next(filter(None, row), "") for row in table.above)
    if title and any(re.search(title, cell, re.IGNORECASE) for cell in firsts):
        return True
    signature = set(map(plain, dialect.settings.get("signature", ())))
    headers = (table.names, *table.below)  # a G3X has its short names under its long ones
    return bool(signature) and any(signature <= set(map(plain, row)) for row in headers)


def stated(facts: dict[str, str], keys: str) -> str | None:
    """The fact under the first of `keys` (patterns, set apart by bars) that has one."""
    for key in re.split(r"\|(?![^(]*\))", keys):
        for name, value in facts.items():
            if value and compile_name(key).fullmatch(plain(name)):
                return value
    return None
