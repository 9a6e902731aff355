"""The rows of delimited text, with the damaged ones left out and counted."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers.cells import Column, Table
from forewarn.engine.readers.header import Header, NoTableError, is_data
from forewarn.engine.readers.wording import count

# Arrow builds a table of these for every column, so padding is listed only where there is some.
_BLANKS = ["", "NaN", "NA"]
_PADDED_BLANKS = [*_BLANKS, " NaN", *(" " * length for length in range(1, 20))]
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**20, 2**12  # small enough to stay in the cache
_SAMPLED_LINES = 6
_ATTEMPTS = 3
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?|NaN|")
_WORD = r"^\s*(#|[^\d]*\pL[^\d]*$)"
_MOST_STRAYS = 200
_DAMAGE = {
    "short": "cut off",
    "long": "with too many cells, as when two are spliced",
    "nul": "broken by NUL bytes",
    "stray": "of text among the data",
}


@dataclass(frozen=True)
class Layout:
    header: Header
    separator: str
    decimal: str

    def read(self, data: bytes, start: int = 0) -> Table:
        """The lines of `data` from the byte `start` on."""
        notes = list(self.header.notes)
        broken = 0
        if data.find(b"\0", start) >= 0:
            nuls = count(data.count(b"\0", start), "NUL byte")
            notes.append(Note("repaired", f"Ignored {nuls}."))
            (data, broken), start = _without_nuls(data[start:]), 0
        if self.separator == " ":
            data, start = b"\n".join(b" ".join(x.split()) for x in data[start:].split(b"\n")), 0
        cells, damage = self._parse(data, start)
        if damage["short"] > max(2, len(cells) / 4):
            # So many short rows are no damage: their writer leaves out empty cells at the end.
            cells, damage = self._parse(self._padded(data[start:]), 0)
        damage["nul"] = broken
        notes += [
            Note("repaired", f"Left out {count(damage[kind], 'row')} {why}.")
            for kind, why in _DAMAGE.items()
            if damage[kind]
        ]
        columns = [
            Column(heading.header, heading.name, heading.unit, column, self.decimal)
            for heading, column in zip(self.header.headings, _columns(cells), strict=True)
        ]
        return Table(columns, self.header.above, self.header.below, notes)

    def _padded(self, body: bytes) -> bytes:
        separator, wanted = self.separator.encode(), len(self.header.headings) - 1
        lines = filter(None, body.split(b"\n"))
        return b"\n".join(line + separator * (wanted - line.count(separator)) for line in lines)

    def _parse(self, data: bytes, start: int) -> tuple[pa.Table, Counter[str]]:
        width = len(self.header.headings)
        lines = sample_lines(data, start, _SAMPLED_LINES)
        sample = [row for line in lines if len(row := split(line, self.separator)) == width]
        numeric = [
            any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells))
            for cells in zip(*sample, strict=True)
        ]
        body = pa.py_buffer(data)[start:] if start < len(data) else pa.py_buffer(b"\n")
        blanks = _PADDED_BLANKS if any(f"{self.separator} " in x for x in lines) else _BLANKS
        # Arrow is several times faster where it is told the types, which a stray cell can belie.
        for _ in range(_ATTEMPTS if sample else 0):
            try:
                return self._arrow(body, numeric, blanks, quoted=True)
            except pa.ArrowInvalid as error:
                if not (column := re.match(r"In CSV column #(\d+)", str(error))):
                    break
                numeric[int(column[1])] = False
        # One quotation mark among damaged bytes would swallow the rows after it.
        quoted = not sample or any('"' in line for line in lines)
        try:
            return self._arrow(body, [False] * width, _PADDED_BLANKS, quoted=quoted)
        except pa.ArrowInvalid as error:
            raise ForewarnError(f"its rows cannot be told apart ({str(error)[:100]})") from error

    def _arrow(
        self, body: pa.Buffer, numeric: list[bool], blanks: list[str], *, quoted: bool
    ) -> tuple[pa.Table, Counter[str]]:
        damage: Counter[str] = Counter()

        def skip(row: arrow_csv.InvalidRow) -> str:
            if "\n" in row.text:
                return "error"
            if re.search(r"\w", row.text):
                kind = "short" if row.actual_columns < row.expected_columns else "long"
                damage[kind if is_data(split(row.text[:2000], self.separator)) else "stray"] += 1
            return "skip"

        names = [str(column) for column in range(len(numeric))]
        types = [pa.float64() if number else pa.string() for number in numeric]
        block = max(_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN * len(numeric))
        table = arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=block),
            arrow_csv.ParseOptions(
                delimiter=self.separator, quote_char=quoted and '"', invalid_row_handler=skip
            ),
            arrow_csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=blanks,
                strings_can_be_null=True,
                check_utf8=False,
                decimal_point=self.decimal,
            ),
        )
        if strays := _strays(table, everywhere=not any(numeric)):
            damage["stray"] += len(strays)
            table = table.filter(np.isin(np.arange(len(table)), strays, invert=True))
        return table, damage


def _strays(table: pa.Table, *, everywhere: bool) -> list[int]:
    """Rows that start with a word: a second header, or totals at the end."""
    first = table.column(0)
    if first.type != pa.string() or not len(table):
        return []
    if not everywhere and re.search(r"\d", first[-1].as_py() or "0"):
        return []
    worded = pc.indices_nonzero(pc.match_substring_regex(first, _WORD)).to_pylist()
    if len(worded) > min(_MOST_STRAYS, len(table) / 3):  # a column of words
        return []
    rows = (
        [str(c or "").strip() for c in row.values()]
        for row in table.take(pa.array(worded, pa.int64())).to_pylist()
    )
    last = len(table) - 1
    return [at for at, row in zip(worded, rows, strict=True) if at == last or not is_data(row)]


def _columns(table: pa.Table) -> list[pa.Array | pa.ChunkedArray]:
    """Without empty rows. Numbers stay in pieces, as they are copied once anyway."""
    if all(column.null_count for column in table.columns):
        empty = np.ones(len(table), dtype=bool)
        for column in table.columns:
            empty &= column.is_null().to_numpy()
            if not empty.any():
                break
        else:
            table = table.filter(~empty)
    return [c.combine_chunks() if c.type == pa.string() else c for c in table.columns]


def _without_nuls(body: bytes) -> tuple[bytes, int]:
    """Also gives the number of lines that had some inside them."""
    body = body.rstrip(b"\0")
    if b"\0" not in body:
        return body, 0
    lines = [line.lstrip(b"\0") for line in body.split(b"\n")]
    whole = [line for line in lines if b"\0" not in line]
    return b"\n".join(whole), len(lines) - len(whole)


def sample_lines(data: bytes, start: int, number: int) -> list[str]:
    """The first line from `start` on, and others spread evenly after it."""
    places = range(start, len(data), max(1, (len(data) - start) // number))
    starts = {start} | {data.find(b"\n", at) + 1 for at in places}
    ends = ((at, data.find(b"\n", at)) for at in sorted(starts) if at >= start)
    return [data[at : end if end >= 0 else None].decode(errors="replace") for at, end in ends]


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip()
    elif '"' not in line:
        return list(map(str.strip, line.split(separator)))
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise NoTableError("it is not a table") from error
    return list(map(str.strip, cells)) or [""]
