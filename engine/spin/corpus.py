"""The simulated spins that the default model learns from."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from forewarn.engine.spin.gtm.recipes import RECIPES, Recipe
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.simulate import Spins, simulate
from forewarn.engine.spin.trace import ROLL_RATE

ALTITUDES_FT = (0.0, 45_000.0)
_LOW = (4000.0, 8000.0)
# Five times as fast as the recipes' step, and within about a foot of it after 20 s.
_STEP_S = 0.05

# Parts of the whole. Most skip the spin test: nobody knows at the stall whether a spin will follow.
MIX = (
    (24, Recipe("spinning", (4000, 4000), duration_s=23)),
    (8, Recipe("spinning", ALTITUDES_FT, duration_s=30)),
    (6, Recipe("spinning", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (76, Recipe("stall", _LOW, duration_s=23)),
    (12, Recipe("stall", _LOW, recovery_s=(0.5, 22), duration_s=40)),
    (24, Recipe("stall", ALTITUDES_FT, duration_s=40)),
    (14, Recipe("stall", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (22, Recipe("upset", ALTITUDES_FT, duration_s=30)),
    (14, Recipe("upset", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (50, RECIPES["A"]),
    (50, RECIPES["B"]),
)


def fly_corpus(
    tables: Tables, spins: int, random: np.random.Generator
) -> Iterator[tuple[Recipe, Spins]]:
    whole = sum(parts for parts, _ in MIX)
    for parts, recipe in MIX:
        count = round(spins * parts / whole)
        for batch in simulate(tables, replace(recipe, step_s=_STEP_S), count, random):
            yield recipe, _without_tumbles(batch)


def fly_for_calibration(
    tables: Tables, spins: int, random: np.random.Generator
) -> Iterator[tuple[Recipe, Spins]]:
    """The same mix at the recipes' own step, so that the intervals hold the long step's error too.

    There are more recoveries, since each teaches little about any one delay.
    """
    weights = [parts * (4 if recipe.recovery_s else 1) for parts, recipe in MIX]
    for weight, (_, recipe) in zip(weights, MIX, strict=True):
        count = math.ceil(spins * weight / sum(weights))
        for batch in simulate(tables, replace(recipe, on_sample=True), count, random):
            yield recipe, _without_tumbles(batch)


def _without_tumbles(spins: Spins) -> Spins:
    """In the thinnest air a few tumble far off the tables, where extrapolation runs away."""
    kept = np.abs(spins.samples[..., 1 + ROLL_RATE]).max(axis=1) < 1000
    return Spins(spins.samples[kept], spins.recovery_s[kept])
