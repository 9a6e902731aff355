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
    if title and any(re.search(title, row[0], re.IGNORECASE) for row in table.above):
        return True
    signature = dialect.settings.get("signature", ())
    return bool(signature) and set(map(plain, signature)) <= set(map(plain, table.names))


def stated(facts: dict[str, str], keys: str) -> str | None:
    """The fact under the first of `keys` (patterns, set apart by bars) that has one."""
    for key in re.split(r"\|(?![^(]*\))", keys):
        for name, value in facts.items():
            if value and compile_name(key).fullmatch(plain(name)):
                return value
    return None
