"""One recorded signal, at its own rate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Bools, Floats

# Valid samples further apart than this many periods (and seconds) have a gap between them.
GAP_PERIODS = 2.5


@dataclass(frozen=True, eq=False)
class Masked:
    """Samples that were taken out for one reason, with the values that the file held."""

    reason: str
    time_s: Floats
    raw: Floats


@dataclass(frozen=True, eq=False)
class Channel:
    time_s: Floats  # from the file's first sample, strictly increasing
    values: Floats  # NaN where a sample is missing or masked
    rate_hz: float  # nominal: real clocks jitter and skip
    unit: str = ""
    source: str = ""  # the recorder's own name for it
    masked: tuple[Masked, ...] = ()

    @property
    def max_step_s(self) -> float:
        """The longest step between valid samples that is not a gap."""
        return GAP_PERIODS * max(1.0, 1 / self.rate_hz)

    def between(self, start_s: float, end_s: float) -> "Channel":
        """The samples with start_s <= time < end_s."""
        return between({"": self}, start_s, end_s)[""]

    def mask(self, where: Bools, reason: str) -> "Channel":
        """A copy without those samples, which keeps their raw values and the reason."""
        at = np.flatnonzero(where)
        at = at[~np.isnan(self.values[at])]
        if not at.size:
            return self
        values = self.values.copy()
        values[at] = np.nan
        mask = Masked(reason, self.time_s[at], self.values[at])
        return replace(self, values=values, masked=(*self.masked, mask))


Channels = Mapping[str, Channel]


def between(channels: Channels, start_s: float, end_s: float) -> dict[str, Channel]:
    """The samples with start_s <= time < end_s. Channels that share a time array still do."""
    cuts: dict[int, tuple[slice, Floats]] = {}
    kept = {}
    for name, channel in channels.items():
        if id(channel.time_s) not in cuts:
            span = _span(channel.time_s, start_s, end_s)
            cuts[id(channel.time_s)] = span, channel.time_s[span]
        span, time_s = cuts[id(channel.time_s)]
        masked = tuple(
            Masked(mask.reason, mask.time_s[inside], mask.raw[inside])
            for mask in channel.masked
            if (inside := _span(mask.time_s, start_s, end_s)).stop > inside.start
        )
        values = channel.values[span]
        kept[name] = Channel(time_s, values, channel.rate_hz, channel.unit, channel.source, masked)
    return kept


def _span(time_s: Floats, start_s: float, end_s: float) -> slice:
    return slice(int(time_s.searchsorted(start_s)), int(time_s.searchsorted(end_s)))
