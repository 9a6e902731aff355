"""Turns any failure into a sentence, so that nobody is shown a traceback."""

import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from forewarn.engine.errors import ForewarnError

LOG_NAME = "errors.log"


def explain(workspace_root: Path | None, error: Exception, subject: str | None = None) -> str:
    """Names the subject and the cause. A fault of our own leaves its traceback in the log."""
    if isinstance(error, ForewarnError):
        cause = str(error)
    elif isinstance(error, MemoryError):
        cause = "There is not enough memory."
    elif isinstance(error, OSError) and error.strerror:
        cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    else:
        first_line = next(iter(str(error).splitlines()), "")[:200]
        cause = f"Forewarn met a fault of its own ({type(error).__name__}: {first_line})."
        if workspace_root:
            log = workspace_root / LOG_NAME
            with suppress(OSError), log.open("a", encoding="utf-8") as file:
                print(datetime.now(UTC).isoformat(timespec="seconds"), file=file)
                traceback.print_exception(error, file=file)
                cause += f" The details are in {log}."
    return cause if subject is None or subject in cause else f"{subject}: {cause}"
