"""Simulated registers: the demo's history, and shapes to try the forecast on."""

from dataclasses import dataclass
from typing import Final

import numpy as np

from forewarn.engine.arrays import Floats


@dataclass(frozen=True)
class Shape:
    months: int
    rates: tuple[float, float, float, float]  # a month, from incidents to fatal accidents
    season: float = 0.1  # the amplitude, as a share of the rate
    growth: float = 0.0  # a year
    wander: float = 0.02  # monthly steps of the logarithm of all the rates
    scatter: float = 0.08  # a month's own share
    step: float = 1.0  # by which the incidents reported are multiplied,
    step_at: int = 0  # from this month
    missing: float = 0.0  # the share of months with no data


SHAPES: Final = {
    "flying club": Shape(72, (1.2, 0.12, 0.03, 0.004)),
    "small airline": Shape(72, (9, 0.6, 0.06, 0.005)),
    "short history": Shape(24, (20, 2, 0.5, 0.05)),
    "with gaps": Shape(84, (25, 3, 1, 0.1), missing=0.15),
    "strong season": Shape(84, (60, 6, 4, 0.6), season=0.45),
    "growing": Shape(84, (40, 3, 1, 0.1), growth=0.18),
    "reporting triples": Shape(84, (30, 4, 4, 1), step=3, step_at=60),
    "reporting falls": Shape(84, (150, 4, 4, 1), step=0.4, step_at=60),
    "restless": Shape(84, (80, 6, 5, 1), wander=0.09, scatter=0.2),
}


def simulate_counts(shape: Shape, seed: int) -> Floats:
    """Months × severities, with NaN for a missing month."""
    random, months = np.random.default_rng(seed), np.arange(shape.months)
    logs = np.cumsum(random.normal(0, shape.wander, shape.months)) + shape.growth / 12 * months
    season = 1 + shape.season * np.cos(2 * np.pi * (months / 12 + random.random()))
    common = np.exp(logs + random.normal(0, shape.scatter, shape.months)) * season
    rates = np.outer(common, shape.rates)
    rates[shape.step_at :, 0] *= shape.step
    counts = random.poisson(rates).astype(np.float64)
    counts[1:-1][random.random(shape.months - 2) < shape.missing] = np.nan
    return counts
