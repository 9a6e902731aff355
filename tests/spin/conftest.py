from dataclasses import replace

import numpy as np
import pytest

from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import FILE_NAME, load_tables
from forewarn.engine.spin.simulate import simulate_all


@pytest.fixture(scope="session")
def tables(data):
    return load_tables(data / "gtm" / FILE_NAME)


@pytest.fixture(scope="session")
def flown(tables):
    """Spins of each recipe that no model has seen, flown with a long step to save time.

    A recovery is steered at each step, so a long one would make it another manoeuvre.
    """
    sizes = {"A": (1000, 20, 0.05), "B": (450, 20, 0.05), "C": (400, 22, 0.01)}
    return {
        name: simulate_all(
            tables,
            replace(RECIPES[name], step_s=step_s, duration_s=duration_s),
            count,
            np.random.default_rng(2025),
        )
        for name, (count, duration_s, step_s) in sizes.items()
    }
