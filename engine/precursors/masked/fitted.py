"""All that the default method learns, and how it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.learning.inference import Network
from forewarn.engine.precursors.masked.baselines import Baselines
from forewarn.engine.precursors.masked.envelope import Envelope
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.precursors.masked.reconstruction import MISSING, Reconstructor, Scaling


@dataclass(frozen=True, eq=False)
class Fitted:
    layout: Layout
    features: Scaling
    reconstruct: Reconstructor
    envelope: Envelope
    baselines: Baselines
    reliance: Floats  # by input and head: how far the head may be off without that input

    def band(self, spread: Floats, doubt: Floats, missing: Bools) -> Floats:
        """Each head's local baseline, wider for each input that it has to do without."""
        if not missing.any():
            return self.baselines.band(spread, doubt)
        band = self.baselines.band(spread, np.sqrt(doubt**2 + missing @ self.reliance**2))
        for head, anchor in self.layout.anchor_of_head.items():
            band[missing[:, anchor], head] = np.nan
        return band

    @classmethod
    def restore(cls, network: Network, stored: Mapping[str, NDArray[Any]]) -> "Fitted":
        floor, spreads, widest_spread = stored["local_baselines"]
        return cls(
            Layout(stored["inputs"].tolist()),
            Scaling(*stored["features"]),
            Reconstructor(network, Scaling(*stored["targets"]), stored["tolerance"]),
            Envelope(stored["limits"], stored["margin"]),
            Baselines(floor, spreads, widest_spread, float(stored["global_baseline"])),
            stored["reliance"],
        )

    def parameters(self) -> dict[str, NDArray[Any]]:
        targets, baselines = self.reconstruct.targets, self.baselines
        return {
            "inputs": np.array(self.layout.inputs),
            "features": np.array([self.features.mean, self.features.sigma]),
            "targets": np.array([targets.mean, targets.sigma]),
            "tolerance": self.reconstruct.tolerance,
            "limits": self.envelope.limits,
            "margin": self.envelope.margin,
            "local_baselines": np.array(
                [baselines.floor, baselines.spreads, baselines.widest_spread]
            ),
            "global_baseline": np.array(baselines.global_score),
            "reliance": self.reliance,
        }


def measure_reliance(layout: Layout, reconstruct: Reconstructor, features: Singles) -> Floats:
    """How far each head's answer moves, in all but the rarest rows, when one input is hidden.

    The learned spread is too narrow for that: without a heading it still bets on level wings.
    """
    whole, _ = reconstruct(features)
    moved = (reconstruct(np.where(shown, MISSING, features))[0] - whole for shown in layout.shows)
    return np.array([np.quantile(np.abs(change), 0.995, axis=0) for change in moved])
