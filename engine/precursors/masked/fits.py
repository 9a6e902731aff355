"""Fits the default method's network: with flights held out, and then on all that is normal."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices, Singles
from forewarn.engine.flight.frame import AIRBORNE, Frame
from forewarn.engine.learning.loop import History, Schedule, Trainer
from forewarn.engine.precursors.masked.baselines import Errors
from forewarn.engine.precursors.masked.dead_channels import DeadChannels
from forewarn.engine.precursors.masked.envelope import settings_of
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.precursors.masked.network import (
    build_network,
    corruptions,
    masked_loss,
)
from forewarn.engine.precursors.masked.reconstruction import (
    LEAST_SCALE,
    MISSING,
    Reconstructor,
    Scaling,
)
from forewarn.engine.precursors.masked.tolerances import tolerance
from forewarn.engine.progress import OnProgress, Progress

# No early stopping: the baselines must come from fits that are like the one that is kept.
# Half the batch at twice the rate reaches the same loss sooner, but raises more false alarms.
SCHEDULE = Schedule(
    epochs=20,
    batch_size=256,
    learning_rate=0.015,
    steps_per_epoch=80,
    validation_rows=3000,
)
FOLDS = 3
# From this many flights on, one held-out third says enough about the errors.
ONE_FOLD_FROM = 12
_MOST_REPEATS = 6


@dataclass(frozen=True, eq=False)
class FlightRows:
    """One flight's airborne rows."""

    time_s: Floats
    features: Singles
    observed: Floats
    targets: Floats
    settings: Indices

    @classmethod
    def of(cls, frame: Frame, layout: Layout) -> "FlightRows":
        airborne = frame.column(AIRBORNE) == 1
        rows = frame.values[:, [frame.variables.index(name) for name in layout.inputs]]
        rows = DeadChannels(layout).blank(rows, airborne)
        observed = rows[:, layout.scored_columns]
        return cls(
            frame.time_s[airborne],
            layout.features_of(rows, airborne)[airborne].astype(np.float32),
            observed[airborne],
            (observed[:, layout.variable_of_head] - layout.anchors_of(rows, airborne))[airborne],
            settings_of(layout.inputs, rows[airborne]),
        )


class Fits:
    """One network and its scaled rows, fitted several times over."""

    def __init__(
        self, layout: Layout, flights: list[FlightRows], seed: int, on_progress: OnProgress
    ) -> None:
        self.flights = flights
        self._layout, self._seed, self._on_progress = layout, seed, on_progress
        features = np.concatenate([rows.features for rows in flights])
        targets = np.concatenate([rows.targets for rows in flights])
        self.features = Scaling.of(features, layout.feature_families)
        self.targets = Scaling.of(targets, layout.families)
        typical = zip(layout.heads, self.targets.mean, strict=True)
        self.tolerance = np.array([tolerance(head.variable, mean) for head, mean in typical], float)
        self._flight_of_row = np.repeat(range(len(flights)), [len(f.time_s) for f in flights])

        self.network: Any = build_network(layout, seed)
        least_scale = (LEAST_SCALE * self.tolerance / self.targets.sigma).astype(np.float32)
        self._rows = np.hstack((self.features.apply(features), self.targets.apply(targets)))
        # Hours of cruise would drown the flare and the power changes, so unusual rows come oftener.
        scaled = self._rows[:, : len(layout.features)]
        rarity = np.square(np.where(scaled == MISSING, 0, scaled)).mean(axis=1)
        self._repeats = np.ceil(rarity).clip(1, _MOST_REPEATS).astype(np.intp)
        loss = masked_loss(self.network, layout, least_scale)
        self._trainer = Trainer(self.network, loss, self._rows, corruptions(layout, seed))
        folds = [list(range(first, len(flights), FOLDS)) for first in range(FOLDS)]
        self._folds = folds[:1] if len(flights) >= ONE_FOLD_FROM else list(filter(None, folds))

    def cross_validate(self) -> tuple[list[Errors], list[int], History]:
        """Every flight's errors, those of them that were held out, and the first fit's curves."""
        errors: dict[int, Errors] = {}
        histories = []
        held_out = sorted(index for fold in self._folds for index in fold)
        never_held_out = [index for index in range(len(self.flights)) if index not in held_out]
        for number, fold in enumerate(self._folds):
            unseen = np.isin(self._flight_of_row, fold)
            # Only the first fit draws the curve, which would otherwise start over each time.
            histories.append(self._fit(number, ~unseen, None if number else unseen))
            errors |= {index: self._errors(self.flights[index]) for index in fold + never_held_out}
        return [errors[index] for index in range(len(self.flights))], held_out, histories[0]

    def finish(self, normal: Bools) -> None:
        self._fit(len(self._folds), normal)

    def sample_of_features(self, among: Bools) -> Singles:
        rows = np.random.default_rng(self._seed).permutation(np.flatnonzero(among))[:2000]
        return self._rows[rows, : len(self.features.mean)]

    def _fit(self, number: int, training: Bools, validation: Bools | None = None) -> History:
        fits = len(self._folds) + 1

        def on_epoch(done: float, *losses: float) -> None:
            message = f"Training, fit {number + 1} of {fits}"
            drawn = () if validation is None else losses
            self._on_progress(Progress(0.95 * (number + done) / fits, message, *drawn))

        repeated = np.repeat(np.arange(len(training)), training * self._repeats)
        held_out = None if validation is None else np.flatnonzero(validation)
        return self._trainer.fit(repeated, held_out, SCHEDULE, self._seed, on_epoch)

    def _errors(self, rows: FlightRows) -> Errors:
        reconstruct = Reconstructor(lambda x: self.network(x).numpy(), self.targets, self.tolerance)
        centre, spread = reconstruct(self.features.apply(rows.features))
        errors = Errors.of(rows.time_s, rows.targets - centre, spread, self.tolerance)
        return replace(errors, error=self._layout.judged(errors.error))
