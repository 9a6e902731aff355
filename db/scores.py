"""A model's scores of one flight, on disk."""

from pathlib import Path

import numpy as np

from forewarn.db.arrays import open_arrays, write_arrays
from forewarn.engine.precursors.scores import Scores


def write_scores(path: Path, scores: Scores) -> None:
    matrices = (scores.observed, scores.expected, scores.band, scores.excess)
    # A variable at a time, since neighbours in time compress better than neighbours in a row.
    arrays = [np.asarray(a.T, np.float32) for a in (*matrices, scores.global_score)]
    first_s = float(scores.time_s[0]) if scores.time_s.size else 0.0
    write_arrays(path, arrays, {"first_s": first_s, "variables": scores.variables})


def read_scores(path: Path) -> Scores:
    with open_arrays(path, "Analyse the flight again.") as file:
        *matrices, global_score = file.read(range(5)).values()
        variables = tuple(file.index["variables"])
        time_s = file.index["first_s"] + np.arange(len(global_score), dtype=np.float64)
    observed, expected, band, excess = (
        matrix.reshape(len(variables), len(time_s)).T for matrix in matrices
    )
    return Scores(time_s, variables, observed, expected, band, excess, global_score)
