"""Each stated limit of a file takes the last that fits, and refuses the next.

The limits of size are lowered first, since a test cannot hold 50 GiB.
"""

import gzip
import io
import json
import re
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits, read, read_source
from forewarn.engine.readers.sources import scan
from forewarn.engine.risk.readers import tables
from forewarn.engine.risk.readers.reading import read_register
from forewarn.engine.spin import trace

from .formats import zipped
from .samples import as_csv, spin
from .workbooks import compound_file, xls_stream, xlsb_parts, xlsb_sheet

LOG = b"Time (s),Pitch (deg)\n0,3\n1,4\n2,5\n"
REGISTER = b"Date,Severity,Category\n" + b"2020-01-14,Incident,Maintenance\n" * 3
SIZE = 50_000
TABLE = pd.read_csv(io.BytesIO(LOG))


def padded(data, size):
    return data.ljust(size, b"\n")


def wide(columns):
    names = ["Time (s)", "Airspeed (kt)", *(f"c{n}" for n in range(columns - 2))]
    return dict.fromkeys(names, (3, 3, 3)) | {"Time (s)": (0, 1, 2)}


def parquet(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def sheet(*far_cell):
    """One that does not state its size, which is optional."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        page = book.add_worksheet()
        for number, row in enumerate([["Time (s)", "Pitch (deg)"], [0, 3], [1, 4], [2, 5]]):
            page.write_row(number, 0, row)
        page.write(*far_cell, 1)
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped({name: re.sub(rb"<dimension .*?>", b"", xml) for name, xml in parts.items()})


def xls(*far_cell):
    return compound_file(xls_stream(TABLE, *far_cell))


def xlsb(*far_cell):
    return zipped(xlsb_parts(xlsb_sheet(TABLE, *far_cell)))


def nested(depth):
    return zipped({"inner": nested(depth - 1)}) if depth else LOG


def spanning(seconds):
    return LOG + b"".join(b"%d,3\n" % (seconds - back) for back in (2, 1, 0))


def every(path):
    return [read_source(source) for source in scan(path) if not source.skipped]


def entries(count):
    return zipped({"a.csv": LOG} | {f".{n}": b"" for n in range(count - 1)}, zipfile.ZIP_STORED)


def halves(size):
    return zipped({"a.csv": padded(LOG, SIZE), "b.csv": padded(LOG, size - SIZE)})


def rows(count):
    return REGISTER + b"2020-02-14,Incident,Maintenance\n" * (count - 3)


CASES = {
    "file": (SIZE, lambda n: padded(LOG, n), read),
    "gzipped file": (SIZE, lambda n: gzip.compress(padded(LOG, n)), read),
    "zipped file": (SIZE, lambda n: zipped({"a.csv": padded(LOG, n)}), read),
    "archive's size": (SIZE + 1000, halves, every),
    "archive's entries": (20_000, entries, every),
    "archive's depth": (3, nested, every),
    "duration": (48 * 3600, spanning, read),
    "JSON's columns": (5000, lambda n: json.dumps(wide(n)).encode(), read),
    "Parquet's columns": (5000, lambda n: parquet(wide(n)), read),
    "sheet's columns": (5000, lambda n: sheet(1, n - 1), read),
    "sheet's cells": (1000, lambda n: sheet(n - 1, 49), read),
    "xls sheet's cells": (1000, lambda n: xls(n - 1, 49), read),
    "xlsb sheet's cells": (1000, lambda n: xlsb(n - 1, 49), read),
    "trace": (
        SIZE,
        lambda n: padded(as_csv(spin()), n),
        lambda path: trace.parse_trace(path.name, path.read_bytes()),
    ),
    "register": (SIZE, lambda n: padded(REGISTER, n), read_register),
    "register's rows": (100, rows, read_register),
}


@pytest.mark.parametrize("case", CASES)
def test_a_limit_takes_the_last_and_refuses_the_next(case, tmp_path, monkeypatch):
    if "file" in case:
        monkeypatch.setattr(limits, "MAX_FILE_BYTES", SIZE)
    if case == "archive's size":
        monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", SIZE + 1000)
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", SIZE)
    monkeypatch.setattr(trace, "MAX_BYTES", SIZE)
    monkeypatch.setattr(tables, "MAX_BYTES", SIZE)
    monkeypatch.setattr(tables, "MAX_ROWS", 100)
    limit, make, take = CASES[case]
    (path := tmp_path / "sample").write_bytes(make(limit))
    assert take(path)
    path.write_bytes(make(limit + 1))
    with pytest.raises(ForewarnError, match=r"limit|more than"):
        take(path)


@pytest.mark.parametrize("make", [sheet, xlsb])
@pytest.mark.parametrize("take", [read, read_register])
def test_one_stray_cell_cannot_exhaust_the_memory(make, take, tmp_path):
    (tmp_path / "stray").write_bytes(make(1_048_575, 4000))
    with pytest.raises(ForewarnError, match=r"spans more than (100|20),000,000 cells"):
        take(tmp_path / "stray")


@pytest.mark.parametrize("make", [xls, xlsb])
def test_a_binary_workbook_is_read(make, tmp_path):
    (tmp_path / "log").write_bytes(make())
    assert read(tmp_path / "log").channels["pitch"].values.tolist() == [3, 4, 5]


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_WORKBOOK_CPU_S", 0), ("MAX_WORKBOOK_MEMORY", 2**26)]
)
def test_a_workbook_is_stopped_at_its_limit_of_time_or_memory(limit, value, tmp_path, monkeypatch):
    """This one is small, but 160 MB once its one text is in every cell."""
    monkeypatch.setattr(limits, limit, value)
    with xlsxwriter.Workbook(tmp_path / "long.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 32_000] * 5000)
    with pytest.raises(ForewarnError, match=r"within \d+ s and .* GiB"):
        read(tmp_path / "long.xlsx")


def test_a_folder_leaves_out_nothing_unsaid(tmp_path):
    for name in ("card", "elsewhere", "card/workspace"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "log.csv").write_bytes(LOG)
    card = tmp_path / "card"
    (card / "linked").symlink_to(tmp_path / "elsewhere")
    (card / "up").symlink_to(tmp_path)
    (card / "gone.csv").symlink_to(tmp_path / "unmounted" / "gone.csv")
    assert {
        source.location: source.problem for source in scan(card, without=card / "workspace")
    } == {
        "card/gone.csv": "it cannot be opened (No such file or directory)",
        "card/linked/log.csv": None,
        "card/log.csv": None,
    }


def test_rows_under_a_microsecond_apart_keep_their_order(tmp_path):
    (tmp_path / "burst.csv").write_bytes(LOG + b"2.0000001,6\n3,7\n4,8\n")
    time_s = read(tmp_path / "burst.csv").channels["pitch"].time_s
    assert time_s.tolist() == pytest.approx([0, 1, 2, 2.000001, 3, 4], abs=1e-9)
