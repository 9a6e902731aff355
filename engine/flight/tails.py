"""The recent samples of a stream's channels."""

import math
from collections.abc import Sequence

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel, Channels


class Tails:
    def __init__(self, variables: Sequence[str]) -> None:
        self._variables = variables
        self.channels: dict[str, Channel] = {}
        self.latest_s = -math.inf

    @property
    def earliest_s(self) -> float:
        return min((float(kept.time_s[0]) for kept in self.channels.values()), default=math.inf)

    def append(self, chunk: Channels, needed_from_s: float) -> None:
        """Adds the chunk, and drops what can no longer bear on any time from `needed_from_s` on."""
        # Channels of one rate mostly share a time array, which is then joined only once.
        joined: dict[tuple[int, int], tuple[int, Floats]] = {}
        before = self.channels.copy()
        for name in self._variables:
            new, old = chunk.get(name), before.get(name)
            if new is None or not new.time_s.size:
                continue
            if old is None:
                self.channels[name] = new
                self.latest_s = max(self.latest_s, new.time_s[-1])
                continue
            if (clocks := (id(old.time_s), id(new.time_s))) not in joined:
                start = int(old.time_s.searchsorted(needed_from_s - old.max_step_s))
                joined[clocks] = start, np.concatenate((old.time_s[start:], new.time_s))
                self.latest_s = max(self.latest_s, new.time_s[-1])
            start, time_s = joined[clocks]
            values = np.concatenate((old.values[start:], new.values))
            self.channels[name] = Channel(time_s, values, old.rate_hz)
