"""A few simulated spins that come with the package, to try the forecaster on."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.model import SHIPPED
from forewarn.engine.spin.simulate import Spins, simulate_all
from forewarn.engine.spin.trace import Trace

_FILE_NAME = "examples.npz"
_STALL = replace(RECIPES["B"], duration_s=30)
_EXAMPLES = {
    "stall": (
        "Stall into a spin",
        "Stick back and rudder over from 5,000 ft, and held (recipe B).",
        replace(_STALL, altitude_ft=(5000, 5000)),
    ),
    "steep": (
        "Steep spin",
        "Already spinning left at 4,000 ft, as in the paper (recipe A).",
        replace(RECIPES["A"], duration_s=28),
    ),
    "recovery": (
        "Spin and recovery",
        "Opposite rudder at 8 s, then a gentle pull-out (recipe C).",
        replace(RECIPES["C"], altitude_ft=(4000, 4000), recovery_s=(8, 8), duration_s=22),
    ),
    "low": (
        "Low stall",
        "From 3,200 ft, with little time to recover above 2,000 ft (recipe B).",
        replace(_STALL, altitude_ft=(3200, 3200)),
    ),
    "cruise": (
        "Stall at cruising height",
        "From 35,000 ft, where thin air makes the fall faster (recipe B).",
        replace(_STALL, altitude_ft=(35_000, 35_000)),
    ),
}


@dataclass(frozen=True, eq=False)
class Example:
    key: str
    title: str
    description: str
    trace: Trace


@cache
def list_examples() -> tuple[Example, ...]:
    with np.load(SHIPPED / _FILE_NAME, allow_pickle=False) as stored:
        return tuple(
            Example(key, title, text, Spins(stored[key], np.array([np.inf])).traces(key)[0])
            for key, (title, text, _) in _EXAMPLES.items()
        )


def write_examples(tables: Tables, folder: Path) -> None:
    """Each is the first spin drawn, not one picked for its forecast."""
    random = np.random.default_rng(0)
    flown = {
        key: simulate_all(tables, recipe, 1, random).samples
        for key, (*_, recipe) in _EXAMPLES.items()
    }
    np.savez_compressed(folder / _FILE_NAME, allow_pickle=False, **flown)
