"""The paper's network, and the question that it can answer: what if the counts were different?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Final

import numpy as np
from pydantic import TypeAdapter

from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, ignore_progress
from forewarn.engine.risk.index import History
from forewarn.engine.risk.matrix import Category
from forewarn.engine.risk.paper import INPUTS, PaperStudy, paper_rows, study
from forewarn.service.access import needs
from forewarn.service.risk.history import current_history
from forewarn.service.risk.results import digest_of, load_result, save_result
from forewarn.service.workspace import Workspace

MAX_FACTOR: Final = 100
_NAME: Final = "paper"
_USUAL_MONTHS: Final = 12


@dataclass(frozen=True)
class WhatIf:
    """An estimate for a month like those of the last year. It is no forecast."""

    first: str  # of the months whose mean is the usual one
    last: str
    usual_counts: dict[Category, float]
    counts: dict[Category, float]
    actual: float  # their mean index
    usual_estimate: float  # the network's, for the usual counts
    estimate: float
    # The index with each category's own part of it multiplied. None for a monthly table.
    by_weights: float | None
    typical_error: float  # the network's root mean square, in the months that were held out
    warnings: list[str]


@needs("aggregates")
def stored_study(workspace: Workspace) -> tuple[PaperStudy | None, str]:
    """None where it is yet to be trained on today's data, and a digest of that data."""
    history, simulated = current_history(workspace)
    digest = _digest(history)
    return load_result(workspace, _studies(), _NAME, simulated, digest), digest


@needs("aggregates")
def train_paper(
    workspace: Workspace, until: str | None = None, on_progress: OnProgress = ignore_progress
) -> PaperStudy:
    """Trains, compares and stores, unless that is done already."""
    history, simulated = current_history(workspace, until)
    place = (f"{_NAME} of the past" if until else _NAME, simulated, _digest(history))
    if not (found := load_result(workspace, _studies(), *place)):
        save_result(workspace, _studies(), *place, found := study(history, on_progress))
    return found


@needs("aggregates")
def what_if(workspace: Workspace, trained: PaperStudy, factors: Mapping[str, float]) -> WhatIf:
    """`factors` multiply the events of the categories that they name."""
    for name, factor in factors.items():
        if name not in INPUTS:
            raise ForewarnError(f'"{name}" is not one of the six categories: {", ".join(INPUTS)}.')
        if not 0 <= factor <= MAX_FACTOR:
            raise ForewarnError(f"The factor for {name} must be from 0 to {MAX_FACTOR}.")
    history, _ = current_history(workspace)
    months, rows = paper_rows(history)
    usual, times = rows[-_USUAL_MONTHS:].mean(axis=0), np.array([factors.get(n, 1) for n in INPUTS])
    # What is known late, like maintenance, has nothing to multiply in the last year.
    absent, parts = usual[:-1] == 0, history.category_index[history.complete][:, : len(INPUTS)]
    added = (times - 1) * np.where(absent, rows[:, :-1].mean(axis=0), usual[:-1])
    counts, estimator = np.maximum(usual[:-1] + added, 0), trained.estimator
    before, after = estimator(np.array([usual[:-1], counts])).tolist()
    part = np.where(absent, (times > 1) * parts.mean(axis=0), parts[-_USUAL_MONTHS:].mean(axis=0))
    by_weights = float(usual[-1] + part @ (times - 1))

    warnings = []
    for at, name in enumerate(INPUTS):
        if times[at] != 1 and absent[at]:
            warnings.append(
                f"Those months have no {name} events. So the factor works on the whole history's "
                f"mean, and adds {counts[at]:,.1f} events a month."
            )
        elif times[at] != 1 and not estimator.low[at] <= counts[at] <= estimator.high[at]:
            warnings.append(
                f"No month that the network learnt from had {counts[at]:,.1f} {name} events, so "
                "its estimate there is a guess."
            )
    if ((times >= 1).all() and after < before) or ((times <= 1).all() and after > before):
        warnings.append(
            "The network moves the index against the events. It has learnt what went together in "
            "the past, which is not what causes what."
        )
    return WhatIf(
        months[-_USUAL_MONTHS],
        months[-1],
        dict(zip(INPUTS, usual[:-1].tolist(), strict=True)),
        dict(zip(INPUTS, counts.tolist(), strict=True)),
        float(usual[-1]),
        before,
        after,
        None if math.isnan(by_weights) else by_weights,
        math.sqrt(trained.runs[0].test_error),
        warnings,
    )


def _digest(history: History) -> str:
    months, rows = paper_rows(history)
    return digest_of(" ".join(months), rows)


@cache
def _studies() -> TypeAdapter[PaperStudy]:
    return TypeAdapter(PaperStudy)
