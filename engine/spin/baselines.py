"""Plain forecasters for the default to beat. Each predicts the change from the altitude now."""

from typing import Any

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.layers import SeededLayers
from forewarn.engine.learning.loop import Schedule, Tensor, Trainer
from forewarn.engine.spin.window import climb_rate

_FEWEST_FOR_MLP = 200


def predict_baselines(
    seen: Singles, changes: Floats, unseen: Singles, ahead_s: Floats, seed: int
) -> dict[str, Floats]:
    """Fitted on the histories `seen` and the `changes` that followed, for those `unseen`."""
    mean, spread = changes.mean(axis=0), changes.std(axis=0) + 1e-6
    known, asked = _flatten(seen), _flatten(unseen)
    centre, scale = known.mean(axis=0), known.std(axis=0) + 1e-3
    known, asked, targets = (
        (known - centre) / scale,
        (asked - centre) / scale,
        (changes - mean) / spread,
    )
    predictions = {
        "Mean curve": np.tile(mean, (len(unseen), 1)),
        "Constant sink": np.outer(climb_rate(unseen[:, -1, 1:]), ahead_s),
        "Ridge": mean + spread * (asked @ _ridge(known, targets)),
    }
    if len(seen) >= _FEWEST_FOR_MLP:
        predictions["MLP"] = mean + spread * np.asarray(_mlp(known, targets, seed)(asked))
    return predictions


def _flatten(histories: Singles) -> Floats:
    values = histories.astype(float)
    values[..., 0] -= histories[:, -1:, 0]
    return np.column_stack([values.reshape(len(values), -1), histories[:, -1, 0]])


def _ridge(features: Floats, targets: Floats) -> Floats:
    """With the penalty that has the least leave-one-out error."""
    left, singular, right = np.linalg.svd(features, full_matrices=False)
    projected = left.T @ targets

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        leverage = left**2 @ kept + 1 / len(features)
        return float(np.mean(((targets - left * kept @ projected) / (1 - leverage[:, None])) ** 2))

    penalty = min(np.logspace(-3, 4, 15), key=left_out_error)
    return np.asarray(right.T * (singular / (singular**2 + penalty)) @ projected)


def _mlp(features: Floats, targets: Floats, seed: int) -> Any:
    seeded = SeededLayers(seed)
    inputs = features.shape[1]
    hidden = [seeded.dense(64, "relu") for _ in range(2)]
    network = keras.Sequential([keras.Input((inputs,)), *hidden, seeded.dense(targets.shape[1])])

    def squared_error(rows: Tensor, training: bool) -> Tensor:
        return tf.reduce_mean(tf.square(network(rows[:, :inputs]) - rows[:, inputs:]))

    trainer = Trainer(network, squared_error, np.hstack([features, targets], dtype=np.float32))
    validation, training = np.split(np.arange(len(features)), [len(features) // 10])
    trainer.fit(training, validation, Schedule(150, 64, 0.002, 50), seed, lambda *_: None)
    return network
