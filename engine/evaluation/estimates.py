"""Rates, shares and medians with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import scipy  # its parts load on first use, which spares the pages that only show estimates

_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    value: float
    lower: float
    upper: float


def rate(events: int, hours: float) -> Estimate | None:
    """Events an hour, with the exact Poisson interval. None where there is nothing to go on."""
    if hours <= 0:
        return None
    lower = float(scipy.special.gammaincinv(events, _TAIL)) if events else 0.0
    upper = float(scipy.special.gammaincinv(events + 1, 1 - _TAIL))
    return Estimate(events / hours, lower / hours, upper / hours)


def share(hits: int, tries: int) -> Estimate | None:
    """With the Clopper-Pearson interval."""
    if not tries:
        return None
    lower = float(scipy.special.betaincinv(hits, tries - hits + 1, _TAIL)) if hits else 0.0
    upper = (
        float(scipy.special.betaincinv(hits + 1, tries - hits, 1 - _TAIL)) if hits < tries else 1.0
    )
    return Estimate(hits / tries, lower, upper)


def median(values: Sequence[float]) -> Estimate | None:
    """With the interval between order statistics; for under six values, their whole range."""
    if not (count := len(values)):
        return None
    ordered = sorted(values)
    outside = sum(
        bool(scipy.special.bdtr(rank, count, 0.5) <= _TAIL) for rank in range(1, count // 2)
    )
    middle = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    return Estimate(middle, ordered[outside], ordered[-1 - outside])
