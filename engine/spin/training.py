"""Trains the default forecaster on simulated spins, or one like it on a user's own."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of
from forewarn.engine.spin.card import RecoveryValidation, Validation
from forewarn.engine.spin.corpus import ALTITUDES_FT, DENSEST, fly_corpus, fly_for_calibration
from forewarn.engine.spin.gtm.recipes import UPSET_EAS_KT
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.lessons import Lessons, cut_spins
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.own_traces import cut_traces, usable_traces
from forewarn.engine.spin.simulate import Spread
from forewarn.engine.spin.stall_speed import MODEL_STALL_DEG
from forewarn.engine.spin.trace import Trace

DEFAULT_SPINS = 300_000
FEWEST_SPINS, MOST_SPINS = 1000, 400_000  # the lessons take about 35 kB of memory a spin
PASSES = 7
TEST_SPINS = 1000
_REAL_AIR = {"altitude_ft": (-4000.0, 46_000.0), "density_ratio": (0.17, 1.3)}
# Separate streams of random numbers keep the test spins apart from those of training.
_FLYING, _CUTTING, _CALIBRATING, _TESTING = 1, 2, 4, 6


def train_default(
    tables: Tables,
    *,
    spins: int = DEFAULT_SPINS,
    seed: int = 0,
    spread: Spread = map,
    on_progress: OnProgress = ignore_progress,
) -> SpinModel:
    if not FEWEST_SPINS <= spins <= MOST_SPINS:
        raise ForewarnError(
            f"Training takes from {FEWEST_SPINS:,} to {MOST_SPINS:,} spins, not {spins:,}."
        )
    from forewarn.engine.spin.fitting import adjust, fit

    lessons = simulate_lessons(tables, spins, seed, spread, part_of(on_progress, 0, 0.3))
    model, network = fit(lessons, PASSES, seed, part_of(on_progress, 0.3, 0.65))
    del lessons  # gigabytes
    # Many lessons end before the stall, so they do not show its angle.
    model = replace(model, stall_deg=MODEL_STALL_DEG)
    on_progress(Progress(0.65, "Calibrating the intervals"))
    model = adjust(model, network, _unseen_lessons(tables, spins // 10, seed, spread))
    return _describe(model, tables, spins, spread, part_of(on_progress, 0.9, 1))


def simulate_lessons(
    tables: Tables, spins: int, seed: int, spread: Spread, on_progress: OnProgress
) -> Lessons:
    flying, cutting = (np.random.default_rng([seed, stream]) for stream in (_FLYING, _CUTTING))
    parts, flown = [], 0
    on_progress(Progress(0, "Flying spins"))
    for recipe, batch in fly_corpus(tables, spins, flying, spread):
        parts.append(cut_spins(recipe, batch, cutting))
        flown += len(batch.samples)
        on_progress(Progress(min(flown / spins, 1), "Flying spins"))
    return Lessons.join(parts)


def _unseen_lessons(tables: Tables, spins: int, seed: int, spread: Spread) -> Lessons:
    """These are slow to fly, so each is cut several times."""
    random = np.random.default_rng([seed, _CALIBRATING])
    flown = fly_for_calibration(tables, max(spins, FEWEST_SPINS), random, spread)
    return Lessons.join([cut_spins(recipe, batch, random, times=6) for recipe, batch in flown])


def _describe(
    model: SpinModel, tables: Tables, spins: int, spread: Spread, on_progress: OnProgress
) -> SpinModel:
    from forewarn.engine.spin.validation import validate_recipes

    seed, results = model.card.seed, []
    testing = np.random.default_rng([seed, _TESTING])
    for result in validate_recipes(model, tables, min(TEST_SPINS, spins // 20), testing, spread):
        results.append(result)
        on_progress(Progress(len(results) / 10, "Testing on new spins"))
    # A trace's own air must be real, whatever denser air stood for slower aircraft.
    ranges = model.card.ranges | _REAL_AIR
    card = replace(
        model.card,
        ranges=ranges,
        densest=DENSEST,
        simulated=True,
        trained_on=(
            "Simulated stalls, spins and recoveries of NASA's Generic Transport Model T2, "
            f"a 5.5% scale twin-jet airliner, from sea level to {ALTITUDES_FT[1]:,.0f} ft"
        ),
        command=f"forewarn spin train --tables FILE --output FOLDER --spins {spins} --seed {seed}",
        departure_ranges={"altitude_ft": (-1500, ALTITUDES_FT[1]), "eas_kt": UPSET_EAS_KT},
        validations=tuple(result for result in results if isinstance(result, Validation)),
        recoveries=tuple(result for result in results if isinstance(result, RecoveryValidation)),
    )
    return replace(model, card=card)


def train_on_traces(
    traces: Sequence[Trace], *, seed: int = 0, on_progress: OnProgress = ignore_progress
) -> SpinModel:
    """Each trace is one spin from its start. A fifth of them are kept for the card's test."""
    random = np.random.default_rng(seed)
    usable = usable_traces(traces)
    from forewarn.engine.spin.fitting import fit
    from forewarn.engine.spin.validation import NOW_S, TIMES_S, validate

    shuffled = [usable[index] for index in random.permutation(len(usable))]
    tested = min(math.ceil(len(shuffled) / 5), TEST_SPINS)
    on_progress(Progress(0, "Cutting the spins into windows"))
    lessons = cut_traces(shuffled[tested:], random)
    model, _ = fit(lessons, 2 * PASSES, seed, part_of(on_progress, 0.1, 0.9))

    on_progress(Progress(0.9, "Testing on the spins kept back"))
    end_s = min(NOW_S + model.horizon_s, *(np.ptp(trace.time_s) for trace in shuffled))
    times_s = TIMES_S[end_s + 1e-6 >= TIMES_S]
    result = validate(model, "Spins kept back", shuffled, shuffled, tested, times_s)
    card = replace(
        model.card,
        trained_on=f"{len(shuffled) - tested:,} traces given by the user",
        command=f"forewarn spin train TRACES --output FOLDER --seed {seed}",
        validations=(result,) if result else (),
    )
    return replace(model, card=card)
