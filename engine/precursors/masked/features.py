"""The network's inputs, and which of them each variable may be reconstructed from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.variables import describe
from forewarn.engine.precursors.masked.physics import (
    ENERGY_MEMORY_S,
    WIND_MEMORY_S,
    Derived,
    dead_reckoned_altitude,
    derive,
    energy_budget,
    lagged,
    pressure_altitude,
    trailing_mean,
)
from forewarn.engine.precursors.masked.tolerances import DYNAMICS, SCORED

HISTORY_ROWS = WIND_MEMORY_S
TREND_S = 20
# Altitude can only be checked against the climb rate, and ground speed against the airspeed.
_ANCHORS = {"altitude": "vertical_speed", "ground_speed": "airspeed"}
_NO_LEVELS = ("heading", "track", "drift", "altimeter_setting")
_POWER_STEMS = ("n1", "torque", "manifold_pressure", "rpm", "epr", "fuel_flow")
_ENERGY_CONTEXT = ("altitude", "power", "power trend", "flap", "gear_down", "turned")
_MIXTURE_STEMS = ("fuel_flow", "manifold_pressure", "rpm")
_SLOW_STEMS = ("oil_temp", "oil_pressure", "cht")
_ENGINE_SURROUNDINGS = ("altitude", "altitude trend", "airspeed", "airspeed trend")


@dataclass(frozen=True)
class Head:
    """A part of the network that reconstructs one variable."""

    variable: str
    view: Literal["aircraft", "peers", "own engine", "energy"]
    features: tuple[str, ...]

    @property
    def family(self) -> str:
        """Heads of one family share their weights, so every engine teaches the others."""
        return f"{self.view} {describe(self.variable).stem or self.variable}"


class Layout:
    """Follows from the input variables alone."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self.inputs = tuple(inputs)
        self._engines: dict[str, list[str]] = defaultdict(list)
        for name in inputs:
            if stem := describe(name).stem:
                self._engines[stem].append(name)
        probe = self._features(np.zeros((1, len(inputs))), np.ones(1, bool))
        self.features = tuple(probe)
        self.feature_families = [re.sub(r"_\d\b", "_n", name) for name in probe]
        self._sources = {name: feature.sources for name, feature in probe.items()}
        self.scored = tuple(
            name for name in SCORED if name in inputs and _ANCHORS.get(name, name) in inputs
        )
        if len(self.scored) < 2:
            raise ForewarnError("These flights have too few variables to check against each other.")
        self.scored_columns = [self.inputs.index(name) for name in self.scored]

        # Where there are several engines, each is compared with its peers, and then with itself.
        # The peers show an engine that fails as a whole; its own variables tell which of two
        # engines is wrong, and show what befalls all engines at once.
        first = [self._first_head(name) for name in self.scored]
        second = [self._own_engine_head(head.variable) for head in first if head.view == "peers"]
        # A loss of speed with the nose rising to match is consistent, but for its energy.
        if "airspeed" in inputs and "vertical_speed" in inputs:
            budget = (name for name in self.features if name.startswith("budget"))
            second.append(Head("airspeed", "energy", (*budget, *_ENERGY_CONTEXT)))
        self.heads = (*first, *second)
        self.energy_heads = np.array([head.view == "energy" for head in self.heads])
        self.families = [head.family for head in self.heads]
        self.variable_of_head = np.array([self.scored.index(head.variable) for head in self.heads])
        self.input_of_head = np.array(self.scored_columns)[self.variable_of_head]
        # By head: the input without which it has nothing to stand on.
        self.anchor_of_head = {
            number: self.inputs.index(_ANCHORS[head.variable])
            for number, head in enumerate(self.heads)
            if head.variable in _ANCHORS
        }
        # By input and feature: whether the feature shows the input's present value.
        self.shows = np.array([[name in f.sources for f in probe.values()] for name in inputs])

    def features_of(self, rows: Floats, airborne: Bools, dtype: DTypeLike = float) -> Floats:
        return np.array([f.values for f in self._features(rows, airborne).values()], dtype).T

    def anchors_of(self, rows: Floats, airborne: Bools) -> Floats:
        """What each head's output is added to: its variable's past, or mostly nothing."""
        anchors = np.zeros((len(rows), len(self.heads)))
        columns = dict(zip(self.inputs, rows.T, strict=True))
        for anchor, head in zip(anchors.T, self.heads, strict=True):
            if head.variable == "altitude":
                anchor[:] = dead_reckoned_altitude(columns)
            elif head.view == "energy":
                anchor[:] = lagged(np.where(airborne, columns["airspeed"], np.nan), ENERGY_MEMORY_S)
        return anchors

    def judged(self, errors: Floats) -> Floats:
        """A gain of speed that the energy budget cannot explain leads to no stall, and passes."""
        return np.where(self.energy_heads, np.minimum(errors, 0), errors)

    def deciding_heads(self, excess: Floats) -> Indices:
        """For each row and variable: its first head, unless the second finds a worse violation."""
        count = len(self.scored)
        heads = np.tile(np.arange(count), (len(excess), 1))
        twice = self.variable_of_head[count:]
        worse = np.abs(excess[:, count:]) > np.fmax(np.abs(excess[:, twice]), 1)
        heads[:, twice] = np.where(worse, np.arange(count, len(self.heads)), twice)
        return heads

    def _features(self, rows: Floats, airborne: Bools) -> dict[str, Derived]:
        columns = dict(zip(self.inputs, np.ascontiguousarray(rows.T), strict=True))
        if "altitude" in columns:
            columns["altitude"] = pressure_altitude(columns)
        levels = {
            name: Derived(values, (name,))
            for name, values in columns.items()
            if name not in _NO_LEVELS
        }
        if "radio_height" in levels:
            near_ground = np.exp(-np.maximum(columns["radio_height"], 0) / 200)
            levels["radio_height"] = Derived(near_ground, ("radio_height",))
        levels |= self._engine_levels(columns)

        values = np.array([level.values for level in levels.values()]).T
        changes, trends = values - lagged(values, 2), values - trailing_mean(values, TREND_S)
        features = dict(levels)
        for (name, level), change, trend in zip(levels.items(), changes.T, trends.T, strict=True):
            features[f"{name} change"] = Derived(change, level.sources)
            features[f"{name} trend"] = Derived(trend, level.sources)
        if "airspeed" in levels:
            features |= energy_budget(levels)
        return features | derive(columns, airborne)

    def _engine_levels(self, columns: dict[str, Floats]) -> dict[str, Derived]:
        """Each engine's peers and mixture, and the power of all together."""
        levels = {}
        for names in self._engines.values():
            for name in names if len(names) > 1 else ():
                others = [other for other in names if other != name]
                levels[f"{name} peers"] = _consensus(others, columns)
        for pressure in self._engines.get("manifold_pressure", ()):
            sources = tuple(pressure.replace("manifold_pressure", stem) for stem in _MIXTURE_STEMS)
            if set(sources) <= set(columns):
                fuel, *air = (np.maximum(columns[name], 1) for name in sources)
                levels[f"mixture_{pressure[-1]}"] = Derived(np.log(fuel / np.prod(air, 0)), sources)
        if stem := next((stem for stem in _POWER_STEMS if stem in self._engines), None):
            levels["power"] = _consensus(self._engines[stem], columns)
        return levels

    def _first_head(self, name: str) -> Head:
        variable = describe(name)
        if variable.engine is None:
            allowed = (feature for feature in self.features if name not in self._sources[feature])
            return Head(name, "aircraft", tuple(filter(self._describes_aircraft, allowed)))
        if f"{name} peers" not in self.features:
            return self._own_engine_head(name)
        lever = f"pla_{variable.engine}"
        moving = _with_motion(f"{name} peers", lever, f"{lever} peers")
        return Head(name, "peers", ("altitude", "airspeed", *moving))

    def _own_engine_head(self, name: str) -> Head:
        variable = describe(name)
        stems = [stem for stem in self._engines if stem not in (variable.stem, *_SLOW_STEMS)]
        if "manifold_pressure" in self._engines and variable.stem not in _MIXTURE_STEMS:
            stems.append("mixture")
        siblings = _with_motion(*(f"{stem}_{variable.engine}" for stem in stems))
        return Head(name, "own engine", (*_ENGINE_SURROUNDINGS, *siblings))

    def _describes_aircraft(self, feature: str) -> bool:
        base, *motion = feature.split()
        if base in (*DYNAMICS, "power"):
            return motion != ["trend"] or base in ("power", "roll", "vertical_speed")
        return (
            not motion
            and describe(base).engine is None
            and not base.startswith(("fuel_flow", "mixture"))
        )


def _with_motion(*levels: str) -> list[str]:
    return [f"{level}{motion}" for level in levels for motion in ("", " change", " trend")]


def _consensus(names: Sequence[str], columns: dict[str, Floats]) -> Derived:
    """The median. Among three or more, no single engine shows through it."""
    sources = tuple(names) if len(names) < 3 else ()
    ordered = np.array([columns[name] for name in names])
    # `np.sort` is ten times slower on so few engines. This too puts NaN last.
    for one, other in combinations(ordered, 2):
        one[:], other[:] = np.fmin(one, other), np.maximum(one, other)
    lower, upper = ordered[(len(names) - 1) // 2], ordered[len(names) // 2]
    if np.isnan(ordered[-1]).any():
        count, rows = np.maximum(np.isfinite(ordered).sum(axis=0), 1), np.arange(len(lower))
        lower, upper = ordered[(count - 1) // 2, rows], ordered[count // 2, rows]
    return Derived((lower + upper) / 2, sources)
