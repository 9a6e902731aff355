"""One unseen flight against one model: untouched, then with each fault planted in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.evaluation.faults import DURATION_S, Fault
from forewarn.engine.findings import Finding
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.variables import ALL_VARIABLES
from forewarn.engine.monitor import Monitor, analyse
from forewarn.engine.precursors.explanation import UNFAMILIAR
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.violations import MERGE_GAP_S

PLANTS_A_FLIGHT = 4
_FOLLOW_S = 15  # after a fault's end, for the filters' delay


@dataclass(frozen=True)
class Trial:
    fault: Fault
    start_s: float
    changed: tuple[str, ...]
    alarm_stood: bool  # the untouched flight has an alarm there, so the trial proves nothing
    finding: Finding | None

    @property
    def localised(self) -> bool:
        return self.finding is not None and self.finding.variables[0] in self.changed


@dataclass(frozen=True)
class FlightTrials:
    scored_s: int
    flagged_s: int  # of those, within a false alarm
    false_alarms: tuple[Finding, ...]
    trials: tuple[Trial, ...]


def run_trials(
    flight: Flight, model: Detector, faults: Sequence[Fault], seed: Sequence[int]
) -> FlightTrials:
    untouched = analyse(flight, model, None)
    assert untouched.scores is not None
    alarms = tuple(untouched.findings)
    read = {name: flight.channels[name] for name in ALL_VARIABLES if name in flight.channels}
    flight = replace(flight, recording=replace(flight.recording, channels=read))

    starts_s = [t for start, end in flight.airborne for t in np.arange(start, end - DURATION_S)]
    # A fault in a dead sensor would prove nothing, found or not.
    aloft = between(read, *max(flight.airborne, key=lambda span: span[1] - span[0]))
    alive = {name: channel for name, channel in aloft.items() if _moves(channel.values)}
    trials = []
    for fault in faults if starts_s else ():
        # Each fault has its own stream, so that every method meets the same faults.
        random = np.random.default_rng([*seed, *fault.name.encode()])
        engines = fault.engines_in(alive)
        for start_s in random.choice(starts_s, PLANTS_A_FLIGHT) if engines else ():
            engine = int(random.choice(engines))
            if trial := _trial(flight, model, alarms, fault, float(start_s), engine):
                trials.append(trial)
    scored_s = untouched.scores.time_s[np.isfinite(untouched.scores.global_score)]
    flagged = np.any([(scored_s >= a.start_s) & (scored_s < a.end_s) for a in alarms], axis=0)
    return FlightTrials(len(scored_s), int(flagged.sum()), alarms, tuple(trials))


def _moves(values: Floats) -> bool:
    return bool(values.size and np.fmax.reduce(values) > np.fmin.reduce(values))


def _trial(
    flight: Flight,
    model: Detector,
    alarms: Sequence[Finding],
    fault: Fault,
    start_s: float,
    engine: int,
) -> Trial | None:
    end_s = start_s + DURATION_S
    # Nothing later can change what is raised, so the rest of the flight is left out.
    channels = between(flight.channels, flight.start_s, end_s + _FOLLOW_S)
    planted = fault.plant(channels, start_s, engine)
    if not any(np.isfinite(c.between(start_s, end_s).values).any() for c in planted.values()):
        return None

    def overlapping(findings: Sequence[Finding], lingering_s: float = 0) -> list[Finding]:
        return [f for f in findings if f.start_s < end_s and f.end_s + lingering_s > start_s]

    # An alarm that has only just ended would take the fault in, and seem to have foreseen it.
    if overlapping(alarms, MERGE_GAP_S):
        return Trial(fault, start_s, tuple(planted), alarm_stood=True, finding=None)
    findings = Monitor(flight.aircraft_class, model, None).close(channels | planted).ended
    specific = [found for found in overlapping(findings) if found.rule != UNFAMILIAR]
    first = min(specific, key=lambda found: found.raised_s, default=None)
    return Trial(fault, start_s, tuple(planted), alarm_stood=False, finding=first)
