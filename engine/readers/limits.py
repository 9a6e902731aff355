"""How much a reader takes before it refuses."""

from forewarn.engine.errors import ForewarnError

GIB = 2**30
MAX_FILE_BYTES = 2 * GIB
MAX_COLUMNS = 5_000
MAX_DURATION_S = 48 * 3600
MAX_SHEET_CELLS = 100_000_000  # a sheet is held as a full rectangle, however empty
MAX_WORKBOOK_MEMORY = 4 * GIB
MAX_WORKBOOK_CPU_S = 20  # and one more for each MiB of it, unpacked
MAX_ARCHIVE_BYTES = 50 * GIB
MAX_ARCHIVE_ENTRIES = 20_000
MAX_ARCHIVE_DEPTH = 3


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ForewarnError(
            f"it holds more than the limit of {MAX_FILE_BYTES / GIB:g} GiB a file. Split it up"
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise ForewarnError(f"it has at least {count:,} columns, and the limit is {MAX_COLUMNS:,}")


def check_duration(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        raise ForewarnError(
            f"it spans {duration_s / 3600:,.1f} h, and the limit is {MAX_DURATION_S // 3600} h "
            "a recording. Split it up, or check the unit of its time column"
        )
