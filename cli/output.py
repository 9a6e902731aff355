"""Results go to standard output; progress, remarks and failures go to standard error."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import typer

from forewarn.engine.progress import OnProgress, Progress

# A file's name must not be able to move the cursor or recolour the terminal.
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], "?")
_LOG_EVERY_S = 5.0


def plain(text: object) -> str:
    return str(text).translate(_CONTROLS)


def say(text: str = "") -> None:
    typer.echo(plain(text))


def remark(text: str) -> None:
    typer.echo(plain(text), err=True)


def complain(text: str) -> None:
    remark(f"Error: {text}")


def fail_if_any(failures: Iterable[str]) -> None:
    """After a batch's good results have been printed."""
    if failures := list(failures):
        for failure in failures:
            complain(failure)
        raise typer.Exit(1)


def print_json(value: Any) -> None:
    from pydantic_core import to_json

    typer.echo(to_json(value, indent=2, ensure_ascii=True, inf_nan_mode="null"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A line a row, never wrapped or cut, so that it can be searched and piped."""
    lines = [
        list(headings),
        *(["-" if cell is None else plain(cell) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    first, *rest = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    typer.secho(first, bold=True)
    typer.echo("\n".join(rest))


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


@contextmanager
def working() -> Iterator[OnProgress]:
    """Shows progress, and nothing that TensorFlow or another library may print meanwhile."""
    with _silenced() as stderr:
        if not stderr.isatty():
            yield _logger(stderr)
            return
        from rich import progress as bars
        from rich.console import Console

        with bars.Progress(
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.description}", markup=False),
            console=Console(file=stderr),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            task = bar.add_task("Starting", total=1)
            yield lambda step: bar.update(task, completed=step.fraction, description=_words(step))


def _words(step: Progress) -> str:
    loss = "" if step.validation_loss is None else f" (validation loss {step.validation_loss:.4g})"
    return plain(step.message) + loss


def _logger(stderr: TextIO) -> OnProgress:
    """For a log file or a pipe: a line now and then."""
    due = time.monotonic()

    def report(step: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_EVERY_S
            print(f"{step.fraction:4.0%} {_words(step)}", file=stderr, flush=True)

    return report


@contextmanager
def _silenced() -> Iterator[TextIO]:
    """Gives the real standard error. Native code prints past `sys.stderr`, hence descriptors."""
    streams = {1: sys.stdout, 2: sys.stderr}
    real = {number: os.dup(number) for number in streams}
    with (
        Path(os.devnull).open("wb") as nowhere,
        os.fdopen(real[2], "w", errors="backslashreplace") as stderr,
    ):
        try:
            for number, stream in streams.items():
                stream.flush()
                os.dup2(nowhere.fileno(), number)
            yield stderr
        finally:
            for number, stream in streams.items():
                stream.flush()
                os.dup2(real[number], number)
            os.close(real[1])
