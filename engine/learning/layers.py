"""Keras layers whose first weights follow from a seed, and from nothing else."""

from random import Random
from typing import Any

from forewarn.engine.learning.backend import keras


class SeededLayers:
    """Left to itself, Keras takes each seed from Python's shared generator.

    Any thread may draw from that in between, as a Dask worker's heartbeat does, so
    `set_random_seed` does not make a network repeatable.
    """

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)

    def seed(self) -> int:
        return self._random.randint(1, 10**9)

    def kernel(self) -> Any:
        return keras.initializers.GlorotUniform(self.seed())

    def dense(self, units: int, activation: str | None = None, *, use_bias: bool = True) -> Any:
        return keras.layers.Dense(units, activation, use_bias, self.kernel())

    def recurrent(self, kind: str, *arguments: int, **options: object) -> Any:
        # Drawn in the order in which each kind draws them, so a seed gives what it does in Keras.
        gated = kind in ("GRU", "LSTM")
        first, second, third = (self.seed() for _ in range(3))
        kernel, recurrent, own = (first, second, third) if gated else (second, third, first)
        return getattr(keras.layers, kind)(
            *arguments,
            kernel_initializer=keras.initializers.GlorotUniform(kernel),
            recurrent_initializer=keras.initializers.Orthogonal(seed=recurrent),
            seed=own,
            **options,
        )
