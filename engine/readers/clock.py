"""Elapsed time from a recorder's clock, which repeats, steps and starts again at midnight."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.channel import GAP_PERIODS
from forewarn.engine.flight.recording import Note, NoteKind
from forewarn.engine.readers.continuity import runs_on
from forewarn.engine.readers.stamps import DAY_S, Stamps
from forewarn.engine.readers.wording import count

_SHORTEST_STEP_S = 5.0
_LONGEST_GLITCH_S = 45.0
_UNSET_CLOCK_S = 30 * DAY_S
_LONGEST_SEARCH_S = 900.0
_UNKNOWN_PAUSE_S = 600.0  # long enough to end a flight
_MOST_LISTED = 8

State = Callable[[], Mapping[str, Floats]]


@dataclass(frozen=True)
class Pace:
    tick_s: float  # between the clock's readings
    row_s: float  # between rows, which may share a reading


@dataclass(eq=False)
class Timeline:
    time_s: Floats  # for each row, strictly increasing from 0
    origin_s: float  # the clock at time 0
    notes: list[Note] = field(default_factory=list)
    undecided_s: float = math.inf  # rows from this time on may move when more are known


def true_order(seconds: Floats) -> Indices | None:
    """Where so many steps go back that the rows were sorted by something else, their order."""
    steps = np.diff(seconds[_readings(seconds)])
    if np.count_nonzero(steps < 0) <= max(1, len(steps) / 4):
        return None
    newest_first = np.mean(steps < 0) > 0.9
    return (
        np.arange(len(seconds))[::-1].copy() if newest_first else np.argsort(seconds, kind="stable")
    )


def find_pace(seconds: Floats) -> Pace:
    rows = _readings(seconds)
    steps = np.diff(seconds[rows])
    if not (forward := steps > 0).any():
        return Pace(1.0, 1.0)
    tick_s = round(_typical(steps[forward]), 6) or 1e-6
    return Pace(tick_s, tick_s / _typical(np.diff(rows)))


def _typical(steps: Floats | Indices) -> float:
    return float(np.sort(steps)[(len(steps) - 1) // 2])


def _readings(seconds: Floats) -> Indices:
    """The rows at which the clock shows something new."""
    rows = np.flatnonzero(~np.isnan(seconds))
    return np.compress(np.diff(seconds[rows], prepend=np.nan) != 0, rows)


def make_timeline(stamps: Stamps, pace: Pace, state: State, calendar: Floats | None) -> Timeline:
    """`calendar` is a second clock with dates, which tells how long the recorder was off."""
    if np.isnan(stamps.seconds).all():  # a stretch of a live log whose clock has stopped
        stamps = Stamps(np.arange(len(stamps.seconds), dtype=np.float64) * pace.row_s)
    rows = _readings(stamps.seconds)
    total = len(stamps.seconds)
    rows, glitches, unsure_row = _without_glitches(stamps.seconds, rows, pace)
    readings = stamps.seconds[rows]
    steps, spans_s = np.diff(readings), np.diff(rows) * pace.row_s
    notes: list[Note] = []
    origin_s = float(readings[0])
    events = []
    odd = (steps <= 0) | (steps > spans_s + GAP_PERIODS * max(1.0, pace.tick_s))
    odd |= spans_s > steps + max(_SHORTEST_STEP_S, 20 * pace.tick_s)
    for at in np.flatnonzero(odd):
        step = _Step(int(rows[at + 1]), float(steps[at]), float(spans_s[at]), rows[at] * pace.row_s)
        steps[at], event = _bridge(step, stamps, pace, state, calendar)
        if step.sets_the_date and steps[at] == step.rows_s:
            origin_s += step.clock_s - step.rows_s
        if event:
            events.append((at, *event))
    at_readings = np.concatenate(([0.0], np.cumsum(steps)))
    if not odd.any():
        at_readings = readings - readings[0]
    time_s = _every_row(rows, at_readings, total, pace)
    origin_s += float(time_s[0])
    time_s = _rising(np.round(time_s - time_s[0], 6))
    for at, kind, text in events[:_MOST_LISTED]:
        notes.append(Note(kind, f"At {time_s[rows[at + 1] - 1]:,.0f} s {text}."))
    if len(events) > _MOST_LISTED:
        more = count(len(events) - _MOST_LISTED, "more place")
        notes.append(Note("gap", f"The clock has a gap or a step in {more}."))
    if untimed := total - len(rows) - glitches:
        text = f"{count(untimed, 'row')} without a time, or with the one before, "
        notes.append(Note("repaired", text + "got a time from the rows around them."))
    if glitches:
        text = f"{count(glitches, 'row')} with a stray time got one from the rows around them."
        notes.append(Note("repaired", text))
    return Timeline(time_s, origin_s, notes, float(time_s[min(unsure_row, rows[-1])]))


def _rising(time_s: Floats) -> Floats:
    """Rows that the rounding has put at one time are set a microsecond apart."""
    if (time_s[1:] > time_s[:-1]).all():
        return time_s
    least_s = 1e-6 * np.arange(len(time_s), dtype=np.float64)
    return np.maximum.accumulate(time_s - least_s) + least_s


def _without_glitches(seconds: Floats, rows: Indices, pace: Pace) -> tuple[Indices, int, int]:
    """Drops readings that leave the clock's course and return to it within seconds.

    Also gives how many there were, and the first row that could still turn out to be one.
    """
    lead = seconds[rows] - rows * pace.row_s
    steps = np.diff(seconds[rows])
    leaps = np.flatnonzero((steps < 0) | (np.diff(lead) > max(_SHORTEST_STEP_S, 3 * pace.tick_s)))
    keep = np.ones(len(rows), dtype=bool)
    unsure_row = len(seconds)
    for at in leaps:
        if not keep[at]:
            continue
        reach = int(rows.searchsorted(rows[at] + _LONGEST_GLITCH_S / pace.row_s))
        later = slice(at + 2, max(reach, at + 3))
        back = np.abs(lead[later] - lead[at]) <= max(1.0, pace.tick_s)
        back &= seconds[rows[later]] > seconds[rows[at]]
        if back.any():
            keep[at + 1 : at + 2 + back.argmax()] = False
        elif reach >= len(rows):
            unsure_row = min(unsure_row, int(rows[at]))
    return rows[keep], int(np.count_nonzero(~keep)), unsure_row


@dataclass(frozen=True)
class _Step:
    row: int  # the first after it
    clock_s: float
    rows_s: float  # what the rows in between would take
    since_start_s: float

    @property
    def sets_the_date(self) -> bool:
        """A receiver that finds its satellites, some minutes after power-on."""
        return abs(self.clock_s) > _UNSET_CLOCK_S and self.since_start_s < _LONGEST_SEARCH_S


def _bridge(
    step: _Step, stamps: Stamps, pace: Pace, state: State, calendar: Floats | None
) -> tuple[float, tuple[NoteKind, str] | None]:
    """How long a step of the clock really took, and what to tell the analyst."""
    clock_s = step.clock_s
    if 0 < clock_s + DAY_S < step.rows_s + _SHORTEST_STEP_S:
        return clock_s + DAY_S, ("repaired", "the clock passed midnight, and time runs on")
    size = f"{abs(clock_s - step.rows_s):,.0f} s"
    if clock_s > step.rows_s:
        long_enough = clock_s - step.rows_s >= max(_SHORTEST_STEP_S, 4 * pace.tick_s)
        unset = step.sets_the_date
        if long_enough and runs_on(state(), step.row, clock_s / pace.row_s, unless_shown=unset):
            text = f"the clock stepped {size} forward while the aircraft ran on: time is continuous"
            return step.rows_s, ("repaired", text)
        return clock_s, ("gap", f"the recording has a gap of {size}") if long_enough else None
    if calendar is not None and (pause_s := _pause(stamps.seconds, calendar, step)) > 60:
        return pause_s, ("gap", f"the recorder was off for {pause_s:,.0f} s")
    small = step.rows_s - clock_s < 60 and clock_s > -stamps.seconds[step.row - 1] / 2
    if small or runs_on(state(), step.row, -clock_s / pace.row_s, unless_shown=True):
        text = f"the clock fell {size} behind while the aircraft ran on: time is continuous"
        return step.rows_s, ("repaired", text)
    if stamps.of_day and clock_s < -3600:
        return clock_s + DAY_S, ("assumed", "the clock went back by hours, taken as the next day")
    text = (
        f"the clock went {size} back and the aircraft is elsewhere. A pause of "
        f"{_UNKNOWN_PAUSE_S:.0f} s is assumed, so later times of day are wrong"
    )
    return _UNKNOWN_PAUSE_S, ("doubtful", text)


def _pause(seconds: Floats, calendar: Floats, step: _Step) -> float:
    lead = calendar - seconds
    known = np.flatnonzero(~np.isnan(lead))
    after = int(known.searchsorted(step.row))
    if not 0 < after < len(known):
        return 0.0
    return float(lead[known[after]] - lead[known[after - 1]] + step.clock_s)


def _every_row(rows: Indices, at_readings: Floats, total: int, pace: Pace) -> Floats:
    """Rows without a reading of their own follow the last one, evenly and before the next."""
    if len(rows) == total:
        return at_readings
    counts = np.diff(rows, append=total)
    room_s = np.diff(at_readings, append=np.inf)
    step_s = np.minimum(pace.row_s, room_s / counts)
    first_s = at_readings.copy()
    if len(rows) > 1 and room_s[0] <= pace.tick_s:  # the recording began within that tick
        first_s[0] = at_readings[1] - counts[0] * step_s[0]
    since = np.arange(rows[0], total) - np.repeat(rows, counts)
    time_s = np.repeat(first_s, counts) + since * np.repeat(step_s, counts)
    return np.concatenate((first_s[0] + np.arange(-rows[0], 0) * pace.row_s, time_s))
