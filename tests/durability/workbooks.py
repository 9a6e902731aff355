"""Excel's two binary formats, with no more than a sheet of names and numbers needs."""

import struct

_END, _FREE, _SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 512


def _record(kind, layout="", *values, tail=b""):
    body = struct.pack(f"<{layout}", *values) + tail
    return struct.pack("<HH", kind, len(body)) + body


def xls_stream(table, *far_cell):
    """The records of BIFF8."""

    def start(kind):
        return _record(0x809, "HHHHII", 0x600, kind, 0, 0, 0, 6)

    def head(offset):
        sheet = _record(0x85, "IBBBB", offset, 0, 0, 5, 0, tail=b"Sheet")
        return start(5) + sheet + _record(0xFC, "II", width, width, tail=names) + _record(0xA)

    width = len(table.columns)
    names = b"".join(struct.pack("<HB", len(name), 0) + name.encode("latin-1") for name in table)
    cells = [_record(0xFD, "HHHI", 0, column, 0, column) for column in range(width)]
    cells += [_record(0x203, "HHHd", *at, 0, value) for at, value in _numbers(table, far_cell)]
    size = _record(0x200, "IIHHH", 0, len(table) + 1, 0, width, 0)
    return head(len(head(0))) + start(0x10) + size + b"".join(cells) + _record(0xA)


def compound_file(stream):
    """A stream called Workbook: the header, the table of sectors, the directory and the stream."""
    stream = stream.ljust(4096, b"\0")  # a shorter one would belong in the mini stream
    sectors = -(-len(stream) // _SECTOR)
    tables = sectors // 126 + 1
    first = tables + 1
    chain = [0xFFFFFFFD] * tables + [_END, *range(first + 1, first + sectors), _END]
    chain += [_FREE] * (128 * tables - len(chain))
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9I", 0, tables, tables, 0, 4096, _END, 0, _END, 0)
    header += struct.pack("<109I", *range(tables), *[_FREE] * (109 - tables))

    def entry(name, kind, child, start, size):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _FREE, _FREE, child)
        return struct.pack("<64sHBB3I36xIQ", *fields, start, size)

    directory = entry("Root Entry", 5, 1, _END, 0) + entry("Workbook", 2, _FREE, first, len(stream))
    parts = (header, struct.pack(f"<{len(chain)}I", *chain), directory.ljust(_SECTOR, b"\0"))
    return b"".join(parts) + stream.ljust(sectors * _SECTOR, b"\0")


def _short(number):
    return bytes([number] if number < 128 else [number & 127 | 128, number >> 7])


def _brt(kind, layout="", *values, texts=()):
    body = struct.pack(f"<{layout}", *values)
    body += b"".join(struct.pack("<I", len(text)) + text.encode("utf-16-le") for text in texts)
    return _short(kind) + _short(len(body)) + body


def xlsb_sheet(table, *far_cell):
    records = [_brt(129), _brt(148, "4I", 0, len(table), 0, len(table.columns) - 1), _brt(145)]
    records += [_brt(0, "I13x", 0)]
    records += [_brt(6, "II", column, 0, texts=[name]) for column, name in enumerate(table)]
    last = 0
    for (row, column), value in _numbers(table, far_cell):
        records += [_brt(0, "I13x", row)] * (row != last) + [_brt(5, "IId", column, 0, value)]
        last = row
    return b"".join([*records, _brt(146), _brt(130)])


def xlsb_parts(sheet):
    def related(kind, target):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        link = f'<Relationship Id="rId1" Type="{kinds}/{kind}" Target="{target}"/>'
        return f"<Relationships>{link}</Relationships>"

    sheets = _brt(143) + _brt(156, "II", 0, 1, texts=["rId1", "Sheet"]) + _brt(144)
    return {
        "_rels/.rels": related("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": _brt(131) + sheets + _brt(132),
        "xl/_rels/workbook.bin.rels": related("worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet,
    }


def _numbers(table, far_cell):
    for row, values in enumerate(table.to_numpy(float).tolist(), 1):
        yield from (((row, column), value) for column, value in enumerate(values))
    if far_cell:
        yield far_cell, 1.0
