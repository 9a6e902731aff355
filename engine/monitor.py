"""Every detector over one flight: a chunk at a time when live, in one chunk when finished."""

import math
from dataclasses import dataclass

from forewarn.engine.exceedances.landing import assess
from forewarn.engine.exceedances.rules import RuleSet
from forewarn.engine.exceedances.stream import RuleStream
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.scores import Scores
from forewarn.engine.precursors.stream import CHECK, PrecursorStream


@dataclass(frozen=True)
class Update:
    scores: Scores | None  # the new rows; None without a model
    ended: list[Finding]  # final, and given once
    open: list[Finding]  # raised and still going: their end, wording and severity may change


@dataclass(frozen=True)
class Analysis:
    findings: list[Finding]  # by start
    coverage: list[Coverage]
    scores: Scores | None


class Monitor:
    """Its memory is bounded, and its findings do not depend on how the samples are cut up."""

    def __init__(
        self, aircraft_class: AircraftClass, model: Detector | None, rules: RuleSet | None
    ) -> None:
        self._airborne = AirborneTracker(aircraft_class)
        self._precursors = PrecursorStream(model) if model else None
        self._rules = RuleStream(rules) if rules else None

    def push(self, channels: Channels, until_s: float) -> Update:
        """Takes the samples not yet seen, which must include all those before `until_s`."""
        channels = {**channels, AIRBORNE: self._airborne.push(channels, until_s)}
        scores, still_open = None, []
        ended: list[Finding] = []
        if self._precursors:
            scores, ended = self._precursors.push(channels, until_s)
            still_open += self._precursors.open()
        if self._rules:
            ended += self._rules.push(channels, until_s)
            still_open += self._rules.open()
        return Update(scores, ended, still_open)

    def close(self, last: Channels | None = None) -> Update:
        """Ends the stream, after any last samples, and with it every open finding."""
        update = self.push(last or {}, math.inf)
        streams = (stream for stream in (self._precursors, self._rules) if stream)
        closed = [finding for stream in streams for finding in stream.close()]
        return Update(update.scores, update.ended + closed, [])

    def coverage(self) -> list[Coverage]:
        no_model = Coverage(CHECK, "Precursors", False, "No model has been trained for it yet.")
        precursors = self._precursors.coverage() if self._precursors else no_model
        return [precursors, *(self._rules.coverage() if self._rules else ())]


def analyse(flight: Flight, model: Detector | None, rules: RuleSet | None) -> Analysis:
    monitor = Monitor(flight.aircraft_class, model, rules)
    update = monitor.close(flight.channels)
    findings, coverage = assess(flight, rules) if rules else ([], [])
    return Analysis(
        sorted(update.ended + findings, key=lambda finding: (finding.start_s, finding.raised_s)),
        monitor.coverage() + coverage,
        update.scores,
    )
