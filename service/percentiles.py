"""The band that several flights' traces of one variable make."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.variables import describe, lookup

PERCENTILES = (5, 25, 50, 75, 95)


def has_percentiles(variable: str) -> bool:
    return bool(lookup(variable)) and describe(variable).kind not in ("bearing", "state")


def percentiles(traces: Floats, fewest: int) -> Floats:
    """A row for each of PERCENTILES. NaN where fewer flights than that have a value."""
    result = np.full((len(PERCENTILES), traces.shape[1]), np.nan)
    counts = np.isfinite(traces).sum(axis=0)
    # NumPy's NaN-aware percentile would go a column at a time.
    ordered = np.sort(traces, axis=0)  # NaN goes last
    for count in np.unique(counts[counts >= fewest]):
        result[:, counts == count] = np.percentile(
            ordered[:count, counts == count], PERCENTILES, axis=0
        )
    return result
