"""What the Live page shows: the last minutes of a replay or of a growing file."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Lock
from typing import TypeVar, cast

from forewarn.engine.errors import ForewarnError
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.channel import Channels, between
from forewarn.engine.flight.detection import TURNAROUND_S
from forewarn.engine.precursors.scores import Scores, join
from forewarn.engine.watch import Tape, Watch
from forewarn.service.access import Actor, needs
from forewarn.service.aliases import anonymous
from forewarn.service.analysis import open_choice
from forewarn.service.choice import choice_for
from forewarn.service.fleet import get_summary
from forewarn.service.flights import KNOWN, load_flight
from forewarn.service.groups import Group
from forewarn.service.live import LiveLog, read_from
from forewarn.service.live_files import growing_file
from forewarn.service.workspace import Workspace

SHOWN_S = 600.0
_MOST_FEEDS = 8
_MOST_FINDINGS = 100
_CATCHING_UP_S = 0.5
_LONGEST_STEP_S = 3.0  # a replay that nobody is polling waits, as if paused


@dataclass(frozen=True, eq=False)
class Moment:
    """A feed as it stands."""

    first_s: float  # the earliest time that is still kept
    now_s: float
    airborne: bool
    finished: bool
    channels: Channels
    scores: Scores | None
    open: list[Finding]
    ended: list[Finding]  # the latest
    coverage: list[Coverage]
    why: str  # which model, and why
    silent_s: float = 0.0  # since a followed file last grew
    failure: str | None = None  # why it can be followed no further


class Feed:
    """Keeps the last minutes of what goes through a watch."""

    def __init__(self) -> None:
        self.lock = Lock()
        self._start(None, "")

    def _start(self, watch: Watch | None, why: str) -> None:
        self._watch, self._tape = watch, Tape()
        self.moment = Moment(0.0, 0.0, False, False, {}, None, [], [], [], why)

    def _take(self, channels: Channels, now_s: float, last: bool = False) -> None:
        assert self._watch
        news, before = self._watch.push(channels, math.inf if last else now_s), self.moment
        first_s = now_s - SHOWN_S
        self._tape.append(
            between({n: channels[n] for n in channels if n in KNOWN}, first_s, math.inf)
        )
        self._tape.forget_before(first_s)
        scores = [part for part in (before.scores, news.scores) if part]
        if news.flights:
            coverage = news.flights[-1].coverage
        elif self._watch.airborne or not before.coverage:
            coverage = self._watch.coverage()
        else:
            coverage = before.coverage
        self.moment = replace(
            before,
            first_s=first_s,
            now_s=now_s,
            airborne=self._watch.airborne,
            finished=last,
            channels=self._tape.channels(),
            scores=_since(join(scores), first_s) if scores else None,
            open=news.open,
            ended=[*before.ended, *news.ended][-_MOST_FINDINGS:],
            coverage=coverage,
        )


class Replay(Feed):
    """A catalogued flight, put through the live monitor as its clock runs."""

    def __init__(self, workspace: Workspace, flight_id: int, at_s: float) -> None:
        super().__init__()
        summary = get_summary(workspace, flight_id)
        self._flight = load_flight(workspace, flight_id, KNOWN)
        choice = choice_for(workspace, Group(summary.type_id, summary.plan))
        self._model, self._choice = open_choice(workspace, self._flight, choice)
        self._ticked = time.monotonic()
        self._speed = 0.0
        self.seek(at_s)

    def play(self, speed: float) -> None:
        """Catches up with the clock, then runs at that speed; 0 pauses where it is."""
        before, self._ticked = self._ticked, time.monotonic()
        step_s = self._speed * min(self._ticked - before, _LONGEST_STEP_S)
        self._speed = speed
        if speed and step_s and not self.moment.finished:
            self.seek(self.moment.now_s + step_s)

    def seek(self, to_s: float) -> None:
        """Going back starts again, so that nothing is known before its time."""
        flight = self._flight
        to_s = min(max(to_s, flight.start_s), flight.end_s)
        if self._watch is None or self.moment.finished or to_s < self.moment.now_s:
            watch = Watch(flight.aircraft_class, self._model, self._choice.rules)
            self._start(watch, self._choice.why)
        self._take(between(flight.channels, self.moment.now_s, to_s), to_s, to_s == flight.end_s)


class Following(Feed):
    """A file of the watched folder, from its first line to whatever it holds by now."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__()
        self._path = growing_file(workspace, name)
        self._log = LiveLog(workspace, name)
        self._name, self._position = name, 0

    def catch_up(self) -> None:
        """A long file is caught up with over several calls, so that the page shows progress."""
        deadline = time.monotonic() + _CATCHING_UP_S
        while time.monotonic() < deadline and not self.moment.finished:
            data = read_from(self._path, self._position, self._name)
            self._position += len(data)
            silent_s = time.time() - self._path.stat().st_mtime
            self.moment = replace(self.moment, silent_s=silent_s)
            # A recorder is switched off soon after landing, and that landing is still to be judged.
            if not data and silent_s <= TURNAROUND_S:
                break
            for setup, (channels, until_s) in self._log.feed(data):
                if self._watch is None:
                    self._start(setup.watch, f"{setup.type}. {setup.choice.why}")
                ends_s = (c.time_s[-1] for c in channels.values() if c.time_s.size)
                now_s = until_s if data else float(max(ends_s, default=self.moment.now_s))
                self._take(channels, now_s, last=not data)


_SomeFeed = TypeVar("_SomeFeed", bound=Feed)
_feeds: OrderedDict[tuple[Actor, str], Feed] = OrderedDict()
_feeds_lock = Lock()


@needs("flights")
def replay(
    workspace: Workspace, key: str, flight_id: int, at_s: float, seek: bool, speed: float
) -> Moment:
    """`key` tells one open page from another. `at_s` is where it is, or with `seek` wants to be."""
    with _using(workspace, f"replay {key}", lambda: Replay(workspace, flight_id, at_s)) as feed:
        if seek:
            feed.seek(at_s)
        feed.play(speed)
        return feed.moment


@needs("flights")
def follow(workspace: Workspace, key: str, name: str) -> Moment:
    with _using(workspace, f"follow {key}", lambda: Following(workspace, name)) as feed:
        try:
            feed.catch_up()
        except ForewarnError as error:
            failure = anonymous(workspace, str(error))
            feed.moment = replace(feed.moment, finished=True, failure=failure)
        return feed.moment


@contextmanager
def _using(workspace: Workspace, page: str, make: Callable[[], _SomeFeed]) -> Iterator[_SomeFeed]:
    """The least recently used feed gives way, and is made again if its page asks for it."""
    key = workspace.actor, page
    with _feeds_lock:
        feed = _feeds[key] = _feeds.pop(key) if key in _feeds else make()
        if len(_feeds) > _MOST_FEEDS:
            _feeds.popitem(last=False)
    with feed.lock:
        yield cast(_SomeFeed, feed)


def _since(scores: Scores, first_s: float) -> Scores:
    first = scores.time_s.searchsorted(first_s)
    rows = {
        name: value[first:].copy() for name, value in vars(scores).items() if name != "variables"
    }
    return replace(scores, **rows)
