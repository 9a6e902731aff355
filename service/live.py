"""Watches a log while it is written, with the model and rules that `analyze` would use."""

import math
from collections.abc import Iterator
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.aircraft import classify
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.recording import Recording
from forewarn.engine.precursors.card import Method
from forewarn.engine.readers.follow import Chunk, Follower
from forewarn.engine.readers.mapping import NeedsMapping
from forewarn.engine.watch import Watch
from forewarn.service.analysis import open_choice
from forewarn.service.mapping import list_profiles
from forewarn.service.passing import choose_for
from forewarn.service.workspace import Workspace

BLOCK_BYTES = 2**20


class Setup:
    """What the opening of a log shows, and the watch that follows from it."""

    def __init__(
        self, workspace: Workspace, opening: Recording, type_name: str | None, method: Method
    ) -> None:
        # Where it will land is not known, so a plan's own model cannot be chosen.
        flight = Flight(opening, 0.0, math.inf, (), None, None, classify(opening))
        self.opening = opening
        self.type, choice = choose_for(workspace, flight, type_name, method)
        model, self.choice = open_choice(workspace, flight, choice)
        # A known type's class is surer than one judged from an aircraft that may not have moved.
        rules = self.choice.rules
        self.watch = Watch(rules.aircraft_class if rules else flight.aircraft_class, model, rules)


class LiveLog:
    """Bytes in, chunks out. `setup` is there from the first chunk on."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        type_name: str | None = None,
        method: Method = "default",
    ) -> None:
        self.setup: Setup | None = None
        self._follower = Follower(name, profiles=list_profiles(workspace))
        self._workspace, self._type_name, self._method = workspace, type_name, method

    def feed(self, data: bytes) -> Iterator[tuple[Setup, Chunk]]:
        """No bytes at all end the log."""
        try:
            chunk = self._follower.feed(data) if data else self._follower.close()
        except NeedsMapping:
            raise
        except ForewarnError as error:
            advice = "" if self.setup else " Only a text log can be followed."
            raise ForewarnError(f"{error}{advice}") from error
        if chunk and (opening := self._follower.recording):
            self.setup = self.setup or Setup(
                self._workspace, opening, self._type_name, self._method
            )
            yield self.setup, chunk


def read_from(path: Path, position: int, name: str) -> bytes:
    """The next block. The file is opened anew each time, so that its writer is never hindered."""
    try:
        if path.stat().st_size < position:
            raise ForewarnError(f"{name}: it was cut short or replaced while being followed.")
        with path.open("rb") as file:
            file.seek(position)
            return file.read(BLOCK_BYTES)
    except OSError as error:
        raise ForewarnError(f"{name}: {error.strerror}.") from error
