"""The last seconds of each variable, as seen from every new reading of one of them."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.frame import AIRBORNE

# Telemetry often repeats a reading until the next one comes, and a repeat is no news.
MEASURED = ("accel_long", "accel_lat", "accel_vert", "roll", "pitch", "roll_rate", "pitch_rate")
_OTHERS = (
    *("roll_command", "pitch_command", "airspeed_command", "airspeed_error"),
    *("airspeed", "ground_speed", "vertical_speed", AIRBORNE),
)
VARIABLES = (*MEASURED, *_OTHERS)
STEPS = 14  # how far back the longest look goes
SHORTEST_STEP_S = 0.4  # a faster recorder is still looked at in steps of this
_TICKS_A_SECOND = 4


class Readings:
    """Keeps as much of a stream as the next ticks will need."""

    def __init__(self) -> None:
        self.channels: dict[str, Channel] = {}

    def append(self, chunk: Channels, needed_from_s: float) -> None:
        for name in VARIABLES:
            if (new := chunk.get(name)) is None:
                continue
            valid = np.isfinite(new.values)
            time_s, values = new.time_s[valid], new.values[valid]
            if old := self.channels.get(name):
                first = max(int(old.time_s.searchsorted(needed_from_s)) - 2, 0)
                time_s = np.concatenate((old.time_s[first:], time_s))
                values = np.concatenate((old.values[first:], values))
            if name in MEASURED:
                fresh = np.diff(values, prepend=np.nan) != 0
                time_s, values = time_s[fresh], values[fresh]
            if time_s.size:
                self.channels[name] = Channel(time_s, values, new.rate_hz)

    def ticks(self, name: str, start_s: float, end_s: float) -> Floats:
        """When it gave a new reading, thinned to a few a second."""
        time_s = self.channels[name].time_s if name in self.channels else np.empty(0)
        first = np.diff(np.floor(time_s * _TICKS_A_SECOND), prepend=-np.inf) > 0
        return time_s[first & (time_s >= start_s) & (time_s < end_s)]


class History:
    """A row for each tick and a column for each half step back. No tick sees a later sample."""

    def __init__(self, readings: Readings, ticks_s: Floats, step_s: float) -> None:
        self.ticks_s, self.step_s = ticks_s, step_s
        self._channels = readings.channels
        self._then_s = ticks_s[:, None] - np.arange(2 * STEPS) * step_s / 2
        self._tables: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def _read(self, name: str) -> Floats:
        if (channel := self._channels.get(name)) is None:
            return np.full(self._then_s.shape, np.nan)
        time_s, values, then_s = channel.time_s, channel.values, self._then_s
        before = time_s.searchsorted(then_s, "right") - 1
        after = np.minimum(before + 1, len(time_s) - 1)
        known = time_s[after] <= self.ticks_s[:, None]
        table = np.where(known, np.interp(then_s, time_s, values), values[before])
        table[(before < 0) | (then_s - time_s[before] > channel.max_step_s)] = np.nan
        return table
