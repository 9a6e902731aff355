"""Channels side by side, for signals that combine several or look back in time.

Rows fall on real sample times, at most two a second, and hold only what was known by then. So a
row is the same however the recording is cut into chunks, and wherever it is cut off afterwards.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.samples import Samples
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.mechanics import shortest_turn

HISTORY_S = 45  # no signal looks further back
_CLOCKS = ("airspeed", "ground_speed", "pitch", "roll", "altitude")
_ROWS_PER_SECOND = 2


class Table:
    def __init__(
        self,
        reference: Reference,
        inputs: frozenset[str],
        formulas: Mapping[str, Callable[["Table"], Floats]],
    ) -> None:
        self.reference = reference
        self.samples: dict[str, Samples] = {}
        self.time_s: Floats = np.empty(0)
        self.fresh = 0  # the first row that the latest chunk added
        self.unknown: Floats = np.empty(0)
        self._inputs = inputs.union(_CLOCKS)
        self._formulas = formulas
        self._columns: dict[str, Floats] = {}
        self._history: dict[str, Floats] = {}
        self._sampled_s: dict[str, Floats] = {}
        self._rows_back: dict[float, Indices] = {}

    def advance(self, channels: Channels, until_s: float) -> None:
        for name in self._inputs.intersection(channels).difference(self.samples):
            self.samples[name] = Samples(name)
        for name, samples in self.samples.items():
            samples.advance(channels.get(name), until_s)

        last_s = self.time_s[-1] if self.time_s.size else -math.inf
        kept = int(self.time_s.searchsorted(last_s - HISTORY_S))
        self.fresh = len(self.time_s) - kept
        self.time_s = np.concatenate((self.time_s[kept:], self._new_times(last_s)))
        self.unknown = np.full(len(self.time_s), np.nan)
        self._history = {name: column[kept:] for name, column in self._columns.items()}
        self._columns, self._sampled_s, self._rows_back = {}, {}, {}
        for name, samples in self.samples.items():
            values, self._sampled_s[name] = samples.held_at(self.time_s[self.fresh :])
            self._store(name, values)

    def __getitem__(self, name: str) -> Floats:
        """A channel or a formula's result. Ask for the same formulas in every chunk."""
        if name not in self._columns:
            if name not in self._formulas:
                return self.unknown
            self._store(name, self._formulas[name](self)[self.fresh :])
        return self._columns[name]

    def peek(self, name: str) -> Floats:
        """A column, if something has already asked for it."""
        return self._columns.get(name, self.unknown)

    def figure(self, name: str) -> Floats:
        """A reference figure: from the channel of that name where there is one."""
        recorded = self[name]
        return np.where(recorded > 0, recorded, self.reference.figure(name))

    def sampled_s(self, name: str) -> Floats:
        """When each row's value of a channel was sampled: -inf before its first sample."""
        key = f"{name} sampled"
        if key not in self._columns:
            never = np.full(len(self.time_s) - self.fresh, -math.inf)
            self._store(key, self._sampled_s.get(name, never))
        return self._columns[key]

    def rows_back(self, seconds: float) -> Indices:
        """For each row, the oldest one within that time: never one from before a longer gap."""
        if seconds not in self._rows_back:
            self._rows_back[seconds] = self.time_s.searchsorted(self.time_s - seconds - 0.25)
        return self._rows_back[seconds]

    def earlier(self, name: str, seconds: float) -> Floats:
        return self[name][self.rows_back(seconds)]

    def rate(self, name: str, seconds: float, wraps: bool = False) -> Floats:
        """A channel's change per second of elapsed time."""
        if name not in self.samples:
            return self.unknown
        back, values, sampled_s = self.rows_back(seconds), self[name], self.sampled_s(name)
        change = values - values[back]
        if wraps:
            change = shortest_turn(change)
        elapsed_s = sampled_s - sampled_s[back]
        return np.where(elapsed_s >= 0.75, change / elapsed_s, np.nan)

    def peak(self, values: Floats, seconds: float, where: Bools) -> Floats:
        """The largest of the recent values, in those rows only."""
        peaks = self.unknown.copy()
        (rows,) = where.nonzero()
        if rows.size:
            bounds = np.column_stack((self.rows_back(seconds)[rows], rows)).ravel()
            peaks[rows] = np.fmax(np.fmax.reduceat(values, bounds)[::2], values[rows])
        return peaks

    def latch(self, name: str, values: Floats | float, where: Bools) -> Floats:
        """The value in the last row where that held, however long ago. NaN until then."""
        latched = np.where(where, values, np.nan)
        latched[: self.fresh] = self._history.get(name, np.nan)
        rows = np.maximum.accumulate(np.arange(len(latched)) * ~np.isnan(latched))
        self._columns[name] = latched[rows]
        return self._columns[name]

    def seconds_of(self, name: str, where: Bools) -> Floats:
        """For how long that has held, all told."""
        steps_s = np.minimum(np.diff(self.time_s, prepend=self.time_s[:1]), 1) * where
        before = self._history.get(name, np.empty(0))
        totals = np.cumsum(np.concatenate((before[-1:], steps_s[self.fresh :])))
        self._columns[name] = np.concatenate((before[:-1], totals))
        return self._columns[name]

    def has_latched(self, name: str) -> bool:
        return name in self._history

    def _store(self, name: str, new: Floats) -> None:
        if self.fresh:
            new = np.concatenate((self._history.get(name, self.unknown[: self.fresh]), new))
        self._columns[name] = new

    def _new_times(self, last_s: float) -> Floats:
        clocks = [self.samples[name].attempted_s for name in _CLOCKS if name in self.samples]
        time_s = np.sort(np.concatenate([np.array([last_s]), *clocks]), kind="stable")
        slots = np.floor(time_s * _ROWS_PER_SECOND)
        return np.compress(slots[1:] > slots[:-1], time_s[1:])


def first_known(*columns: Floats) -> Floats:
    result, *others = columns
    for other in others:
        result = np.where(np.isnan(result), other, result)
    return result
