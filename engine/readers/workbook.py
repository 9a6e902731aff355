"""Opens a workbook, of any kind and however damaged, within limits of time and memory."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

from forewarn.engine.errors import ForewarnError
from forewarn.engine.readers import limits
from forewarn.engine.readers.sources import ZIP, ZIP_ERRORS, unpacked_size

_SCRIPT = Path(__file__).with_name("sheets_process.py")


def largest_sheet(data: bytes) -> tuple[str, int, bytes]:
    """Its title, the number of sheets, and its rows as CSV."""
    facts, lines = _open(data, "largest", limits.MAX_SHEET_CELLS)
    return facts["title"], facts["sheets"], lines


def every_sheet(data: bytes, most_cells: int) -> dict[str, list[list[object]]]:
    """By title, from the cell A1 on. Dates and times are text."""
    return dict(_open(data, "every", most_cells)[0]["rows"])


def _open(data: bytes, wanted: str, most_cells: int) -> tuple[dict[str, Any], bytes]:
    limits.check_size(size := _unpacked_size(data) if data.startswith(ZIP) else len(data))
    most_cpu_s = limits.MAX_WORKBOOK_CPU_S + size // 2**20
    caps = (most_cells, most_cpu_s, limits.MAX_WORKBOOK_MEMORY)
    # -P keeps this folder's modules from hiding those of Python.
    command = [sys.executable, "-P", str(_SCRIPT), wanted, *map(str, caps)]
    done = subprocess.run(command, input=data, capture_output=True)
    if done.returncode:
        raise ForewarnError(
            f"it cannot be opened as a workbook within {most_cpu_s} s and "
            f"{limits.MAX_WORKBOOK_MEMORY / limits.GIB:g} GiB of memory. Save its table as CSV"
        )
    head, _, lines = done.stdout.partition(b"\n")
    facts = json.loads(head)
    if "too_large" in facts:
        raise ForewarnError(
            f"a sheet spans more than {most_cells:,} cells. Look for a stray one far from its table"
        )
    if "error" in facts:
        raise ForewarnError(
            f"it cannot be opened as a workbook ({facts['error']}). It may be damaged, or have a "
            "password"
        )
    return facts, lines


def _unpacked_size(data: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return unpacked_size(archive)
    except (*ZIP_ERRORS, OSError) as error:
        raise ForewarnError(f"it is damaged or cut off ({error})") from error
