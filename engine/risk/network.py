"""Stacked denoising autoencoders with a linear output, for the paper's method and the forecast.

The network has a few hundred weights and a back-test fits dozens of them, in less time than
TensorFlow takes to load. So this one network is written in NumPy. `bench/risk.py` holds its twin
in Keras.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Final

import numpy as np

from forewarn.engine.arrays import Floats

HIDDEN: Final = (10, 8, 4)
BATCH_SIZE: Final = 64
Layer = tuple[Floats, Floats]  # weights and biases


@dataclass(frozen=True, eq=False)
class Network:
    widths: tuple[int, ...]  # from the input to the output
    parameters: Floats  # in one array, so that a step of Adam is a few operations

    @classmethod
    def untrained(cls, widths: Sequence[int], random: np.random.Generator) -> "Network":
        size = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(widths))
        network = cls(tuple(widths), np.zeros(size))
        for weights, _ in network.layers():
            limit = np.sqrt(6 / sum(weights.shape))
            weights[:] = random.uniform(-limit, limit, weights.shape)
        return network

    def layers(self) -> list[Layer]:
        """Views of `parameters`."""
        layers, at = [], 0
        for fan_in, fan_out in pairwise(self.widths):
            block = self.parameters[at : (at := at + (fan_in + 1) * fan_out)].reshape(-1, fan_out)
            layers.append((block[:-1], block[-1]))
        return layers

    def __call__(self, rows: Floats) -> Floats:
        return _activations(self.layers(), rows)[-1]


@dataclass(frozen=True)
class Lesson:
    steps: int
    learning_rate: float
    noise: float = 0.0  # the deviation of the Gaussian noise on the inputs
    decay: float = 0.0  # of the weights, for each unit of the learning rate


def pretrain(network: Network, rows: Floats, lesson: Lesson, random: np.random.Generator) -> None:
    """Greedily: each hidden layer learns to restore the codes of the one below from noisy ones."""
    for weights, biases in network.layers()[:-1]:
        autoencoder = Network.untrained((*weights.shape, len(weights)), random)
        train(autoencoder, rows, rows, lesson, random)
        weights[:], biases[:] = autoencoder.layers()[0]
        rows = _activations(autoencoder.layers(), rows)[1]


def train(
    network: Network, rows: Floats, targets: Floats, lesson: Lesson, random: np.random.Generator
) -> None:
    """Adam on the mean squared error, with a rate that falls to nothing."""
    layers, parameters = network.layers(), network.parameters
    gradient = Network(network.widths, np.zeros_like(parameters))
    slopes, momentum, power = gradient.layers(), *np.zeros((2, len(parameters)))
    for step, (inputs, wanted) in enumerate(_batches(rows, targets, lesson, random), 1):
        backpropagate(layers, inputs, wanted, slopes)
        momentum += 0.1 * (gradient.parameters - momentum)
        power += 0.001 * (gradient.parameters**2 - power)
        rate = lesson.learning_rate * (1 - (step - 1) / lesson.steps)
        unbiased = (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        parameters *= 1 - rate * lesson.decay
        parameters -= rate * unbiased * momentum / (np.sqrt(power) + 1e-7)


def backpropagate(layers: list[Layer], rows: Floats, targets: Floats, slopes: list[Layer]) -> None:
    """Writes the gradient of the mean squared error into `slopes`."""
    *inputs, output = _activations(layers, rows)
    error = (output - targets) * (2 / targets.size)
    for at in reversed(range(len(layers))):
        np.dot(inputs[at].T, error, out=slopes[at][0])
        np.add.reduce(error, axis=0, out=slopes[at][1])
        if at:
            error = error.dot(layers[at][0].T) * inputs[at] * (1 - inputs[at])


def _activations(layers: list[Layer], rows: Floats) -> list[Floats]:
    values = [rows]
    for weights, biases in layers[:-1]:
        values.append(1 / (1 + np.exp(np.minimum(-biases - values[-1].dot(weights), 50))))
    return [*values, values[-1].dot(layers[-1][0]) + layers[-1][1]]


def _batches(
    rows: Floats, targets: Floats, lesson: Lesson, random: np.random.Generator
) -> Iterator[tuple[Floats, Floats]]:
    picks = random.integers(len(rows), size=(lesson.steps, BATCH_SIZE))
    inputs = rows[picks]
    if lesson.noise:
        inputs += lesson.noise * random.standard_normal(inputs.shape, np.float32)
    return zip(inputs, targets[picks], strict=True)
