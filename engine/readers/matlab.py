"""Reads the structs of a MATLAB 5 file, inflating only those that are asked for.

`scipy.io.loadmat` takes twice as long as the whole analysis of a flight may.
"""

import struct
from collections.abc import Container, Iterator

import numpy as np
from isal import igzip_lib
from numpy.typing import NDArray

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits

Field = str | NDArray[np.generic]

_HEADER_BYTES = 128
_COMPRESSED = 15
_STRUCT_CLASS, _CHAR_CLASS = 2, 4
_DTYPES = dict(
    zip(
        (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18),
        ("i1", "u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8", "<i8", "<u8", "u1", "<u2", "<u4"),
        strict=True,
    )
)
# Enough of a variable to hold its name, and enough compressed bytes to give that.
_NAME_BYTES, _COMPRESSED_NAME_BYTES = 128, 512
InflateError: type[Exception] = igzip_lib.IsalError  # type: ignore[assignment]
_DAMAGE = (
    struct.error,
    InflateError,
    ValueError,
    LookupError,
    StopIteration,
    ZeroDivisionError,
)
_DAMAGED = "the MATLAB file is damaged or cut off"


class MatFile:
    def __init__(self, data: bytes) -> None:
        if data[124:_HEADER_BYTES] != b"\x00\x01IM":
            raise ForewarnError("only MATLAB files of version 5 to 7 are read. Save it with -v7")
        self._structs: dict[str, tuple[memoryview, int | None]] = {}
        try:
            self._index(memoryview(data)[_HEADER_BYTES:])
        except _DAMAGE as error:
            raise ForewarnError(_DAMAGED) from error

    @property
    def names(self) -> list[str]:
        return list(self._structs)

    def fields(self, name: str, wanted: Container[str]) -> dict[str, Field]:
        body, size = self._structs[name]
        try:
            if size is not None:
                body = memoryview(_inflate(body, size))[8:]
            _, _, _, (_, width), (_, names), *values = _elements(body)
            step = struct.unpack("<i", width)[0]
            keys = (bytes(names[at : at + step]).rstrip(b"\0") for at in range(0, len(names), step))
            named = zip((key.decode() for key in keys), values, strict=True)
            return {key: _field(value) for key, (_, value) in named if key in wanted}
        except _DAMAGE as error:
            raise ForewarnError(_DAMAGED) from error

    def _index(self, rest: memoryview) -> None:
        total = 0
        while len(rest):
            kind, length = struct.unpack_from("<II", rest)
            head = body = rest[8 : 8 + length]
            if len(body) < length:
                raise ForewarnError(_DAMAGED)
            rest, size = rest[8 + length :], None
            if kind == _COMPRESSED:
                start = _inflate(body[:_COMPRESSED_NAME_BYTES], _NAME_BYTES)
                size = 8 + struct.unpack_from("<I", start, 4)[0]
                head = memoryview(start)[8:]
                total += size
            parts = _elements(head)
            if next(parts)[1][0] == _STRUCT_CLASS:
                next(parts)
                self._structs[bytes(next(parts)[1]).decode()] = body, size
        limits.check_size(total)
        limits.check_columns(len(self._structs))


def _inflate(body: memoryview, most_bytes: int) -> bytes:
    return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB).decompress(body, most_bytes)


def _elements(body: memoryview) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(body):
        kind, length = struct.unpack_from("<II", body, at)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, body[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        else:
            yield kind, body[at + 8 : at + 8 + length]
            at += 8 + length + -length % 8


def _field(matrix: memoryview) -> Field:
    parts = list(_elements(matrix))
    if len(parts) < 4 or parts[3][0] not in _DTYPES:
        return ""
    values = np.frombuffer(parts[3][1], _DTYPES[parts[3][0]])
    return "".join(map(chr, values.tolist())) if parts[0][1][0] == _CHAR_CLASS else values
