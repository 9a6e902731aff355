"""Each approach of a finished flight, and the level of the runway that it was flown to."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.exceedances.dead import without_dead
from forewarn.engine.exceedances.motion import LEVELS
from forewarn.engine.exceedances.samples import cleaned
from forewarn.engine.flight.airports import Airport, nearest_airport
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.flight import Flight

APPROACH_FT = 2000
BOUNCE_S = 12  # a shorter hop after a touch-down belongs to that landing
_LEAST_APPROACH_FT = 100  # a lower hop has a landing, but no approach
_SKIMMING_FT = 15
_REVERSAL_FT = 250  # a descent and then a climb of this much make a low point
# The highest low point that is a go-around, near an airport and where none is known to be.
_GO_AROUND_FT = {"transport": (1500, 1000), "light": (400, 300), "uav": (0, 0)}
_FINAL_KM = {"transport": 12, "light": 4, "uav": 0}


@dataclass(frozen=True)
class Approach:
    start_s: float
    end_s: float  # the touch-down, or the lowest point
    outcome: Literal["landing", "go_around", "cut_off"]
    runway_level: float  # as the flight's own altimeter reads it; NaN if it has none
    may_have_touched: bool = True  # without a gear switch, a brief touch-and-go can go unseen


class Profile:
    """A finished flight's channels without spikes or dead and frozen sensors, read at any time."""

    def __init__(self, flight: Flight) -> None:
        self.flight = flight
        self.channels, self.unmoved = without_dead(flight)
        self._cleaned: dict[str, Channel] = {}
        heights = (*LEVELS, "radio_height")
        self.level_name = next((name for name in heights if self[name].time_s.size), heights[0])
        self.level = self[self.level_name]

    def __getitem__(self, name: str) -> Channel:
        if name not in self._cleaned:
            empty = Channel(np.empty(0), np.empty(0), 1)
            self._cleaned[name] = cleaned(name, self.channels.get(name, empty))
        return self._cleaned[name]

    def at(self, name: str, time_s: float) -> float:
        """The nearest sample, or NaN in a gap."""
        channel = self[name]
        reach_s = channel.max_step_s
        near = channel.between(time_s - reach_s, time_s + reach_s)
        if not near.time_s.size:
            return math.nan
        return float(near.values[np.abs(near.time_s - time_s).argmin()])

    def during(self, name: str, start_s: float, end_s: float) -> Floats:
        return self[name].between(start_s, end_s).values

    def median(self, name: str, start_s: float, end_s: float) -> float:
        values = self.during(name, start_s, end_s)
        return float(np.median(values)) if values.size else math.nan

    def lifts_off(self, up_s: float) -> bool:
        """A span in the air may instead begin with the recording, or after a gap in it."""
        if up_s == self.flight.airborne[0][0]:
            return self.flight.liftoff_s is not None
        return self._recorded(up_s - 5, up_s - 1)

    def lands(self, down_s: float) -> bool:
        if down_s == self.flight.airborne[-1][1]:
            return self.flight.touchdown_s is not None
        return self._recorded(down_s + 1, down_s + 5)

    def _recorded(self, start_s: float, end_s: float) -> bool:
        names = ("airspeed", "ground_speed", self.level_name)
        return any(self.during(name, start_s, end_s).size for name in names)

    def airport_at(self, time_s: float, within_km: float = 6) -> Airport | None:
        latitude, longitude = self.at("latitude", time_s), self.at("longitude", time_s)
        if math.isnan(latitude + longitude):
            return None
        return nearest_airport(latitude, longitude, within_km)


def circuits(flight: Flight) -> list[tuple[float, float]]:
    """The times in the air, without bounces: each ends at its first contact."""
    spans: list[tuple[float, float]] = []
    for up, down in flight.airborne:
        if not spans or down - up > BOUNCE_S:
            spans.append((up, down))
    return spans


def find_approaches(profile: Profile) -> list[Approach]:
    flight = profile.flight
    approaches: list[Approach | None] = []
    for up_s, down_s in circuits(flight):
        leg = profile.level.between(up_s, down_s)
        *turns, last_top = _turning_points(leg.values) or [0]
        for top, low in zip(turns[::2], turns[1::2], strict=True):
            ends = leg.time_s[top], leg.time_s[low]
            approaches.append(_unfinished(profile, *ends, "go_around"))
        top_s = float(leg.time_s[last_top]) if leg.time_s.size else max(up_s, down_s - 180)
        if profile.lands(down_s):
            level = _level_on_runway(profile, down_s)
            start_s = _start(profile, top_s, down_s, level)
            approaches.append(Approach(start_s, down_s, "landing", level))
        elif leg.time_s.size and leg.values[last_top] - leg.values[-1] > _REVERSAL_FT:
            approaches.append(_unfinished(profile, top_s, down_s, "cut_off"))
    return [approach for approach in approaches if approach]


def _level_on_runway(profile: Profile, down_s: float) -> float:
    """The lower quartile, since a touch-and-go is soon climbing again."""
    values = profile.during(profile.level_name, down_s - 1, down_s + 10)
    return float(np.quantile(values, 0.25)) if values.size else math.nan


def _unfinished(
    profile: Profile, top_s: float, low_s: float, outcome: Literal["go_around", "cut_off"]
) -> Approach | None:
    """An approach with no touch-down, if that low point was on the way to a runway."""
    aircraft_class = profile.flight.aircraft_class
    near_airport_ft, anywhere_ft = _GO_AROUND_FT[aircraft_class]
    level = profile.at(profile.level_name, low_s)
    measured = np.fmin(profile.at("radio_height", low_s), profile.at("height_agl", low_s))
    airport = profile.airport_at(low_s, _FINAL_KM[aircraft_class])
    # Close to the threshold the ground is level with the runway; further out it need not be.
    if airport and not measured < 200 and profile.level_name in ("altitude", "altitude_gps"):
        runway = airport.elevation_ft + _altimeter_error(profile, low_s, airport)
        height, highest = level - runway, near_airport_ft
    else:
        height, highest = float(measured), anywhere_ft
    gear = profile.during("gear_down", low_s - 20, low_s)
    if not -200 < height < highest or (gear.size and not gear.any()):
        return None
    start_s = _start(profile, top_s, low_s, level - height)
    skimmed = outcome == "go_around" and height < _SKIMMING_FT
    return Approach(start_s, float(low_s), outcome, level - height, skimmed)


def _altimeter_error(profile: Profile, time_s: float, airport: Airport) -> float:
    """From a visit to the same airport, or else from the satellites, or the nearest visit."""
    flight = profile.flight
    on_ground_s = [down + 5 for _, down in circuits(flight) if profile.lands(down)]
    on_ground_s += [] if flight.liftoff_s is None else [flight.liftoff_s - 15]
    errors: dict[Airport, float] = {}
    for visit_s in sorted(on_ground_s, key=lambda visit_s: abs(visit_s - time_s)):
        level = profile.median(profile.level_name, visit_s - 5, visit_s + 5)
        if (visited := profile.airport_at(visit_s)) and not math.isnan(level):
            errors.setdefault(visited, level - visited.elevation_ft)
            if visited == airport:
                return errors[airport]
    error = profile.at(profile.level_name, time_s) - profile.at("altitude_gps", time_s)
    return next(iter(errors.values()), 0) if math.isnan(error) else error


def _start(profile: Profile, top_s: float, end_s: float, runway_level: float) -> float:
    descent = profile.level.between(top_s, end_s)
    if not (descent.values > runway_level + _LEAST_APPROACH_FT).any():
        return end_s
    above = descent.time_s[descent.values > runway_level + APPROACH_FT]
    return float(above[-1] if above.size else top_s)


def _turning_points(values: Floats) -> list[int]:
    """Top, low, top and so on, ending with a top: reversals smaller than the limit are ignored."""
    if not values.size:
        return []
    # Only samples that enter another 10 ft step can matter, and most of a flight is level.
    (steps,) = np.diff(np.floor(values / 10), prepend=math.nan).nonzero()
    points, sign = [0], 1
    extreme = float(values[0])
    for index, value in zip(steps.tolist(), values[steps].tolist(), strict=True):
        if sign * (value - extreme) >= 0:
            points[-1], extreme = index, value
        elif sign * (extreme - value) > _REVERSAL_FT:
            points.append(index)
            sign, extreme = -sign, value
    tops = points[::2]
    lows = [first + int(values[first:last].argmin()) for first, last in pairwise(tops)]
    return [*(point for pair in zip(tops, lows, strict=False) for point in pair), tops[-1]]
