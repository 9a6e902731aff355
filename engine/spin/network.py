"""The forecaster in Keras: a recurrent network that corrects a kinematic prior."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.layers import SeededLayers
from forewarn.engine.learning.loop import Loss, Tensor
from forewarn.engine.spin.forecast import STAGES
from forewarn.engine.spin.outputs import ABOVE, BELOW, IMPORTANCE, LOGITS, MEAN, TARGETS
from forewarn.engine.spin.window import FEATURES, KINEMATIC, POINTS, SERIES

# The recurrent layer takes 0.3 s a step: as much is seen, in a sixth of the steps.
_STEPS = 7
_SPLIT = POINTS * SERIES
_LEAST_ROOM_FT = 0.03


@dataclass(frozen=True)
class Design:
    recurrent: Literal["GRU", "LSTM"]
    kinematic_prior: bool  # without it, the network corrects the mean curve


CHOSEN = Design("GRU", kinematic_prior=True)  # `bench/spin_designs.py` compares the others


def fit_prior(rows: Singles) -> tuple[Floats, Floats]:
    """Each target as a line in climb rate, speed and density, and the scatter about that line."""
    basis = np.column_stack([rows[:, _SPLIT : _SPLIT + KINEMATIC], np.ones(len(rows))])
    lines, scatter = np.zeros((KINEMATIC + 1, TARGETS)), np.ones(TARGETS)
    for target, values in enumerate(rows[:, FEATURES:-1].T):
        if (known := np.isfinite(values)).any():
            lines[:, target] = np.linalg.lstsq(basis[known], values[known], rcond=1e-5)[0]
            scatter[target] = max(np.std(values[known] - basis[known] @ lines[:, target]), 0.5)
    return lines, scatter


def build_network(rows: Singles, width: int, seed: int, design: Design = CHOSEN) -> Any:
    """`rows` are a sample of the lessons, which sets the scaling and the prior."""
    seeded = SeededLayers(seed)
    layers, ops = keras.layers, keras.ops
    lines, scatter = (part.astype(np.float32) for part in fit_prior(rows))
    if not design.kinematic_prior:
        lines[-1] += rows[:, _SPLIT : _SPLIT + KINEMATIC].mean(axis=0) @ lines[:-1]
        lines[:-1] = 0
    by_series = rows[:, :_SPLIT].reshape(-1, SERIES).astype(float)
    centre, spread = (
        np.append(np.tile(measure(by_series, 0), POINTS), measure(rows[:, _SPLIT:FEATURES], 0))
        for measure in (np.mean, np.std)
    )
    # What did not vary in training has taught nothing, so it is hidden.
    gain = np.where(spread > 1e-3, 1 / np.maximum(spread, 1e-3), 0)

    features = keras.Input((FEATURES,))
    scaled = (features - centre.astype(np.float32)) * gain.astype(np.float32)
    summaries = scaled[:, _SPLIT:]
    steps = layers.Reshape((_STEPS, _SPLIT // _STEPS))(scaled[:, :_SPLIT])
    context = ops.expand_dims(seeded.dense(width * 3 // 8)(summaries), 1)
    steps = ops.silu(seeded.dense(width * 3 // 8)(steps) + context)
    memory = seeded.recurrent(design.recurrent, width // 4, unroll=True)(steps)
    hidden = seeded.dense(width * 3 // 4)(layers.Concatenate()([memory, steps[:, -1], summaries]))
    for _ in range(3):
        inner = seeded.dense(width * 3 // 4, "silu")(hidden)
        hidden = hidden + layers.Dense(width * 3 // 4, kernel_initializer="zeros")(inner)
    raw = layers.Dense(3 * TARGETS + len(STAGES), kernel_initializer="zeros", name="answers")(
        hidden
    )

    prior = ops.matmul(features[:, _SPLIT : _SPLIT + KINEMATIC], lines[:-1]) + lines[-1]
    room = [ops.softplus(raw[:, side]) * scatter + _LEAST_ROOM_FT for side in (BELOW, ABOVE)]
    outputs = layers.Concatenate()([prior + raw[:, MEAN] * scatter, *room, raw[:, LOGITS]])
    return keras.Model(features, outputs)


def build_loss(network: Any, rows: Singles) -> Loss:
    """Squared error for the means, pinball loss for the bounds, cross-entropy for the stage."""
    scatter = fit_prior(rows)[1].astype(np.float32)

    def loss(batch: Tensor, training: bool) -> Tensor:
        outputs = network(batch[:, :FEATURES], training=training)
        known = tf.math.is_finite(batch[:, FEATURES:-1])
        error = (tf.where(known, batch[:, FEATURES:-1], 0.0) - outputs[:, MEAN]) / scatter
        below, above = outputs[:, BELOW] / scatter, outputs[:, ABOVE] / scatter
        fixed = tf.stop_gradient(error)
        # The interval score, whose least is at the 2.5% and 97.5% points.
        score = below + above + 40 * (tf.nn.relu(fixed - above) + tf.nn.relu(-fixed - below))
        # Weighting by the model's own doubt keeps what cannot be known from drowning what can.
        doubt = tf.stop_gradient(below + above) + 0.05
        each = 4 * tf.square(error) / doubt + 0.1 * score / tf.sqrt(doubt) if training else score
        stage = tf.one_hot(tf.cast(batch[:, -1], tf.int32), len(STAGES))
        naming = tf.nn.softmax_cross_entropy_with_logits(stage, outputs[:, LOGITS])
        return tf.reduce_mean(tf.where(known, each, 0.0) * IMPORTANCE + 0.05 * naming[:, None])

    return loss


def build_optimiser() -> Any:
    return keras.optimizers.Muon(
        adam_beta_2=0.99, weight_decay=0.02, exclude_layers=["answers"], global_clipnorm=1.0
    )
