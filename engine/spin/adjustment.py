"""A small network, after the forecaster, that makes its intervals hold for each kind of window.

One widening for a whole group is right on average, but too wide for some of its spins and too
narrow for others. This learns each window's own, on spins that the forecaster never saw.
"""

import math
from typing import Any

import numpy as np

from forewarn.engine.arrays import Indices, Singles
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.layers import SeededLayers
from forewarn.engine.learning.loop import Schedule, Tensor, Trainer
from forewarn.engine.spin.calibration import COVERAGE
from forewarn.engine.spin.network import build_optimiser
from forewarn.engine.spin.outputs import ABOVE, BELOW, IMPORTANCE, LOGITS, MEAN, TARGETS
from forewarn.engine.spin.window import FEATURES, POINTS, SERIES

# The state now, and the summaries: history, spacing and the noise of each signal among them.
SEEN = slice((POINTS - 1) * SERIES, FEATURES)
_FACTS = SEEN.stop - SEEN.start
_WIDTH, _EPOCHS, _PASSES, _BATCH_SIZE, _LEARNING_RATE = 128, 10, 7, 512, 0.004


def fit_adjustment(
    answers: Singles, rows: Singles, training: Indices, validation: Indices, seed: int
) -> Any:
    """A network from the features in `SEEN` and the forecaster's answers to better answers."""
    given = np.hstack([rows[:, SEEN], answers])
    network, columns = build_adjustment(given[training], seed), given.shape[1]

    def loss(batch: Tensor, training: bool) -> Tensor:
        before, after = batch[:, _FACTS:columns], network(batch[:, :columns], training=training)
        known = tf.math.is_finite(batch[:, columns:])
        error = tf.where(known, batch[:, columns:] - after[:, MEAN], 0.0)
        # In units of each interval's own width, so that the narrow count as much as the wide.
        width = before[:, BELOW] + before[:, ABOVE]
        error, below, above = error / width, after[:, BELOW] / width, after[:, ABOVE] / width
        fixed = tf.stop_gradient(error)
        missed = tf.nn.relu(fixed - above) + tf.nn.relu(-fixed - below)
        score = below + above + 2 / (1 - COVERAGE) * missed
        centring = 4 * tf.sqrt(1 + tf.square(error))
        return tf.reduce_mean(tf.where(known, score + centring, 0.0) * IMPORTANCE)

    optimiser = build_optimiser()
    lessons = np.hstack([given, rows[:, FEATURES:-1]])
    steps = math.ceil(_PASSES * len(training) / _BATCH_SIZE / _EPOCHS)
    schedule = Schedule(_EPOCHS, _BATCH_SIZE, _LEARNING_RATE, _EPOCHS, steps)
    Trainer(network, loss, lessons, optimiser=optimiser).fit(
        training, validation, schedule, seed, lambda *_: None
    )
    return network


def adjusted(forecaster: Any, adjustment: Any) -> Any:
    """The two as one network."""
    features = keras.Input((FEATURES,))
    given = keras.layers.Concatenate()([features[:, SEEN], forecaster(features)])
    return keras.Model(features, adjustment(given))


def build_adjustment(sample: Singles, seed: int) -> Any:
    """A sample of what it will be given sets the scaling."""
    seeded = SeededLayers(seed)
    layers, ops = keras.layers, keras.ops
    given = keras.Input(sample.shape[1:])
    facts, answers = given[:, :_FACTS], given[:, _FACTS:]
    mean, below, above, logits = (answers[:, part] for part in (MEAN, BELOW, ABOVE, LOGITS))
    read = layers.Concatenate()([facts, mean, ops.log(below), ops.log(above), logits])
    values = keras.Model(given, read)(sample[:: 1 + len(sample) // 50_000]).numpy()
    hidden = (read - values.mean(axis=0)) * (1 / np.maximum(values.std(axis=0), 1e-3))
    for _ in range(2):
        hidden = seeded.dense(_WIDTH, "silu")(hidden)
    # It starts as no change, and no window can move an answer without bound.
    change = layers.Dense(3 * TARGETS, "tanh", kernel_initializer="zeros", name="answers")(hidden)
    parts = [
        mean + 0.4 * change[:, MEAN] * (below + above),
        below * ops.exp(2.5 * change[:, BELOW]),
        above * ops.exp(2.5 * change[:, ABOVE]),
    ]
    return keras.Model(given, layers.Concatenate()([*parts, logits]))
