"""Fits the default method's network: with flights held out, and then on all that is normal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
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
# From this many flights on, or a few long ones, one held-out third says enough about the errors.
ONE_FOLD_FROM = 12
MOST_ROWS = 200_000
_ROWS_AT_ONCE = 8192  # the layers of a whole long-haul flight would take too much memory
_MOST_REPEATS = 6


@dataclass(frozen=True, eq=False)
class FlightRows:
    """One flight's airborne rows, derived as they are needed: they take many times the memory."""

    time_s: Floats
    _layout: Layout
    _inputs: Floats  # on the ground too, since features look back
    _airborne: Bools

    @classmethod
    def of(cls, frame: Frame, layout: Layout) -> "FlightRows":
        airborne = frame.column(AIRBORNE) == 1
        rows = frame.values[:, [frame.variables.index(name) for name in layout.inputs]]
        inputs = DeadChannels(layout).blank(rows, airborne)
        return cls(frame.time_s[airborne], layout, inputs, airborne)

    def features(self) -> Singles:
        features = self._layout.features_of(self._inputs, self._airborne, np.float32)
        return np.asarray(features[self._airborne], np.float32)

    def observed(self) -> Floats:
        return self._inputs[:, self._layout.scored_columns][self._airborne]

    def targets(self) -> Floats:
        anchors = self._layout.anchors_of(self._inputs, self._airborne)[self._airborne]
        return self.observed()[:, self._layout.variable_of_head] - anchors

    def settings(self) -> Indices:
        return settings_of(self._layout.inputs, self._inputs[self._airborne])


class Fits:
    """One network and its scaled rows, fitted several times over."""

    def __init__(
        self, layout: Layout, flights: list[FlightRows], seed: int, on_progress: OnProgress
    ) -> None:
        self.flights = flights
        self._layout, self._seed, self._on_progress = layout, seed, on_progress
        # Neighbouring seconds teach much the same, so a large set loses those and not its flights.
        rows = sum(len(flight.time_s) for flight in flights)
        self._kept = slice(None, None, math.ceil(rows / MOST_ROWS))
        counts = [len(flight.time_s[self._kept]) for flight in flights]
        self._flight_of_row = np.repeat(range(len(flights)), counts)
        spans = list(starmap(slice, pairwise(accumulate(counts, initial=0))))

        self._rows = np.empty((sum(counts), len(layout.features) + len(layout.heads)), np.float32)
        features, scaled_targets = np.hsplit(self._rows, [len(layout.features)])
        targets = np.empty(scaled_targets.shape)
        for flight, own in zip(flights, spans, strict=True):
            features[own], targets[own] = (
                flight.features()[self._kept],
                flight.targets()[self._kept],
            )
        self.features = Scaling.of(features, layout.feature_families)
        self.targets = Scaling.of(targets, layout.families)
        typical = zip(layout.heads, self.targets.mean, strict=True)
        self.tolerance = np.array([tolerance(head.variable, mean) for head, mean in typical], float)
        rarity = np.empty(len(features))
        for own in spans:
            features[own] = scaled = self.features.apply(features[own])
            scaled_targets[own] = self.targets.apply(targets[own])
            rarity[own] = np.square(np.where(scaled == MISSING, 0, scaled)).mean(axis=1)
        # Hours of cruise would drown the flare and the power changes, so unusual rows come oftener.
        self._repeats = np.ceil(rarity).clip(1, _MOST_REPEATS).astype(np.intp)

        self.network: Any = build_network(layout, seed)
        least_scale = (LEAST_SCALE * self.tolerance / self.targets.sigma).astype(np.float32)
        loss = masked_loss(self.network, layout, least_scale)
        self._trainer = Trainer(self.network, loss, self._rows, corruptions(layout, seed))
        folds = [list(range(first, len(flights), FOLDS)) for first in range(FOLDS)]
        plenty = len(flights) >= ONE_FOLD_FROM or (len(flights) >= 2 * FOLDS and rows > MOST_ROWS)
        self._folds = folds[:1] if plenty else list(filter(None, folds))

    def cross_validate(self) -> tuple[dict[int, Errors], History]:
        """The errors of the flights that were held out, and the first fit's curves."""
        errors: dict[int, Errors] = {}
        histories = []
        for number, fold in enumerate(self._folds):
            unseen = np.isin(self._flight_of_row, fold)
            # Only the first fit draws the curve, which would otherwise start over each time.
            histories.append(self._fit(number, ~unseen, None if number else unseen))
            errors |= {index: self.errors(self.flights[index]) for index in fold}
        return dict(sorted(errors.items())), histories[0]

    def finish(self, normal: Sequence[Bools]) -> tuple[Singles, int]:
        """Fits on each flight's normal rows. Gives a sample of their features, and their number."""
        among = np.concatenate([rows[self._kept] for rows in normal])
        self._fit(len(self._folds), among)
        sample = np.random.default_rng(self._seed).permutation(np.flatnonzero(among))[:2000]
        return self._rows[sample, : len(self.features.mean)], int(among.sum())

    def errors(self, flight: FlightRows) -> Errors:
        """Under the latest fit."""
        reconstruct = Reconstructor(lambda x: self.network(x).numpy(), self.targets, self.tolerance)
        count = math.ceil(len(flight.time_s) / _ROWS_AT_ONCE)
        parts = map(self.features.apply, np.array_split(flight.features(), count))
        centre, spread = np.hstack(list(map(reconstruct, parts)))
        errors = Errors.of(flight.time_s, flight.targets() - centre, spread, self.tolerance)
        # Those of every held-out flight are kept, which on long flights is the peak of memory.
        kept: tuple[Any, ...] = self._layout.judged(errors.error), errors.spread, errors.doubt
        return Errors(*(part.astype(np.float32) for part in kept))

    def _fit(self, number: int, training: Bools, validation: Bools | None = None) -> History:
        fits = len(self._folds) + 1

        def on_epoch(done: float, *losses: float) -> None:
            message = f"Training, fit {number + 1} of {fits}"
            drawn = () if validation is None else losses
            self._on_progress(Progress(0.95 * (number + done) / fits, message, *drawn))

        repeated = np.repeat(np.arange(len(training)), training * self._repeats)
        held_out = None if validation is None else np.flatnonzero(validation)
        return self._trainer.fit(repeated, held_out, SCHEDULE, self._seed, on_epoch)
