"""One channel's samples as the rules see them: in order, valid, and without lone spikes."""

import math

import numpy as np

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.channel import GAP_PERIODS, Channel
from forewarn.engine.flight.variables import describe

# A sample that differs from the last by more than this is believed only once the next one agrees.
# A real step is thereby one sample late, and a smaller spike is left to the rules' persistence.
_JUMPS = {
    **dict.fromkeys(("airspeed", "ground_speed", "vref", "v2"), 10),
    **dict.fromkeys(("altitude", "altitude_gps", "radio_height", "height_agl"), 60),
    **dict.fromkeys(("pitch", "aoa", "flap", "pla"), 6),
    **dict.fromkeys(("roll", "heading"), 15),
    **dict.fromkeys(("accel_vert", "accel_lat", "glideslope", "localizer"), 0.4),
    **dict.fromkeys(("n1", "n2", "torque", "oil_pressure", "cht", "fuel_quantity"), 8),
    "vertical_speed": 600,
    "mach": 0.02,
    "rpm": 300,
    "fuel_flow": 300,
}
_EMPTY: Floats = np.empty(0)


class Samples:
    def __init__(self, name: str) -> None:
        self._jump = _JUMPS.get(describe(name).stem or name)
        self._waiting = _EMPTY, _EMPTY
        self._recorded: Floats = np.full(2, np.nan)
        self._earlier_s = -math.inf  # the sample before the first of `time_s`
        self.max_step_s = GAP_PERIODS
        # The latest chunk's samples, after the last one before them.
        self.time_s: Floats = np.array([-math.inf])
        self.values: Floats = np.array([np.nan])
        self.attempted_s = _EMPTY  # the latest chunk's times, masked samples included

    def advance(self, channel: Channel | None, until_s: float) -> None:
        time_s, values = self._waiting
        if channel is not None:
            self.max_step_s = channel.max_step_s
            if time_s.size:
                time_s = np.concatenate((time_s, channel.time_s))
                values = np.concatenate((values, channel.values))
            else:
                time_s, values = channel.time_s, channel.values
        due = time_s.searchsorted(until_s)
        self._waiting = time_s[due:], values[due:]
        self.attempted_s = time_s = time_s[:due]
        values = values[:due]
        if not (valid := np.isfinite(values)).all():
            time_s, values = time_s[valid], values[valid]
        if len(self.time_s) > 1:
            self._earlier_s = self.time_s[-2]
        self.time_s = np.concatenate((self.time_s[-1:], time_s))
        self.values = np.concatenate((self.values[-1:], values))
        if self._jump is not None:
            self._remove_spikes(np.concatenate((self._recorded, values)), self._jump)

    def held_at(self, time_s: Floats) -> tuple[Floats, Floats]:
        """The latest value at each time, NaN in a gap, and when it was sampled."""
        latest = self.time_s[1:].searchsorted(time_s, "right")
        values, sampled_s = self.values[latest], self.time_s[latest]
        values[time_s - sampled_s > self.max_step_s] = np.nan
        return values, sampled_s

    def steps_at(self, time_s: Floats) -> Floats:
        """How long the latest sample at each time came after the one before it."""
        latest = self.time_s[1:].searchsorted(time_s, "right")
        return self.time_s[latest] - self._time_before(latest)

    def _time_before(self, at: Indices) -> Floats:
        return np.where(at > 0, self.time_s[at - 1], self._earlier_s)

    def _remove_spikes(self, recorded: Floats, jump: float) -> None:
        self._recorded = recorded[-2:].copy()
        (at,) = (np.abs(recorded[2:] - recorded[1:-1]) > jump).nonzero()
        if at.size:
            first, second, third = recorded[at], recorded[at + 1], recorded[at + 2]
            # What came before a gap is no stand-in: a jump is then unknown until the next agrees.
            first[self.time_s[at] - self._time_before(at) > self.max_step_s] = np.nan
            second[self.time_s[at + 1] - self.time_s[at] > self.max_step_s] = np.nan
            self.values[at + 1] = third.clip(np.minimum(first, second), np.maximum(first, second))


def cleaned(name: str, channel: Channel) -> Channel:
    """A finished channel, with only the samples that the rules would believe."""
    samples = Samples(name)
    samples.advance(channel, math.inf)
    valid = np.isfinite(samples.values)
    return Channel(samples.time_s[valid], samples.values[valid], channel.rate_hz)
