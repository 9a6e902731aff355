"""A channel's first differences at its own rate, and the shapes that faults leave in them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.channel import GAP_PERIODS, Channel
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers.cleaning import IMPOSSIBLE, SPIKE

WINDOW = 12  # differences that a network sees
WIDEST_SPIKE = 3  # samples
NOISE_WINDOW, NOISY_SAMPLES = 16, 5
MEMORY = NOISE_WINDOW + 2  # samples that any shape may reach back
CUT_S, CUT_SAMPLES = 1.0, 3  # at zero
FROZEN_S = 5.0
SHORTEST_STUCK_S = 2.0
BUSY_S = 16.0  # before a channel stands still: how busy it was


def as_recorded(channel: Channel) -> tuple[Floats, Floats]:
    """The valid samples, and the spikes that the reader took out: those are the sensor's doing."""
    time_s, values = channel.time_s, channel.values
    for mask in channel.masked:
        if mask.reason in (SPIKE, IMPOSSIBLE):
            values = values.copy()
            values[time_s.searchsorted(mask.time_s)] = mask.raw
    valid = np.isfinite(values)
    return (time_s, values) if valid.all() else (time_s[valid], values[valid])


def wrapped(name: str, steps: Floats) -> Floats:
    """An angle takes the short way round."""
    return steps if describe(name).kind == "linear" else steps - 360 * np.rint(steps / 360)


@dataclass(frozen=True, eq=False)
class Series:
    """Valid samples. Step `i` leads from sample `i` to the next."""

    name: str
    time_s: Floats
    values: Floats
    rate_hz: float

    @cached_property
    def steps(self) -> Floats:
        return wrapped(self.name, self.values[1:] - self.values[:-1])

    @property
    def max_step_s(self) -> float:
        return GAP_PERIODS * max(1.0, 1 / self.rate_hz)

    def sizes(self, at: Indices) -> Floats:
        """Of those steps, for one period: across missing samples a signal goes further."""
        apart_s = self.time_s[at + 1] - self.time_s[at]
        sizes = self.steps[at] / np.maximum(np.rint(apart_s * self.rate_hz - 0.25), 1)
        return np.where((at >= 0) & (apart_s <= self.max_step_s), sizes, 0.0)

    def spikes(self, at: Indices, widest: int = WIDEST_SPIKE) -> tuple[Floats, Indices]:
        """How far the signal had gone out, where those steps bring it back, and by which step."""
        back = self.sizes(at)
        heights, outs = np.zeros(len(at)), at - 1
        for width in range(widest, 0, -1):
            first = np.maximum(at - width, 0)
            out = np.where(at >= width, self.sizes(first), 0.0)
            height = np.minimum(np.abs(out), np.abs(back))
            left = np.abs(wrapped(self.name, self.values[at + 1] - self.values[first]))
            better = (out * back < 0) & (height >= np.abs(heights))
            # A wider one must end where it began, or any turn of the signal would pass for it.
            better &= (width == 1) | (left < height / 2)
            heights = np.where(better, np.copysign(height, out), heights)
            outs = np.where(better, first, outs)
        return heights, outs

    def flats(self, start: int = 0) -> tuple[Indices, Indices]:
        """From that sample on, the first and last samples of each stretch of one value."""
        time_s = self.time_s[start:]
        breaks = np.ones(len(time_s) + 1, np.bool_)
        np.not_equal(self.steps[start:], 0, out=breaks[1:-1])
        if time_s[-1] - time_s[0] > self.max_step_s:
            breaks[1:-1] |= time_s[1:] - time_s[:-1] > self.max_step_s
        bounds = breaks.nonzero()[0] + start
        return bounds[:-1], bounds[1:] - 1

    def busyness(self, lasts: Indices, resolution: float) -> Floats:
        """Counts of its resolution a second, before those samples.

        A channel that creeps by single counts may rest for minutes, and a busy one never does.
        """
        counts = np.minimum(np.rint(np.abs(self.steps) / resolution), 3).cumsum()
        counts = np.concatenate(([0], counts))
        firsts = self.time_s.searchsorted(self.time_s[lasts] - BUSY_S)
        return np.asarray((counts[lasts] - counts[firsts]) / BUSY_S)

    def windows(self, lasts: Indices) -> Floats:
        """The values up to each of those samples, enough for a window of differences."""
        return np.asarray(self.values[np.maximum(lasts[:, None] + np.arange(-WINDOW, 1), 0)])
