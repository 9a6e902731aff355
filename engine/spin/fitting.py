"""From lessons to a calibrated model, whatever the spins came from."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from forewarn.engine.arrays import Indices, Singles
from forewarn.engine.learning.export import export
from forewarn.engine.learning.loop import History, Schedule, Trainer
from forewarn.engine.progress import OnProgress, Progress
from forewarn.engine.spin.adjustment import adjusted, fit_adjustment
from forewarn.engine.spin.calibration import calibrate
from forewarn.engine.spin.card import SpinCard
from forewarn.engine.spin.lessons import RECOVERING, Lessons
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.network import build_loss, build_network, build_optimiser
from forewarn.engine.spin.outputs import ABOVE, BELOW, CHANGES
from forewarn.engine.spin.trace import ALPHA
from forewarn.engine.spin.window import ESTIMATED, FEATURES, HISTORY, LOG_SPACING, RANGES

_EPOCHS = (5, 25)  # on all lessons alike, then favouring the doubtful
_LEARNING_RATE = 0.004


def fit(
    lessons: Lessons, passes: float, seed: int, on_progress: OnProgress
) -> tuple[SpinModel, Any]:
    """The model and its Keras network. The card lacks the spins' origin and the validation."""
    random = np.random.default_rng(seed)
    spins = int(lessons.spin.max()) + 1
    held_out = min(math.ceil(0.3 * spins), 12_000)
    rank = random.permutation(spins)[lessons.spin]
    training = np.flatnonzero(rank >= held_out)
    validation = np.flatnonzero(rank < held_out // 4)
    calibration = np.flatnonzero((rank >= held_out // 4) & (rank < held_out))

    width, batch_size = (256, 1024) if len(training) > 200_000 else (96, 256)
    steps = math.ceil(passes * len(training) / batch_size / sum(_EPOCHS))
    sample = lessons.rows[random.permutation(training)[:60_000]]
    network = build_network(sample, width, seed)
    loss, history = build_loss(network, sample), History()
    trainer = Trainer(network, loss, lessons.rows, optimiser=build_optimiser())

    def on_epoch(_: float, training_loss: float, validation_loss: float) -> None:
        history.training_loss.append(training_loss)
        history.validation_loss.append(validation_loss)
        done = len(history.training_loss) / sum(_EPOCHS)
        on_progress(Progress(done, "Training", training_loss, validation_loss))

    for epochs in _EPOCHS:
        chosen = (
            _favour_doubtful(network, lessons.rows, training) if history.training_loss else training
        )
        schedule = Schedule(
            epochs, batch_size, _LEARNING_RATE, epochs, steps, validation_rows=16_384
        )
        trainer.fit(chosen, validation, schedule, seed, on_epoch)
        trainer.start_from_here()

    exported, rows = export(network), lessons.rows[calibration]
    departure = lessons.rows[:, HISTORY] == 0
    low, high = np.quantile(lessons.extremes[~departure], [1e-4, 1 - 1e-4], axis=0)[[0, 1], [0, 1]]
    # The fewer the spins, the further the next one of their kind may fall outside them.
    margin = np.clip(6 / spins, 0.03, 0.25) * (high - low)
    stalled = ~departure & (lessons.rows[:, -1] != RECOVERING)
    card = SpinCard(
        simulated=False,
        trained_on="",
        command="",
        seed=seed,
        spins=spins,
        settings={
            "recurrent layer": f"GRU, {width // 4} units",
            "weights": network.count_params(),
            "training windows": len(training),
            "steps": steps * sum(_EPOCHS),
            "batch size": batch_size,
            "peak learning rate": _LEARNING_RATE,
            "spins for calibration": held_out - held_out // 4,
        },
        ranges={
            name: (math.floor(100 * lowest) / 100, math.ceil(100 * highest) / 100)
            for name, lowest, highest in zip(RANGES, low - margin, high + margin, strict=True)
        },
        departure_ranges={},
        training_loss=tuple(history.training_loss),
        validation_loss=tuple(history.validation_loss),
        validations=(),
        recoveries=(),
    )
    stall_deg = float(np.quantile(lessons.extremes[stalled, 1, ALPHA], 0.001))
    widening = calibrate(exported(rows[:, :FEATURES]), rows)
    return SpinModel(card, exported, widening, stall_deg), network


def adjust(model: SpinModel, network: Any, unseen: Lessons) -> SpinModel:
    """Most of the unseen spins teach the adjustment, and the rest calibrate what it answers."""
    seed, spins = model.card.seed, int(unseen.spin.max()) + 1
    rank = np.random.default_rng(seed).permutation(spins)[unseen.spin]
    training, kept = np.flatnonzero(rank >= spins // 5), np.flatnonzero(rank < spins // 5)
    answers = model.answer(unseen.rows)
    whole = adjusted(network, fit_adjustment(answers, unseen.rows, training, kept, seed))
    exported, rows = export(whole), unseen.rows[kept]
    settings = {
        "weights": whole.count_params(),
        "spins for the adjustment": spins - spins // 5,
        "spins for calibration": spins // 5,
    }
    return replace(
        model,
        card=replace(model.card, settings=model.card.settings | settings),
        network=exported,
        widening=calibrate(exported(rows[:, :FEATURES]), rows),
    )


def _favour_doubtful(network: Any, rows: Singles, training: Indices) -> Indices:
    """Repeats the lessons that are doubtful although well recorded.

    They lie near the divide between kinds of spin: a few in a hundred, with most of the error.
    The choice reads only the features, so it biases no forecast.
    """
    clear = (rows[training, HISTORY] > 1.4) & (rows[training, ESTIMATED] == 0)
    clear &= rows[training, LOG_SPACING] < np.quantile(rows[training, LOG_SPACING], 0.5) + 0.01
    if not clear.any():
        return training
    widths = []
    for start in range(0, clear.sum(), 4096):
        outputs = network(rows[training[clear][start : start + 4096], :FEATURES]).numpy()
        widths.append((outputs[:, BELOW] + outputs[:, ABOVE])[:, CHANGES].sum(axis=1))
    doubt, repeats = np.concatenate(widths), np.ones(len(training), np.intp)
    repeats[clear] = np.clip(np.round(doubt / np.median(doubt) / 1.2), 1, 8)
    return np.repeat(training, repeats)
