"""A stream of any length: a fresh monitor for each flight, and its landing judged afterwards."""

import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from forewarn.engine.exceedances.landing import assess
from forewarn.engine.exceedances.rules import RuleSet, inputs_of
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight import cues
from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import Channel, Channels, between
from forewarn.engine.flight.detection import TURNAROUND_S, find_flights
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.recording import Recording
from forewarn.engine.monitor import Monitor, Update, in_order
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.scores import Scores, join

KEPT_S = 3 * 3600.0  # a longer flight has its approaches judged an hour at a time
_MARGIN_S = 3600.0


@dataclass
class WatchedFlight:
    liftoff_s: float | None = None
    touchdown_s: float | None = None
    airborne_s: float = 0.0
    origin: str | None = None
    destination: str | None = None
    findings: list[Finding] = field(default_factory=list)  # by start
    coverage: list[Coverage] = field(default_factory=list)


@dataclass(frozen=True)
class News:
    scores: Scores | None  # the new rows
    raised: list[Finding]  # each is given once, as soon as it is known
    ended: list[Finding]  # in their final form
    open: list[Finding]
    flights: list[WatchedFlight]  # those that are over


class Watch:
    """Gives what `analyse` gives for each flight of the stream. Its memory is bounded."""

    def __init__(
        self, aircraft_class: AircraftClass, model: Detector | None, rules: RuleSet | None
    ) -> None:
        self._setup = aircraft_class, model, rules
        self._leg = _Leg(*self._setup)
        self._tracker = AirborneTracker(aircraft_class)
        self._last_airborne_s = math.inf  # infinite until the next flight lifts off
        self._announced: set[tuple[object, ...]] = set()
        self.airborne = False

    def push(self, channels: Channels, until_s: float) -> News:
        """Takes the samples not yet seen, which must include all those before `until_s`."""
        updates, flights = [], []
        for end_s in self._flight_ends(self._tracker.push(channels, until_s)):
            updates.append(self._leg.push(between(channels, -math.inf, end_s), math.inf))
            flights.append(self._leg.flight)
            channels = between(channels, end_s, math.inf)
            self._leg = _Leg(*self._setup)
        updates.append(self._leg.push(channels, until_s))
        if until_s == math.inf:
            flights.append(self._leg.flight)

        ended = [finding for update in updates for finding in update.ended]
        still_open = updates[-1].open
        raised = [f for f in (*ended, *still_open) if _identity(f) not in self._announced]
        self._announced = set(map(_identity, still_open))
        scores = [update.scores for update in updates if update.scores]
        return News(
            join(scores) if scores else None,
            sorted(raised, key=lambda finding: finding.raised_s),
            ended,
            still_open,
            [flight for flight in flights if flight.airborne_s],
        )

    def close(self) -> News:
        return self.push({}, math.inf)

    def coverage(self) -> list[Coverage]:
        """Of the present flight so far."""
        return self._leg.monitor.coverage()

    def _flight_ends(self, state: Channel) -> Iterator[float]:
        if not state.time_s.size:
            return
        self.airborne = bool(state.values[-1])
        flying_s = np.append(self._last_airborne_s, state.time_s[state.values == 1])
        over = np.diff(flying_s, append=state.time_s[-1]) > TURNAROUND_S
        self._last_airborne_s = math.inf if over[-1] else flying_s[-1]
        yield from (flying_s[over] + TURNAROUND_S).tolist()


class _Leg:
    """One flight with its taxi."""

    def __init__(
        self, aircraft_class: AircraftClass, model: Detector | None, rules: RuleSet | None
    ) -> None:
        self.monitor = Monitor(aircraft_class, model, rules)
        self.flight = WatchedFlight()
        self._class, self._rules = aircraft_class, rules
        self._kept = Tape()
        self._kept_variables = {*inputs_of(rules.rules if rules else ()), *cues.VARIABLES}
        self._reviewed_s = -math.inf
        self._landing_coverage: dict[str, Coverage] = {}

    def push(self, channels: Channels, until_s: float) -> Update:
        self._kept.append({n: c for n, c in channels.items() if n in self._kept_variables})
        if until_s == math.inf:
            update = self.monitor.close(channels)
            update.ended.extend(self._review(math.inf))
            self.flight.coverage = [*self.monitor.coverage(), *self._landing_coverage.values()]
        else:
            update = self.monitor.push(channels, until_s)
            if until_s - self._kept.start_s > KEPT_S:
                update.ended.extend(self._review(until_s - _MARGIN_S))
                self._kept.forget_before(until_s - 2 * _MARGIN_S)
        if update.ended:
            self.flight.findings += update.ended
            self.flight.findings.sort(key=in_order)
        return update

    def _review(self, end_s: float) -> list[Finding]:
        """All that needs hindsight, from where the last review stopped."""
        start_s, self._reviewed_s, whole = self._reviewed_s, end_s, self.flight
        findings = []
        for flight in find_flights(Recording("", "", self._kept.channels()), self._class):
            if not whole.airborne_s:
                whole.liftoff_s, whole.origin = flight.liftoff_s, flight.origin
            whole.touchdown_s, whole.destination = flight.touchdown_s, flight.destination
            whole.airborne_s += float(np.diff(np.clip(flight.airborne, start_s, end_s)).sum())
            found, coverage = assess(flight, self._rules) if self._rules else ([], [])
            findings += [finding for finding in found if start_s <= finding.start_s < end_s]
            for check in coverage:
                # A later stretch must not hide what an earlier one could judge only in part.
                earlier = self._landing_coverage.get(check.check)
                if not earlier or (check.assessed and not (earlier.assessed and earlier.reason)):
                    self._landing_coverage[check.check] = check
        return findings


class Tape:
    """Samples as they arrive, stored so that many small chunks cost no more than one large one."""

    def __init__(self) -> None:
        self._tracks: dict[str, tuple[array[float], array[float], float]] = {}
        self.start_s = math.inf

    def append(self, channels: Channels) -> None:
        for name, channel in channels.items():
            if channel.time_s.size:
                empty = array("d"), array("d"), channel.rate_hz
                time_s, values, _ = self._tracks.setdefault(name, empty)
                time_s.frombytes(channel.time_s.tobytes())
                values.frombytes(channel.values.astype(np.float64, copy=False).tobytes())
                self.start_s = min(self.start_s, time_s[0])

    def forget_before(self, start_s: float) -> None:
        self.start_s = start_s
        for time_s, values, _ in self._tracks.values():
            count = int(np.frombuffer(time_s).searchsorted(start_s))
            del time_s[:count], values[:count]

    def channels(self) -> dict[str, Channel]:
        return {
            name: Channel(np.array(time_s), np.array(values), rate_hz)
            for name, (time_s, values, rate_hz) in self._tracks.items()
        }


def _identity(finding: Finding) -> tuple[object, ...]:
    """What stays the same while a finding is open."""
    # A jump may turn out to be an impulse, or the start of a cut.
    return finding.variables if finding.kind == "sensor_fault" else finding.rule, finding.raised_s
