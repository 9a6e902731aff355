"""The network's inputs, and which of them each variable may be reconstructed from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.variables import describe
from forewarn.engine.precursors.masked.physics import (
    WIND_MEMORY_S,
    Derived,
    dead_reckoned_altitude,
    derive,
    lagged,
    trailing_mean,
)
from forewarn.engine.precursors.masked.tolerances import DYNAMICS, SCORED

HISTORY_ROWS = WIND_MEMORY_S
TREND_S = 20
_DIRECTIONS = ("heading", "track", "drift")
_POWER_STEMS = ("n1", "torque", "manifold_pressure", "rpm", "epr", "fuel_flow")
_SLOW_STEMS = ("oil_temp", "oil_pressure", "cht")
_ENGINE_SURROUNDINGS = ("altitude", "altitude trend", "airspeed", "airspeed trend")


@dataclass(frozen=True)
class Head:
    """The part of the network that reconstructs one variable."""

    variable: str
    family: str  # heads of one family share their weights: `egt` for every engine's EGT
    features: tuple[str, ...]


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
        # Altitude can only be checked against its own past and the climb since.
        unreckoned = () if "vertical_speed" in inputs else ("altitude",)
        self.scored = tuple(name for name in SCORED if name in inputs and name not in unreckoned)
        self.scored_columns = [self.inputs.index(name) for name in self.scored]
        self.heads = tuple(self._head(name) for name in self.scored)
        self.shows = np.array([[name in f.sources for f in probe.values()] for name in inputs])

    def features_of(self, rows: Floats, airborne: Bools) -> Floats:
        return np.array([f.values for f in self._features(rows, airborne).values()]).T

    def anchors_of(self, rows: Floats) -> Floats:
        """What the network's outputs are added to: nothing, but for altitude."""
        anchors = np.zeros((len(rows), len(self.scored)))
        if "altitude" in self.scored:
            columns = dict(zip(self.inputs, rows.T, strict=True))
            anchors[:, self.scored.index("altitude")] = dead_reckoned_altitude(columns)
        return anchors

    def _features(self, rows: Floats, airborne: Bools) -> dict[str, Derived]:
        columns = dict(zip(self.inputs, rows.T, strict=True))
        levels = {
            name: Derived(values, (name,))
            for name, values in columns.items()
            if name not in _DIRECTIONS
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
        return features | derive(columns, airborne)

    def _engine_levels(self, columns: dict[str, Floats]) -> dict[str, Derived]:
        """Each engine's peers, its difference from them, and the power of all together."""
        levels = {}
        for names in self._engines.values():
            for name in names if len(names) > 1 else ():
                others = [other for other in names if other != name]
                peers = _consensus(others, columns)
                levels[f"{name} peers"] = peers
                levels[f"{name} split"] = Derived(
                    columns[name] - peers.values, (name, *peers.sources)
                )
        if stem := next((stem for stem in _POWER_STEMS if stem in self._engines), None):
            levels["power"] = _consensus(self._engines[stem], columns)
        return levels

    def _head(self, name: str) -> Head:
        variable = describe(name)
        if variable.engine is None:
            wanted = [f for f in self.features if self._describes_aircraft(f)]
            if name != "fuel_flow":
                wanted = [f for f in wanted if "fuel_flow" not in self._sources[f]]
            allowed = [feature for feature in wanted if name not in self._sources[feature]]
            return Head(name, name, tuple(allowed))

        wanted = [*_ENGINE_SURROUNDINGS, *_with_motion(f"{name} peers")]
        for stem in self._engines:
            if stem != variable.stem and stem not in _SLOW_STEMS:
                sibling = f"{stem}_{variable.engine}"
                wanted += [*_with_motion(sibling), f"{sibling} split"]
        return Head(name, f"engine {variable.stem}", tuple(wanted))

    def _describes_aircraft(self, feature: str) -> bool:
        base, *motion = feature.split()
        if base in (*DYNAMICS, "power"):
            return motion != ["trend"] or base in ("power", "roll", "vertical_speed")
        return not motion and describe(base).engine is None


def _with_motion(feature: str) -> list[str]:
    return [feature, f"{feature} change", f"{feature} trend"]


def _consensus(names: Sequence[str], columns: dict[str, Floats]) -> Derived:
    """The median. Among three or more, no single engine shows through it."""
    ordered = np.sort([columns[name] for name in names], axis=0)
    count = np.maximum(np.isfinite(ordered).sum(axis=0), 1)
    rows = np.arange(ordered.shape[1])
    middle = (ordered[(count - 1) // 2, rows] + ordered[count // 2, rows]) / 2
    return Derived(middle, tuple(names) if len(names) < 3 else ())
