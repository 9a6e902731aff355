"""`forewarn watch`."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forewarn.cli.analyse import found_json, print_flight
from forewarn.cli.options import JsonOption, MethodOption, WorkspaceOption, open_workspace
from forewarn.cli.output import fail_if_any, print_json, remark, say
from forewarn.cli.records import type_label
from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from forewarn.engine.watch import News, WatchedFlight
    from forewarn.service.live import Setup

_POLL_S = 0.2


def watch(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="A text log, or - for standard input.")
    ] = Path("-"),
    type_name: Annotated[
        str | None, typer.Option("--type", metavar="NAME", help="Whose model and rules to use.")
    ] = None,
    method: MethodOption = "default",
    idle: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", min=0, help="Stop once the file has not grown for this long."
        ),
    ] = 300,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Follow a growing log, and print each finding as soon as it is raised."""
    from forewarn.service.live import LiveLog

    name = "standard input" if file == Path("-") else file.name
    log = LiveLog(open_workspace(context, folder), name, type_name, method)
    report, failures = _Report(as_json), []
    remark(f"Watching {name}. Ctrl+C stops.")
    try:
        for data in _until_stopped(_source(file, idle)):
            for setup, chunk in log.feed(data):
                report.add(setup, setup.watch.push(*chunk))
    except ForewarnError as error:
        if log.setup is None:
            raise
        # What was found before the failure still stands.
        failures.append(str(error))
        report.add(log.setup, log.setup.watch.close())
    if as_json:
        print_json(report.flights)
    if not report.flights and not failures:
        remark(f"{name}: it never leaves the ground, so it holds no flight.")
    fail_if_any(failures)


def _source(file: Path, idle_s: float) -> Callable[[], bytes]:
    """Waits for the next bytes, and gives none at the end."""
    from forewarn.service.live import BLOCK_BYTES, read_from

    if file == Path("-") or file.is_fifo():
        stream = sys.stdin.buffer if file == Path("-") else file.open("rb")
        return partial(stream.read1, BLOCK_BYTES)  # type: ignore[union-attr]
    position = 0

    def read() -> bytes:
        nonlocal position
        while not (data := read_from(file, position, file.name)):
            if time.time() - file.stat().st_mtime >= idle_s:
                remark(f"{file.name} has not grown for {idle_s:g} s, so the watch ends.")
                break
            time.sleep(_POLL_S)
        position += len(data)
        return data

    return read


def _until_stopped(read: Callable[[], bytes]) -> Iterator[bytes]:
    """Ends with no bytes. Ctrl+C breaks off a wait, but never the analysis of a block."""
    waiting = stopped = False

    def stop(*_: object) -> None:
        nonlocal stopped
        stopped = True
        if waiting:
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    while not stopped:
        try:
            waiting = True
            data = read()
            waiting = False
        except KeyboardInterrupt:
            waiting, data = False, b""
        if not data:
            break
        yield data
    yield b""


class _Report:
    def __init__(self, as_json: bool) -> None:
        self.flights: list[dict[str, Any]] = []
        self._as_json = as_json
        self._introduced = False

    def add(self, setup: "Setup", news: "News") -> None:
        if not self._introduced:
            self._introduced = True
            label = type_label(setup.type, setup.opening.simulated)
            remark(f"{setup.opening.format}, {label}. {setup.choice.why}")
        # Standard output has to stay one JSON value, so the alerts then go beside it.
        alert = remark if self._as_json else say
        for finding in news.raised:
            when = f"Raised at {finding.raised_s:,.0f} s"
            alert(f"{when}  {finding.severity:6}  {finding.kind:12}  {finding.summary}")
        for flight in news.flights:
            self.flights.append(_flight_json(setup, flight))
            if not self._as_json:
                say()
                print_flight(self.flights[-1])


def _flight_json(setup: "Setup", flight: "WatchedFlight") -> dict[str, Any]:
    opening, choice = setup.opening, setup.choice
    airports = flight.origin, flight.destination
    return (
        {"id": None, "source": opening.source, "type": setup.type}
        | vars(flight)
        | {"plan": "{}-{}".format(*airports) if all(airports) else None}
        | {"aircraft": opening.aircraft, "simulated": opening.simulated}
        | found_json(flight.findings, flight.coverage, opening.notes, choice.model, choice.why)
    )
