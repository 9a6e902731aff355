"""A flight's track and the coasts, borders and airports around it, for the map and the 3D path."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from forewarn.dashboard.figures.thinning import columns_of
from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.airports import Airport, airports_within
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.mechanics import shortest_turn
from forewarn.engine.flight.nearest import nearest_samples
from forewarn.engine.precursors.scores import Scores

MOST_POINTS = 12_000
_PEN_UP = -32768
_FASTEST_DEG_S = 0.01  # over 2,000 kt
_MOST_OUTLINE_POINTS = 12_000
_AIRPORTS_ALONG, _AIRPORTS_AROUND_EACH = 12, 8


@dataclass(frozen=True, eq=False)
class Track:
    time_s: Floats
    north: Floats
    east: Floats  # it runs on past the date line
    height_ft: Floats  # NaN where it is not known
    score: Floats  # the highest from each point to the next; NaN where nothing was scored
    longest_step_s: float  # points further apart have a gap between them


def track_of(
    latitude: Channel, longitude: Channel, height: Channel | None, scores: Scores | None
) -> Track | None:
    """None without a position."""
    east = nearest_samples(longitude, latitude.time_s)
    known = np.isfinite(latitude.values) & np.isfinite(east)
    if not known.any():
        return None
    time_s, north = latitude.time_s[known], latitude.values[known]
    steady = np.flatnonzero(_without_wild_fixes(time_s, north, east[known]))
    kept = steady[np.union1d(columns_of(steady.size, MOST_POINTS), steady.size - 1)]
    time_s = time_s[kept]
    return Track(
        time_s,
        north[kept].round(5),
        np.unwrap(east[known][kept], period=360).round(5),
        nearest_samples(height, time_s).round() if height else np.full(time_s.size, np.nan),
        _scores_along(time_s, scores),
        latitude.max_step_s + 2 * (steady.size // MOST_POINTS) / latitude.rate_hz,
    )


def surroundings(track: Track, ends: Sequence[Airport]) -> dict[str, Any]:
    """The airports come in the order in which they deserve room on the map."""
    middle = (track.east.min() + track.east.max()) / 2, (track.north.min() + track.north.max()) / 2
    squeeze = max(math.cos(math.radians(middle[1])), 0.05)
    reach = max(float(np.ptp(track.east)) * squeeze, float(np.ptp(track.north)), 0.3)
    along = np.linspace(0, track.time_s.size - 1, _AIRPORTS_ALONG).astype(int).tolist()
    around = (
        airports_within(
            track.north[at], track.east[at], max(reach / 10, 0.3), _AIRPORTS_AROUND_EACH
        )
        for at in along
    )
    ranked = sorted((pair for some in around for pair in enumerate(some)), key=lambda pair: pair[0])
    airports = [
        {
            "code": a.code,
            "north": a.latitude,
            "east": middle[0] + shortest_turn(a.longitude - middle[0]),
            "end": a in ends,
        }
        for a in dict.fromkeys([*ends, *(airport for _, airport in ranked)])
    ]
    return {"airports": airports, **_outlines(middle, 2 * reach + 1, squeeze)}


def _scores_along(time_s: Floats, scores: Scores | None) -> Floats:
    if scores is None:
        return np.full(time_s.size, np.nan)
    # A blank row at each end stands for all the time before and after the scores.
    score = np.pad(scores.global_score.astype(np.float64), 1, constant_values=np.nan)
    rows = np.rint(time_s - scores.time_s[0] + 1).clip(0, score.size - 1).astype(np.intp)
    worst: Floats = np.fmax.reduceat(score, rows)
    return np.ceil(worst * 10) / 10  # so that 1.01 stays above 1


def _without_wild_fixes(time_s: Floats, north: Floats, east: Floats) -> Bools:
    """A few positions that no aircraft could have reached must not shrink the track to a dot."""
    across = shortest_turn(np.diff(east)) * np.cos(np.radians(north[1:]))
    moved = np.hypot(np.diff(north), across)
    stretch = np.cumsum(np.r_[0, moved > _FASTEST_DEG_S * (np.diff(time_s) + 10)])
    lengths = np.bincount(stretch)
    return np.asarray(lengths[stretch] >= 0.1 * lengths.max())


def _outlines(middle: tuple[float, float], reach: float, squeeze: float) -> dict[str, Any]:
    outlines = {}
    for name, (east, north) in _natural_earth().items():
        east = middle[0] + shortest_turn(east - middle[0])
        near = (np.abs(east - middle[0]) < min(reach / squeeze, 179)) & (
            np.abs(north - middle[1]) < reach
        )
        # The first point out of view lifts the pen, and the rest are left out.
        kept = near | np.roll(near, 1)
        every = 1 + int(near.sum()) // _MOST_OUTLINE_POINTS
        kept &= ~near | (np.arange(near.size) % every == 0)
        outlines[name] = {"east": np.where(near, east, np.nan)[kept].round(2), "north": north[kept]}
    return outlines


@cache
def _natural_earth() -> dict[str, Floats]:
    with files("forewarn").joinpath("assets", "maps", "outlines.npz").open("rb") as file:
        return {name: np.where(a == _PEN_UP, np.nan, a / 100) for name, a in np.load(file).items()}
