"""Reads a text log while it is being written.

Each batch of new lines is read together with the last few minutes, by the code that reads a whole
file. A sample is handed on once no later line can change it, which is usually after one more row.
"""

import codecs
import io
import math
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel, between
from forewarn.engine.flight.recording import Recording
from forewarn.engine.flight.variables import in_sentence
from forewarn.engine.readers import tabular
from forewarn.engine.readers.cleaning import clean
from forewarn.engine.readers.clock import Pace
from forewarn.engine.readers.header import NoTableError
from forewarn.engine.readers.mapping import NeedsMapping, Profile
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.plan import Plan
from forewarn.engine.readers.recognition import recognise
from forewarn.engine.readers.rows import Layout
from forewarn.engine.readers.signals import Signals
from forewarn.engine.readers.text import as_lines, find_encoding, find_layout
from forewarn.engine.readers.timing import read_clocks

_WARM_UP_S = 16.0  # four samples of a recorder's slow parameters
_PATIENCE_LINES = 400  # a log may start without a clock, but not for longer than this
_HISTORY_S = 120.0
_LONGEST_WAIT_S = 60.0
_CONTRADICTIONS = 3  # of a unit, each over its own history: a strong wind explains fewer
_BLOCK_BYTES = 2**20
_LONGEST_LINE_BYTES = 2**21
_POLL_S = 0.2


class Chunk(NamedTuple):
    channels: dict[str, Channel]  # the known variables
    until_s: float  # every sample before this has been delivered; infinite in the last chunk


@dataclass(eq=False)
class _Log:
    """What the start of the log showed, and its latest lines."""

    layout: Layout
    plan: Plan
    pace: Pace
    filled: set[int]  # the columns that have held anything
    pieces: deque[tuple[bytes, int]]  # lines, with the number of good rows among them
    time_s: Floats  # of those rows
    checked_s: float = 0.0  # when the units that were assumed were last looked at
    contradicted: Counter[str] = field(default_factory=Counter)


class Follower:
    def __init__(self, name: str, *, profiles: Sequence[Profile] = ()) -> None:
        # The log's opening, with its format, aircraft and assumptions: set before the first chunk.
        self.recording: Recording | None = None
        self._name, self._profiles = name, profiles
        self._undecoded = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._unread = b""
        self._log: _Log | None = None
        self._until_s = -math.inf

    def follow(self, stream: io.BufferedIOBase, *, idle_s: float = 0.0) -> Iterator[Chunk]:
        """Chunks until `stream` has had nothing new for `idle_s`: 0 for a pipe, which blocks."""
        heard = time.monotonic()
        while (data := stream.read1(_BLOCK_BYTES)) or time.monotonic() - heard < idle_s:
            if not data:
                time.sleep(_POLL_S)
                continue
            if chunk := self.feed(data):
                yield chunk
            heard = time.monotonic()
        yield self.close()

    def feed(self, data: bytes) -> Chunk | None:
        """Takes the next bytes, which may end anywhere in a line."""
        return self._advance(data, last=False)

    def close(self) -> Chunk:
        return self._advance(b"", last=True) or Chunk({}, math.inf)

    def _advance(self, data: bytes, *, last: bool) -> Chunk | None:
        try:
            self._decode(data, last=last)
            end = len(self._unread) if last else self._unread.rfind(b"\n") + 1
            if len(self._unread) - end > _LONGEST_LINE_BYTES:
                raise ForewarnError("it is not a text log: it has no line ends")
            if self._log is None and (end or last):
                end -= self._open(self._unread[:end], last=last)
            if self._log is None or not (end or last):
                return None
            lines, self._unread = self._unread[:end], self._unread[end:]
            return self._chunk(self._log, lines, last=last)
        except NeedsMapping:
            raise
        except ForewarnError as error:
            raise ForewarnError(f"{self._name}: {error}.") from error

    def _decode(self, data: bytes, *, last: bool) -> None:
        self._undecoded += data
        if self._decoder is None:
            if len(self._undecoded) < 256 and not last:
                return
            self._decoder = codecs.getincrementaldecoder(find_encoding(self._undecoded))("replace")
        self._unread += as_lines(self._decoder.decode(self._undecoded, last))
        self._undecoded = b""

    def _open(self, lines: bytes, *, last: bool) -> int:
        """Starts the log once there is enough of it, and gives the bytes of header taken off."""
        try:
            layout, start = find_layout(lines)
            table = layout.read(lines, start)
            if table.rows < 2:
                raise NoTableError("it has fewer than two rows of data")
            found = tabular.interpret(self._name, recognise(self._name, table), self._profiles)
        except (NoTableError, NeedsMapping):
            if last or lines.count(b"\n") > _PATIENCE_LINES:
                raise
            return 0
        timed = np.flatnonzero(~np.isnan(found.clocks.stamps.seconds))
        if not last and np.ptp(found.timeline.time_s[timed]) < _WARM_UP_S:
            return 0
        self.recording = tabular.make_recording(self._name, found, found.plan.assignments)
        self._log = _Log(layout, found.plan, found.pace, table.filled, deque(), np.empty(0))
        self._unread = self._unread[start:]
        return start

    def _chunk(self, log: _Log, lines: bytes, *, last: bool) -> Chunk | None:
        table = log.layout.read(b"".join(piece for piece, _ in log.pieces) + lines)
        if table.rows > len(log.time_s):
            log.pieces.append((lines, table.rows - len(log.time_s)))
        elif not last:
            return None
        origin = recognise(self._name, table)
        self._adopt_new_columns(log, origin)
        found = tabular.place(
            origin, log.plan, read_clocks(origin.table, log.plan.timing), log.pace
        )
        # The latest row that has been handed on ties these lines' times to those before.
        anchor = int(log.time_s.searchsorted(self._until_s)) - 1
        offset_s = log.time_s[anchor] - found.timeline.time_s[anchor] if anchor >= 0 else 0.0
        log.time_s = (found.timeline.time_s + float(offset_s)).round(6)
        _check_assumed_units(log, found.signals)
        signals = replace(found.signals, time_s=log.time_s)
        channels, undecided_s = clean(signals.channels(log.plan, log.plan.assignments))
        until_s = min(undecided_s, round(found.timeline.undecided_s + offset_s, 6))
        until_s = math.inf if last else float(max(until_s, log.time_s[-1] - _LONGEST_WAIT_S))
        if until_s <= self._until_s:
            return None
        chunk = Chunk(between(channels, self._until_s, until_s), until_s)
        self._until_s = until_s
        self._forget(log)
        return chunk

    def _adopt_new_columns(self, log: _Log, origin: Origin) -> None:
        """Sensors come alive one by one after power-on."""
        if (filled := origin.table.filled) <= log.filled:
            return
        log.filled |= filled
        try:
            later = tabular.interpret(self._name, origin, self._profiles).plan
        except NeedsMapping:
            return
        for name, assignment in later.assignments.items():
            earlier = log.plan.assignments.get(name)
            if earlier is None or (
                assignment.columns != earlier.columns and set(earlier.columns) <= filled
            ):
                log.plan.assignments[name] = assignment
                log.plan.unchecked |= later.unchecked & {name}

    def _forget(self, log: _Log) -> None:
        # Counted in rows as well, since a gap would otherwise leave no history at all.
        handed_on = int(log.time_s.searchsorted(self._until_s))
        spare = min(
            int(log.time_s.searchsorted(self._until_s - _HISTORY_S)), handed_on - int(_HISTORY_S)
        )
        while len(log.pieces) > 1 and log.pieces[0][1] <= spare:
            rows = log.pieces.popleft()[1]
            log.time_s, spare = log.time_s[rows:], spare - rows


def _check_assumed_units(log: _Log, signals: Signals) -> None:
    """A log that starts at rest shows its units only once it moves.

    One agreement settles a unit, so that a sensor which fails later cannot stop the monitor.
    """
    if not log.plan.unchecked or log.time_s[-1] < log.checked_s + _HISTORY_S:
        return
    log.checked_s = float(log.time_s[-1])
    shown = tabular.units_shown(signals)
    for name in sorted(log.plan.unchecked.intersection(shown)):
        if (assumed := log.plan.assignments[name].unit) == shown[name]:
            log.plan.unchecked.remove(name)
            continue
        log.contradicted[name] += 1
        if log.contradicted[name] == _CONTRADICTIONS:
            raise ForewarnError(
                f"its {in_sentence(name)} states no unit and was taken to be in {assumed}, but the "
                f"flight shows {shown[name]}, so what was found so far is wrong. Put the unit in "
                "the column's name, or save a mapping profile"
            )
