"""From rows in their units, through the network, to expected values and their spread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats, Singles

MISSING = 100.0  # stands for NaN inside the network
_FURTHEST_SIGMAS = 12
# No spread is learned below this share of a variable's tolerance.
LEAST_SCALE = 0.1


@dataclass(frozen=True, eq=False)
class Scaling:
    mean: Floats
    sigma: Floats

    @classmethod
    def of(cls, rows: Floats | Singles, families: Sequence[str]) -> "Scaling":
        """Columns of one family are scaled alike, as the engines share their weights."""
        mean, sigma = np.zeros(len(families)), np.ones(len(families))
        for family in set(families):
            columns = np.array(families) == family
            values = rows[:, columns]
            if (known := values[np.isfinite(values)].astype(np.float64)).size:
                mean[columns], sigma[columns] = known.mean(), known.std() or 1
        return cls(mean, sigma)

    def apply(self, rows: Floats | Singles) -> Singles:
        scaled = ((rows - self.mean) / self.sigma).astype(np.float32, order="C")
        np.clip(scaled, -_FURTHEST_SIGMAS, _FURTHEST_SIGMAS, out=scaled)
        scaled[np.isnan(scaled)] = MISSING
        return scaled


@dataclass(frozen=True, eq=False)
class Reconstructor:
    network: Callable[[Singles], Singles]
    targets: Scaling
    tolerance: Floats

    def __call__(self, features: Singles) -> tuple[Floats, Floats]:
        """Each variable's expected value, less its anchor, and the spread around that."""
        outputs = self.network(features)
        centre = outputs[:, 0] * self.targets.sigma + self.targets.mean
        spread = np.exp(outputs[:, 1].clip(-8, 3)) * self.targets.sigma
        return centre, spread + LEAST_SCALE * self.tolerance
