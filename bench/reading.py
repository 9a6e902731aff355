"""Times the text and Excel readers beside plain pandas, and at ten times the length.

    python bench/reading.py

The peer is told all that Forewarn works out for itself: the format, the rows to skip, the
encoding, and each column's variable and unit. Both start from bytes in memory, use one core, and
must give the same values.
"""

import gzip
import io
import itertools
import resource
import time
import tracemalloc
import zipfile
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from common import DATA
from reading_in_pandas import Recipe, read_in_pandas, read_sequence_in_pandas

from forewarn.engine.readers import read_source, structured, tabular, text, workbook
from forewarn.engine.readers.sources import Source, scan

GARMIN = {"skiprows": 2, "skipinitialspace": True}
NTSB = {"skiprows": [*range(8), 9, 10], "encoding": "latin-1"}
NTSB_SHEET = {"skiprows": [0, 1, 2, 3, 5, 6]}
G1000_TIME = ("Lcl Date", "Lcl Time")
G3X_TIME = ("Date (yyyy-mm-dd)", "Time (hh:mm:ss)")

# Label, file, member, pandas function, its options, time columns, lines before the data.
CASES = [
    ("Garmin G1000", "garmin/c172s_b.zip", "", "csv", GARMIN, G1000_TIME, 3),
    ("Garmin TXi", "garmin/pa46.zip", "170815", "csv", GARMIN, G1000_TIME, 3),
    ("Garmin G3X", "garmin/g3x.zip", "", "csv", {"skiprows": [0, 2]}, G3X_TIME, 3),
    ("NGAFID", "ngafid/c172.zip", "file_1", "csv", {}, (), 1),
    ("NGAFID, labelled", "ngafid/labelled.zip", "4171", "csv", GARMIN | {"skiprows": 1}, (), 2),
    ("NTSB CSV", "ntsb/486142.csv", "", "csv", NTSB, ("Time",), 11),
    ("Dynon SkyView", "dynon/skyview.zip", "", "csv", {}, ("Session Time",), 1),
    ("JSON, gzipped", "a320/fuelflow_a320.json.gz", "", "json", {}, ("timestamp",), 0),
    ("NTSB Excel", "ntsb/570991.xlsx", "", "excel", NTSB_SHEET, ("Time",), 0),
    (
        "NTSB Excel, pandas with calamine",
        "ntsb/570991.xlsx",
        "",
        "excel",
        NTSB_SHEET | {"engine": "calamine"},
        ("Time",),
        0,
    ),
]
SEQUENCE = "alfa/carbonZ_2018-07-18-15-53-31_1_engine_failure.zip"
POOLS: list[pa.MemoryPool] = []  # a pool must outlive whatever was allocated from it


def cpu_s() -> float:
    """With that of the processes which have ended, since a workbook is opened in one."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fastest(*jobs: Callable[[], object], budget_s: float = 3.0) -> list[float]:
    """The least CPU time of each job, taking turns."""
    best = [np.inf] * len(jobs)
    end = time.perf_counter() + budget_s
    for turn in itertools.count():
        if turn >= 2 and time.perf_counter() > end:
            break
        for at, job in enumerate(jobs):
            start = cpu_s()
            job()
            best[at] = min(best[at], cpu_s() - start)
    return best


def peak_bytes(job: Callable[[], object]) -> int:
    """Python's and NumPy's peak, plus Arrow's."""
    default = pa.default_memory_pool()
    POOLS.append(pa.proxy_memory_pool(default))
    pa.set_memory_pool(POOLS[-1])
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1] + POOLS[-1].max_memory()
    tracemalloc.stop()
    pa.set_memory_pool(default)
    return peak


def load(path: str, member: str = "") -> Source:
    return next(source for source in scan(DATA / path) if member in source.name)


def recipe_for(source: Source, function: str, options: dict, time_columns: tuple) -> Recipe:
    if function == "excel":
        table = text.read_text(workbook.largest_sheet(source.data)[2])
    elif function == "json":
        table = structured.read_json(gzip.decompress(source.data))
    else:
        table = text.read_text(text.to_lines(source.data))
    origin = tabular.recognise(source.name, table)
    plan = tabular.interpret(source.name, origin, ()).plan
    # Not the flap angle that Forewarn adds from the switches of its gates.
    recorded = [a for a in plan.assignments.values() if max(a.columns) < len(table.columns)]
    return Recipe(function, options, time_columns, recorded, origin.dialect)


def check_agreement(source: Source, theirs: dict) -> None:
    ours = read_source(source).channels
    for name in ("pitch", "roll", "airspeed", "accel_vert"):
        mine = ours[name].values
        # pandas keeps what is left of a cut-off last row, and its test for spikes is simpler.
        other = theirs[name].to_numpy()[: len(mine)]
        assert np.count_nonzero(~np.isclose(mine, other, equal_nan=True)) <= 2, name


def compare() -> None:
    print("| Format | Size | Forewarn | pandas | Ratio |\n|---|---:|---:|---:|---:|")
    for label, path, member, function, options, time_columns, _ in CASES:
        source = load(path, member)
        recipe = recipe_for(source, function, options, time_columns)
        compare_one(label, source, lambda s=source, r=recipe: read_in_pandas(s.data, r))
    sequence = load(SEQUENCE)
    compare_one("ALFA", sequence, lambda: read_sequence_in_pandas(sequence.data))


def compare_one(label: str, source: Source, peer: Callable[[], dict]) -> None:
    check_agreement(source, peer())
    ours, theirs = fastest(lambda: read_source(source), peer)
    size = f"{len(source.data) / 1e6:.1f} MB"
    times = f"{ours * 1e3:,.1f} ms | {theirs * 1e3:,.1f} ms"
    print(f"| {label} | {size} | {times} | {theirs / ours:.1f}x |", flush=True)


def repeated_text(data: bytes, header_lines: int, times: int, span: float | None) -> bytes:
    """The rows again and again. A time in the first column moves on by `span` each time."""
    lines = data.splitlines(keepends=True)
    rows = lines[header_lines:-1]
    if span is None:
        return b"".join(lines[:header_lines] + rows * times)
    cells = [row.partition(b",") for row in rows]
    again = [
        b"%.4f,%s" % (float(first) + turn * span, rest)
        for turn in range(times)
        for first, _, rest in cells
    ]
    return b"".join(lines[:header_lines] + again)


def as_workbook(data: bytes) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_numbers": True, "in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, line in enumerate(data.decode("latin-1").splitlines()):
            sheet.write_row(row, 0, line.split(","))
    return file.getvalue()


def repeated_sequence(data: bytes, times: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, repeated_text(old.read(name), 1, times, 133e9))
    return file.getvalue()


def scale() -> None:
    print("\n| Format, ten times as long | Time | Peak memory |\n|---|---:|---:|")
    spans = {"NTSB CSV": 534.0, "Dynon SkyView": 140.0}
    makers: dict[str, Callable[[int], bytes]] = {}
    for label, path, member, function, _, _, lines in CASES:
        if function == "csv":
            data, span = load(path, member).data, spans.get(label)
            makers[label] = lambda n, d=data, h=lines, s=span: repeated_text(d, h, n, s)
    makers["Excel"] = lambda n: as_workbook(makers["Dynon SkyView"](n))
    makers["ALFA"] = lambda n: repeated_sequence(load(SEQUENCE).data, n)
    for label, make in makers.items():
        sources = [Source("log", "log", make(n)) for n in (1, 10)]
        jobs = [lambda source=source: read_source(source) for source in sources]
        usual_s, long_s = fastest(*jobs, budget_s=2.0)
        usual_bytes, long_bytes = map(peak_bytes, jobs)
        print(
            f"| {label} | {long_s / usual_s:.1f}x | {long_bytes / usual_bytes:.1f}x |", flush=True
        )


if __name__ == "__main__":
    pa.set_cpu_count(1)
    compare()
    scale()
