"""Trains the default method.

It is fitted first with flights held out. Their errors set the baselines, and show which stretches
are not normal. The network that is kept is then fitted on every flight, less those stretches.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices, Singles
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import AIRBORNE, Frame
from forewarn.engine.flight.variables import describe
from forewarn.engine.learning.export import export
from forewarn.engine.learning.loop import History, Schedule, Trainer
from forewarn.engine.precursors.card import ModelCard
from forewarn.engine.precursors.inputs import airborne_frame, usable_flights, usable_variables
from forewarn.engine.precursors.masked.baselines import Errors, abnormal_rows, fit_baselines
from forewarn.engine.precursors.masked.dead_channels import DeadChannels
from forewarn.engine.precursors.masked.envelope import fit_envelope, settings_of
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.precursors.masked.fitted import Fitted, measure_reliance
from forewarn.engine.precursors.masked.network import (
    HIDDEN_UNITS,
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
from forewarn.engine.precursors.masked.tolerances import CONTEXT, SCORED, tolerance
from forewarn.engine.precursors.model import Model
from forewarn.engine.precursors.normality import error_distributions
from forewarn.engine.progress import OnProgress, Progress

# No early stopping: the baselines must come from fits that are like the one that is kept.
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
# More flights than this add time and memory, and no accuracy: a seeded sample stands for them.
MAX_FLIGHTS = 100
# In baselines. A marginal violation is more often something rare but normal, and worth learning.
_CLEAR = 1.5
_MOST_REPEATS = 6


@dataclass(frozen=True, eq=False)
class _Rows:
    """One flight's airborne rows."""

    time_s: Floats
    features: Singles
    observed: Floats
    targets: Floats
    settings: Indices

    @classmethod
    def of(cls, frame: Frame, layout: Layout) -> "_Rows":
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


def train_masked(
    flights: Sequence[Flight], wanted: Sequence[str] | None, seed: int, on_progress: OnProgress
) -> Model:
    candidates = [name for name in (*SCORED, *CONTEXT) if wanted is None or name in wanted]
    sample = np.random.default_rng(seed).permutation(len(flights))[:MAX_FLIGHTS].tolist()
    frames = [airborne_frame(flights[index], candidates, DEFAULT) for index in sample]
    layout = Layout(_inputs(frames, candidates))
    prepared = [_Rows.of(frame, layout) for frame in frames]
    usable = usable_flights([np.isfinite(rows.observed).any(axis=1).sum() for rows in prepared])
    fit = _Fit(layout, [prepared[index] for index in usable], seed, on_progress)

    errors, held_out, history = fit.cross_validate()
    baselines = fit_baselines([errors[i] for i in held_out], fit.tolerance, layout.families)
    excesses = [flight.excess(baselines) for flight in errors]
    normal = ~np.concatenate(
        [abnormal_rows(excess / baselines.global_score / _CLEAR) for excess in excesses]
    )
    if normal.mean() < 0.5:
        # Then it is the first fits that are wrong about what is normal.
        normal[:] = True
    fit.finish(normal)

    on_progress(Progress(0.95, "Exporting the network"))
    network = export(fit.network)
    first_heads = slice(len(layout.scored))
    envelope = fit_envelope(
        layout.scored,
        fit.tolerance[first_heads],
        [(rows.observed, rows.settings) for rows in fit.flights],
    )
    reconstruct = Reconstructor(network, fit.targets, fit.tolerance)
    reliance = measure_reliance(layout, reconstruct, fit.sample_of_features(normal))
    fitted = Fitted(layout, fit.features, reconstruct, envelope, baselines, reliance)

    unseen = np.concatenate([errors[index].error[:, first_heads] for index in held_out])
    judged = np.concatenate([excesses[index][:, first_heads] for index in held_out])
    observed = np.concatenate([rows.observed for rows in fit.flights])
    span = np.maximum(np.fmax.reduce(observed) - np.fmin.reduce(observed), 1e-6)
    card = ModelCard(
        method="default",
        seed=seed,
        variables=layout.scored,
        settings={
            "hidden units a variable": HIDDEN_UNITS,
            "input features": len(layout.features),
            "batch size": SCHEDULE.batch_size,
            "peak learning rate": SCHEDULE.learning_rate,
            "seconds left out as abnormal": int((~normal).sum()),
        },
        simulated=flights[0].recording.simulated,
        training_flights=tuple(sorted(sample[index] for index in usable)),
        validation_flights=tuple(sorted(sample[usable[index]] for index in held_out)),
        rows=int(normal.sum()),
        loss_name="Negative log likelihood",
        training_loss=tuple(history.training_loss),
        validation_loss=tuple(history.validation_loss),
        validation_rmse=float(np.sqrt(np.nanmean((unseen / span) ** 2))),
        errors=error_distributions(layout.scored, unseen, judged),
    )
    return Model(card, network, fitted.parameters())


def _inputs(frames: Sequence[Frame], candidates: Sequence[str]) -> list[str]:
    """A sensor that is dead on one engine is kept, since the other engines can teach its head."""
    alive = usable_variables(frames, share_of_flights=0.5, among=candidates)
    stems = {describe(name).stem for name in alive} - {None}

    def is_taught(name: str) -> bool:
        recorded = sum(bool(np.isfinite(frame.column(name)).any()) for frame in frames)
        return describe(name).stem in stems and recorded >= len(frames) / 2

    return [name for name in candidates if name in alive or is_taught(name)]


class _Fit:
    """One network and its scaled rows, fitted several times over."""

    def __init__(
        self, layout: Layout, flights: list[_Rows], seed: int, on_progress: OnProgress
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
        self._folds = [fold for fold in folds if fold][
            : 1 if len(flights) >= ONE_FOLD_FROM else None
        ]

    def cross_validate(self) -> tuple[list[Errors], list[int], History]:
        """Every flight's errors, those of them that were held out, and the first fit's curves."""
        errors: dict[int, Errors] = {}
        histories = []
        held_out = sorted(index for fold in self._folds for index in fold)
        never_held_out = [index for index in range(len(self.flights)) if index not in held_out]
        for number, fold in enumerate(self._folds):
            unseen = np.isin(self._flight_of_row, fold)
            histories.append(self._fit(number, ~unseen, unseen))
            errors |= {index: self._errors(self.flights[index]) for index in fold + never_held_out}
        return [errors[index] for index in range(len(self.flights))], held_out, histories[0]

    def finish(self, normal: Bools) -> None:
        self._fit(len(self._folds), normal, normal)

    def sample_of_features(self, among: Bools) -> Singles:
        rows = np.random.default_rng(self._seed).permutation(np.flatnonzero(among))[:2000]
        return self._rows[rows, : len(self.features.mean)]

    def _fit(self, number: int, training: Bools, validation: Bools) -> History:
        fits = len(self._folds) + 1

        def on_epoch(done: float, *losses: float) -> None:
            # Only the first fit draws the curve, which would otherwise start over each time.
            message = f"Training, fit {number + 1} of {fits}"
            drawn = () if number else losses
            self._on_progress(Progress(0.95 * (number + done) / fits, message, *drawn))

        rows = (
            np.repeat(np.arange(len(training)), training * self._repeats),
            np.flatnonzero(validation),
        )
        return self._trainer.fit(*rows, SCHEDULE, self._seed, on_epoch)

    def _errors(self, rows: _Rows) -> Errors:
        reconstruct = Reconstructor(lambda x: self.network(x).numpy(), self.targets, self.tolerance)
        centre, spread = reconstruct(self.features.apply(rows.features))
        errors = Errors.of(rows.time_s, rows.targets - centre, spread, self.tolerance)
        return replace(errors, error=self._layout.judged(errors.error))
