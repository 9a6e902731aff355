"""GRU against LSTM, with and without the kinematic prior, on the same small budget."""

import sys
import time
from dataclasses import replace

import numpy as np
from common import DATA, print_table

from forewarn.engine.learning.loop import Schedule, Trainer
from forewarn.engine.spin.gtm.flying import RATE_HZ
from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.lessons import Lessons, cut_spins
from forewarn.engine.spin.network import Design, build_loss, build_network, build_optimiser
from forewarn.engine.spin.outputs import HORIZONS_S
from forewarn.engine.spin.predict import window_at
from forewarn.engine.spin.simulate import Spins, simulate_all
from forewarn.engine.spin.window import encode

SPINS, TESTED, WIDTH = 5000, 1000, 96
SCHEDULE = Schedule(epochs=5, batch_size=256, learning_rate=0.004, steps_per_epoch=300)
NOW_S, TIMES_S = 2, np.array([6, 20])


def main(seed):
    tables, random = load_tables(DATA / "gtm" / FILE_NAME), np.random.default_rng(seed)
    parts, tests = [], []
    for name in "AB":
        recipe = replace(RECIPES[name], step_s=0.05)
        spins = simulate_all(tables, recipe, TESTED + SPINS, random)
        taught = Spins(spins.samples[TESTED:], spins.recovery_s[TESTED:])
        parts.append(cut_spins(recipe, taught, random, times=4))
        windows = [encode(window_at(trace, NOW_S)[1]) for trace in spins.traces(name)[:TESTED]]
        features, now_ft = map(np.concatenate, zip(*windows, strict=True))
        tests.append((features, spins.samples[:TESTED, TIMES_S * RATE_HZ, 0] - now_ft[:, None]))
    lessons = Lessons.join(parts)
    training, validation = (np.flatnonzero((lessons.spin % 20 == 0) == held) for held in (0, 1))
    sample, rows = lessons.rows[training[::5]], []
    for design in (Design(layer, prior) for layer in ("GRU", "LSTM") for prior in (True, False)):
        network, start = build_network(sample, WIDTH, seed, design), time.process_time()
        loss = build_loss(network, sample)
        trainer = Trainer(network, loss, lessons.rows, optimiser=build_optimiser())
        history = trainer.fit(training, validation, SCHEDULE, seed, lambda *_: None)
        horizons = HORIZONS_S.searchsorted(TIMES_S - NOW_S)
        errors = (network(features).numpy()[:, horizons] - true for features, true in tests)
        rows.append(
            [
                design.recurrent,
                "Yes" if design.kinematic_prior else "No",
                f"{network.count_params():,}",
                f"{history.validation_loss[-1]:.3f}",
                *("{:.1f} / {:.0f}".format(*np.sqrt(np.mean(one**2, axis=0))) for one in errors),
                f"{time.process_time() - start:.0f} s",
            ]
        )
    print_table(["Layer", "Prior", "Weights", "Loss", "Recipe A", "Recipe B", "Training"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
