"""The simulated spins that the default model learns from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from forewarn.engine.spin.gtm.recipes import Recipe
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.simulate import Spins, simulate

ALTITUDES_FT = (0.0, 45_000.0)
_LOW = (4000.0, 8000.0)
# Five times as fast as the recipes' step, and within about a foot of it after 20 s.
_STEP_S = 0.05

# No spin test is applied: nobody knows at the stall whether a spin will follow.
MIX = (
    (0.12, Recipe("spinning", (4000, 4000), duration_s=23)),
    (0.04, Recipe("spinning", ALTITUDES_FT, duration_s=30)),
    (0.03, Recipe("spinning", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (0.38, Recipe("stall", _LOW, duration_s=23)),
    (0.06, Recipe("stall", _LOW, recovery_s=(0.5, 22), duration_s=40)),
    (0.12, Recipe("stall", ALTITUDES_FT, duration_s=40)),
    (0.07, Recipe("stall", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
    (0.11, Recipe("upset", ALTITUDES_FT, duration_s=30)),
    (0.07, Recipe("upset", ALTITUDES_FT, recovery_s=(0.5, 22), duration_s=45)),
)


def fly_corpus(
    tables: Tables, spins: int, random: np.random.Generator
) -> Iterator[tuple[Recipe, Spins]]:
    for share, recipe in MIX:
        count = max(1, round(share * spins))
        for batch in simulate(tables, replace(recipe, step_s=_STEP_S), count, random):
            yield recipe, batch
