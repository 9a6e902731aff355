"""From lessons to a calibrated model, whatever the spins came from."""

import math
from typing import Any

import numpy as np

from forewarn.engine.learning.backend import keras
from forewarn.engine.learning.export import export
from forewarn.engine.learning.loop import Schedule, Trainer
from forewarn.engine.progress import OnProgress, Progress
from forewarn.engine.spin.calibration import calibrate
from forewarn.engine.spin.card import SpinCard
from forewarn.engine.spin.lessons import RECOVERING, Lessons
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.network import build_loss, build_network
from forewarn.engine.spin.trace import ALPHA
from forewarn.engine.spin.window import FEATURES, HISTORY, RANGES

_EPOCHS = 25
_MARGIN = 0.03  # of each range, allowed beyond it


def fit(
    lessons: Lessons, passes: float, seed: int, on_progress: OnProgress, cell: str = "GRU"
) -> SpinModel:
    """The card still lacks the spins' origin and the validation."""
    random = np.random.default_rng(seed)
    spins = int(lessons.spin.max()) + 1
    held_out = min(math.ceil(0.3 * spins), 12_000)
    rank = random.permutation(spins)[lessons.spin]
    training = np.flatnonzero(rank >= held_out)
    validation = np.flatnonzero(rank < held_out // 4)
    calibration = np.flatnonzero((rank >= held_out // 4) & (rank < held_out))

    width, batch_size = (256, 1024) if len(training) > 200_000 else (96, 256)
    steps = math.ceil(passes * len(training) / batch_size / _EPOCHS)
    schedule = Schedule(_EPOCHS, batch_size, 0.004, _EPOCHS, steps, validation_rows=8192)
    sample = lessons.rows[random.permutation(training)[:60_000]]
    network = build_network(sample, width, seed, cell)
    trainer = Trainer(network, build_loss(network, sample), lessons.rows, optimiser=_optimiser())
    history = trainer.fit(
        training,
        validation,
        schedule,
        seed,
        lambda done, *losses: on_progress(Progress(done, "Training", *losses)),
    )

    exported, rows = export(network), lessons.rows[calibration]
    departure = lessons.rows[:, HISTORY] == 0
    low, high = np.quantile(lessons.extremes[~departure], [1e-4, 1 - 1e-4], axis=0)[[0, 1], [0, 1]]
    margin = _MARGIN * (high - low)
    stalled = ~departure & (lessons.rows[:, -1] != RECOVERING)
    card = SpinCard(
        simulated=False,
        trained_on="",
        command="",
        seed=seed,
        spins=spins,
        settings={
            "recurrent layer": f"{cell}, {width // 4} units",
            "weights": network.count_params(),
            "training windows": len(training),
            "steps": steps * _EPOCHS,
            "batch size": batch_size,
            "peak learning rate": schedule.learning_rate,
            "spins for calibration": held_out - held_out // 4,
        },
        ranges={
            name: (round(float(lowest), 2), round(float(highest), 2))
            for name, lowest, highest in zip(RANGES, low - margin, high + margin, strict=True)
        },
        departure_ranges={},
        training_loss=tuple(history.training_loss),
        validation_loss=tuple(history.validation_loss),
        validations=(),
        recoveries=(),
    )
    stall_deg = float(np.quantile(lessons.extremes[stalled, 1, ALPHA], 0.001))
    return SpinModel(card, exported, calibrate(exported(rows[:, :FEATURES]), rows), stall_deg)


def _optimiser() -> Any:
    return keras.optimizers.Muon(
        adam_beta_2=0.99, weight_decay=0.02, exclude_layers=["answers"], global_clipnorm=1.0
    )
