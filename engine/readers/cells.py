"""The columns of a table, and the numbers in their cells however they are spelled."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers import units

_MISSING = {"", "nan", "na", "n/a", "#n/a", "null"}
_MOST_STATES = 32
_LARGEST = 1e30  # beyond this are infinity and the markers of floating-point loggers
_SPELLED = re.compile(r"(?P<open>\()?(?P<sign>[-+]?)(?P<digits>[\d.,]+(e[-+]?\d+)?)(?P<end>.*)")
_PLAIN = re.compile(r"[-+]?\d{1,30}(\.\d*)?")
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


@dataclass(frozen=True, eq=False)
class Decoded:
    values: Floats
    labels: dict[float, str] = field(default_factory=dict)  # where the cells hold states
    unreadable: int = 0  # cells that hold something, but no number
    unit: str = ""  # where it is written in the cells


@dataclass(eq=False)
class Column:
    header: str  # as written, and unique in its table
    name: str  # without a unit in brackets
    unit: str
    cells: pa.Array  # float64, or text
    decimal: str = "."
    states: dict[float, str] = field(default_factory=dict)  # as the file declares them

    @cached_property
    def is_text(self) -> bool:
        return bool(self.cells.type == pa.string())

    @property
    def values(self) -> Floats:
        return self.decoded.values

    @cached_property
    def is_empty(self) -> bool:
        if self.cells.null_count == len(self.cells):
            return True
        return not self.is_text and np.isnan(self.values[-1]) and bool(np.isnan(self.values).all())

    @cached_property
    def decoded(self) -> Decoded:
        if (cells := self._plain_numbers()) is not None:
            values = cells.to_numpy(zero_copy_only=False)
            if (
                max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
                > _LARGEST
            ):
                huge = np.abs(values) > _LARGEST
                return Decoded(np.where(huge, np.nan, values), self.states, int(huge.sum()))
            return Decoded(values, self.states)
        texts, codes = distinct(self.cells)
        decoded = self._decode(texts, np.bincount(codes, minlength=len(texts) + 1)[:-1])
        values = np.append(decoded.values, np.nan)[codes]
        return Decoded(values, decoded.labels, decoded.unreadable, decoded.unit)

    def _plain_numbers(self) -> pa.Array | None:
        if not self.is_text:
            return self.cells
        present = self.cells[:_MOST_STATES].drop_null()
        if self.decimal != "." or (
            len(present) and not _PLAIN.fullmatch(present[0].as_py().strip())
        ):
            return None
        try:
            return pc.ascii_trim_whitespace(self.cells).cast(pa.float64())
        except pa.ArrowInvalid:
            return None

    def _decode(self, texts: list[str], counts: Indices) -> Decoded:
        sampled = texts[:: len(texts) // _MOST_STATES] if len(texts) > _MOST_STATES else []
        if sum(math.isnan(parse_number(text, self.decimal)[0]) for text in sampled) > 0.9 * len(
            sampled
        ):
            return Decoded(np.full(len(texts), np.nan), unreadable=int(counts.sum()))
        parsed = [parse_number(text, self.decimal) for text in texts]
        numbers = np.array([number for number, _ in parsed], dtype=np.float64)
        words = np.isnan(numbers)
        if counts[words].sum() <= counts[~words].sum():
            found = {unit for _, unit in parsed if unit}
            if len(found) <= 1:
                return Decoded(numbers, self.states, int(counts[words].sum()), "".join(found))
        if len(texts) > _MOST_STATES:
            return Decoded(np.full(len(texts), np.nan), unreadable=int(counts.sum()))
        codes = {label.casefold(): code for code, label in self.states.items()}
        labels = dict(self.states)
        for text in sorted(texts):
            if text.casefold() not in codes:
                code = codes[text.casefold()] = max(labels, default=-1.0) + 1
                labels[code] = text
        return Decoded(np.array([codes[text.casefold()] for text in texts]), labels)


@dataclass(eq=False)
class Table:
    columns: list[Column]
    above: list[list[str]] = field(default_factory=list)  # the rows before the names
    below: list[list[str]] = field(default_factory=list)  # those between the names and the data
    notes: list[Note] = field(default_factory=list)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)

    @property
    def filled(self) -> set[int]:
        return {at for at, column in enumerate(self.columns) if not column.is_empty}

    def sorted(self, order: Indices) -> "Table":
        columns = [replace(column, cells=column.cells.take(order)) for column in self.columns]
        note = Note("repaired", "The rows were not in order of time, and have been sorted.")
        return replace(self, columns=columns, notes=[*self.notes, note])


def distinct(cells: pa.Array) -> tuple[list[str], Indices]:
    """The different texts, and each cell's place among them: one past the end where it is empty."""
    encoded = cells.dictionary_encode()
    written = [text.strip() for text in encoded.dictionary.to_pylist()]
    kept = [at for at, text in enumerate(written) if text.casefold() not in _MISSING]
    places = np.full(len(written) + 1, len(kept), dtype=np.intp)
    places[kept] = np.arange(len(kept))
    return [written[at] for at in kept], places[pc.fill_null(encoded.indices, -1).to_numpy()]


def parse_number(text: str, decimal: str) -> tuple[float, str]:
    """A number as a person or a spreadsheet writes it, and any unit after it; else NaN."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text), ""
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", text)).replace("−", "-")
    if not (match := _SPELLED.fullmatch(text.replace("E", "e", text[-1:].isdigit()))):
        return np.nan, ""
    digits, end = match["digits"], match["end"]
    negative = match["sign"] == "-" or end == "-" or bool(match["open"] and end == ")")
    unit = "" if end in ("-", ")") else end
    grouping = "," if decimal == "." else "."
    if _GROUPED[decimal].fullmatch(digits):
        digits = digits.replace(grouping, "")
    try:
        number = float(digits.replace(",", "."))
    except ValueError:
        return np.nan, ""
    if (unit and not units.is_unit(unit)) or number > _LARGEST:
        return np.nan, ""
    return -number if negative else number, unit
