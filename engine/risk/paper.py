"""The paper's method: a month's index estimated from that same month's six counts.

It says what the index would be if the counts were other than they are, which is no forecast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Final

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.engine.risk.index import History
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.network import HIDDEN, Lesson, Network, pretrain, train

INPUTS: Final = CATEGORIES[:6]
ITERATIONS: Final = 6000
HELD_OUT: Final = 5  # the last months, as in the paper
FEWEST_MONTHS: Final = 24 + HELD_OUT
# The paper's tables of the others that it tried were not at hand, so these are ours.
STRUCTURES: Final = (HIDDEN, (8, 6, 4), (12, 10, 6))
ITERATION_COUNTS: Final = (2000, 4000, ITERATIONS, 8000)
PRETRAINING: Final = Lesson(500, 0.02, noise=0.05)
LEARNING_RATE: Final = 0.01
_YEARS, _SAMPLES, _NEIGHBOURS = 5, 10, 5


@dataclass(frozen=True)
class Estimator:
    low: list[float]  # of the six counts and the index, in the months that it learnt from
    high: list[float]
    widths: tuple[int, ...]
    parameters: list[float]

    def __call__(self, counts: Floats) -> Floats:
        """From months × `INPUTS`."""
        low, span = np.array(self.low), _span(np.array(self.low), np.array(self.high))
        scaled = Network(self.widths, np.array(self.parameters))((counts - low[:-1]) / span[:-1])
        return np.asarray(np.maximum(low[-1] + span[-1] * scaled[:, 0], 0))


@dataclass(frozen=True)
class Run:
    """Errors are mean squares, in index points."""

    hidden: tuple[int, ...]
    iterations: int
    pretrained: bool  # False: the plain network
    training_error: float  # on the real months that it learnt from
    test_error: float


@dataclass(frozen=True)
class HeldOutMonth:
    month: str
    actual: float
    estimate: float
    plain_estimate: float


@dataclass(frozen=True)
class PaperStudy:
    estimator: Estimator
    months: int
    samples: int  # after augmentation
    held_out: list[HeldOutMonth]
    runs: list[Run]
    linear_error: float  # of least squares on the same counts, in the held-out months


def paper_rows(history: History) -> tuple[list[str], Floats]:
    """The complete months, each with its six counts and its index."""
    rows = np.column_stack([history.events[:, : len(INPUTS)], history.index])[history.complete]
    if len(rows) < FEWEST_MONTHS:
        raise ForewarnError(
            f"The paper's network takes at least {FEWEST_MONTHS} complete months, and the "
            f"register has {len(rows)}."
        )
    if not rows[:, :-1].any():
        raise ForewarnError("The paper's network takes categories, and every event is “other”.")
    return np.array(history.months)[history.complete].tolist(), rows


def augment(months: Sequence[str], rows: Floats) -> Floats:
    """The months and their same-month moving averages, with nine fitted points for each."""
    calendar = np.array([month[5:] for month in months])
    same = [rows[calendar == month] for month in np.unique(calendar)]
    curves = [
        np.array(
            [
                one[first : first + years].mean(axis=0)
                for years in range(1, _YEARS + 1)
                for first in range(len(one) - years + 1)
            ]
        )
        for one in same
    ]
    return np.vstack([*curves, *map(_sampled, curves)])


def _sampled(points: Floats) -> Floats:
    """Around each point, on the least-squares parabola through it and its neighbours."""
    size = min(_NEIGHBOURS, len(points))
    degree, steps, samples = min(2, size - 1), np.linspace(-0.5, 0.5, _SAMPLES + 1)[1:-1], []
    for at in range(len(points)):
        first = int(np.clip(at - size // 2, 0, len(points) - size))
        curve = np.polyfit(np.arange(size), points[first : first + size], degree)
        samples.append(np.vander(np.clip(at - first + steps, 0, size - 1), degree + 1) @ curve)
    return np.maximum(np.vstack(samples), 0)


def train_estimator(
    samples: Floats,
    hidden: Sequence[int] = HIDDEN,
    iterations: int = ITERATIONS,
    pretrained: bool = True,
    seed: int = 0,
) -> Estimator:
    low, high, random = samples.min(axis=0), samples.max(axis=0), np.random.default_rng(seed)
    scaled = (samples - low) / _span(low, high)
    network = Network.untrained((len(INPUTS), *hidden, 1), random)
    if pretrained:
        pretrain(network, scaled[:, :-1], PRETRAINING, random)
    train(network, scaled[:, :-1], scaled[:, -1:], Lesson(iterations, LEARNING_RATE), random)
    return Estimator(low.tolist(), high.tolist(), network.widths, network.parameters.tolist())


def study(history: History, on_progress: OnProgress = ignore_progress) -> PaperStudy:
    """Structures at the paper's iterations, then iterations with its structure."""
    months, rows = paper_rows(history)
    # Augmented after the split, so that no held-out month reaches the training through an average.
    learnt, test = rows[:-HELD_OUT], rows[-HELD_OUT:]
    samples = augment(months[:-HELD_OUT], learnt)
    settings = dict.fromkeys(
        [*product(STRUCTURES, [ITERATIONS]), *product([HIDDEN], ITERATION_COUNTS)]
    )
    estimators = {}
    for done, ((hidden, iterations), pretrained) in enumerate(product(settings, (True, False))):
        on_progress(Progress(done / len(settings) / 2, f"Training {'-'.join(map(str, hidden))}"))
        estimators[hidden, iterations, pretrained] = train_estimator(
            samples, hidden, iterations, pretrained
        )
    runs = [
        Run(*setting, *(_error(estimator(some[:, :-1]), some) for some in (learnt, test)))
        for setting, estimator in estimators.items()
    ]
    deep, plain = (estimators[HIDDEN, ITERATIONS, pretrained] for pretrained in (True, False))
    estimates = np.column_stack([test[:, -1], deep(test[:, :-1]), plain(test[:, :-1])]).tolist()
    held_out = [
        HeldOutMonth(month, *values)
        for month, values in zip(months[-HELD_OUT:], estimates, strict=True)
    ]
    design = np.column_stack([rows[:, :-1], np.ones(len(rows))])
    line = np.linalg.lstsq(design[:-HELD_OUT], learnt[:, -1])[0]
    linear_error = _error(design[-HELD_OUT:] @ line, test)
    return PaperStudy(deep, len(learnt), len(samples), held_out, runs, linear_error)


def _error(estimates: Floats, rows: Floats) -> float:
    return float(np.mean((estimates - rows[:, -1]) ** 2))


def _span(low: Floats, high: Floats) -> Floats:
    return np.where(high > low, high - low, 1.0)
