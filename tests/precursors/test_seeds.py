"""A Dask worker's heartbeat draws from Python's shared generator, so no network may use it."""

import random

import numpy as np
import pytest

from forewarn.engine.faults import convlstm
from forewarn.engine.precursors import paper_training
from forewarn.engine.precursors.masked import network as masked
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.spin import adjustment, baselines, network, paper
from forewarn.engine.spin.forecast import STAGES
from forewarn.engine.spin.outputs import TARGETS
from forewarn.engine.spin.window import FEATURES


def noise(*shape):
    return np.random.default_rng(0).uniform(1, 2, shape).astype(np.float32)


BUILDERS = {
    "paper": lambda seed: paper_training.build_network(8, (6, 4, 6), seed),
    "masked": lambda seed: masked.build_network(Layout(["airspeed", "pitch", "roll"]), seed),
    "convlstm": lambda seed: convlstm._build(2, seed),
    "spin": lambda seed: network.build_network(noise(40, FEATURES + TARGETS + 1), 16, seed),
    "spin adjustment": lambda seed: adjustment.build_adjustment(
        noise(40, FEATURES - adjustment.SEEN.start + 3 * TARGETS + len(STAGES)), seed
    ),
    "spin paper": lambda seed: paper.build_network(noise(2, 5, 9), seed),
    "spin baseline": lambda seed: baselines._mlp(noise(10, 3), noise(10, 2), seed),
}


@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_network_follows_from_its_seed_and_leaves_the_shared_generator_alone(build):
    before = random.getstate()
    first, again, other = (
        [one.numpy().tobytes() for one in build(seed).variables] for seed in (0, 0, 1)
    )
    assert random.getstate() == before
    assert first == again != other
