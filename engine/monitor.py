"""Every detector over one flight: a chunk at a time when live, in one chunk when finished."""

import math
from dataclasses import dataclass

from forewarn.engine.exceedances.landing import assess
from forewarn.engine.exceedances.rules import RuleSet
from forewarn.engine.exceedances.stream import RuleStream
from forewarn.engine.faults import stream as sensors
from forewarn.engine.faults.blame import Blame
from forewarn.engine.faults.response import axes
from forewarn.engine.faults.response import stream as responses
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.frozen import FrozenSensors
from forewarn.engine.precursors.model import Detector, Model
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
        self._frozen = FrozenSensors()
        self._airborne = AirborneTracker(aircraft_class)
        self._rules = RuleStream(rules) if rules else None
        faults = model.faults if isinstance(model, Model) else None
        self._sensors = sensors.SensorStream(faults) if faults else None
        learnt = faults.learnt.responses if faults else ()
        self._responses = responses.ResponseStream(learnt) if learnt else None
        also = sensors.SensorStream.frame_variables(faults) if faults else ()
        self._precursors = PrecursorStream(model, also) if model else None
        self._blame = Blame()
        self._untrained = _untrained(aircraft_class, model)

    def push(self, channels: Channels, until_s: float) -> Update:
        """Takes the samples not yet seen, which must include all those before `until_s`."""
        # To the learnt detectors a frozen sensor is a finding. To the others it is no reading.
        believed = self._frozen.push(channels, until_s)
        believed[AIRBORNE] = self._airborne.push_believed(believed, until_s)
        channels = {**channels, AIRBORNE: believed[AIRBORNE]}
        scores, still_open = None, []
        ended: list[Finding] = []
        if self._precursors:
            frame = self._precursors.framer.push(channels, until_s)
            scores, ended = self._precursors.score(frame)
            ended += self._precursors.close() if until_s == math.inf else []
            still_open += self._precursors.open()
            if self._responses:
                ended += self._responses.push(channels, until_s)
                still_open += self._responses.open()
            if self._sensors:
                failed = self._sensors.push(channels, frame, until_s)
                self._blame.note(self._sensors.marks)
                ended = [*map(self._blame.explain, ended), *failed]
                self._blame.forget(until_s, still_open)
                still_open = [*map(self._blame.explain, still_open), *self._sensors.open()]
        if self._rules:
            ended += self._rules.push(believed, until_s)
            still_open += self._rules.open()
        return Update(scores, ended, still_open)

    def close(self, last: Channels | None = None) -> Update:
        """Ends the stream, after any last samples, and with it every open finding."""
        update = self.push(last or {}, math.inf)
        closed = self._rules.close() if self._rules else []
        return Update(update.scores, update.ended + closed, [])

    def coverage(self) -> list[Coverage]:
        streams = (self._precursors, self._sensors, self._responses)
        learnt = [stream.coverage() for stream in streams if stream]
        return [*learnt, *self._untrained, *(self._rules.coverage() if self._rules else ())]


def _untrained(aircraft_class: AircraftClass, model: Detector | None) -> list[Coverage]:
    """The checks that have no model to run with. The paper's method is its autoencoder alone."""
    if model and not (isinstance(model, Model) and model.card.method == "default"):
        return []
    checks = {sensors.CHECK: sensors.LABEL}
    if not isinstance(model, Model):
        checks, reason = {CHECK: "Precursors"} | checks, "No model has been trained for it yet."
    elif model.faults is None:
        reason = "Its model has no part for this. Train a new one on flights of its own type."
    elif model.faults.learnt.responses:
        return []
    else:
        checks, reason = {}, "Its training flights record too few of an autopilot's commands."
    # Other aircraft seldom record what the autopilot asks for, and have rules for their engines.
    if aircraft_class == "uav":
        checks[axes.CHECK] = responses.LABEL
    return [Coverage(check, label, False, reason) for check, label in checks.items()]


def in_order(finding: Finding) -> tuple[float, float, tuple[str, ...]]:
    """By start, and the same however the samples were cut up."""
    return finding.start_s, finding.raised_s, finding.variables * (finding.kind == "sensor_fault")


def analyse(flight: Flight, model: Detector | None, rules: RuleSet | None) -> Analysis:
    monitor = Monitor(flight.aircraft_class, model, rules)
    update = monitor.close(flight.channels)
    findings, coverage = assess(flight, rules) if rules else ([], [])
    return Analysis(
        sorted(update.ended + findings, key=in_order),
        monitor.coverage() + coverage,
        update.scores,
    )
