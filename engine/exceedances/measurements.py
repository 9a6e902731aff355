"""Routine figures for every take-off and landing, whether or not a rule was broken."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.exceedances.landing import impact, judge_approaches
from forewarn.engine.exceedances.rules import RuleSet
from forewarn.engine.exceedances.runways import (
    APPROACH_FT,
    Approach,
    Profile,
    circuits,
    find_approaches,
)
from forewarn.engine.flight.flight import Flight

Operation = Literal["take-off", "landing"]
STABLE_RULE = "unstable_approach"
_ROLLING_KT = 20


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str
    decimals: int
    operation: Operation


MEASURES = {
    "liftoff_speed": Measure("Airspeed at lift-off", "kt", 0, "take-off"),
    "liftoff_pitch": Measure("Pitch at lift-off", "deg", 1, "take-off"),
    "rotation_rate": Measure("Rotation rate", "deg/s", 1, "take-off"),
    "climb_speed": Measure("Airspeed at 300 ft in the climb", "kt", 0, "take-off"),
    "stable_height": Measure("Height from which the approach was stable", "ft", 0, "landing"),
    "approach_speed": Measure("Airspeed at 500 ft", "kt", 0, "landing"),
    "approach_descent": Measure("Descent rate at 500 ft", "ft/min", 0, "landing"),
    "threshold_speed": Measure("Airspeed at 50 ft", "kt", 0, "landing"),
    "touchdown_speed": Measure("Airspeed at touch-down", "kt", 0, "landing"),
    "touchdown_sink": Measure("Sink rate before touch-down", "ft/min", 0, "landing"),
    "touchdown_pitch": Measure("Pitch at touch-down", "deg", 1, "landing"),
    "touchdown_g": Measure("Peak load at touch-down", "g", 2, "landing"),
}


@dataclass(frozen=True)
class Measurement:
    name: str  # a key of MEASURES
    value: float
    time_s: float  # of the lift-off or touch-down
    operation: Operation
    airport: str | None
    touch_and_go: bool


def measure(flight: Flight, ruleset: RuleSet) -> list[Measurement]:
    """In order of time. A figure whose variables were not recorded is left out."""
    profile = Profile(flight)
    spans = circuits(flight)
    rolled_on = {
        time_s
        for (_, down_s), (up_s, _) in pairwise(spans)
        if _kept_rolling(profile, down_s, up_s)
        for time_s in (down_s, up_s)
    }
    figures = {up: _takeoff(profile, up, down) for up, down in spans if profile.lifts_off(up)}
    landings = [found for found in find_approaches(profile) if found.outcome == "landing"]
    stable = _stable_heights(profile, landings, ruleset)
    for landing, stable_ft in zip(landings, stable, strict=True):
        figures[landing.end_s] = {"stable_height": stable_ft, **_landing(profile, landing)}

    measurements = []
    for time_s, values in sorted(figures.items()):
        airport = profile.airport_at(time_s)
        code = airport.code if airport else None
        measurements += [
            Measurement(name, value, time_s, MEASURES[name].operation, code, time_s in rolled_on)
            for name, value in values.items()
            if math.isfinite(value)
        ]
    return measurements


def _kept_rolling(profile: Profile, down_s: float, up_s: float) -> bool:
    speeds = profile.during("airspeed", down_s, up_s)
    return up_s - down_s < 60 and not (speeds < _ROLLING_KT).any()


def _takeoff(profile: Profile, up_s: float, down_s: float) -> dict[str, float]:
    pitch = profile["pitch"].between(up_s - 12, up_s + 4)
    back = pitch.time_s.searchsorted(pitch.time_s - 3.01)
    elapsed_s = pitch.time_s - pitch.time_s[back]
    rates = (pitch.values - pitch.values[back])[elapsed_s >= 2] / elapsed_s[elapsed_s >= 2]
    runway = _extreme(profile.during(profile.level_name, up_s - 10, up_s), np.min)
    climb = profile.level.between(up_s, down_s)
    return {
        "liftoff_speed": profile.at("airspeed", up_s),
        "liftoff_pitch": profile.at("pitch", up_s),
        "rotation_rate": _extreme(rates, np.max),
        "climb_speed": profile.at("airspeed", _first(climb.time_s[climb.values > runway + 300])),
    }


def _landing(profile: Profile, approach: Approach) -> dict[str, float]:
    down_s = approach.end_s
    final = profile.level.between(approach.start_s, down_s)
    at_500_s, at_50_s = (
        _first(final.time_s[final.values >= approach.runway_level + height][::-1])
        for height in (500, 50)
    )
    peak = impact(profile, down_s)
    return {
        "approach_speed": profile.at("airspeed", at_500_s),
        "approach_descent": _descent(profile, at_500_s - 3, at_500_s + 3),
        "threshold_speed": profile.at("airspeed", at_50_s),
        "touchdown_speed": profile.at("airspeed", down_s),
        "touchdown_sink": _descent(profile, down_s - 3, down_s),
        "touchdown_pitch": profile.at("pitch", down_s),
        "touchdown_g": peak[1] if peak else math.nan,
    }


def _descent(profile: Profile, start_s: float, end_s: float) -> float:
    if not math.isnan(climb := profile.median("vertical_speed", start_s, end_s)):
        return -climb
    level = profile.level.between(start_s, end_s)
    if len(level.time_s) < 2:
        return math.nan
    return float(60 * (level.values[0] - level.values[-1]) / (level.time_s[-1] - level.time_s[0]))


def _stable_heights(profile: Profile, landings: list[Approach], ruleset: RuleSet) -> list[float]:
    """By the criteria of the unstable-approach rule, from the top of the approach down."""
    gate = next((rule for rule in ruleset.rules if rule.id == STABLE_RULE), None)
    if gate is None:
        return [math.nan] * len(landings)
    everywhere = gate.model_copy(
        update={"enabled": True, "low": APPROACH_FT, "medium": None, "high": None}
    )
    events, judge = judge_approaches(profile, landings, [everywhere], ruleset.reference)
    if not judge.coverage(everywhere, profile.unmoved).assessed:
        return [math.nan] * len(landings)
    heights = []
    for landing in landings:
        top = profile.at(profile.level_name, landing.start_s) - landing.runway_level
        unstable = [e.peak.value for e in events if landing.start_s <= e.end_s <= landing.end_s]
        flown = landing.start_s < landing.end_s
        heights.append(float(np.min([top, APPROACH_FT, *unstable])) if flown else math.nan)
    return heights


def _first(time_s: Floats) -> float:
    return float(time_s[0]) if time_s.size else math.nan


def _extreme(values: Floats, pick: Callable[[Floats], np.float64]) -> float:
    return float(pick(values)) if values.size else math.nan
