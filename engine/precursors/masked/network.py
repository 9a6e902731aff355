"""The masked autoencoder in Keras, and its loss."""

from collections.abc import Sequence
from itertools import cycle, groupby
from typing import Any

import numpy as np

from forewarn.engine.arrays import Singles
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.layers import SeededLayers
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
_RECTIFIER = np.array([[-1e30]] * 2 + [[0]] * HIDDEN_UNITS, np.float32)  # spares the linear path


class Heads(keras.layers.Layer):  # type: ignore[misc]
    """A small encoder and decoder for each variable, wired to its allowed features alone."""

    def __init__(
        self, heads: Sequence[Head], features: Sequence[str], seeded: SeededLayers
    ) -> None:
        super().__init__()
        families, family = np.unique([head.family for head in heads], return_inverse=True)
        self._family = family.astype(np.int32)
        slots = max(len(head.features) for head in heads)
        if len(families) == len(heads):
            # Heads that share no weights read much the same, so one masked product serves all.
            read = [[name for name in features if any(name in head.features for head in heads)]]
            allowed = [[name in head.features for name in read[0]] for head in heads]
        else:
            read = [[*head.features, *[""] * (slots - len(head.features))] for head in heads]
            allowed = [[name in features for name in names] for names in read]
        position = {name: index for index, name in enumerate(features)}
        values = np.array([[position.get(name, 0) for name in names] for names in read], np.int32)
        constant = np.full((len(read), 1), 2 * len(features), np.int32)
        self._wiring = np.hstack((values, values + len(features), constant))  # rows of `Signals`
        self._mask = np.hstack((allowed, allowed, np.ones((len(heads), 1))), dtype="f4")[:, None]

        def draw(rows: int, columns: int, spread: float) -> Singles:
            initialiser = keras.initializers.RandomNormal(stddev=spread, seed=seeded.seed())
            return np.asarray(initialiser((len(families), rows, columns)))

        # The two extra units are a linear path to the outputs, which extrapolates soberly.
        drawn = draw(2 + HIDDEN_UNITS, 2 * slots, 0.3 / np.sqrt(slots))
        # Drawn for each head's own features, so a seed gives one model however they are laid out.
        encoder = np.zeros((*drawn.shape[:2], self._wiring.shape[1]), np.float32)
        for head, own, names in zip(heads, family, cycle(read)):
            for slot, name in enumerate(head.features):
                if name in names:
                    encoder[own, :, names.index(name) : -1 : len(names)] = drawn[
                        own, :, slot::slots
                    ]
        self._encoder, self._decoder = (
            self.add_weight(shape=start.shape, initializer=keras.initializers.Constant(start))
            for start in (encoder, draw(2, HIDDEN_UNITS, 0.05))
        )
        self.built = True

    def call(self, signals: Tensor) -> Tensor:
        """From (signals, rows) to (heads, centre and log scale, rows)."""
        # Gathered, so that Adam weighs each engine's gradient apart, and not their sum.
        encoder, decoder = (tf.gather(w, self._family) for w in (self._encoder, self._decoder))
        encoder *= self._mask
        if len(self._wiring) == 1:
            code = tf.reshape(encoder, (-1, encoder.shape[2])) @ tf.gather(signals, self._wiring[0])
            code = tf.reshape(code, (*encoder.shape[:2], -1))
        else:
            code = encoder @ tf.gather(signals, self._wiring)
        linear = tf.eye(2, batch_shape=[len(self._family)])
        return tf.concat([linear, decoder], axis=2) @ tf.maximum(code, _RECTIFIER)


class Signals(keras.layers.Layer):  # type: ignore[misc]
    def call(self, features: Tensor) -> Tensor:
        """A row for each feature's value, for whether each is missing, and for a constant."""
        values = tf.transpose(features)
        missing = tf.cast(values > MISSING / 2, tf.float32)
        return tf.concat([values * (1 - missing), missing, tf.ones_like(values[:1])], axis=0)


def build_network(layout: Layout, seed: int) -> Any:
    seeded = SeededLayers(seed)
    features = keras.Input((len(layout.features),))
    signals = Signals()(features)
    # The views differ in width, and padding all to the widest would waste time.
    groups = [list(heads) for _, heads in groupby(layout.heads, lambda head: head.view)]
    outputs = [Heads(group, layout.features, seeded)(signals) for group in groups]
    return keras.Model(features, keras.ops.transpose(keras.ops.concatenate(outputs, axis=0)))


def masked_loss(network: Any, layout: Layout, least_scale: Singles) -> Loss:
    """For rows of features followed by targets: the Student-t negative log likelihood."""
    count, least_scale = len(layout.features), least_scale[:, None]

    def loss(rows: Tensor, _: bool) -> Tensor:
        targets, outputs = tf.transpose(rows[:, count:]), tf.transpose(network(rows[:, :count]))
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
