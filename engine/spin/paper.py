"""The network of Kim, Hamza and Koh (2025): from a state history to the altitude over it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.learning.folders import write_files
from forewarn.engine.learning.inference import Network
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.engine.spin.card import Box, PaperReport
from forewarn.engine.spin.model import PAPER_CHECKSUMS, PAPER_REPORT
from forewarn.engine.spin.own_traces import usable_traces
from forewarn.engine.spin.trace import Trace
from forewarn.engine.spin.window import climb_rate

FOLDS, TEST_SPINS, DURATION_S, INCIPIENT_S = 5, 100, 20.0, 6.0
# The paper gives none of these. Its learning rate of 2e-5 would take hours to get as far.
RECURRENT_UNITS, DENSE_UNITS, DROPOUT = 32, 32, 0.02
EPOCHS, BATCH_SIZE, LEARNING_RATE = 30, 32, 0.004
RATE_HZ = 4  # of the histories: training on all 401 samples takes ten times as long
FEWEST_STEPS = 30  # in an epoch, or a few traces would leave it untrained


@dataclass(frozen=True, eq=False)
class PaperModel:
    report: PaperReport
    network: Network  # from the eight inputs to altitude in feet

    def save(self, folder: Path) -> None:
        report = TypeAdapter(PaperReport).dump_json(self.report)
        files = {PAPER_REPORT: report, "paper_network.tflite": self.network.flatbuffer}
        write_files(folder, files, PAPER_CHECKSUMS)


def build_network(samples: Singles, seed: int) -> Any:
    """`samples` set the standardisation of the inputs and the output."""
    from forewarn.engine.learning.backend import keras
    from forewarn.engine.learning.layers import SeededLayers

    seeded = SeededLayers(seed)
    layers = keras.layers
    mean, spread = samples.mean((0, 1), float), samples.std((0, 1), float) + 1e-6
    stack = [
        keras.Input(samples[..., 1:].shape[1:]),
        layers.Normalization(mean=mean[1:], variance=spread[1:] ** 2),
        seeded.recurrent("SimpleRNN", RECURRENT_UNITS, return_sequences=True),
        seeded.recurrent("SimpleRNN", RECURRENT_UNITS, return_sequences=True),
    ]
    for _ in range(5):
        normalise = layers.BatchNormalization(momentum=0.9)
        stack += [seeded.dense(DENSE_UNITS), normalise, layers.ReLU()]
        stack.append(layers.Dropout(DROPOUT, seed=seeded.seed()))
    restore = layers.Rescaling(float(spread[0]), float(mean[0]))
    return keras.Sequential([*stack, seeded.dense(1), restore])


def train_paper(
    traces: Sequence[Trace], *, seed: int = 0, on_progress: OnProgress = ignore_progress
) -> PaperModel:
    """Each fold is an 80/20 split, and the first gives the model."""
    traces = usable_traces(traces)
    from forewarn.engine.learning.backend import tf
    from forewarn.engine.learning.export import export
    from forewarn.engine.learning.loop import Schedule, Tensor, Trainer

    samples = np.random.default_rng(seed).permutation(_on_one_grid(traces))
    test, pool = np.split(samples, [min(TEST_SPINS, len(samples) // 5)])
    network, spread_ft = build_network(pool, seed), float(pool[..., 0].std()) + 1e-6

    def rmse(batch: Tensor, training: bool) -> Tensor:
        error = network(batch[..., 1:], training=training) - batch[..., :1]
        return tf.sqrt(tf.reduce_mean(tf.square(error / spread_ft)))

    trainer, histories = Trainer(network, rmse, pool), []
    steps = max(math.ceil(0.8 * len(pool) / BATCH_SIZE), FEWEST_STEPS)
    schedule = Schedule(EPOCHS, BATCH_SIZE, LEARNING_RATE, EPOCHS, steps)
    everything = np.arange(len(pool))
    for fold, validation in enumerate(np.array_split(everything, FOLDS)):

        def on_epoch(done: float, *losses: float, fold: int = fold) -> None:
            message = f"Training fold {fold + 1} of {FOLDS}"
            on_progress(Progress((fold + done) / FOLDS, message, *losses))

        training = np.setdiff1d(everything, validation)
        histories.append(trainer.fit(training, validation, schedule, seed, on_epoch))
        if fold == 0:
            exported = export(network)

    folds = tuple(spread_ft * min(history.validation_loss) for history in histories)
    report = PaperReport(
        simulated=all(trace.simulated for trace in traces),
        seed=seed,
        spins=len(pool),
        test_spins=len(test),
        settings={
            "layers": f"2 SimpleRNN of {RECURRENT_UNITS}, 5 dense of {DENSE_UNITS}",
            "dropout": DROPOUT,
            "epochs": EPOCHS,
            "batch size": BATCH_SIZE,
            "peak learning rate": LEARNING_RATE,
        },
        training_loss=tuple(histories[0].training_loss),
        validation_loss=tuple(histories[0].validation_loss),
        validation_rmse_ft=folds[0],
        fold_rmse_ft=folds,
        **_compare(exported(test[..., 1:])[..., 0].astype(float), test, pool),
    )
    return PaperModel(report, exported)


def _on_one_grid(traces: Sequence[Trace]) -> Singles:
    duration_s = min(DURATION_S, *(np.ptp(trace.time_s) for trace in traces))
    elapsed_s = np.arange(math.floor(duration_s * RATE_HZ + 1e-6) + 1) / RATE_HZ
    return np.array([trace.at(elapsed_s) for trace in traces], np.float32)


def _compare(predicted: Floats, test: Singles, pool: Singles) -> dict[str, Any]:
    """The report's figures and plots, on the test spins."""
    true = test[..., 0].astype(float)
    error, early = predicted - true, slice(round(INCIPIENT_S * RATE_HZ) + 1)
    mean_curve = true[:, :1] + (pool[..., 0] - pool[:, :1, 0]).mean(axis=0)
    climb = climb_rate(test[..., 1:]).astype(float)
    integral = true[:, :1] + (np.cumsum(climb, axis=1) - (climb + climb[:, :1]) / 2) / RATE_HZ
    edges = np.histogram_bin_edges([true, predicted], 30)

    def r_squared(estimate: Floats) -> float:
        return float(1 - np.mean((estimate - true)[:, early] ** 2) / true[:, early].var())

    def plain(values: Floats) -> tuple[float, ...]:
        return tuple(values.round(2).ravel().tolist())

    return {
        "rmse_ft": float(np.sqrt(np.mean(error**2))),
        "r_squared": r_squared(predicted),
        "mean_curve_r_squared": r_squared(mean_curve),
        "integral_rmse_ft": float(np.sqrt(np.mean((integral - true) ** 2))),
        "parity_true_ft": plain(true[:, early][:, ::2]),
        "parity_predicted_ft": plain(predicted[:, early][:, ::2]),
        "time_s": plain(np.arange(true.shape[1]) / RATE_HZ),
        "mean_true_ft": plain(true.mean(axis=0)),
        "mean_predicted_ft": plain(predicted.mean(axis=0)),
        "error_mean_ft": plain(error.mean(axis=0)),
        "error_lower_ft": plain(np.quantile(error, 0.025, axis=0)),
        "error_upper_ft": plain(np.quantile(error, 0.975, axis=0)),
        "histogram_edges_ft": plain(edges),
        "histogram_true": tuple(np.histogram(true, edges)[0].tolist()),
        "histogram_predicted": tuple(np.histogram(predicted, edges)[0].tolist()),
        "box_true": Box(*plain(np.quantile(true, np.linspace(0, 1, 5)))),
        "box_predicted": Box(*plain(np.quantile(predicted, np.linspace(0, 1, 5)))),
    }
