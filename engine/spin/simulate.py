"""Flies the recipes in batches, and writes them as traces."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.engine.spin.gtm.aerodynamics import Aerodynamics
from forewarn.engine.spin.gtm.flying import RATE_HZ, Plan, fly
from forewarn.engine.spin.gtm.recipes import RECIPES, Recipe, draw, is_spinning
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.trace import Trace, write_trace

# Standard deviations for altitude and the eight inputs.
SENSOR_NOISE = np.array([2.36, 0.06, 0.06, 0.031, 0.033, 0.5, 0.535, 0.474, 0.34])
MAX_SPINS = 1_000_000
# Smaller batches are not worth a process, and larger ones leave the cache.
_SMALLEST_BATCH, _LARGEST_BATCH = 300, 3500


@dataclass(frozen=True, eq=False)
class Spins:
    samples: Singles  # by spin, sample at 20 Hz, and altitude followed by the eight inputs
    recovery_s: Floats  # infinite where no recovery was begun

    def with_noise(self, random: np.random.Generator) -> "Spins":
        noise = SENSOR_NOISE * random.standard_normal(self.samples.shape)
        return Spins((self.samples + noise).astype(np.float32), self.recovery_s)

    def traces(self, name: str, first: int = 1) -> list[Trace]:
        time_s = np.arange(self.samples.shape[1]) / RATE_HZ
        return [
            Trace(
                f"simulated_{name}_{number:05}.csv", time_s, spin[:, 0], spin[:, 1:], simulated=True
            )
            for number, spin in enumerate(self.samples.astype(float), first)
        ]


# Like `map`, and in order: how the caller spreads the batches over its workers.
Spread = Callable[[Callable[[Plan], Spins], list[Plan]], Iterable[Spins]]


def simulate(
    tables: Tables, recipe: Recipe, count: int, random: np.random.Generator, spread: Spread = map
) -> Iterator[Spins]:
    """Batches that add up to `count` spins, which do not depend on how they are spread."""
    if not 1 <= count <= MAX_SPINS:
        raise ForewarnError(f"The number of spins must be from 1 to {MAX_SPINS:,}, not {count:,}.")
    cores = 1 if spread is map else os.cpu_count() or 1
    aerodynamics = Aerodynamics(tables)
    # A fifth of the stall entries fail the spin test, and a second round is slow.
    spare = recipe.must_spin and recipe.entry == "stall"
    while count:
        drawn = math.ceil(1.23 * count + 2 * math.sqrt(count) + 2) if spare else count
        plans = _split(draw(aerodynamics, recipe, drawn, random), cores)
        for spins in spread(partial(_fly, tables, recipe), plans):
            if kept := min(count, len(spins.samples)):
                yield Spins(spins.samples[:kept], spins.recovery_s[:kept])
            count -= kept


def most_batches(spins: int) -> int:
    """How many workers that many spins can keep busy."""
    return max(spins // _SMALLEST_BATCH, 1)


def _split(plan: Plan, cores: int) -> list[Plan]:
    count = len(plan.ramp_s)
    batches = max(math.ceil(count / _LARGEST_BATCH), min(cores, most_batches(count)))
    parts = (plan.state, plan.pro_spin, plan.ramp_s, plan.recovery_s)
    pieces = (np.array_split(part, batches, axis=-1) for part in parts)
    return [Plan(*map(np.ascontiguousarray, batch)) for batch in zip(*pieces, strict=True)]


def _fly(tables: Tables, recipe: Recipe, plan: Plan) -> Spins:
    with np.errstate(all="ignore"):  # a flight that leaves the tables ends in NaN
        samples = fly(Aerodynamics(tables), plan, recipe.duration_s, recipe.step_s)
    kept = is_spinning(samples) if recipe.must_spin else slice(None)
    return Spins(samples[kept], plan.recovery_s[kept])


def simulate_all(
    tables: Tables, recipe: Recipe, count: int, random: np.random.Generator, spread: Spread = map
) -> Spins:
    batches = list(simulate(tables, recipe, count, random, spread))
    return Spins(
        np.concatenate([batch.samples for batch in batches]),
        np.concatenate([batch.recovery_s for batch in batches]),
    )


def _stream(recipe: str, seed: int) -> np.random.Generator:
    if recipe not in RECIPES:
        raise ForewarnError(f"There is no recipe {recipe!r}: choose from {', '.join(RECIPES)}.")
    return np.random.default_rng([seed, ord(recipe)])


def simulate_traces(
    tables: Tables, recipe: str, spins: int, *, seed: int = 0, spread: Spread = map
) -> list[Trace]:
    random = _stream(recipe, seed)
    return simulate_all(tables, RECIPES[recipe], spins, random, spread).traces(recipe)


def write_recipes(
    tables: Tables,
    folder: Path,
    *,
    recipes: str = "ABC",
    spins: int = 2500,
    seed: int = 0,
    noise: bool = False,
    spread: Spread = map,
    on_progress: OnProgress = ignore_progress,
) -> dict[str, Path]:
    """A folder for each recipe, with a file for each spin."""
    streams = {recipe: _stream(recipe, seed) for recipe in recipes.upper()}
    folders = {recipe: folder / recipe for recipe in streams}
    for target in folders.values():
        if target.is_dir() and any(target.iterdir()):
            raise ForewarnError(f"{target} is not empty. Choose another folder.")
    written = 0
    for recipe, random in streams.items():
        message = f"Flying recipe {recipe}"
        on_progress(Progress(written / spins / len(streams) if written else 0, message))
        (sensors,) = random.spawn(1)
        for batch in simulate(tables, RECIPES[recipe], spins, random, spread):
            measured = batch.with_noise(sensors) if noise else batch
            try:
                folders[recipe].mkdir(parents=True, exist_ok=True)
                for trace in measured.traces(recipe, first=written % spins + 1):
                    write_trace(trace, folders[recipe] / trace.source)
            except OSError as error:
                raise ForewarnError(f"{folders[recipe]}: {error.strerror}.") from error
            written += len(batch.samples)
            on_progress(Progress(written / spins / len(streams), message))
    return folders
