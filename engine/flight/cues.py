"""The signals that tell ground from air, twice a second, each from samples already recorded.

A cue is NaN where the recording does not give it, and a comparison with NaN is false. So
`height > 50` reads "known to be high", and `~(height > 50)` "not known to be".
"""

from functools import cached_property

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.airports import KM_PER_DEGREE
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.mechanics import shortest_turn

RATE_HZ = 2
ALTITUDES = ("altitude", "altitude_gps", "height_agl", "radio_height")  # the best first
VARIABLES = (
    *ALTITUDES,
    "on_ground",
    "airspeed",
    "ground_speed",
    "vertical_speed",
    "pitch",
    "roll",
    "latitude",
    "longitude",
)
_KT_PER_DEGREE_A_SECOND = KM_PER_DEGREE / 1.852 * 3600
_RATE_OVER_S = 4


class Cues:
    """For the ticks first <= tick < end, where a tick is 1 / RATE_HZ seconds."""

    def __init__(self, channels: Channels, first: int, end: int) -> None:
        self.time_s = np.arange(first, end) / RATE_HZ
        self._channels = channels
        self._held: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        """A variable's latest valid sample, unless a gap has followed it."""
        if name not in self._held:
            self._held[name] = self._hold(name)
        return self._held[name]

    @cached_property
    def ground_speed(self) -> Floats:
        recorded = self["ground_speed"]
        if "latitude" not in self._channels or not np.isnan(recorded).any():
            return recorded
        north = change(self["latitude"], _RATE_OVER_S)
        east = shortest_turn(change(self["longitude"], _RATE_OVER_S))
        degrees = np.hypot(north, east * np.cos(np.radians(self["latitude"])))
        return _either(recorded, degrees * _KT_PER_DEGREE_A_SECOND / _RATE_OVER_S)

    @cached_property
    def speed(self) -> Floats:
        """The higher of two: a pitot can fail, and a headwind can hold an aircraft still."""
        return np.fmax(self["airspeed"], self.ground_speed)

    @cached_property
    def height(self) -> Floats:
        return _either(self["radio_height"], self["height_agl"])

    @cached_property
    def altitude(self) -> Floats:
        return _either(self["altitude"], self["altitude_gps"])

    @cached_property
    def climb(self) -> Floats:
        """In ft/min."""
        climb = self.rate_of("altitude")
        for name in ("altitude_gps", "vertical_speed", "height_agl", "radio_height"):
            if name in self._channels and np.isnan(climb).any():
                climb = _either(
                    climb, self[name] if name == "vertical_speed" else self.rate_of(name)
                )
        return climb

    @cached_property
    def banked(self) -> Bools:
        """Further than a wing tip allows on the ground."""
        return np.abs(self["roll"]) > 10

    @cached_property
    def recorded(self) -> Bools:
        return ~(
            np.isnan(self.speed)
            & np.isnan(self["on_ground"])
            & np.isnan(self["roll"])
            & np.isnan(self.altitude)
            & np.isnan(self.height)
            & np.isnan(self["vertical_speed"])
        )

    def rate_of(self, name: str) -> Floats:
        """A minute's worth."""
        return change(self[name], _RATE_OVER_S) * (60 / _RATE_OVER_S)

    def _hold(self, name: str) -> Floats:
        channel, ticks = self._channels.get(name), self.time_s
        if channel is None or not ticks.size:
            return np.full(len(ticks), np.nan)
        reach_s = channel.max_step_s
        first, end = channel.time_s.searchsorted((ticks[0] - reach_s, ticks[-1] + 1))
        time_s, values = channel.time_s[first:end], channel.values[first:end]
        if (missing := np.isnan(values)).any():
            time_s, values = time_s[~missing], values[~missing]
        if not time_s.size:
            return np.full(len(ticks), np.nan)
        latest = time_s.searchsorted(ticks, "right") - 1
        held, age_s = values[latest], ticks - time_s[latest]
        held[(age_s < 0) | (age_s >= reach_s)] = np.nan
        return held


def change(values: Floats, seconds: float) -> Floats:
    """Since that many seconds before."""
    ticks = round(seconds * RATE_HZ)
    changed = np.full(len(values), np.nan)
    changed[ticks:] = values[ticks:] - values[:-ticks]
    return changed


def seen(condition: Bools, seconds: float) -> Bools:
    """True at some tick of the last `seconds`."""
    ticks = round(seconds * RATE_HZ) + 1
    count = condition.cumsum()
    found: Bools = count > 0
    found[ticks:] = count[ticks:] > count[:-ticks]
    return found


def lasted(condition: Bools, seconds: float) -> Bools:
    """True at every tick of the last `seconds`."""
    return ~seen(~condition, seconds)


def _either(best: Floats, other: Floats) -> Floats:
    return np.where(np.isnan(best), other, best)
