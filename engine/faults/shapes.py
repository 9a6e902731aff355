"""Follows one channel at its own rate, and marks the shapes that no sound sensor draws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.faults import differences
from forewarn.engine.faults.attributes import ENVELOPE, can_jump, highest_floor, rests_at_zero
from forewarn.engine.faults.differences import Series
from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.marks import RETURN_S, Mark, Sign

_LONGEST_IMPULSE_S = 2.0
_MARK_EVERY_S = 1.0  # a noisy sensor would give a mark for every sample
_KEPT_S = 25.0  # for the marks that wait, and to tell how busy a channel was
_LATELY_S = 20.0
_LONGEST_DRIFT_S = 240.0  # that one mark spans, with time to spare for its raising
_SAME_RATE = 1.3  # as a ratio


@dataclass(frozen=True, eq=False)
class Doubt:
    """A spike that a rough flight could hold too."""

    mark: Mark
    window: Floats


@dataclass
class _Flat:
    """A stretch of one value."""

    start_s: float
    entry: float  # the step into it: NaN where the channel has not moved yet
    jumped: bool  # into it, and not as part of a movement
    samples: int = 0
    stuck_s: float | None = None  # how long it may last
    mark: Mark | None = None


class Shapes:
    def __init__(self, limits: Limits, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.as_learnt = 1 / _SAME_RATE < rate_hz / limits.rate_hz < _SAME_RATE
        self.limits = limits if self.as_learnt else _at_another_rate(limits, rate_hz)
        self.samples, self.moved_s = 0, math.inf
        self._least = min(self.limits.doubtful_spike, self.limits.noise, self.limits.step)
        self._marked_s: dict[str, float] = {}
        self._jump: Mark | None = None
        self._strayed_s: Floats = np.empty(0)
        self.restart()

    def restart(self) -> None:
        """The next samples do not follow on from the last."""
        self._series = Series(self.limits.name, np.empty(0), np.empty(0), self.rate_hz)
        self._flat: _Flat | None = None

    def push(self, time_s: Floats, values: Floats) -> tuple[list[Mark], list[Doubt]]:
        self.samples += len(values)
        old = self._series
        if self.limits.run_down > 0 and not values.all():
            read = ~self._blanks(values)
            time_s, values = time_s[read], values[read]
            if not values.size:
                return [], []
        if self.limits.name in ENVELOPE and (astray := self._astray(values)).any():
            kept = self._strayed_s[self._strayed_s > time_s[0] - _LONGEST_DRIFT_S]
            self._strayed_s = np.concatenate((kept, time_s[astray]))
        if known := len(old.values):
            recent = int(old.time_s.searchsorted(old.time_s[-1] - _KEPT_S))
            known = min(max(known - recent, differences.MEMORY), known)
            time_s = np.concatenate((old.time_s[-known:], time_s))
            values = np.concatenate((old.values[-known:], values))
        series = self._series = Series(old.name, time_s, values, self.rate_hz)
        marks = self._held_values(series, known)
        (large,) = (np.abs(series.steps) > self._least).nonzero()
        if not large.size or large[-1] < known - 1:
            return marks, []
        new = large[large >= known - 1]
        impulses, doubts = self._impulses(series, new)
        marks += self._jumps(series, new) + impulses + self._noise(series, large, known)
        return marks, doubts

    def between(self, start_s: float, end_s: float) -> Series:
        """Reaches back from the last chunk for as long as a mark may wait."""
        series = self._series
        span = slice(*series.time_s.searchsorted((start_s, end_s)))
        return Series(series.name, series.time_s[span], series.values[span], series.rate_hz)

    def has_run_down(self, time_s: float) -> bool:
        """Going by its last reading before then."""
        values = self.between(-math.inf, time_s).values
        return bool(values.size and 0 < values[-1] < self.limits.run_down)

    def has_strayed(self, time_s: float) -> bool:
        """Whether it was lately well outside its usual range. A fast flight is no upset."""
        first, end = self._series.time_s.searchsorted((time_s - _LATELY_S, time_s))
        return bool(end and self._astray(self._series.values[min(first, end - 1) : end]).any())

    def strayed_between(self, start_s: float, end_s: float) -> bool:
        """For a channel of the `ENVELOPE`. Reaches back as far as a drift can."""
        first, end = self._strayed_s.searchsorted((start_s, end_s))
        return bool(end > first)

    def _astray(self, values: Floats) -> Bools:
        limits = self.limits
        highest = math.inf if rests_at_zero(limits.name) else limits.highest
        return (values < limits.lowest - limits.tolerance) | (values > highest + limits.tolerance)

    def _blanks(self, values: Floats) -> Bools:
        """Zeros that follow a run-down are no readings: the instrument is below its range."""
        before = self._series.values[-1:]
        values = np.concatenate((before, values))
        latest = values[np.maximum.accumulate(np.arange(len(values)) * (values != 0))]
        floor = min(self.limits.run_down, highest_floor(self.limits.name))
        blank: Bools = (values == 0) & (latest > 0) & (latest < floor)
        return blank[len(before) :]

    def _held_values(self, series: Series, known: int) -> list[Mark]:
        time_s, seen = series.time_s, max(known - 1, 0)
        firsts, lasts = series.flats(seen)
        if self.moved_s == math.inf and (moves := series.steps != 0).any():
            self.moved_s = float(time_s[moves.argmax() + 1])
        marks = []
        for first, last in self._telling(series, firsts, lasts):
            if self._flat is None or first > seen:
                entry = abs(series.steps[first - 1]) if first else math.nan
                earlier = abs(series.steps[first - 2]) if first > 1 else 0.0
                jumped = entry > max(self.limits.step, 3 * earlier)
                self._flat = _Flat(float(time_s[first]), entry, jumped)
            flat = self._flat
            held = flat.samples or last > first
            if held and flat.mark is None and (mark := self._judge(flat, series, first, last)):
                flat.mark = mark
                marks.append(mark)
            if flat.mark:
                flat.mark.end_s = float(time_s[last])
            flat.samples += last - first
        return marks

    def _telling(self, series: Series, firsts: Indices, lasts: Indices) -> list[tuple[int, int]]:
        """Only the stretches that are long, at zero, or cut by an end of the chunk need a look."""
        ends = [(int(firsts[at]), int(lasts[at])) for at in (0, -1)]
        if len(firsts) < 3:
            return ends[: len(firsts)]
        (inner,) = (lasts[1:-1] > firsts[1:-1]).nonzero()
        firsts, lasts = firsts[inner + 1], lasts[inner + 1]
        held_s = series.time_s[lasts] - series.time_s[firsts]
        leaps = np.abs(series.steps[lasts]) > self.limits.thawing_step
        telling = (held_s >= self.limits.stuck_s) | (series.values[firsts] == 0)
        telling |= (held_s >= differences.FROZEN_S) & leaps
        return [
            ends[0],
            *zip(firsts[telling].tolist(), lasts[telling].tolist(), strict=True),
            ends[1],
        ]

    def _stuck_s(self, flat: _Flat) -> float:
        if flat.stuck_s is None:
            before = self.between(
                flat.start_s - differences.BUSY_S, np.nextafter(flat.start_s, np.inf)
            )
            last = np.array([len(before.values) - 1])
            busy = max(before.busyness(last, self.limits.resolution)[0], 1 / differences.BUSY_S)
            flat.stuck_s = max(self.limits.stuck_s, self.limits.missed_counts / busy)
        return flat.stuck_s

    def _judge(self, flat: _Flat, series: Series, first: int, last: int) -> Mark | None:
        limits, time_s, value = self.limits, series.time_s, float(series.values[first])
        cut = value == 0 and flat.entry > limits.freezing_step
        if math.isnan(flat.entry) or (value == 0 and not cut and rests_at_zero(limits.name)):
            return None
        held_s = time_s[last] - flat.start_s
        if not cut and held_s < differences.SHORTEST_STUCK_S:
            return None
        due_s = flat.start_s + (differences.CUT_S if cut else self._stuck_s(flat))
        if cut and flat.entry > limits.step:
            due = first + 1 - flat.samples
        elif time_s[last] >= due_s:
            least = first + differences.CUT_SAMPLES - 1 - flat.samples
            due = max(int(time_s.searchsorted(due_s)), least)
        else:
            due = len(time_s)
        thawed = (
            due > last
            and last + 1 < len(time_s)
            and held_s >= differences.FROZEN_S
            and abs(series.sizes(np.array([last]))[0]) > limits.thawing_step
        )
        if due > last and not thawed:
            return None
        raised_s = float(time_s[last + 1 if thawed else due])
        leap = float(series.steps[last]) if thawed else 0.0
        sign: Sign = "stuck" if value else "cut"
        at_stop = bool(value) and not flat.jumped and limits.may_be_a_stop(value)
        return Mark(limits.name, sign, flat.start_s, 0, raised_s, value, leap, at_stop=at_stop)

    def _impulses(self, series: Series, at: Indices) -> tuple[list[Mark], list[Doubt]]:
        heights, outs = series.spikes(at)
        marks, doubts = [], []
        for index in np.flatnonzero(np.abs(heights) > self.limits.doubtful_spike).tolist():
            start_s, end_s = series.time_s[[outs[index], at[index] + 1]].tolist()
            clear = abs(heights[index]) > self.limits.spike
            if self._is_due("impulse" if clear else "doubt", end_s):
                mark = Mark(series.name, "impulse", start_s, end_s, end_s, float(heights[index]))
                if clear:
                    marks.append(mark)
                elif self.as_learnt:
                    doubts.append(Doubt(mark, series.windows(outs[index : index + 1] + 1)[0]))
        return marks, doubts

    def _jumps(self, series: Series, at: Indices) -> list[Mark]:
        sizes, marks = series.sizes(at), []
        for index in np.flatnonzero(np.abs(sizes) > self.limits.step).tolist():
            start_s, end_s = series.time_s[at[index] : at[index] + 2].tolist()
            out, size = self._jump, float(series.steps[at[index]])
            self._jump = Mark(series.name, "jump", start_s, end_s, end_s, size, leap=size)
            if out and end_s - out.start_s < RETURN_S and abs(out.size + size) < abs(size) / 2:
                brief = start_s - out.end_s <= _LONGEST_IMPULSE_S
                sign: Sign = "impulse" if brief else "offset"
                if self._is_due("return", end_s) and (brief or not can_jump(series.name)):
                    marks.append(Mark(series.name, sign, out.start_s, end_s, end_s, out.size))
                self._jump = None
            elif not can_jump(series.name) and self._is_due("jump", end_s):
                marks.append(replace(self._jump))
        return marks

    def _noise(self, series: Series, large: Indices, known: int) -> list[Mark]:
        count = differences.NOISY_SAMPLES
        if len(large) < count:
            return []
        heights = np.abs(series.spikes(large, widest=1)[0])
        at, heights = large[heights > self.limits.noise], heights[heights > self.limits.noise]
        firsts, lasts = at[: 1 - count], at[count - 1 :]
        marks = []
        for index in np.flatnonzero(
            (lasts - firsts < differences.NOISE_WINDOW) & (lasts >= known - 1)
        ).tolist():
            start_s, end_s = series.time_s[[firsts[index] - 1, lasts[index] + 1]].tolist()
            if self._is_due("noise", end_s):
                size = float(heights[index : index + count].max())
                marks.append(Mark(series.name, "noise", start_s, end_s, end_s, size))
        return marks

    def _is_due(self, sign: str, time_s: float) -> bool:
        if due := time_s - self._marked_s.get(sign, -math.inf) >= _MARK_EVERY_S:
            self._marked_s[sign] = time_s
        return due


def _at_another_rate(limits: Limits, rate_hz: float) -> Limits:
    """A slower recorder takes longer steps, and a faster one shows noise that was averaged out."""
    ratio = limits.rate_hz / rate_hz
    wider = max(ratio, 1 / math.sqrt(ratio))
    return replace(
        limits,
        doubtful_spike=limits.spike * wider,
        spike=limits.spike * wider,
        step=limits.step * wider,
        noise=limits.noise * wider,
        freezing_step=limits.step * wider,
        thawing_step=limits.step * wider,
        stuck_s=limits.stuck_s * wider,
        missed_counts=limits.missed_counts * max(ratio, 1 / ratio),
    )
