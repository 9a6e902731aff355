"""Scores a flight with the masked autoencoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.learning.inference import Network
from forewarn.engine.precursors.masked.envelope import Envelope, settings_of
from forewarn.engine.precursors.masked.features import HISTORY_ROWS, TREND_S, Layout
from forewarn.engine.precursors.masked.offsets import Offsets, blocks
from forewarn.engine.precursors.masked.reconstruction import MISSING, Reconstructor, Scaling
from forewarn.engine.precursors.scores import Scores

_SUSPECTS_A_ROUND = 4
_MAX_CULPRITS = 5
_NEW_FLIGHT_AFTER_S = 300


@dataclass(frozen=True, eq=False)
class Masked:
    """All that the default method learns."""

    layout: Layout
    features: Scaling
    reconstruct: Reconstructor
    envelope: Envelope
    spreads: Floats  # by variable: how many of the learned spreads its local baseline allows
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
        self._last_airborne_s = -np.inf
        self._blamed_s = np.full(len(model.layout.scored), -np.inf)

    def score(self, time_s: Floats, rows: Floats, airborne: Bools) -> Scores:
        recent = np.concatenate((self._history, np.column_stack((rows, airborne))))
        scored = len(self._history) + np.flatnonzero(airborne)
        self._history = recent[-HISTORY_ROWS:].copy()
        observed = rows[:, self._layout.scored_columns]
        expected, band = np.full((2, *observed.shape), np.nan)

        if scored.size:
            past, was_airborne = recent[:, :-1], recent[:, -1] == 1
            features = self._layout.features_of(past, was_airborne)[scored]
            anchors = self._layout.anchors_of(past)[scored]
            centre, width = self._reconstruct(
                time_s[airborne], self._model.features.apply(features), observed[airborne] - anchors
            )
            settings = settings_of(self._layout.inputs, rows[airborne])
            nearest = self._model.envelope.nearest(observed[airborne], settings)
            beyond = np.abs(observed[airborne] - nearest) / self._model.envelope.margin
            outside = beyond > np.fmax(np.abs(observed[airborne] - anchors - centre) / width, 1)
            expected[airborne] = np.where(outside, nearest, anchors + centre)
            band[airborne] = np.where(outside, self._model.envelope.margin, width)

        excess = (observed - expected) / band
        evaluated = np.isfinite(excess).any(axis=1)
        global_score = np.where(evaluated, combined(excess) / self._model.global_baseline, np.nan)
        matrices = (values.astype(np.float32) for values in (observed, expected, band, excess))
        return Scores(time_s, self._layout.scored, *matrices, global_score.astype(np.float32))

    def _reconstruct(
        self, time_s: Floats, features: Singles, targets: Floats
    ) -> tuple[Floats, Floats]:
        model, tolerance = self._model, self._model.reconstruct.tolerance
        centre, spread = model.reconstruct(features)
        band = np.empty_like(spread)
        for block in blocks(time_s):
            if time_s[block.start] - self._last_airborne_s > _NEW_FLIGHT_AFTER_S:
                self._offsets = Offsets(tolerance)
            self._last_airborne_s = time_s[block.stop - 1]
            offset, doubt = self._offsets.at(time_s[block.start])
            band[block] = local_band(spread[block], model.spreads, tolerance, doubt)
            violated = (np.abs(targets[block] - centre[block] - offset) > band[block]).any(axis=1)
            for row in block.start + np.flatnonzero(violated):
                centre[row], band[row] = self._isolate(
                    time_s[row], features[row], targets[row] - offset, centre[row], band[row], doubt
                )
            self._offsets.observe(targets[block] - centre[block], spread[block])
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
        model = self._model
        culprits = np.zeros(len(targets), bool)
        # A culprit that has just recovered still shows in its changes and trends.
        lingering = time_s - self._blamed_s <= TREND_S
        for _ in range(_MAX_CULPRITS):
            excess = np.where(culprits, 0, np.nan_to_num(np.abs(targets - centre) / band))
            worst = np.argsort(-excess)[:_SUSPECTS_A_ROUND]
            if excess[worst[0]] <= 1:
                break
            suspects = np.union1d(worst[excess[worst] > 1], np.flatnonzero(lingering & ~culprits))
            centres, spreads = model.reconstruct(np.where(self._shows[suspects], MISSING, features))
            bands = local_band(spreads, model.spreads, model.reconstruct.tolerance, doubt)
            left = np.where(culprits, 0, np.nan_to_num((targets - centres) / bands))
            left[np.arange(len(suspects)), suspects] = 0
            best = int(np.square(left).sum(axis=1).argmin())
            culprits[suspects[best]] = True
            features = np.where(self._shows[suspects[best]], MISSING, features)
            centre, band = centres[best], bands[best]
        self._blamed_s[culprits & (np.abs(targets - centre) > band)] = time_s
        return centre, band
