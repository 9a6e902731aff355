"""Delimited text: its separator and header, then its rows, with the damaged ones counted."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers.cells import MISSING, Column, Table
from forewarn.engine.readers.header import VALUE, Header, NoTableError, find_header, is_data
from forewarn.engine.readers.wording import count

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "latin_1"]
_SEPARATORS = ",;\t| "
_HEAD_BYTES, _HEAD_LINES, _HEAD_DATA_ROWS = 2**21, 400, 12
_SAMPLED_LINES = 10
_BLOCK_BYTES, _BLOCK_BYTES_A_COLUMN = 2**18, 2**12  # small enough to stay in the cache
_BLANKS = [*MISSING, *(f" {word}" for word in MISSING), *(" " * n for n in range(2, 33))]
_WORD = r"^\s*(#|[^\d]*\pL[^\d]*$)"
_PLAIN_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?|NaN")
# What can only be a decimal mark, since it does not set off exactly three digits.
_DECIMAL = r"(?:^[-+−]?0{0}\d+|\d{0}(?:\d\d?|\d{{4,}})|\d{{4}}{0}\d+|\d{1}\d{{3}}{0}\d+)$"
_DECIMAL_POINT = re.compile(_DECIMAL.format(r"\.", ","))
_DECIMAL_COMMA = re.compile(_DECIMAL.format(",", r"\."))


def find_encoding(data: bytes) -> str:
    head = data[:4096].rstrip(bytes(range(128, 256)))
    matches = charset_normalizer.from_bytes(head, cp_isolation=_ENCODINGS, threshold=1)
    return best.encoding if (best := matches.best()) else "utf_8"


def as_lines(text: str) -> bytes:
    """UTF-8 with one kind of line end."""
    return _unix(text.removeprefix("\ufeff").encode())


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def to_lines(data: bytes) -> bytes:
    if data.isascii() and b"\0" not in data[:2]:
        return _unix(data)
    return as_lines(data.decode(find_encoding(data), "replace"))


def read_text(lines: bytes) -> Table:
    layout, start = find_layout(lines)
    return layout.read(lines, start)


@dataclass
class _Damage:
    short: int = 0
    long: int = 0
    nul_rows: int = 0
    nul_bytes: int = 0
    strays: int = 0  # comments, totals and repeated headers

    def notes(self) -> list[Note]:
        found = [
            (self.short, "cut off"),
            (self.long, "with too many cells, as when two are spliced"),
            (self.nul_rows, "broken by NUL bytes"),
            (self.strays, "of text among the data"),
        ]
        texts = [f"Left out {count(number, 'row')} {why}." for number, why in found if number]
        if self.nul_bytes:
            texts.append(f"Ignored {count(self.nul_bytes, 'NUL byte')}.")
        return [Note("repaired", text) for text in texts]


@dataclass(frozen=True)
class Layout:
    header: Header
    separator: str
    decimal: str

    def read(self, data: bytes, start: int = 0) -> Table:
        """The whole lines of `data`, from the byte `start` on."""
        damage = _Damage()
        if data.find(b"\0", start) >= 0:
            data, start = _without_nuls(data[start:], damage), 0
        if self.separator == " ":
            data, start = re.sub(rb"(?m)^ +| +$| +(?= )", b"", data[start:]), 0
        cells = self._parse(data, start, damage)
        if damage.short > max(2, len(cells) / 10):
            # So many short rows are no damage: their writer leaves out empty cells at the end.
            damage.short = damage.long = damage.strays = 0
            cells = self._parse(self._padded(data[start:]), 0, damage)
        cells = _without_empty_rows(cells)
        columns = [
            Column(heading.header, heading.name, heading.unit, _single(column), self.decimal)
            for heading, column in zip(self.header.headings, cells.columns, strict=True)
        ]
        header = self.header
        return Table(columns, header.above, header.below, header.notes + damage.notes())

    def _padded(self, body: bytes) -> bytes:
        separator, wanted = self.separator.encode(), len(self.header.headings) - 1
        lines = filter(None, body.split(b"\n"))
        return b"\n".join(line + separator * (wanted - line.count(separator)) for line in lines)

    def _parse(self, data: bytes, start: int, damage: _Damage) -> pa.Table:
        width = len(self.header.headings)
        sample = [row for row in _sample(data, start, self.separator) if len(row) == width]
        numeric = [
            any(cells) and all(_PLAIN_NUMBER.fullmatch(cell) for cell in cells if cell)
            for cells in zip(*sample, strict=True)
        ]
        body = pa.py_buffer(data)[start:] if start < len(data) else pa.py_buffer(b"\n")
        # Arrow is several times faster where it is told the types, which a stray cell can belie.
        if sample and not (self.decimal == "," and data.find(b".", start) >= 0):
            try:
                table = self._arrow(body, numeric, damage, quoted=True)
                return _without_strays(table, damage, rows=2)
            except pa.ArrowInvalid:
                pass
        # One quotation mark among damaged bytes would swallow the rows after it.
        quoted = not sample or any(b'"' in line for line in _sampled_lines(data, start))
        try:
            table = self._arrow(body, [False] * width, damage, quoted)
            return _without_strays(table, damage, rows=len(table))
        except pa.ArrowInvalid as error:
            raise ForewarnError(f"its rows cannot be told apart ({str(error)[:100]})") from error

    def _arrow(
        self, body: pa.Buffer, numeric: list[bool], damage: _Damage, quoted: bool
    ) -> pa.Table:
        kinds: Counter[str] = Counter()

        def skip(row: arrow_csv.InvalidRow) -> str:
            if "\n" in row.text:
                return "error"
            if re.search(r"\w", row.text):
                short = row.actual_columns < row.expected_columns
                stray = not is_data(_split(row.text[:2000], self.separator))
                kinds["stray" if stray else "short" if short else "long"] += 1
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
                null_values=_BLANKS,
                strings_can_be_null=True,
                decimal_point=self.decimal,
            ),
        )
        damage.short, damage.long, damage.strays = kinds["short"], kinds["long"], kinds["stray"]
        return table


def _single(column: pa.ChunkedArray) -> pa.Array:
    """Numbers may stay in pieces, as they are copied once anyway."""
    return column.combine_chunks() if column.type == pa.string() else column


def _without_strays(table: pa.Table, damage: _Damage, rows: int) -> pa.Table:
    """Leaves out, among the last `rows`, those with a word for a time: totals, a second header."""
    if table.column(0).type != pa.string():
        return table
    first = pc.fill_null(table.column(0), "")
    if not pc.any(pc.match_substring_regex(first[-rows:], _WORD)).as_py():
        return table
    stray = pc.match_substring_regex(first, _WORD)
    if (strays := pc.sum(stray).as_py()) > min(max(4, len(table) / 50), len(table) / 3):
        return table
    damage.strays += strays
    return table.filter(pc.invert(stray))


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = pc.is_null(table.column(0))
    for column in table.columns[1:]:
        if not pc.any(empty).as_py():
            return table
        empty = pc.and_(empty, pc.is_null(column))
    return table.filter(pc.invert(empty))


def _without_nuls(body: bytes, damage: _Damage) -> bytes:
    kept = body.rstrip(b"\0")
    damage.nul_bytes = len(body) - len(kept)
    if b"\0" not in kept:
        return kept
    damage.nul_bytes += kept.count(b"\0")
    lines = [line.lstrip(b"\0") for line in kept.split(b"\n")]
    whole = [line for line in lines if b"\0" not in line]
    damage.nul_rows = len(lines) - len(whole)
    return b"\n".join(whole)


def find_layout(data: bytes) -> tuple[Layout, int]:
    """How the table is written, and the byte at which its data starts."""
    lines = _head_lines(data)
    texts = [line.replace(b"\0", b"").decode(errors="replace") for line in lines]
    if not any(text.strip() for text in texts):
        raise NoTableError("it is empty")
    separator = _find_separator([text for text in texts if text.strip()][-_HEAD_DATA_ROWS:])
    header = find_header([_split(text, separator) for text in texts])
    start = sum(len(line) + 1 for line in lines[: header.rows])
    return Layout(header, separator, _find_decimal(data, start, separator)), start


def _head_lines(data: bytes) -> list[bytes]:
    """Enough lines to get past any title and into the data."""
    lines: list[bytes] = []
    at = numeric = 0
    while at < min(len(data), _HEAD_BYTES) and len(lines) < _HEAD_LINES:
        end = data.find(b"\n", at, at + _HEAD_BYTES)
        lines.append(data[at : end if end >= 0 else at + _HEAD_BYTES])
        at += len(lines[-1]) + 1
        if lines[-1].strip():
            is_row = re.search(rb'(^|[,;\t|])[ "]*[-+]?\d[^,;\t|]*[,;\t|]|^[-+\d .]+$', lines[-1])
            numeric = numeric + 1 if is_row else 0
        if numeric == _HEAD_DATA_ROWS:
            break
    return lines


def _find_separator(lines: list[str]) -> str:
    def rows_split_alike(separator: str) -> int:
        rows = [_split(line, separator) for line in lines if separator in line]
        return sum(len(row) > 1 and any(map(VALUE.fullmatch, row)) for row in rows)

    # Commas and spaces also occur inside cells, so they count only where the others do not.
    for separator in "\t;|, ":
        if rows_split_alike(separator) >= max(1, (len(lines) - 2) / 2):
            return separator
    return max(_SEPARATORS[:-1], key="".join(lines).count)


def _find_decimal(data: bytes, start: int, separator: str) -> str:
    if separator == "," and data.find(b'"', start) < 0:
        return "."
    cells = [cell for row in _sample(data, start, separator, 50) for cell in row]
    cells = [cell for cell in cells if re.fullmatch(r"[-+−]?[\d.,\s']+", cell)]
    commas = sum(1 for cell in cells if _DECIMAL_COMMA.search(cell))
    points = sum(1 for cell in cells if cell.count(".") == 1 and _DECIMAL_POINT.search(cell))
    if not (commas or points) and (unclear := next((c for c in cells if "," in c), None)):
        raise ForewarnError(
            f"the comma in {unclear} could mark decimals or thousands. "
            "Save it with decimal points and no thousands separator"
        )
    return "," if commas > points else "."


def _sampled_lines(data: bytes, start: int, number: int = _SAMPLED_LINES) -> list[bytes]:
    starts = {start} | {
        data.find(b"\n", at) + 1
        for at in range(start, len(data), max(1, (len(data) - start) // number))
    }
    ends = ((at, data.find(b"\n", at)) for at in sorted(starts) if at >= start)
    return [data[at : end if end >= 0 else None] for at, end in ends]


def _sample(
    data: bytes, start: int, separator: str, number: int = _SAMPLED_LINES
) -> list[list[str]]:
    lines = _sampled_lines(data, start, number)
    return [_split(line[:_HEAD_BYTES].decode(errors="replace"), separator) for line in lines]


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.strip()
    elif '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise NoTableError("it is not a table") from error
    return [cell.strip() for cell in cells] or [""]
