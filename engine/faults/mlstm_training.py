"""The MLSTM in Keras, and its training on windows with faults planted in them."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.faults.attributes import ATTRIBUTES
from forewarn.engine.faults.differences import WINDOW
from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.mlstm import (
    INPUTS,
    LANE,
    UNITS,
    WEIGHTS,
    Mlstm,
    in_lanes,
    scaled_differences,
)
from forewarn.engine.faults.planting import plant_in_windows
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.export import export
from forewarn.engine.learning.inference import Network
from forewarn.engine.learning.loop import History, OnEpoch, Schedule, Tensor, Trainer

SCHEDULE = Schedule(
    epochs=10, batch_size=16, learning_rate=0.04, steps_per_epoch=100, validation_rows=256
)
_TRAINING_LANES, _VALIDATION_LANES = 128, 16  # for each attribute
# An attribute's weights are those that all share plus its own, which learn more slowly. A few
# flights then teach every attribute what a fault looks like.
_OWN_PACE = 0.3
_ONE_AT_A_TIME = threading.Lock()


class Lstms(keras.layers.Layer):  # type: ignore[misc]
    """From lanes to the log odds for each of their windows."""

    def call(self, lanes: Tensor, training: bool = False) -> Tensor:
        gates = tf.reshape(lanes[:, : 4 * UNITS * INPUTS], (-1, 4 * UNITS, INPUTS))
        head = tf.reshape(lanes[:, 4 * UNITS * INPUTS : WEIGHTS], (-1, 1, UNITS + 1))
        windows = tf.reshape(lanes[:, WEIGHTS:], (-1, WINDOW, LANE))
        one = tf.ones_like(windows[:, :1])

        sizes = tf.abs(windows)
        fine = tf.math.log(sizes + 1e-4) / 3 + 1.5
        views = tf.stack([windows / 2, sizes - 0.5, fine, tf.ones_like(sizes)], axis=2)

        def step(state: tuple[Tensor, Tensor], view: Tensor) -> tuple[Tensor, Tensor]:
            output, cell = state
            inputs = tf.concat([output, view], axis=1)
            admit, keep, show, news = tf.split(tf.sigmoid(gates @ inputs), 4, axis=1)
            # 2σ(x) − 1 is tanh(x / 2), which spares a second kind of activation.
            cell = keep * cell + admit * (2 * news - 1)
            return show * tf.tanh(cell), cell

        state = (tf.tile(0 * one, (1, UNITS, 1)),) * 2
        if training:
            # A loop compiles several times faster, and LiteRT runs the unrolled steps faster.
            state = tf.foldl(step, tf.transpose(views, (1, 0, 2, 3)), state)
        else:
            for view in tf.unstack(views, axis=1):
                state = step(state, view)
        return (head @ tf.concat([state[0], one], axis=1))[:, 0]

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        return shape[0], LANE


class Weights(keras.layers.Layer):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        start = np.random.default_rng(0).normal(0, 0.3, WEIGHTS).astype(np.float32)
        start[: 4 * UNITS * INPUTS].reshape(4, UNITS, INPUTS)[1, :, -1] = 1  # remember, at first
        self._shared = self.add_weight(shape=(WEIGHTS,), initializer=lambda *_, **__: start)
        self._own = self.add_weight(shape=(len(ATTRIBUTES), WEIGHTS), initializer="zeros")
        self.built = True

    def call(self, attributes: Tensor) -> Tensor:
        chosen = tf.one_hot(tf.cast(attributes, tf.int32), len(ATTRIBUTES))
        return self._shared + _OWN_PACE * (chosen @ self._own)


@cache
def _compiled() -> tuple[Any, Trainer, Network]:
    """The graph is the same for every type, so a process compiles and exports it once."""
    weights, lstms = Weights(), Lstms()

    def loss(rows: Tensor, _: bool) -> Tensor:
        lanes = tf.concat([weights(rows[:, 0]), rows[:, 1:-LANE]], axis=1)
        odds = lstms(lanes, training=True)
        return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(rows[:, -LANE:], odds))

    lanes = keras.Input((WEIGHTS + WINDOW * LANE,))
    trainer = Trainer(weights, loss, np.empty(0, np.float32))
    return weights, trainer, export(keras.Model(lanes, lstms(lanes)))


def train_mlstm(
    limits: Sequence[Limits],
    windows: Mapping[str, Sequence[Floats]],
    seed: int,
    on_epoch: OnEpoch,
) -> tuple[Mlstm, History]:
    """`windows` are sound values, by attribute and flight. Its last flight is held out."""
    random = np.random.default_rng(seed)
    training = [
        _rows(one, np.concatenate(windows[one.name][:-1]), _TRAINING_LANES, random)
        for one in limits
    ]
    held_out = [_rows(one, windows[one.name][-1], _VALIDATION_LANES, random) for one in limits]
    rows, count = np.concatenate(training + held_out), sum(map(len, training))
    with _ONE_AT_A_TIME:
        weights, trainer, network = _compiled()
        trainer.use(rows)
        validation = np.resize(random.permutation(len(rows) - count), SCHEDULE.validation_rows)
        history = trainer.fit(np.arange(count), count + validation, SCHEDULE, seed, on_epoch)
        trainer.use(rows[:0].copy())
        learnt = weights(np.arange(len(ATTRIBUTES), dtype=np.float32)).numpy()
    return Mlstm(network, {one.name: learnt[ATTRIBUTES.index(one.name)] for one in limits}), history


def _rows(limits: Limits, sound: Floats, lanes: int, random: np.random.Generator) -> Singles:
    """For each lane: its attribute, its windows and their labels."""
    planted, abnormal = plant_in_windows(random.choice(sound, lanes * LANE), limits, random)
    attribute = np.full((lanes, 1), ATTRIBUTES.index(limits.name))
    parts = attribute, in_lanes(scaled_differences(planted, limits)), abnormal.reshape(lanes, LANE)
    return np.hstack(parts, dtype=np.float32)
