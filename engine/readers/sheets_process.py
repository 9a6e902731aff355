"""The script that opens a workbook, in a process of its own.

Calamine copies a shared text into each of its cells, so a small file can ask for any amount of
memory, and it ends the process when there is none.

The workbook comes on standard input. Out go a line of JSON and, for `largest`, that sheet as CSV.
It imports nothing of Forewarn, so that it starts at once.
"""

import csv
import io
import json
import os
import sys
import time
from threading import Thread

from python_calamine import CalamineSheet, CalamineWorkbook


def _watch(most_cpu_s: int, most_bytes: int) -> None:
    """Calamine lets other threads run. The system's own limits work on Linux alone."""
    time.sleep(0.1)  # by when a small workbook has been read
    import psutil

    while time.process_time() < most_cpu_s and psutil.Process().memory_info().rss < most_bytes:
        time.sleep(0.02)
    os._exit(1)


def _as_csv(sheet: CalamineSheet) -> str:
    text = io.StringIO()
    filled = (row for row in sheet.iter_rows() if row.count("") < len(row))
    csv.writer(text, lineterminator="\n").writerows(filled)
    return text.getvalue()


def _answer(wanted: str, most_cells: int) -> tuple[dict[str, object], str]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    names = workbook.sheet_names
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    if wanted == "largest":
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
        if sheet is None or not sheet.height:
            return {"title": "", "sheets": len(names)}, ""
        if _cells(sheet) > most_cells:
            return {"too_large": True}, ""
        return {"title": sheet.name, "sheets": len(names)}, _as_csv(sheet)
    rows = {}
    for sheet in sheets:
        if _cells(sheet) > most_cells:
            return {"too_large": True}, ""
        rows[sheet.name] = sheet.to_python(skip_empty_area=False)
    return {"rows": rows}, ""


def _cells(sheet: CalamineSheet) -> int:
    last_row, last_column = sheet.end or (0, 0)
    return (last_row + 1) * (last_column + 1)


def _main(wanted: str, most_cells: int, most_cpu_s: int, most_bytes: int) -> None:
    Thread(target=_watch, args=(most_cpu_s, most_bytes), daemon=True).start()
    try:
        facts, text = _answer(wanted, most_cells)
    except BaseException as error:  # a panic in Rust is no Exception
        kind = "too_large" if str(error).startswith("Cell limit") else "error"
        facts, text = {kind: str(error)[:200] or type(error).__name__}, ""
    sys.stdout.buffer.write(f"{json.dumps(facts, default=str)}\n{text}".encode())
    sys.stdout.flush()
    os._exit(0)  # without freeing each cell


if __name__ == "__main__":
    _main(sys.argv[1], *map(int, sys.argv[2:]))
