"""A channel read at other times than its own, with nothing made up in between."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel


def nearest_samples(channel: Channel, time_s: Floats) -> Floats:
    """The nearest valid sample to each time, and NaN in a gap."""
    valid = np.isfinite(channel.values)
    if not (known_s := channel.time_s[valid]).size:
        return np.full(time_s.size, np.nan)
    nearest = np.rint(np.interp(time_s, known_s, np.arange(known_s.size))).astype(np.intp)
    near = np.abs(known_s[nearest] - time_s) <= channel.max_step_s / 2
    return np.where(near, channel.values[valid][nearest], np.nan)
