import numpy as np
import pytest

from forewarn.engine.risk import paper
from forewarn.engine.risk.months import months_from
from forewarn.engine.risk.network import Lesson, Network, backpropagate, pretrain

COSTS = np.array([8, 5, 2, 1, 3, 2])


@pytest.fixture(scope="module")
def rows():
    counts = np.random.default_rng(0).poisson(12, (60, 6))
    return np.column_stack([counts, counts @ COSTS]).astype(float)


def test_the_gradient_is_that_of_the_mean_squared_error():
    random = np.random.default_rng(0)
    network = Network.untrained((6, 10, 8, 4, 2), random)
    inputs, targets = random.random((9, 6)), random.random((9, 2))
    gradient = Network(network.widths, np.zeros_like(network.parameters))
    backpropagate(network.layers(), inputs, targets, gradient.layers())

    def loss(step):
        return np.mean((Network(network.widths, network.parameters + step)(inputs) - targets) ** 2)

    numeric = [(loss(step) - loss(-step)) / 2e-6 for step in 1e-6 * np.eye(len(network.parameters))]
    assert gradient.parameters == pytest.approx(numeric, abs=1e-8)


def test_pretraining_changes_every_hidden_layer_and_never_sees_a_target():
    random = np.random.default_rng(0)
    network = Network.untrained((6, 10, 8, 4, 1), random)
    pretrain(network, random.random((50, 6)), Lesson(20, 0.02, noise=0.05), random)
    assert [bool(biases.any()) for _, biases in network.layers()] == [True, True, True, False]


def test_five_years_become_the_paper_s_180_and_1620_samples(rows):
    samples = paper.augment(months_from("2012-01", "2016-12"), rows)
    assert len(samples) == 180 + 1620
    assert samples[5] == pytest.approx(rows[[0, 12]].mean(axis=0))  # of the first two Januaries
    assert samples[:, :-1] @ COSTS == pytest.approx(samples[:, -1])


def test_the_network_learns_the_index_from_the_counts(rows):
    estimator = paper.train_estimator(paper.augment(months_from("2012-01", "2016-07"), rows[:55]))
    assert estimator.widths == (6, 10, 8, 4, 1)
    assert estimator(rows[55:, :-1]) == pytest.approx(rows[55:, -1], rel=0.03)
