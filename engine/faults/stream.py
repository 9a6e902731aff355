"""Samples in, sensor faults out: the one path for whole flights and live streams."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.attributes import rests_at_zero
from forewarn.engine.faults.corroboration import (
    is_stalling,
    is_upset,
    lacks_airflow,
    of_stopped_engines,
    wait_for,
    was_real,
)
from forewarn.engine.faults.differences import as_recorded
from forewarn.engine.faults.marks import SIGNS, WAIT_S, Mark, SensorFault
from forewarn.engine.faults.mlstm import scaled_differences
from forewarn.engine.faults.model import FaultModel
from forewarn.engine.faults.shapes import Doubt, Shapes
from forewarn.engine.faults.witnesses import CrossCheck, Verdict
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.frame import AIRBORNE, Frame
from forewarn.engine.flight.tails import Tails
from forewarn.engine.flight.variables import listed

CHECK = "sensor_faults"
LABEL = "Sensor faults"
CONVINCING = 2.0  # log odds: 88%
_SETTING = "altimeter_setting"


@dataclass(order=True)
class _Due:
    """Marks are taken in the order in which a live monitor would come to them."""

    raised_s: float
    rank: tuple[str, int]
    matter: Mark | Verdict = field(compare=False)


class SensorStream:
    """Needs the `airborne` channel beside the recorded ones, and the default frames of both."""

    def __init__(self, model: FaultModel) -> None:
        self._model = model
        self._limits = {one.name: one for one in model.learnt.limits}
        self._sensors: dict[str, Shapes] = {}
        self._early: dict[str, tuple[Floats, Floats]] = {}  # samples from `until_s` on
        self._cross_check = CrossCheck(model.learnt.witnesses, DEFAULT.delay_s)
        self._setting = Tails([_SETTING])
        self._until_s, self._flying, self._airborne_s = -math.inf, False, 0.0
        self._due: list[_Due] = []
        self._faults: dict[str, SensorFault] = {}  # each channel's latest
        self._stopped_s: dict[str, float] = {}  # when its engine was last seen run down
        self._open: dict[str, SensorFault] = {}
        self._ended: list[SensorFault] = []
        self.marks: list[Mark] = []  # those that the last push accepted

    @staticmethod
    def frame_variables(model: FaultModel) -> tuple[str, ...]:
        return (*model.learnt.witnesses.variables, AIRBORNE)

    def push(self, channels: Channels, frame: Frame, until_s: float) -> list[Finding]:
        """The findings that have ended."""
        self.marks, self._ended = [], []
        self._setting.append(channels, self._until_s - 2 * WAIT_S)
        samples = self._take(channels)
        self._due += [_Due(at_s, ("~", 0), judge) for at_s, judge in self._cross_check.push(frame)]
        for end_s, flies_on in self._legs(channels[AIRBORNE], until_s):
            doubts: list[Doubt] = []
            for name, (time_s, values) in samples.items():
                count = time_s.searchsorted(end_s)
                samples[name] = time_s[count:], values[count:]
                if count and self._flying:
                    marks, doubted = self._sensors[name].push(time_s[:count], values[:count])
                    self._expect(marks)
                    doubts += doubted
            self._expect(self._convincing(doubts))
            self._decide_before(end_s)
            if self._flying and not flies_on:
                self._land()
            self._flying = flies_on
        self._early = {name: (t.copy(), v.copy()) for name, (t, v) in samples.items() if t.size}
        self._until_s = until_s
        for name in [n for n, fault in self._open.items() if until_s > fault.open_until_s + WAIT_S]:
            self._ended.append(self._open.pop(name))
        return [fault.finding() for fault in self._ended]

    def open(self) -> list[Finding]:
        return [fault.finding() for fault in self._open.values()]

    def coverage(self) -> Coverage:
        watched = {
            name: shapes
            for name, shapes in self._sensors.items()
            if shapes.moved_s < math.inf and shapes.samples / shapes.rate_hz > self._airborne_s / 2
        }
        missing = tuple(name for name in self._limits if name not in watched)
        coarser = [name for name in self._limits if name in watched and not watched[name].as_learnt]
        if not self._airborne_s:
            return Coverage(CHECK, LABEL, False, "No airborne seconds to judge.")
        lists = {
            "Missing or dead for most of the flight": missing,
            "Recorded at another rate than in training, so held to wider limits": coarser,
            "No other sensor could show a drift in": [
                name for name in self._limits if name in watched.keys() - self._cross_check.judged
            ],
        }
        reason = " ".join(f"{what}: {listed(names)}." for what, names in lists.items() if names)
        return Coverage(CHECK, LABEL, len(watched) > len(missing), reason, missing)

    def _take(self, channels: Channels) -> dict[str, tuple[Floats, Floats]]:
        samples = dict(self._early)
        for name, limits in self._limits.items():
            if (channel := channels.get(name)) is None or not channel.time_s.size:
                continue
            if name not in self._sensors:
                self._sensors[name] = Shapes(limits, channel.rate_hz)
            time_s, values = as_recorded(channel)
            if early := samples.get(name):
                time_s, values = np.append(early[0], time_s), np.append(early[1], values)
            samples[name] = time_s, values
        return samples

    def _legs(self, state: Channel, until_s: float) -> list[tuple[float, bool]]:
        """Each time that the aircraft leaves or meets the ground, and then the chunk's end."""
        flying = np.concatenate(([self._flying], state.values == 1))
        self._airborne_s += int(flying[1:].sum()) / state.rate_hz
        (changes,) = (flying[1:] != flying[:-1]).nonzero()
        legs = [(float(state.time_s[at]), bool(flying[at + 1])) for at in changes]
        return [*legs, (until_s, bool(flying[-1]))]

    def _land(self) -> None:
        """What was still waiting for the other sensors may have been the landing itself."""
        self._due = [d for d in self._due if not (isinstance(d.matter, Mark) and d.matter.waited_s)]
        for shapes in self._sensors.values():
            shapes.restart()

    def _convincing(self, doubts: Sequence[Doubt]) -> Iterator[Mark]:
        by_name: dict[str, list[Doubt]] = defaultdict(list)
        for doubt in doubts:
            by_name[doubt.mark.variable].append(doubt)
        windows = {
            name: scaled_differences(np.array([one.window for one in some]), self._limits[name])
            for name, some in by_name.items()
        }
        for name, odds in self._model.mlstm(windows).items() if doubts else ():
            yield from (by_name[name][at].mark for at in np.flatnonzero(odds > CONVINCING))

    def _expect(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            mark.waited_s = wait_for(mark)
            mark.raised_s += mark.waited_s
            self._due.append(_Due(mark.raised_s, (mark.variable, SIGNS.index(mark.sign)), mark))

    def _decide_before(self, end_s: float) -> None:
        ready = sorted(due for due in self._due if due.raised_s < end_s)
        self._due = [due for due in self._due if due.raised_s >= end_s]
        for due in ready:
            if isinstance(mark := due.matter, Mark):
                if not self._was_the_aircraft(mark):
                    self._accept(mark)
            else:
                self._cross_examine(mark, due.raised_s)

    def _was_the_aircraft(self, mark: Mark) -> bool:
        if mark.waited_s and was_real(mark, self._sensors, self._setting.channels.get(_SETTING)):
            return True
        pitot = self._faults.get("airspeed")
        if pitot and not pitot.is_at_stop and pitot.open_until_s + WAIT_S > mark.raised_s:
            return False
        return lacks_airflow(mark, self._sensors) or is_stalling(mark, self._sensors)

    def _cross_examine(self, verdict: Verdict, time_s: float) -> None:
        since_s = time_s - self._cross_check.memory_s
        failed = {name for name, fault in self._faults.items() if fault.open_until_s > since_s}
        misleading = {name for name in failed if not self._faults[name].is_at_stop}
        stopped = of_stopped_engines(self._sensors, misleading, time_s)
        self._stopped_s |= dict.fromkeys(stopped, time_s)
        dead = {name for name, one in self._sensors.items() if one.moved_s >= time_s}
        dead |= {name for name in failed if self._faults[name].holds_at(time_s)}
        dead |= {name for name, stopped_s in self._stopped_s.items() if stopped_s > since_s}
        blamed = verdict(failed | dead, dead)
        if not blamed or self._is_off(blamed) or self._is_echo(blamed):
            return
        if not is_upset(blamed, self._sensors, misleading):
            self._accept(self._doubted(blamed))

    def _is_echo(self, mark: Mark) -> bool:
        """A span that reaches back into a fault that is over shows only that fault again."""
        last = self._faults.get(mark.variable)
        return bool(last and mark.raised_s > last.open_until_s and mark.start_s < last.end_s)

    def _is_off(self, mark: Mark) -> bool:
        """An engine that has stopped reads zero, whatever the others do."""
        values = self._sensors[mark.variable].between(mark.end_s - 4, mark.end_s).values
        return rests_at_zero(mark.variable) and not values.any()

    def _doubted(self, mark: Mark) -> Mark:
        """A sensor that lies against its stop parts from the others, as a failed one does."""
        shapes = self._sensors[mark.variable]
        values = shapes.between(mark.end_s - 4, mark.end_s).values
        if values.size > 1 and not np.ptp(values) and shapes.limits.may_be_a_stop(values[0]):
            return replace(mark, sign="stuck", size=0, at_stop=True)
        return mark

    def _accept(self, mark: Mark) -> None:
        name = mark.variable
        if name in self._open and mark.raised_s - mark.waited_s > self._open[name].open_until_s:
            self._ended.append(self._open.pop(name))
        if name not in self._open:
            self._open[name] = self._faults[name] = SensorFault(name, mark.raised_s)
        self._open[name].add(mark)
        self.marks.append(mark)
