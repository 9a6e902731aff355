"""A model's view of a flight, second by second."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Singles


@dataclass(frozen=True, eq=False)
class Scores:
    """Matrices have a row a second and a column a variable. NaN is "not evaluated"."""

    time_s: Floats
    variables: tuple[str, ...]
    observed: Singles
    expected: Singles  # the reconstruction
    band: Singles  # the local baseline is expected ± band
    excess: Singles  # signed error in bands: beyond ±1 is a local violation
    global_score: Singles  # in global baselines: above 1 is a global violation


@dataclass(frozen=True)
class AlarmRule:
    """What it takes, beyond five seconds past both baselines. The defaults are the paper's."""

    longest_dip_s: int = 0  # back inside the baselines, before the count starts over
    least_evidence: float = 0  # in bands times seconds, so that a marginal case takes longer
    # Whether a flight that violates the baselines nearly throughout gets one statement of that.
    knows_its_limits: bool = False


class Scorer(Protocol):
    """Scores one flight, a chunk of rows at a time. A row's scores depend on no later row."""

    alarm_rule: AlarmRule

    def score(self, time_s: Floats, rows: Floats, airborne: Bools) -> Scores: ...


def join(parts: Sequence[Scores]) -> Scores:
    """Consecutive chunks as one."""
    if len(parts) == 1:
        return parts[0]
    return Scores(
        np.concatenate([part.time_s for part in parts]),
        parts[0].variables,
        np.concatenate([part.observed for part in parts]),
        np.concatenate([part.expected for part in parts]),
        np.concatenate([part.band for part in parts]),
        np.concatenate([part.excess for part in parts]),
        np.concatenate([part.global_score for part in parts]),
    )
