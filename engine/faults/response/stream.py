"""Samples in, failures of an engine or a control surface out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from forewarn.engine.faults.response.axes import AXES, CHECK
from forewarn.engine.faults.response.history import STEPS, History, Readings
from forewarn.engine.faults.response.model import AxisModel, Departure, Judge
from forewarn.engine.findings import Coverage, Finding, Onset
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import describe, quantity
from forewarn.engine.precursors.violations import MERGE_GAP_S

LABEL = "Response to the autopilot"
# One failure upsets several axes at once, and what comes later than this is its consequence.
_TOGETHER_S = 1.5


@dataclass
class _Failure:
    last_s: float = -math.inf
    firsts: dict[str, Departure] = field(default_factory=dict)  # by axis, the earliest first


class ResponseStream:
    """Needs the `airborne` channel beside the recorded ones, which the Monitor adds."""

    def __init__(self, models: Sequence[AxisModel]) -> None:
        self._judges = [Judge(model) for model in models]
        self._memory_s = (STEPS + 1) * max(model.step_s for model in models)
        self._readings = Readings()
        self._judged_s = -math.inf
        self._airborne_s = 0.0
        self._failure: _Failure | None = None

    def push(self, channels: Channels, until_s: float) -> list[Finding]:
        """The findings that have ended."""
        self._readings.append(channels, self._judged_s - self._memory_s)
        self._airborne_s += channels[AIRBORNE].values.sum() / channels[AIRBORNE].rate_hz
        departures = []
        for judge in self._judges:
            ticks_s = self._readings.ticks(judge.model.axis.variable, self._judged_s, until_s)
            if ticks_s.size:
                departures += judge.push(History(self._readings, ticks_s, judge.model.step_s))
        self._judged_s = until_s
        ended = []
        for departure in sorted(departures, key=lambda departure: departure.raised_s):
            ended += self._end_before(departure.raised_s)
            self._failure = self._failure or _Failure()
            self._failure.last_s = departure.raised_s
            self._failure.firsts.setdefault(departure.axis.name, departure)
        return ended + self._end_before(until_s)

    def open(self) -> list[Finding]:
        return [_finding(self._failure)] if self._failure else []

    def coverage(self) -> Coverage:
        judged = {
            judge.model.name
            for judge in self._judges
            if judge.judged_ticks * judge.model.step_s > self._airborne_s / 2
        }
        unjudged = [axis for axis in AXES if axis.name not in judged]
        needed = dict.fromkeys(name for axis in unjudged for name in (axis.variable, axis.command))
        missing = tuple(name for name in needed if name not in self._readings.channels)
        reason = f"Not judged: {', '.join(axis.name for axis in unjudged)}." if unjudged else ""
        return Coverage(CHECK, LABEL, bool(judged), reason, missing)

    def _end_before(self, time_s: float) -> list[Finding]:
        if self._failure is None or time_s - self._failure.last_s <= MERGE_GAP_S:
            return []
        ended, self._failure = self.open(), None
        return ended


def _finding(failure: _Failure) -> Finding:
    departures = list(failure.firsts.values())
    raised_s = departures[0].raised_s
    together = [found for found in departures if found.raised_s <= raised_s + _TOGETHER_S]
    # A rudder rolls and pitches the aircraft too, but little else pushes it sideways.
    together.sort(key=lambda found: found.axis.name != "yaw")
    ranked = together + departures[len(together) :]
    shown = ", and ".join(map(_clause, together[:2]))
    return Finding(
        kind="precursor",
        start_s=departures[0].start_s,
        end_s=failure.last_s,
        raised_s=raised_s,
        severity="high",
        variables=tuple(found.axis.variable for found in ranked),
        summary=f"{shown[0].upper()}{shown[1:]}, as when {ranked[0].axis.part} fails.",
        rule=CHECK,
        onsets=tuple(Onset(d.axis.variable, d.start_s, d.raised_s) for d in departures),
    )


def _clause(departure: Departure) -> str:
    name = departure.axis.variable
    label = describe(name).label.lower()
    if departure.weak:
        return f"{label} answered the autopilot {min(departure.error, 1):.0%} less than usual"
    size = quantity(name, abs(departure.error))
    if departure.axis.only_shortfall:
        return f"thrust fell {size} short of what the autopilot was asking for"
    return f"{label} went {size} from what the autopilot was asking for"
