"""The masked autoencoder in Keras, and its loss."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from forewarn.engine.arrays import Singles
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.loop import Loss, Tensor
from forewarn.engine.precursors.masked.features import Head, Layout
from forewarn.engine.precursors.masked.reconstruction import MISSING

HIDDEN_UNITS = 16
# Heavy tails, so that a fault in a training flight hardly pulls on the fit.
_CENTRE_DEGREES = 4
# Lighter ones for the spread, so that it widens for rare moments such as leaning the mixture.
_SCALE_DEGREES = 30
_DROPPED_ROWS, _DROPPED_VARIABLES = 0.4, 0.12
_DROPPED_FEATURES = 0.01
_INPUT_NOISE = 0.05
_CORRUPTIONS = 4096


class Heads(keras.layers.Layer):  # type: ignore[misc]
    """A small encoder and decoder for each variable, wired to its allowed features alone."""

    def __init__(self, heads: Sequence[Head], features: Sequence[str]) -> None:
        super().__init__()
        slots = max(len(head.features) for head in heads)
        position = {name: index for index, name in enumerate(features)}
        # One past the last feature is a column that is always missing.
        self._wiring = np.full((len(heads), slots), len(features))
        for row, head in zip(self._wiring, heads, strict=True):
            row[: len(head.features)] = [position.get(f, len(features)) for f in head.features]
        families, self._family = np.unique([head.family for head in heads], return_inverse=True)

        def weights(rows: int, columns: int, spread: float) -> Any:
            initialiser = keras.initializers.RandomNormal(stddev=spread) if spread else "zeros"
            return self.add_weight(shape=(len(families), rows, columns), initializer=initialiser)

        # The two extra units are a linear path to the outputs, which extrapolates soberly.
        self._encoder = weights(HIDDEN_UNITS + 2, 2 * slots, 0.3 / np.sqrt(slots))
        self._encoder_bias = weights(HIDDEN_UNITS + 2, 1, 0)
        self._decoder = weights(2, HIDDEN_UNITS, 0.05)
        self.built = True

    def call(self, features: Tensor) -> Tensor:
        """From (features, rows) to (heads, centre and log scale, rows)."""
        missing = tf.cast(features > MISSING / 2, tf.float32)
        both = tf.concat([features * (1 - missing), missing], axis=0)
        both = tf.pad(both, [[0, 1], [0, 0]])
        count = features.shape[0]
        wired = self._wiring < count
        index = np.hstack(
            [np.where(wired, self._wiring + shift, 2 * count) for shift in (0, count)]
        )
        encoder, bias, decoder = (
            tf.gather(weights, self._family.astype(np.int32))
            for weights in (self._encoder, self._encoder_bias, self._decoder)
        )
        code = encoder @ tf.gather(both, index.astype(np.int32)) + bias
        return code[:, :2] + decoder @ tf.nn.relu(code[:, 2:])


def build_network(layout: Layout, seed: int) -> Any:
    keras.utils.set_random_seed(seed)
    features = keras.Input((len(layout.features),))
    by_feature = keras.ops.transpose(features)
    # The views differ in width, and padding all to the widest would waste time.
    groups = [list(heads) for _, heads in groupby(layout.heads, lambda head: head.view)]
    outputs = [Heads(group, layout.features)(by_feature) for group in groups]
    return keras.Model(features, keras.ops.transpose(keras.ops.concatenate(outputs, axis=0)))


def masked_loss(network: Any, layout: Layout, least_scale: Singles) -> Loss:
    """For rows of features followed by targets: the Student-t negative log likelihood."""
    count = len(layout.features)

    def loss(rows: Tensor, _: bool) -> Tensor:
        features, targets = rows[:, :count], rows[:, count:]
        outputs = network(features)
        scale = least_scale + tf.exp(tf.clip_by_value(outputs[:, 1], -8, 3))
        known = tf.cast(targets < MISSING / 2, tf.float32)
        errors = (targets - outputs[:, 0]) * known
        for_centre = _surprise(errors / tf.stop_gradient(scale), _CENTRE_DEGREES)
        for_scale = _surprise(tf.stop_gradient(errors) / scale, _SCALE_DEGREES)
        return tf.reduce_mean((for_centre + for_scale + tf.math.log(scale / least_scale)) * known)

    return loss


def _surprise(standardised: Tensor, degrees: int) -> Tensor:
    return (degrees + 1) / 2 * tf.math.log1p(tf.square(standardised) / degrees)


def corruptions(layout: Layout, seed: int) -> Singles:
    """Rows to add in training: a little noise, and MISSING where a variable is hidden.

    So the network learns to do without any variable.
    """
    random = np.random.default_rng(seed)
    variables, features = layout.shows.shape
    dropped = random.random((_CORRUPTIONS, variables)) < _DROPPED_VARIABLES
    dropped &= random.random((_CORRUPTIONS, 1)) < _DROPPED_ROWS
    hidden = dropped.astype(np.float32) @ layout.shows > 0
    hidden |= random.random((_CORRUPTIONS, features)) < _DROPPED_FEATURES
    added = np.where(hidden, MISSING, random.normal(0, _INPUT_NOISE, hidden.shape))
    return np.pad(added.astype(np.float32), ((0, 0), (0, len(layout.heads))))
