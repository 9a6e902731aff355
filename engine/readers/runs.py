"""Stretches of consecutive samples."""

import numpy as np

from forewarn.engine.arrays import Bools, Indices


def runs(where: Bools) -> tuple[Indices, Indices]:
    """The first index of each true stretch, and the index after its last."""
    padded = np.concatenate(([False], where, [False]))
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]
