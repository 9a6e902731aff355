"""The paper's comparison: one ConvLSTM over two-channel windows of attribute pairs.

It has an output for every attribute. Importing this loads TensorFlow.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.faults.differences import WINDOW
from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.mlstm import scaled_differences
from forewarn.engine.faults.planting import plant_in_windows
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.layers import SeededLayers
from forewarn.engine.learning.loop import Schedule, Tensor, Trainer

FILTERS = 8
SCHEDULE = Schedule(
    epochs=8, batch_size=16, learning_rate=0.03, steps_per_epoch=100, validation_rows=256
)
_ROWS = 6000
_BATCH = 512


class ConvLstm:
    def __init__(self, limits: Sequence[Limits], windows: Mapping[str, Floats], seed: int) -> None:
        """Trains it. `windows` are sound values of each attribute, up to the same moments."""
        self._limits = limits
        self._width = len(limits) + len(limits) % 2
        random = np.random.default_rng(seed)
        moments = random.integers(len(windows[limits[0].name]), size=_ROWS)
        planted, abnormal = {}, np.zeros((_ROWS, self._width), np.float32)
        for column, one in enumerate(limits):
            sound = windows[one.name][moments]
            planted[one.name], abnormal[:, column] = plant_in_windows(sound, one, random)
        network = _build(self._width // 2, seed)

        def loss(rows: Tensor, _: bool) -> Tensor:
            labels, odds = rows[:, -self._width :], network(rows[:, : -self._width])
            return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, odds))

        order = np.arange(_ROWS)
        trainer = Trainer(network, loss, np.hstack((self._inputs(planted), abnormal)))
        trainer.fit(order[_BATCH:], order[:_BATCH], SCHEDULE, seed, lambda *_: None)
        self._predict = tf.function(network, reduce_retracing=True, autograph=False)

    def __call__(self, windows: Mapping[str, Floats]) -> dict[str, Singles]:
        """The log odds that each attribute's newest point is abnormal."""
        rows = self._inputs(windows)
        batches = (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))
        odds = np.concatenate([self._predict(tf.constant(batch)) for batch in batches])
        return {one.name: odds[:, column] for column, one in enumerate(self._limits)}

    def _inputs(self, windows: Mapping[str, Floats]) -> Singles:
        count = len(windows[self._limits[0].name])
        rows = np.zeros((count, WINDOW, self._width), np.float32)
        for column, one in enumerate(self._limits):
            rows[:, :, column] = np.nan_to_num(scaled_differences(windows[one.name], one))
        return rows.reshape(count, -1)


def _build(pairs: int, seed: int) -> Any:
    seeded = SeededLayers(seed)
    rows = keras.Input((WINDOW * pairs * 2,))
    windows = keras.layers.Reshape((WINDOW, pairs, 2))(rows)
    states = seeded.recurrent("ConvLSTM1D", FILTERS, 3, padding="same")(windows)
    odds = keras.layers.EinsumDense(
        "bpf,pfc->bpc", (pairs, 2), bias_axes="pc", kernel_initializer=seeded.kernel()
    )(states)
    return keras.Model(rows, keras.layers.Flatten()(odds))
