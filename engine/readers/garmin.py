"""Garmin G1000, TXi and G3X flight data logs."""

import re

from forewarn.engine.readers.cells import Table, distinct
from forewarn.engine.readers.dialect import load_dialect, plain
from forewarn.engine.readers.mapping import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from forewarn.engine.readers.origin import Origin, is_signed, stated


def recognise(name: str, table: Table) -> Origin | None:
    dialect = load_dialect("garmin")
    if not is_signed(dialect, table):
        return None
    header = ",".join(cell for row in table.above for cell in row)
    facts = {key: value.strip() for key, value in re.findall(r'(\w+)="*([^",]*)', header)}
    type_name = stated(facts, dialect.settings["type_key"])
    return Origin(
        dialect,
        table,
        aircraft=stated(facts, dialect.settings["aircraft_key"]),
        type=None if type_name in dialect.settings["no_type"] else type_name,
        date_order=_date_order(re.search(dialect.settings["dated_name"], name), table),
    )


def _date_order(named: re.Match[str] | None, table: Table) -> str:
    dates = [c for c in table.columns if plain(c.name).endswith("date") and c.is_text]
    if not named or not dates:
        return ""
    day, month = int(named["day"]), int(named["month"])
    orders: dict[tuple[int, ...], str] = {(day, month): DAY_FIRST, (month, day): MONTH_FIRST}
    for text in distinct(dates[0].cells)[0][:3]:
        numbers = tuple(map(int, re.findall(r"\d+", text)))
        if order := orders.get(numbers[:2]):
            return order
        if numbers[1:] == (month, day):
            return YEAR_FIRST
    return ""
