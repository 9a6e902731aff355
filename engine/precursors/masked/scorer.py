"""Scores a flight with the masked autoencoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.learning.inference import Network
from forewarn.engine.precursors.masked.dead_channels import DeadChannels
from forewarn.engine.precursors.masked.envelope import Envelope, settings_of
from forewarn.engine.precursors.masked.features import HISTORY_ROWS, TREND_S, Layout
from forewarn.engine.precursors.masked.offsets import Offsets, blocks
from forewarn.engine.precursors.masked.reconstruction import MISSING, Reconstructor, Scaling
from forewarn.engine.precursors.scores import Scores

_SUSPECTS_A_ROUND = 8
_MAX_CULPRITS = 5
_AGREEMENT = 0.5  # bands: a smaller error speaks against no suspect
_NEW_FLIGHT_AFTER_S = 300


@dataclass(frozen=True, eq=False)
class Masked:
    """All that the default method learns."""

    layout: Layout
    features: Scaling
    reconstruct: Reconstructor
    envelope: Envelope
    spreads: Floats  # by head: how many of the learned spreads its local baseline allows
    global_baseline: float

    @classmethod
    def restore(cls, network: Network, stored: Mapping[str, NDArray[Any]]) -> "Masked":
        return cls(
            Layout(stored["inputs"].tolist()),
            Scaling(*stored["features"]),
            Reconstructor(network, Scaling(*stored["targets"]), stored["tolerance"]),
            Envelope(stored["limits"], stored["margin"]),
            stored["spreads"],
            float(stored["global_baseline"]),
        )

    def parameters(self) -> dict[str, NDArray[Any]]:
        targets = self.reconstruct.targets
        return {
            "inputs": np.array(self.layout.inputs),
            "features": np.array([self.features.mean, self.features.sigma]),
            "targets": np.array([targets.mean, targets.sigma]),
            "tolerance": self.reconstruct.tolerance,
            "limits": self.envelope.limits,
            "margin": self.envelope.margin,
            "spreads": self.spreads,
            "global_baseline": np.array(self.global_baseline),
        }


def local_band(spread: Floats, spreads: Floats, tolerance: Floats, doubt: Floats) -> Floats:
    return np.asarray(np.sqrt(tolerance**2 + doubt**2 + (spreads * spread) ** 2))


def combined(excess: Floats) -> Floats:
    """A 4-norm: several variables add up, and thirty quiet ones do not drown a loud one."""
    return np.asarray(np.nansum(np.square(np.square(excess)), axis=-1) ** 0.25)


class MaskedScorer:
    knows_its_limits = True

    def __init__(self, model: Masked) -> None:
        self._model = model
        self._layout = model.layout
        self._shows = model.layout.shows[model.layout.scored_columns]
        self._history = np.empty((0, len(model.layout.inputs) + 1))
        self._offsets = Offsets(model.reconstruct.tolerance)
        self._dead = DeadChannels(model.layout)
        self._last_airborne_s = -np.inf
        self._blamed_s = np.full(len(model.layout.scored), -np.inf)

    def score(self, time_s: Floats, rows: Floats, airborne: Bools) -> Scores:
        rows = self._dead.blank(rows, airborne)
        recent = np.concatenate((self._history, np.column_stack((rows, airborne))))
        scored = len(self._history) + np.flatnonzero(airborne)
        self._history = recent[-HISTORY_ROWS:].copy()
        observed = rows[:, self._layout.scored_columns]
        expected, band = np.full((2, *observed.shape), np.nan)

        if scored.size:
            past, was_airborne = recent[:, :-1], recent[:, -1] == 1
            features = self._layout.features_of(past, was_airborne)[scored]
            anchors = self._layout.anchors_of(past)[scored]
            expected[airborne], band[airborne] = self._expect(
                time_s[airborne], rows[airborne], self._model.features.apply(features), anchors
            )

        excess = (observed - expected) / band
        evaluated = np.isfinite(excess).any(axis=1)
        global_score = np.where(evaluated, combined(excess) / self._model.global_baseline, np.nan)
        matrices = (values.astype(np.float32) for values in (observed, expected, band, excess))
        return Scores(time_s, self._layout.scored, *matrices, global_score.astype(np.float32))

    def _expect(
        self, time_s: Floats, rows: Floats, features: Singles, anchors: Floats
    ) -> tuple[Floats, Floats]:
        """Each variable's expected value and band, from its heads or else from the envelope."""
        layout, envelope = self._layout, self._model.envelope
        observed = rows[:, layout.scored_columns]
        targets = observed[:, layout.variable_of_head] - anchors
        centre, band = self._reconstruct(time_s, features, targets)
        heads = layout.deciding_heads((targets - centre) / band)
        expected, band = (np.take_along_axis(of, heads, 1) for of in (anchors + centre, band))

        nearest = envelope.nearest(observed, settings_of(layout.inputs, rows))
        beyond = np.abs(observed - nearest) / envelope.margin
        outside = beyond > np.fmax(np.abs(observed - expected) / band, 1)
        return np.where(outside, nearest, expected), np.where(outside, envelope.margin, band)

    def _reconstruct(
        self, time_s: Floats, features: Singles, targets: Floats
    ) -> tuple[Floats, Floats]:
        model, tolerance = self._model, self._model.reconstruct.tolerance
        centre, spread = model.reconstruct(features)
        unanchored = np.isnan(targets[:, : len(self._shows)]) @ self._layout.anchored_on
        centre[unanchored] = np.nan
        band = np.empty_like(spread)
        for block in blocks(time_s):
            if time_s[block.start] - self._last_airborne_s > _NEW_FLIGHT_AFTER_S:
                self._offsets = Offsets(tolerance)
            self._last_airborne_s = time_s[block.stop - 1]
            offset, doubt = self._offsets.at(time_s[block.start])
            band[block] = local_band(spread[block], model.spreads, tolerance, doubt)
            self._offsets.observe(targets[block] - centre[block], spread[block])
            violated = (np.abs(targets[block] - centre[block] - offset) > band[block]).any(axis=1)
            for row in block.start + np.flatnonzero(violated):
                centre[row], band[row] = self._isolate(
                    time_s[row], features[row], targets[row] - offset, centre[row], band[row], doubt
                )
            centre[block] += offset
        return centre, band

    def _isolate(
        self,
        time_s: float,
        features: Singles,
        targets: Floats,
        centre: Floats,
        band: Floats,
        doubt: Floats,
    ) -> tuple[Floats, Floats]:
        """Reconstructs one row again without its culprits, which mislead the other variables.

        Each round hides the suspect without which the rest agree best.
        """
        model, variable_of = self._model, self._layout.variable_of_head
        culprits = np.zeros(len(self._shows), bool)
        # A culprit that has just recovered still shows in its changes and trends.
        lingering = time_s - self._blamed_s <= TREND_S
        for _ in range(_MAX_CULPRITS):
            excess = np.abs(targets - centre) / band
            violating = np.flatnonzero((excess > 1) & ~culprits[variable_of])
            if not violating.size:
                break
            worst = variable_of[violating[np.argsort(-excess[violating])[:_SUSPECTS_A_ROUND]]]
            suspects = np.union1d(worst, np.flatnonzero(lingering & ~culprits))
            centres, spreads = model.reconstruct(np.where(self._shows[suspects], MISSING, features))
            bands = local_band(spreads, model.spreads, model.reconstruct.tolerance, doubt)
            # Doing without an input may clear a head, but is no ground to accuse it.
            worse = np.abs(targets - centres) / bands > excess
            centres, bands = np.where(worse, centre, centres), np.where(worse, band, bands)
            bands[self._layout.anchored_on[suspects] | np.isnan(band)] = np.nan
            disagreement = np.fmax(np.square((targets - centres) / bands) - _AGREEMENT**2, 0)
            own = variable_of == suspects[:, None]
            left = disagreement.sum(axis=1, where=~own & ~culprits[variable_of])
            best = int(np.lexsort((-disagreement.sum(axis=1, where=own), left))[0])
            culprits[suspects[best]] = True
            features = np.where(self._shows[suspects[best]], MISSING, features)
            centre, band = centres[best], bands[best]
        self._blamed_s[variable_of[np.abs(targets - centre) > band]] = time_s
        return centre, band
