"""A flight's track over coasts and borders that come with Forewarn."""

import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.figures.thinning import COLUMNS, Window
from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.findings import Finding
from forewarn.engine.flight.airports import Airport
from forewarn.engine.flight.channel import Channel

HEIGHT = 150
_PEN_UP = -32768
_FASTEST_DEG_S = 0.01  # over 2,000 kt
_OUTLINES_FROM_DEG = 0.7  # on a smaller map they would be visibly in the wrong place
_MOST_OUTLINE_POINTS = 4000
_NAUTICAL_MILES = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)


def track_map(
    latitude: Channel,
    longitude: Channel,
    airports: Sequence[Airport],
    findings: Sequence[Finding],
    window: Window,
) -> Figure | None:
    """The part of the track in the window is drawn stronger. None without a position."""
    known_north, known_east = np.isfinite(latitude.values), np.isfinite(longitude.values)
    if not (known_north.any() and known_east.any()):
        return None
    time_s, north = latitude.time_s[known_north], latitude.values[known_north]
    unwrapped = np.unwrap(longitude.values[known_east], period=360)
    east = np.interp(time_s, longitude.time_s[known_east], unwrapped)
    steady = _without_wild_fixes(time_s, north, east)
    time_s, north, east = time_s[steady], north[steady], east[steady]
    middle = (float(east.min() + east.max()) / 2, float(north.min() + north.max()) / 2)
    squeeze = max(math.cos(math.radians(middle[1])), 0.05)
    reach = 0.68 * max(float(np.ptp(east)) * squeeze, float(np.ptp(north)), 0.005)

    def path(first_s: float, last_s: float, colour: str, width: float) -> Trace:
        at = np.arange(*time_s.searchsorted((first_s, last_s)))
        at = at[:: 1 + len(at) // COLUMNS]
        gaps = np.flatnonzero(np.diff(time_s[at]) > 10 * latitude.max_step_s * np.diff(at)) + 1
        return base.line(
            np.insert(east[at], gaps, np.nan), np.insert(north[at], gaps, np.nan), colour, width
        )

    starts = [finding.start_s for finding in findings]
    marks = {
        "x": np.interp(starts, time_s, east).tolist(),
        "y": np.interp(starts, time_s, north).tolist(),
        "mode": "markers",
        "marker": {
            "color": [base.SEVERITY[finding.severity] for finding in findings],
            "symbol": [base.SEVERITY_SYMBOL[finding.severity] for finding in findings],
            "size": 8,
        },
    }
    places = {
        "x": [_near(airport.longitude, middle[0]) for airport in airports],
        "y": [airport.latitude for airport in airports],
        "text": [base.plain(airport.code) for airport in airports],
        "mode": "markers+text",
        "textposition": "top center",
        "textfont": {"size": 10},
        "marker": {"color": base.EXPECTED, "symbol": "square", "size": 5},
    }
    traces = [
        *(_outlines(middle, 2.5 * reach, squeeze) if reach > _OUTLINES_FROM_DEG / 2 else ()),
        path(-math.inf, math.inf, faded(base.RECORDED, 0.45), 1.3),
        path(*window, base.RECORDED, 2.2),
        places,
        marks,
        _scale_bar(middle, reach, squeeze),
    ]
    across = [middle[0] - reach / squeeze, middle[0] + reach / squeeze]
    up = [middle[1] - reach, middle[1] + reach]
    return base.figure(
        traces,
        HEIGHT,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        xaxis={"visible": False, "range": across},
        yaxis={"visible": False, "range": up, "scaleanchor": "x", "scaleratio": 1 / squeeze},
    )


def _without_wild_fixes(time_s: Floats, north: Floats, east: Floats) -> Bools:
    """A few positions that no aircraft could have reached must not shrink the track to a dot."""
    moved = np.hypot(np.diff(north), np.diff(east) * np.cos(np.radians(north[1:])))
    stretch = np.cumsum(np.r_[0, moved > _FASTEST_DEG_S * (np.diff(time_s) + 10)])
    lengths = np.bincount(stretch)
    return np.asarray(lengths[stretch] >= 0.1 * lengths.max())


def _near(longitude: float | Floats, middle: float) -> float | Floats:
    return (longitude - middle + 180) % 360 - 180 + middle


def _scale_bar(middle: tuple[float, float], reach: float, squeeze: float) -> Trace:
    miles = max((n for n in _NAUTICAL_MILES if n / 60 < 0.6 * reach), default=_NAUTICAL_MILES[0])
    left, level = middle[0] - 0.92 * reach / squeeze, middle[1] - 0.9 * reach
    words: Trace = {
        "text": ["", f" {miles:,g} NM"],
        "textposition": "middle right",
        "textfont": {"size": 10},
    }
    return base.line(
        [left, left + miles / 60 / squeeze], [level] * 2, base.EXPECTED, mode="lines+text", **words
    )


def _outlines(middle: tuple[float, float], reach: float, squeeze: float) -> list[Trace]:
    traces = []
    for name, (east, north) in _natural_earth().items():
        east = np.asarray(_near(east, middle[0]))
        near = (np.abs(east - middle[0]) < min(reach / squeeze, 179)) & (
            np.abs(north - middle[1]) < reach
        )
        # The first point out of view lifts the pen, and the rest are left out.
        kept = near | np.roll(near, 1)
        every = 1 + int(near.sum()) // _MOST_OUTLINE_POINTS
        kept &= ~near | (np.arange(near.size) % every == 0)
        colour = faded(base.EXPECTED, 0.6 if name == "shores" else 0.28)
        traces.append(base.line(np.where(near, east, np.nan)[kept], north[kept], colour, 0.8))
    return traces


@cache
def _natural_earth() -> dict[str, Floats]:
    with files("forewarn").joinpath("assets", "maps", "outlines.npz").open("rb") as file:
        return {name: np.where(a == _PEN_UP, np.nan, a / 100) for name, a in np.load(file).items()}
