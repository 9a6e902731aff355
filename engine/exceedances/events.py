"""Follows one rule through a flight, and turns the samples that break it into events."""

import math
from dataclasses import dataclass, field

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.exceedances.rules import RECOVERY_S, Condition, Rule
from forewarn.engine.exceedances.signals import ON_APPROACH, SIGNALS, Signal
from forewarn.engine.exceedances.table import Table
from forewarn.engine.flight.channel import GAP_PERIODS
from forewarn.engine.flight.frame import AIRBORNE

_SITUATION = (
    *("height", "runway_height", "level", "airspeed", "latitude", "longitude"),
    *("aoa", "aoa_from_path", "estimated_stall_index", "side_force"),
)


@dataclass(frozen=True)
class Peak:
    """The worst moment of an event."""

    value: float
    excess: float  # what the limits apply to: the value, less any reference
    variables: tuple[str, ...]
    situation: dict[str, float]


@dataclass
class Event:
    rule: Rule
    start_s: float
    end_s: float
    peak: Peak
    raised_s: float = math.inf
    paused_s: float = 0  # between the breaches that were merged into it
    causes: dict[Condition, float] = field(default_factory=dict)  # of `any_of`: the worst values
    # The lowest that it came, recovery included. Kept only for what trainers practise.
    lowest: dict[str, float] = field(default_factory=dict)

    def absorb(self, later: "Event") -> None:
        self.end_s = later.end_s
        if self.rule.sign * (later.peak.excess - self.peak.excess) > 0:
            self.peak = later.peak
        for cause, value in later.causes.items():
            worse = min if cause.above is None else max
            self.causes[cause] = worse(value, self.causes.get(cause, value))


class RuleTracker:
    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.event: Event | None = None  # raised, and perhaps not over
        self._signal = SIGNALS[rule.signal]
        self._limit = next(iter(rule.levels.values()))
        self._pending: Event | None = None  # a breach that has not lasted long enough yet
        self._breaching = False  # at the last sample
        self._last_s = -math.inf

    def advance(self, table: Table, until_s: float) -> list[Event]:
        """The events that have ended."""
        time_s, values, max_step_s = self._new_samples(table)
        ended: list[Event] = []
        if time_s.size:
            at, rows, excess = self._breaches(table, time_s, values)
            goes_on = self._breaching and time_s[0] - self._last_s <= max_step_s
            for run in _runs(at, time_s[at], max_step_s):
                if not (goes_on and at[run.start] == 0):
                    self._pending, self._breaching = None, False
                piece = self._piece(table, time_s[at[run]], values[at[run]], excess[run], rows[run])
                ended += self._extend(table, piece, time_s[at[run]])
            self._breaching = bool(at.size) and at[-1] == len(time_s) - 1
            self._last_s = time_s[-1]
        if not self._breaching or until_s - self._last_s > max_step_s:
            self._pending = None
        if self.event:
            self._note_lowest(table, self.event)
            next_s = self._pending.start_s if self._pending else until_s
            if next_s - self.event.end_s > self.rule.merge_s:
                ended.append(self.event)
                self.event, self._breaching = None, self._pending is not None
        return ended

    def _new_samples(self, table: Table) -> tuple[Floats, Floats, float]:
        max_step_s = longest_step_s(self._signal, table)
        if self._signal.native not in table.samples:
            return table.time_s[table.fresh :], table[self.rule.signal][table.fresh :], max_step_s
        samples = table.samples[self._signal.native]
        values = np.abs(samples.values[1:]) if self._signal.unsigned else samples.values[1:]
        return samples.time_s[1:], values, max_step_s

    def _breaches(
        self, table: Table, time_s: Floats, values: Floats
    ) -> tuple[Indices, Indices, Floats]:
        """The samples that break the rule, their rows of the table, and their excess."""
        rule = self.rule
        if rule.reference and table.time_s.size:
            if rule.reference in table.samples:
                rows = table.time_s.searchsorted(time_s, "right") - 1
                values = values - np.where(rows < 0, np.nan, table.figure(rule.reference)[rows])
            else:
                values = values - table.reference.figure(rule.reference)
        (at,) = (values > self._limit if rule.sign > 0 else values < self._limit).nonzero()
        if not at.size or not table.time_s.size:
            return at[:0], at[:0], values[:0]
        rows = table.time_s.searchsorted(time_s[at], "right") - 1
        applies = self._applies(table)[rows] & (rows >= 0)
        return at[applies], rows[applies], values[at[applies]]

    def _applies(self, table: Table) -> Bools:
        rule = self.rule
        applies = np.ones(len(table.time_s), bool)
        if self._signal.doubt:
            applies = ~np.isnan(table[rule.signal])
        if rule.phase != "any":
            applies &= table[AIRBORNE if rule.live else ON_APPROACH] == 1
        for condition in rule.when:
            applies &= _holds(table, condition)
        if rule.any_of:
            applies &= np.any([_holds(table, cause) for cause in rule.any_of], axis=0)
        return applies

    def _piece(
        self, table: Table, time_s: Floats, values: Floats, excess: Floats, rows: Indices
    ) -> Event:
        worst = int((self.rule.sign * excess).argmax())
        row = int(rows[worst])
        situation = {name: float(table.peek(name)[row]) for name in _SITUATION}
        variables = variables_of(self.rule.signal, table, row)
        if self.rule.signal == "runway_height":  # it says only how low something else went wrong
            parts = (*self.rule.any_of, *self.rule.when)
            held = [c.signal for c in parts if _holds(table, c, slice(row, row + 1)).all()]
            names = (name for signal in held for name in variables_of(signal, table, row))
            variables = tuple(dict.fromkeys((*names, *variables)))
        peak = Peak(float(values[worst]), float(excess[worst]), variables, situation)
        piece = Event(self.rule, float(time_s[0]), float(time_s[-1]), peak)
        for cause in self.rule.any_of:
            if (seen := table[cause.signal][rows][_holds(table, cause, rows)]).size:
                piece.causes[cause] = float(seen.min() if cause.above is None else seen.max())
        return piece

    def _extend(self, table: Table, piece: Event, time_s: Floats) -> list[Event]:
        """Adds consecutive samples to the breach under way, or starts one with them."""
        if self._breaching and self.event and not self._pending:
            self.event.absorb(piece)
            return []
        if self._pending:
            self._pending.absorb(piece)
        breach = self._pending = self._pending or piece
        # A thousandth of a second allows for the rounding of sample times.
        lasted = int(time_s.searchsorted(breach.start_s + max(self.rule.seconds - 1e-3, 1e-6)))
        if lasted == len(time_s):
            return []
        breach.raised_s, self._pending = float(time_s[lasted]), None
        if self.event and breach.start_s - self.event.end_s <= self.rule.merge_s:
            self.event.paused_s += breach.start_s - self.event.end_s
            self.event.absorb(breach)
            return []
        ended, self.event = self.event, breach
        if ended:
            self._note_lowest(table, ended)
        return [ended] if ended else []

    def _note_lowest(self, table: Table, event: Event) -> None:
        if self.rule.practised:
            first, last = table.time_s.searchsorted((event.start_s, event.end_s + RECOVERY_S))
            for name in ("height", "above_field", "level"):
                so_far = event.lowest.get(name, math.nan)
                event.lowest[name] = float(np.fmin.reduce(table[name][first:last], initial=so_far))


def longest_step_s(signal: Signal, table: Table) -> float:
    """Between two samples of one breach."""
    if signal.native not in table.samples:
        return GAP_PERIODS
    return min(table.samples[signal.native].max_step_s, RECOVERY_S)


def variables_of(signal_name: str, table: Table, row: int) -> tuple[str, ...]:
    signal = SIGNALS[signal_name]
    if signal.blame and (blamed := signal.blame(table, row)):
        return blamed
    return tuple(
        next((name for name in sources if not math.isnan(table[name][row])), sources[0])
        for sources in signal.needs
    )


def _holds(table: Table, condition: Condition, rows: Indices | slice = slice(None)) -> Bools:
    values = table[condition.signal][rows]
    if condition.reference:
        values = values - table.figure(condition.reference)[rows]
    return condition.holds(values)


def _runs(at: Indices, time_s: Floats, max_step_s: float) -> list[slice]:
    """Stretches of consecutive samples with no gap between them."""
    if not at.size:
        return []
    breaks = (np.flatnonzero((np.diff(at) > 1) | (np.diff(time_s) > max_step_s)) + 1).tolist()
    return [slice(*ends) for ends in zip([0, *breaks], [*breaks, len(at)], strict=True)]
