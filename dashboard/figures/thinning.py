"""Long signals cut down to what a screen can show, with their peaks and their gaps."""

import numpy as np
from tsdownsample import MinMaxDownsampler

from forewarn.dashboard.figures.base import runs
from forewarn.engine.arrays import Bools, Floats, Indices, Singles
from forewarn.engine.flight.channel import Channel

COLUMNS = 900  # about a chart's width in pixels
_PEAKS = MinMaxDownsampler()

Window = tuple[float, float]


def visible(time_s: Floats, window: Window) -> slice:
    """With a sample beyond each edge, so that lines run right up to it."""
    first, last = time_s.searchsorted(window)
    return slice(max(int(first) - 1, 0), int(last) + 1)


def with_lead_up(span: Window) -> Window:
    margin_s = max(30.0, 0.5 * (span[1] - span[0]))
    return span[0] - 1.5 * margin_s, span[1] + margin_s


def thin(channel: Channel, window: Window, wraps: bool = False) -> tuple[Floats, Floats]:
    """Times and values to draw, with NaN where the line breaks: at gaps, and as an angle wraps.

    Every column keeps its lowest and highest sample, also one that has a gap in it.
    """
    inside = visible(channel.time_s, window)
    time_s, values = channel.time_s[inside], channel.values[inside]
    if not (valid := np.isfinite(values)).all():
        time_s, values = time_s[valid], values[valid]
    if not time_s.size:
        return time_s, values
    step_s = np.diff(time_s)
    broken = step_s > channel.max_step_s
    if wraps:
        broken |= np.abs(np.diff(values)) > 180
    breaks = np.flatnonzero(broken)
    if time_s.size > 2 * COLUMNS:
        breaks = _longest_in_each_column(breaks, time_s, step_s, window) if breaks.size else breaks
        peaks = _PEAKS.downsample(
            np.ascontiguousarray(time_s), np.ascontiguousarray(values), n_out=2 * COLUMNS
        )
        chosen = np.zeros(time_s.size, bool)
        chosen[np.concatenate([peaks.astype(np.intp), breaks, breaks + 1, [0, -1]])] = True
        kept = np.flatnonzero(chosen)
        time_s, values, breaks = time_s[kept], values[kept], kept.searchsorted(breaks)
    if not breaks.size:
        return time_s, values
    return np.insert(time_s, breaks + 1, time_s[breaks]), np.insert(values, breaks + 1, np.nan)


def columns_of(count: int, most: int) -> Indices:
    """Where each run starts, when that many rows are shared out evenly."""
    return np.arange(0, count, max(1, -(-count // most)))


def worst_in(values: Singles, starts: Indices) -> Singles:
    """The highest of each run of rows; NaN only where all of it is."""
    return np.fmax.reduceat(values, starts, axis=0)


def spans(time_s: Floats, holds: Bools, window: Window) -> Floats:
    """The start and end of each run of seconds: wide enough to see, and joined if they touch."""
    first, last = runs(holds).T
    if not first.size:
        return np.empty((0, 2))
    half_s = max(0.5, (window[1] - window[0]) / COLUMNS)
    starts, ends = time_s[first] - half_s, time_s[last - 1] + half_s
    apart = starts[1:] > ends[:-1]
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])


def _longest_in_each_column(
    breaks: Indices, time_s: Floats, step_s: Floats, window: Window
) -> Indices:
    longest_first = breaks[np.argsort(-step_s[breaks], kind="stable")]
    column = (time_s[longest_first] - window[0]) // ((window[1] - window[0]) / COLUMNS)
    return np.sort(longest_first[np.unique(column, return_index=True)[1]])
