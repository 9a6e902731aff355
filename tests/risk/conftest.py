import numpy as np
import pytest

from forewarn.engine.risk.index import DEFAULT_WEIGHTS, EVENT_SEVERITIES, History
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import month_number, shifted
from forewarn.engine.risk.readers.reading import read_register


def history_of(listed, first):
    count = len(listed)
    return History(
        tuple(shifted(first, by) for by in range(count)),
        tuple("missing" if np.isnan(month).any() else "complete" for month in listed),
        DEFAULT_WEIGHTS,
        np.nan_to_num(listed),
        np.zeros((count, len(CATEGORIES))),
        np.full(count, np.nan),
        {"flights": np.full(count, np.nan), "hours": np.full(count, np.nan)},
    )


@pytest.fixture(scope="session")
def make_history():
    """From months × severities, from January 2010, shared among three categories."""

    def make(counts):
        counts = np.asarray(counts, float)
        shares = [0.5, 0.2, 0, 0, 0, 0.3, 0]
        listed = np.random.default_rng(0).multinomial(np.nan_to_num(counts).astype(int), shares)
        return history_of(listed.transpose(0, 2, 1) + 0 * counts[:, None], "2010-01")

    return make


@pytest.fixture(scope="session")
def brazil(data):
    """CENIPA's complete months."""
    listed = np.zeros((233, len(CATEGORIES), len(EVENT_SEVERITIES)))
    for event in read_register(data / "occurrences/events.csv").lists[0]:
        at = month_number(f"{event.day:%Y-%m}") - month_number("2007-01")
        listed[at, CATEGORIES.index(event.category), EVENT_SEVERITIES.index(event.severity)] += 1
    return history_of(listed[:232], "2007-01")
