"""Sensors that were dead before the flight began."""

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.precursors.masked.features import Layout

_ROUNDING = 1e-6


class DeadChannels:
    """Blanks each scored variable until it moves in the air. One that dies later is a finding."""

    def __init__(self, layout: Layout) -> None:
        self._unmoved = dict.fromkeys(layout.scored_columns, np.nan)  # with its first value

    def blank(self, rows: Floats, airborne: Bools) -> Floats:
        rows, flown = rows.copy(), np.flatnonzero(airborne)
        for column, first in list(self._unmoved.items()):
            values = rows[flown, column]
            if np.isnan(first) and (known := values[np.isfinite(values)]).size:
                first = self._unmoved[column] = known[0]
            moved = np.flatnonzero(np.abs(values - first) > _ROUNDING)
            rows[flown[: moved[0] if moved.size else None], column] = np.nan
            if moved.size:
                del self._unmoved[column]
        return rows
