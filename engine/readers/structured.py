"""Tables whose cells have types already: Parquet and JSON."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits
from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.header import make_headings

_NOT_A_NUMBER = re.compile(rb"(?<=[:,\[\s])(NaN|-?Infinity)(?=\s*[,\]}])")
_NO_TABLE = "it is JSON, but holds no table: neither a list of rows nor a list for each column"


def from_arrow(table: pa.Table) -> Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    kept = [at for at, field in enumerate(table.schema) if _is_plain(field.type)]
    if not kept:
        raise ForewarnError("it has no column of numbers")
    names = table.column_names  # a new list each time
    headings, notes = make_headings([names[at] for at in kept])
    columns = [
        Column(heading.header, heading.name, heading.unit, _cells(table.column(at)))
        for heading, at in zip(headings, kept, strict=True)
    ]
    return Table(columns, notes=notes)


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind))


def _cells(column: pa.ChunkedArray) -> pa.Array:
    cells, kind = column.combine_chunks(), column.type
    if pa.types.is_duration(kind):
        nanoseconds = cells.cast(pa.duration("ns")).cast(pa.int64())
        return pc.divide(nanoseconds.cast(pa.float64(), safe=False), 1e9)
    is_text = pa.types.is_temporal(kind) or "string" in str(kind)
    return cells.cast(pa.string() if is_text else pa.float64(), safe=False)


def read_json(text: bytes) -> Table:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        # Python writes NaN, and loggers write one row on each line. Neither is JSON.
        text = _NOT_A_NUMBER.sub(b"null", text)
        rows = (
            b"[%s]" % re.sub(rb"\}\s*\n\s*\{", b"},{", text) if text.strip()[:1] == b"{" else text
        )
        try:
            document = orjson.loads(rows)
        except orjson.JSONDecodeError:
            raise ForewarnError(f"it is damaged JSON ({error})") from error
        document = document[0] if len(document) == 1 else document
    columns = _columns(document)
    if (
        not columns
        or not all(columns.values())
        or len({len(values) for values in columns.values()}) > 1
    ):
        raise ForewarnError(_NO_TABLE)
    return from_arrow(pa.table({name: _array(values) for name, values in columns.items()}))


def _columns(document: Any) -> dict[str, Collection[Any]]:
    """The layouts that pandas writes, and a list of rows inside an envelope."""
    if isinstance(document, list):
        rows = [row for row in document if isinstance(row, dict)]
        names = dict.fromkeys(name for row in rows for name in row)
        limits.check_columns(len(names))
        limits.check_size(8 * len(names) * len(rows))  # rows may leave out what is empty
        return {name: [row.get(name) for row in rows] for name in names}
    if not isinstance(document, dict):
        return {}
    header, body = document.get("columns"), document.get("data")
    if isinstance(header, list) and isinstance(body, list):
        cells = zip(*(row for row in body if isinstance(row, list)), strict=False)
        return dict(zip(map(str, header), cells, strict=False))
    if lists := {name: value for name, value in document.items() if isinstance(value, list)}:
        longest = max(lists.values(), key=len)
        if longest and isinstance(longest[0], dict):
            return _columns(longest)
        return {name: values for name, values in lists.items() if len(values) == len(longest)}
    parts = {name: value for name, value in document.items() if isinstance(value, dict)}
    if not parts or all(map(str.isdigit, parts)):
        return _columns(list(parts.values()))
    labels = list(parts[max(parts, key=lambda name: len(parts[name]))])
    limits.check_columns(len(parts))
    return {
        name: part.values() if list(part) == labels else list(map(part.get, labels))
        for name, part in parts.items()
    }


def _array(values: Collection[Any]) -> pa.Array:
    try:
        if type(next(iter(values))) in (int, float):
            return pa.array(np.fromiter(values, np.float64, len(values)))
        return pa.array(list(values))
    except (pa.ArrowException, OverflowError, TypeError, ValueError):  # numbers among text
        return pa.array([None if value in (None, "") else str(value) for value in values])
