"""Channels at their own rates in, one row a second out, in chunks or all at once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import GAP_PERIODS, Channel, Channels
from forewarn.engine.flight.filters import DEFAULT, Preparation, decimate
from forewarn.engine.flight.tails import Tails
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
        self._tails = Tails(self._variables)
        self._next_row: int | None = None

    def push(self, channels: Channels, until_s: float) -> Frame:
        """The rows that no sample at or after `until_s` can change; infinity ends the stream."""
        self._tails.append(channels, (self._next_row or 0) - self._preparation.delay_s)
        if not self._tails.channels:
            return self._frame(0, 0)
        if self._next_row is None:
            self._next_row = math.ceil(self._tails.earliest_s)
        first = self._next_row
        recorded = math.floor(self._tails.latest_s) + 1
        end = math.ceil(min(until_s - self._preparation.delay_s, recorded))
        self._next_row = max(first, end)
        return self._frame(first, self._next_row)

    def _frame(self, first: int, end: int) -> Frame:
        time_s = np.arange(first, end, dtype=np.float64)
        columns = np.full((len(self._variables), end - first), np.nan)
        by_rate: dict[int, list[int]] = defaultdict(list)
        for column, name in enumerate(self._variables if end > first else ()):
            if (channel := self._tails.channels.get(name)) is None:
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
        samples = np.full((len(columns), len(grid_s)), np.nan)
        by_clock: dict[int, tuple[Floats, dict[int, Floats]]] = {}
        for row, column in enumerate(columns):
            channel = self._tails.channels[self._variables[column]]
            wraps = self._kinds[column] in _LOWEST_ANGLE
            _, signals = by_clock.setdefault(id(channel.time_s), (channel.time_s, {}))
            signals[row] = _unwrapped(channel.values) if wraps else channel.values
        for time_s, signals in by_clock.values():
            _onto_grid(time_s, signals, grid_s, samples)
        rows = decimate(samples, taps, rate)
        for angles, column in zip(rows, columns, strict=True):
            if (lowest := _LOWEST_ANGLE.get(self._kinds[column])) is not None:
                # The nudge keeps a rounding error just under north from reading 360.
                angles -= 360 * np.floor((angles - lowest + 1e-9) / 360)
                np.maximum(angles, lowest, out=angles)
        return rows


def _valid(time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    valid = np.isfinite(values)
    return time_s[valid], values[valid]


def _hold(channel: Channel, grid_s: Floats) -> Floats:
    time_s, values = _valid(channel.time_s, channel.values)
    if not time_s.size:
        return np.full(len(grid_s), np.nan)
    latest = time_s.searchsorted(grid_s, side="right") - 1
    fresh = (latest >= 0) & (grid_s - time_s[latest] <= channel.max_step_s)
    return np.where(fresh, values[latest], np.nan)


def _unwrapped(angles: Floats) -> Floats:
    if np.fmax.reduce(angles) - np.fmin.reduce(angles) <= 180:
        return angles
    valid = np.flatnonzero(np.isfinite(angles))
    unwrapped = angles.copy()
    unwrapped[valid[1:]] -= 360 * np.rint(np.diff(angles[valid]) / 360).cumsum()
    return unwrapped


def _onto_grid(time_s: Floats, signals: dict[int, Floats], grid_s: Floats, out: Floats) -> None:
    """Fills the rows of `out` for signals that share one clock."""
    if (overlap := _overlap(time_s, grid_s)) is None:
        for row, values in signals.items():
            out[row] = _interpolate(*_valid(time_s, values), grid_s)
        return
    # Most recorders sample on the grid already, and then only the holes need any work.
    recorded, on_grid = overlap
    for row, values in signals.items():
        out[row, on_grid] = values[recorded]
    whole = np.isfinite(np.add.reduce(out[:, on_grid], axis=1)).tolist()
    for row in (row for row in signals if not whole[row]):
        valid = np.isfinite(values := signals[row])
        edges = np.flatnonzero(valid[1:] != valid[:-1])
        beside = edges + ~valid[edges]
        holes = on_grid.start + np.flatnonzero(~valid[recorded])
        out[row, holes] = _interpolate(time_s[beside], values[beside], grid_s[holes])


def _overlap(time_s: Floats, grid_s: Floats) -> tuple[slice, slice] | None:
    """The stretch of each in which they are the same, if they are wherever they meet."""
    source, start = int(time_s.searchsorted(grid_s[0])), int(grid_s.searchsorted(time_s[0]))
    count = min(len(time_s) - source, len(grid_s) - start)
    recorded, on_grid = slice(source, source + count), slice(start, start + count)
    return (recorded, on_grid) if count and (time_s[recorded] == grid_s[on_grid]).all() else None


def _interpolate(time_s: Floats, values: Floats, grid_s: Floats) -> Floats:
    """Bridges a few missing samples, and leaves anything longer as a gap."""
    if not time_s.size:
        return np.full(len(grid_s), np.nan)
    bridged = np.interp(grid_s, time_s, values, left=np.nan, right=np.nan)
    gaps = np.flatnonzero(time_s[1:] - time_s[:-1] > GAP_PERIODS)
    starts, ends = grid_s.searchsorted(time_s[gaps], "right"), grid_s.searchsorted(time_s[gaps + 1])
    for gap in np.flatnonzero(ends > starts):
        bridged[starts[gap] : ends[gap]] = np.nan
    return bridged
