"""The training loop: each epoch is one compiled call, where `fit` would make one per batch."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from forewarn.engine.arrays import Floats, Indices, Singles
from forewarn.engine.errors import ForewarnError
from forewarn.engine.learning.backend import keras, tf

Tensor = Any
Loss = Callable[[Tensor, bool], Tensor]  # of a batch of rows, and whether it is training
OnEpoch = Callable[[float, float, float], None]  # fraction done, training and validation loss


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float  # the peak of a cosine schedule
    # Epochs without a better validation loss before going back to the best. None: keep the last.
    patience: int | None = None
    steps_per_epoch: int | None = None  # None: one pass over the rows
    validation_rows: int = 32_768  # a sample of this many stands for any more

    def rate_at(self, done: Floats) -> Singles:
        warm_up = np.minimum(1, 0.05 + done / 0.03)
        decay = 0.005 + 0.995 * (1 + np.cos(np.pi * done)) / 2
        return np.asarray(self.learning_rate * warm_up * decay, np.float32)


@dataclass
class History:
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return int(np.nanargmin(self.validation_loss))


class Trainer:
    """Trains one network, by default with Adam, as often as wanted from the same start."""

    def __init__(
        self,
        network: Any,
        loss: Loss,
        rows: Singles,
        noise: Singles | None = None,
        optimiser: Any = None,
    ) -> None:
        """Each training row has a random row of `noise` added to it."""
        self._network = network
        self._loss = loss
        self._rows, self._noise = rows, noise
        self._initial_weights = network.get_weights()
        self._optimiser = optimiser or keras.optimizers.Adam(beta_2=0.99)
        self._optimiser.build(network.trainable_variables)
        self._train = tf.function(self._train_on, jit_compile=True, autograph=False)
        self._validate = tf.function(self._loss_on, autograph=False)

    def use(self, rows: Singles) -> None:
        """Other rows of the same width, which need no new compilation."""
        self._rows = rows

    def start_from_here(self) -> None:
        """Later fits start from the network's present weights."""
        self._initial_weights = self._network.get_weights()

    def fit(
        self,
        training: Indices,
        validation: Indices | None,
        schedule: Schedule,
        seed: int,
        on_epoch: OnEpoch,
    ) -> History:
        """With no `validation` rows that loss is NaN, and the schedule can have no patience."""
        self._network.set_weights(self._initial_weights)
        for state in self._optimiser.variables:
            state.assign(tf.zeros_like(state))
        random = np.random.default_rng(seed)
        held_out = None
        if validation is not None:
            sample = random.permutation(validation)[: schedule.validation_rows]
            held_out = tf.constant(self._rows[sample])
        steps = schedule.steps_per_epoch or math.ceil(len(training) / schedule.batch_size)

        history, best_weights = History(), []
        for epoch in range(schedule.epochs):
            order = np.resize(random.permutation(training), (steps, schedule.batch_size))
            batches = self._rows[order]
            if self._noise is not None:
                batches += self._noise[random.integers(len(self._noise), size=order.shape)]
            done = (epoch + np.arange(steps) / steps) / schedule.epochs
            loss = float(self._train(batches, schedule.rate_at(done)))
            checked = math.nan if held_out is None else float(self._validate(held_out))
            if not math.isfinite(loss if held_out is None else loss + checked):
                raise ForewarnError("Training diverged. Check these flights for extreme values.")
            history.training_loss.append(loss)
            history.validation_loss.append(checked)
            on_epoch((epoch + 1) / schedule.epochs, loss, checked)
            if schedule.patience is None:
                continue
            if history.best_epoch == epoch:
                best_weights = self._network.get_weights()
            elif epoch - history.best_epoch >= schedule.patience:
                break
        if best_weights:
            self._network.set_weights(best_weights)
        return history

    def _train_on(self, batches: Tensor, rates: Tensor) -> Tensor:
        weights = self._network.trainable_variables
        steps = batches.shape[0]

        def step(index: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
            with tf.GradientTape() as tape:
                loss = self._loss(batches[index], True)
            self._optimiser.learning_rate = rates[index]
            self._optimiser.apply(tape.gradient(loss, weights))
            return index + 1, total + loss

        _, total = tf.while_loop(lambda index, _: index < steps, step, (0, 0.0))
        return total / steps

    def _loss_on(self, rows: Tensor) -> Tensor:
        return self._loss(rows, False)
