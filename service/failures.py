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
                print(outline(error), file=file)
                cause += f" The details are in {log}."
    return cause if subject is None or subject in cause else f"{subject}: {cause}"


def outline(error: BaseException) -> str:
    """For a log: its kind and where it arose. Its text could name a file, an aircraft or a day."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.insert(0, cause)
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\n".join(
        f"Traceback:\n{''.join(traceback.format_tb(one.__traceback__))}{type(one).__qualname__}"
        for one in chain
    )
