"""Delimited text: its encoding, separator, header and decimal mark."""

import re

import charset_normalizer

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.header import VALUE, NoTableError, find_header
from forewarn.engine.readers.rows import Layout, sample_lines, split

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "latin_1"]
# Commas and spaces also occur inside cells, so they count only where the others do not.
_SEPARATORS = "\t;|, "
_HEAD_BYTES, _HEAD_LINES, _HEAD_DATA_ROWS = 2**21, 400, 8
_ROW = re.compile(rb'(^|[,;\t|])[ "]*[-+]?\d[^,;\t|]*[,;\t|]|^[-+\d .]+$')
# What can only be a decimal mark, since it does not set off exactly three digits.
_DECIMAL = r"(?:^[-+−]?0{0}\d+|\d{0}(?:\d\d?|\d{{4,}})|\d{{4}}{0}\d+|\d{1}\d{{3}}{0}\d+)$"
_EITHER = re.compile(r"[-+−]?\d{1,3},\d{3}")
_DECIMAL_POINT = re.compile(_DECIMAL.format(r"\.", ","))
_DECIMAL_COMMA = re.compile(_DECIMAL.format(",", r"\."))


def find_encoding(data: bytes) -> str:
    head = data[:16384].rstrip(bytes(range(128, 256)))  # so as not to end inside a character
    head += b" " * (len(head) % 2)
    matches = charset_normalizer.from_bytes(head, 1, cp_isolation=_ENCODINGS, threshold=1)
    return best.encoding if (best := matches.best()) else "utf_8"


def to_lines(data: bytes) -> bytes:
    """A file as UTF-8 with one kind of line end."""
    if data.isascii() and b"\0" not in data[:2]:
        return _unix(data)
    return as_lines(data.decode(find_encoding(data), "replace"))


def as_lines(text: str) -> bytes:
    return _unix(text.removeprefix("\ufeff").encode())


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def read_text(lines: bytes) -> Table:
    layout, start = find_layout(lines)
    return layout.read(lines, start)


def find_layout(data: bytes) -> tuple[Layout, int]:
    """How the table is written, and the byte at which its data starts."""
    lines = _head_lines(data)
    texts = [line.replace(b"\0", b"").decode(errors="replace") for line in lines]
    if not any(text.strip() for text in texts):
        raise NoTableError("it is empty")
    separator = _find_separator([text for text in texts if text.strip()][-_HEAD_DATA_ROWS:])
    header = find_header([split(text, separator) for text in texts])
    start = sum(len(line) + 1 for line in lines[: header.rows])
    return Layout(header, separator, _find_decimal(data, start, separator)), start


def _head_lines(data: bytes) -> list[bytes]:
    """Enough lines to get past any title and into the data."""
    lines: list[bytes] = []
    at = rows = 0
    while at < min(len(data), _HEAD_BYTES) and len(lines) < _HEAD_LINES and rows < _HEAD_DATA_ROWS:
        end = data.find(b"\n", at, at + _HEAD_BYTES)
        line = data[at : end if end >= 0 else at + _HEAD_BYTES]
        at += len(line) + 1
        if lines and lines[-1].count(b'"') % 2 and b'"' in line:  # a name wrapped inside its cell
            line = lines.pop() + b" " + line
        lines.append(line)
        if line.strip():
            rows = rows + 1 if _ROW.search(line) else 0
    return lines


def _find_separator(lines: list[str]) -> str:
    for separator in _SEPARATORS:
        rows = (split(line, separator) for line in lines if separator in line)
        with_values = sum(len(row) > 1 and any(map(VALUE.fullmatch, row)) for row in rows)
        if with_values >= max(1, (len(lines) - 2) / 2):
            return separator
    return max(_SEPARATORS[:-1], key="".join(lines).count)


def _find_decimal(data: bytes, start: int, separator: str) -> str:
    if data.find(b'"' if separator == "," else b",", start) < 0:
        return "."
    cells = [cell for line in sample_lines(data, start, 50) for cell in split(line, separator)]
    cells = [cell for cell in cells if re.fullmatch(r"[-+−]?[\d.,\s']+", cell)]
    commas = sum(1 for cell in cells if _DECIMAL_COMMA.search(cell))
    points = sum(1 for cell in cells if cell.count(".") == 1 and _DECIMAL_POINT.search(cell))
    if not (commas or points) and (unclear := next(filter(_EITHER.fullmatch, cells), None)):
        raise ForewarnError(
            f"the comma in {unclear} could mark decimals or thousands. "
            "Save it with decimal points and no thousands separator"
        )
    return "," if commas > points else "."
