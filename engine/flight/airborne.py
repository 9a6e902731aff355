"""Whether the aircraft is in the air, from what has been recorded so far."""

import math

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.flight import AircraftClass

RATE_HZ = 2.0
_CUES = ("on_ground", "airspeed", "ground_speed", "vertical_speed")
_FLYING_KT = {"transport": 100.0, "light": 50.0, "uav": 12.0}


class AirborneTracker:
    def __init__(self, aircraft_class: AircraftClass) -> None:
        self._flying_kt = _FLYING_KT[aircraft_class]
        self._last: dict[str, float] = {}
        self._next: int | None = None
        self._latest_s = -math.inf
        self._state = 0.0

    def push(self, channels: Channels, until_s: float) -> Channel:
        present = {n: c for n in _CUES if (c := channels.get(n)) and c.time_s.size}
        for channel in present.values():
            self._latest_s = max(self._latest_s, channel.time_s[-1])
        if self._next is None:
            if not present:
                return Channel(np.empty(0), np.empty(0), RATE_HZ)
            self._next = math.ceil(min(c.time_s[0] for c in present.values()) * RATE_HZ)
        end = math.ceil((until_s if until_s < math.inf else self._latest_s + 1e-6) * RATE_HZ)
        time_s = np.arange(self._next, end) / RATE_HZ
        self._next = max(self._next, end)
        switch, air, ground, climb = (self._hold(n, present.get(n), time_s) for n in _CUES)
        speed = np.fmax(air, ground)
        up = (speed > self._flying_kt) & (switch != 1)
        down = (switch == 1) | (speed < 0.8 * self._flying_kt) & ~(np.abs(climb) > 200)
        decided = np.maximum.accumulate(np.where(up | down, np.arange(len(time_s)), -1))
        state = np.where(decided < 0, self._state, up[decided])
        if state.size:
            self._state = state[-1]
        return Channel(time_s, state, RATE_HZ)

    def _hold(self, name: str, channel: Channel | None, time_s: Floats) -> Floats:
        last = self._last.get(name, math.nan)
        if channel is None:
            return np.full(len(time_s), last)
        self._last[name] = channel.values[-1]
        return np.append(last, channel.values)[channel.time_s.searchsorted(time_s, "right")]
