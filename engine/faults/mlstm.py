"""Runs the MLSTM: an LSTM for each attribute, which classes the newest point of a window.

All of them are one graph. A row of its input is a lane: one attribute's weights, and some of its
windows. So attributes of any rates share a batch, and none is padded to the fastest.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.faults.differences import WINDOW, wrapped
from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.planting import unit_of
from forewarn.engine.learning.inference import Network

UNITS = 8
LANE = 32  # windows
INPUTS = UNITS + 4  # its own output; the difference, its size and that on a log scale; a constant
WEIGHTS = 4 * UNITS * INPUTS + UNITS + 1


def scaled_differences(windows: Floats, limits: Limits) -> Singles:
    """Compressed, since a cut can be a thousand times larger than any other step."""
    steps = wrapped(limits.name, windows[..., 1:] - windows[..., :-1])
    return np.asarray(np.arcsinh(steps * (2 / unit_of(limits)), dtype=np.float32))


def in_lanes(windows: Singles) -> Singles:
    """By lane, then step of the window, then window. The last lane is filled up with zeros."""
    padded = np.zeros((-(-len(windows) // LANE) * LANE, windows.shape[1]), np.float32)
    padded[: len(windows)] = windows
    return (
        padded.reshape(-1, LANE, windows.shape[1]).swapaxes(1, 2).reshape(len(padded) // LANE, -1)
    )


@dataclass(frozen=True, eq=False)
class Mlstm:
    network: Network
    weights: Mapping[str, Singles]  # by attribute

    def __call__(self, differences: Mapping[str, Singles]) -> dict[str, Singles]:
        """For each attribute's windows: the log odds that the newest point is abnormal."""
        bounds = np.cumsum([0, *(-(-len(windows) // LANE) for windows in differences.values())])
        lanes = {name: slice(*bounds[n : n + 2]) for n, name in enumerate(differences)}
        rows = np.empty((bounds[-1], WEIGHTS + WINDOW * LANE), np.float32)
        for name, windows in differences.items():
            if len(windows):
                rows[lanes[name], :WEIGHTS] = self.weights[name]
                rows[lanes[name], WEIGHTS:] = in_lanes(windows)
        odds = self.network(rows)
        return {name: odds[lanes[name]].ravel()[: len(one)] for name, one in differences.items()}
