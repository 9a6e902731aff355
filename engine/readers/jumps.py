"""Changes between one sample and the next that no aircraft can make."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from forewarn.engine.arrays import Floats, Indices
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.mechanics import shortest_turn
from forewarn.engine.flight.variables import lookup
from forewarn.engine.readers.dialect import read_toml


@dataclass(frozen=True)
class Plausible:
    low: float
    high: float
    jump: float
    sensor: str
    wraps: bool


@lru_cache(maxsize=8192)
def plausible(name: str) -> Plausible | None:
    variable = lookup(name)
    if variable is None or not (entry := read_toml("plausible").get(variable.stem or name)):
        return None
    low, high = entry["range"]
    sensor = entry.get("sensor", variable.stem or name)
    return Plausible(low, high, entry.get("jump", math.inf), sensor, variable.kind != "linear")


@dataclass(frozen=True, eq=False)
class Jumps:
    """A channel's valid samples, and those among them that it jumps to."""

    limits: Plausible
    in_range: bool
    time_s: Floats
    values: Floats
    at: Indices
    size: Floats  # signed, as a multiple of the largest change that is possible


def find_jumps(channel: Channel, limits: Plausible) -> Jumps:
    time_s, values = channel.time_s, channel.values
    if math.isnan(highest := values.max(initial=-math.inf)):
        valid = ~np.isnan(values)
        time_s, values = time_s[valid], values[valid]
        highest = values.max(initial=-math.inf)
    lowest = values.min(initial=math.inf)
    in_range = bool(limits.low <= lowest and highest <= limits.high)
    at = np.empty(0, dtype=np.intp)
    if highest - lowest > limits.jump:
        steps = values[1:] - values[:-1]
        at = np.flatnonzero(np.abs(steps, out=steps) > limits.jump) + 1
    if not at.size:
        return Jumps(limits, in_range, time_s, values, at, np.empty(0))
    size = values[at] - values[at - 1]
    if limits.wraps:
        size = np.where(np.abs(size) <= 360, shortest_turn(size), size)
    # A slow channel's next sample, or one across a gap, may be further off.
    size /= limits.jump * np.maximum(1.0, np.round(time_s[at] - time_s[at - 1]) / 2)
    impossible = np.abs(size) > 1
    return Jumps(limits, in_range, time_s, values, at[impossible], size[impossible])
