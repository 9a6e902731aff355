"""Channels at their own rates in, one row a second out, in chunks or all at once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import GAP_PERIODS, Channel, Channels
from forewarn.engine.flight.filters import DEFAULT, Preparation, decimate
from forewarn.engine.flight.variables import ALL_VARIABLES, describe

AIRBORNE = "airborne"  # the state that the monitor adds to a flight's channels

_LOWEST_ANGLE = {"bearing": 0.0, "signed_angle": -180.0}
# Below this rate the next sample comes too late to wait for, so the last one is held.
_SLOWEST_INTERPOLATED_HZ = 0.75


@dataclass(frozen=True, eq=False)
class Frame:
    time_s: Floats  # consecutive whole seconds
    variables: tuple[str, ...]
    values: Floats  # a row a second and a column a variable; NaN in gaps

    def column(self, name: str) -> Floats:
        return self.values[:, self.variables.index(name)]


def prepare(
    channels: Channels, variables: Sequence[str] | None = None, preparation: Preparation = DEFAULT
) -> Frame:
    """The frame of a whole flight: by default, of every known variable that it carries."""
    if variables is None:
        variables = [name for name in ALL_VARIABLES if name in channels]
    return Framer(variables, preparation).push(channels, math.inf)


class Framer:
    """Gives each row `preparation.delay_s` after its time, however the samples are cut up."""

    def __init__(self, variables: Sequence[str], preparation: Preparation) -> None:
        self._variables = tuple(variables)
        self._kinds = ["state" if name == AIRBORNE else describe(name).kind for name in variables]
        self._preparation = preparation
        self._kept: dict[str, Channel] = {}
        self._next_row: int | None = None
        self._latest_s = -math.inf

    def push(self, channels: Channels, until_s: float) -> Frame:
        """The rows that no sample at or after `until_s` can change; infinity ends the stream."""
        self._append(channels)
        if not self._kept:
            return self._frame(0, 0)
        if self._next_row is None:
            self._next_row = math.ceil(min(kept.time_s[0] for kept in self._kept.values()))
        first = self._next_row
        end = math.ceil(min(until_s - self._preparation.delay_s, math.floor(self._latest_s) + 1))
        self._next_row = max(first, end)
        return self._frame(first, self._next_row)

    def _append(self, channels: Channels) -> None:
        for name in self._variables:
            new = channels.get(name)
            if new is None or not new.time_s.size:
                continue
            self._latest_s = max(self._latest_s, new.time_s[-1])
            if old := self._kept.get(name):
                needed_from_s = -math.inf if self._next_row is None else self._next_row
                needed_from_s -= self._preparation.delay_s + old.max_step_s
                start = old.time_s.searchsorted(needed_from_s)
                new = Channel(
                    np.concatenate((old.time_s[start:], new.time_s)),
                    np.concatenate((old.values[start:], new.values)),
                    old.rate_hz,
                )
            self._kept[name] = new

    def _frame(self, first: int, end: int) -> Frame:
        time_s = np.arange(first, end, dtype=np.float64)
        columns = np.full((len(self._variables), end - first), np.nan)
        by_rate: dict[int, list[int]] = defaultdict(list)
        for column, name in enumerate(self._variables if end > first else ()):
            if (channel := self._kept.get(name)) is None:
                continue
            if self._kinds[column] == "state" or channel.rate_hz < _SLOWEST_INTERPOLATED_HZ:
                columns[column] = _hold(channel, time_s)
            else:
                by_rate[round(channel.rate_hz)].append(column)
        for rate, members in by_rate.items():
            columns[members] = self._filtered(members, rate, first, end)
        return Frame(time_s, self._variables, columns.T)

    def _filtered(self, columns: list[int], rate: int, first: int, end: int) -> Floats:
        taps = self._preparation.taps(rate)
        reach = len(taps) // 2
        grid_s = np.arange(first * rate - reach, (end - 1) * rate + reach + 1) / rate
        samples = np.empty((len(columns), len(grid_s)))
        for row, column in zip(samples, columns, strict=True):
            channel = self._kept[self._variables[column]]
            _interpolate(channel, self._kinds[column] in _LOWEST_ANGLE, grid_s, out=row)
        rows = decimate(samples, taps, rate)
        for row, column in zip(rows, columns, strict=True):
            if (lowest := _LOWEST_ANGLE.get(self._kinds[column])) is not None:
                # The nudge keeps a rounding error just under north from reading 360.
                row -= 360 * np.floor((row - lowest + 1e-9) / 360)
                np.maximum(row, lowest, out=row)
        return rows


def _valid(channel: Channel) -> tuple[Floats, Floats]:
    valid = np.isfinite(channel.values)
    if valid.all():
        return channel.time_s, channel.values
    return channel.time_s[valid], channel.values[valid]


def _hold(channel: Channel, grid_s: Floats) -> Floats:
    time_s, values = _valid(channel)
    if not time_s.size:
        return np.full(len(grid_s), np.nan)
    latest = time_s.searchsorted(grid_s, side="right") - 1
    fresh = (latest >= 0) & (grid_s - time_s[latest] <= channel.max_step_s)
    return np.where(fresh, values[latest], np.nan)


def _interpolate(channel: Channel, wraps: bool, grid_s: Floats, out: Floats) -> None:
    """Bridges a few missing samples, and leaves anything longer as a gap."""
    time_s, values = _valid(channel)
    if not time_s.size:
        out[:] = np.nan
        return
    if wraps and values.max() - values.min() > 180:
        turns = np.rint((values[1:] - values[:-1]) / 360).cumsum()
        values = np.concatenate((values[:1], values[1:] - 360 * turns))

    # Most recorders sample on the grid already, and then there is only a copy to make.
    start = int(grid_s.searchsorted(time_s[0]))
    source = int(time_s.searchsorted(grid_s[0]))
    count = min(len(grid_s) - start, len(time_s) - source)
    if count > 0 and (time_s[source : source + count] == grid_s[start : start + count]).all():
        out[:start] = np.nan
        out[start : start + count] = values[source : source + count]
        out[start + count :] = np.nan
        return

    out[:] = np.interp(grid_s, time_s, values, left=np.nan, right=np.nan)
    for gap in np.flatnonzero(time_s[1:] - time_s[:-1] > GAP_PERIODS):
        after = grid_s.searchsorted(time_s[gap], side="right")
        out[after : grid_s.searchsorted(time_s[gap + 1])] = np.nan
