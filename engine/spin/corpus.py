"""The simulated spins that the default model learns from."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from forewarn.engine.spin.gtm.recipes import RECIPES, Recipe
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.simulate import Spins, Spread, simulate_all
from forewarn.engine.spin.trace import ROLL_RATE

ALTITUDES_FT = (0.0, 45_000.0)
_LOW = (4000.0, 8000.0)
# An aircraft that flies slower than the GTM moves as the GTM would in denser air.
DENSEST = 6.0
_DENSE = (-78_000.0, 0.0)  # where the atmosphere would be that dense, if it went on down
_NEAR_STALL_KT = (35.0, 65.0)
_PORTION = 14_000
# Five times as fast as the recipes' step, and within about a foot of it after 20 s.
_STEP_S = 0.05

# Parts of the whole. Most skip the spin test: nobody knows at the stall whether a spin will follow.
MIX = (
    (24, Recipe("spinning", (4000, 4000), duration_s=23)),
    (8, Recipe("spinning", ALTITUDES_FT, duration_s=30)),
    (6, Recipe("spinning", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (72, Recipe("stall", _LOW, duration_s=23)),
    (8, Recipe("stall", _LOW, recovery_s=(0.5, 22), duration_s=40)),
    (24, Recipe("stall", ALTITUDES_FT, duration_s=40)),
    (14, Recipe("stall", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (18, Recipe("upset", ALTITUDES_FT, duration_s=30)),
    (12, Recipe("upset", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (6, Recipe("stall", _DENSE, duration_s=30)),
    (4, Recipe("stall", _DENSE, recovery_s=(0.5, 22), duration_s=40)),
    (8, Recipe("upset", _DENSE, duration_s=30, eas_kt=_NEAR_STALL_KT)),
    (6, Recipe("upset", _DENSE, recovery_s=(0.5, 22), duration_s=40, eas_kt=_NEAR_STALL_KT)),
    (50, RECIPES["A"]),
    (50, RECIPES["B"]),
    (14, replace(RECIPES["C"], duration_s=34)),
)


def fly_corpus(
    tables: Tables, spins: int, random: np.random.Generator, spread: Spread = map
) -> Iterator[tuple[Recipe, Spins]]:
    """At the long step a recovery can only begin at a sample, so it is drawn there."""
    mix = [(parts, replace(recipe, step_s=_STEP_S, on_sample=True)) for parts, recipe in MIX]
    return _fly_mix(tables, mix, spins, random, spread)


def fly_for_calibration(
    tables: Tables, spins: int, random: np.random.Generator, spread: Spread = map
) -> Iterator[tuple[Recipe, Spins]]:
    """The same mix at the recipes' own step, so that the intervals hold the long step's error too.

    There are more recoveries, since each teaches little about any one delay. No flight is short,
    so that late moments have their outcome.
    """
    mix = [
        (parts * 3, recipe)
        if recipe.recovery_s
        else (parts, replace(recipe, duration_s=max(recipe.duration_s, 30)))
        for parts, recipe in MIX
    ]
    return _fly_mix(tables, mix, spins, random, spread)


def _fly_mix(
    tables: Tables,
    mix: list[tuple[int, Recipe]],
    spins: int,
    random: np.random.Generator,
    spread: Spread,
) -> Iterator[tuple[Recipe, Spins]]:
    """In portions that do not depend on the workers, so that the model does not either."""
    whole = sum(parts for parts, _ in mix)
    for parts, recipe in mix:
        count = math.ceil(spins * parts / whole)
        for start in range(0, count, _PORTION):
            portion = simulate_all(tables, recipe, min(count - start, _PORTION), random, spread)
            yield recipe, _without_tumbles(portion)


def _without_tumbles(spins: Spins) -> Spins:
    """In the thinnest air a few tumble far off the tables, where extrapolation runs away."""
    kept = np.abs(spins.samples[..., 1 + ROLL_RATE]).max(axis=1) < 1000
    return Spins(spins.samples[kept], spins.recovery_s[kept])
