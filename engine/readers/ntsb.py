"""Tables of decoded recorder data from the NTSB's dockets, dense or sparse."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.dialect import compile_name, load_dialect, plain
from forewarn.engine.readers.origin import Origin, is_signed, stated
from forewarn.engine.readers.states import state_values

_TYPE = re.compile(r"NUMBER|%N\(.*", re.IGNORECASE)
_STATE = re.compile(r'(-?\d+(?:\.\d+)?):-?[\d.]+="([^"]*)"')


def recognise(name: str, table: Table) -> Origin | None:
    dialect = load_dialect("ntsb")
    types = next((row for row in table.below if any(map(_TYPE.fullmatch, row))), [])
    has_data_line = any(row[0].upper() == "DATA" for row in table.above)
    if not (types or has_data_line or is_signed(dialect, table)):
        return None
    # The time has no type. Where its empty cell is missing, the others have moved one left.
    if types and types[0] and len([cell for cell in types if cell]) < len(table.columns):
        types = ["", *types]
    for column, declared in zip(table.columns, types, strict=False):
        column.states = {float(code): label for code, label in _STATE.findall(declared)}
    pairs = (" ".join(row).partition(":") for row in table.above)
    facts = {key: value.strip() for key, _, value in pairs}
    return Origin(
        dialect,
        _with_flap_angle(table, dialect.settings["flap_gate"]),
        aircraft=stated(facts, dialect.settings["aircraft_key"]),
        type=stated(facts, dialect.settings["type_key"]),
    )


def _with_flap_angle(table: Table, gate_name: str) -> Table:
    gates = [
        (float(match[1]), state_values(column, "flap"))
        for column in table.columns
        if (match := compile_name(gate_name).fullmatch(plain(column.name)))
    ]
    if len(gates) < 2:
        return table
    angles = np.full(table.rows, np.nan)
    for angle, selected in gates:
        angles[selected == 1] = angle
    flap = Column("Flap gates", "Flap", "deg", pa.array(angles))
    return replace(table, columns=[*table.columns, flap])
