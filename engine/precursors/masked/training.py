"""Trains the default method.

It is fitted first with flights held out. Their errors set the baselines, and show which stretches
are not normal. The network that is kept is then fitted on every flight, less those stretches.
"""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import Frame
from forewarn.engine.flight.variables import describe
from forewarn.engine.learning.export import export
from forewarn.engine.precursors.card import ModelCard
from forewarn.engine.precursors.inputs import airborne_frame, usable_flights, usable_variables
from forewarn.engine.precursors.masked.baselines import abnormal_rows, fit_baselines
from forewarn.engine.precursors.masked.envelope import fit_envelope
from forewarn.engine.precursors.masked.features import Layout
from forewarn.engine.precursors.masked.fits import FOLDS, SCHEDULE, Fits, FlightRows
from forewarn.engine.precursors.masked.fitted import Fitted, measure_reliance
from forewarn.engine.precursors.masked.network import HIDDEN_UNITS
from forewarn.engine.precursors.masked.reconstruction import Reconstructor
from forewarn.engine.precursors.masked.tolerances import CONTEXT, SCORED
from forewarn.engine.precursors.model import Model
from forewarn.engine.precursors.normality import error_distributions
from forewarn.engine.progress import OnProgress, Progress

# Time and memory stay bounded: a seeded sample of this much stands for a larger fleet.
MAX_FLIGHTS, MAX_HOURS = 100, 150
# In baselines. A marginal violation is more often something rare but normal, and worth learning.
_CLEAR = 1.5


def train_masked(
    flights: Sequence[Flight], wanted: Sequence[str] | None, seed: int, on_progress: OnProgress
) -> Model:
    candidates = [name for name in (*SCORED, *CONTEXT) if wanted is None or name in wanted]
    # A model that types share must allow for the altimeter's knob, whether or not its own did.
    kept = {"altimeter_setting"}.intersection(wanted or ())
    sample = np.random.default_rng(seed).permutation(len(flights))[:MAX_FLIGHTS].tolist()
    layout, prepared = _prepare((flights[index] for index in sample), candidates, kept)
    usable = usable_flights([np.isfinite(rows.observed()).any(axis=1).sum() for rows in prepared])
    fit = Fits(layout, [prepared[index] for index in usable], seed, on_progress)

    held_out, history = fit.cross_validate()
    baselines = fit_baselines(list(held_out.values()), fit.tolerance, layout.families)
    errors = (held_out.get(index) or fit.errors(rows) for index, rows in enumerate(fit.flights))
    normal = [
        ~abnormal_rows(flight.excess(baselines) / baselines.global_score / _CLEAR)
        for flight in errors
    ]
    if np.concatenate(normal).mean() < 0.5:
        # Then it is the first fits that are wrong about what is normal.
        normal = [np.ones_like(rows) for rows in normal]
    some_features, rows_learnt = fit.finish(normal)

    on_progress(Progress(0.95, "Exporting the network"))
    network = export(fit.network)
    first_heads = slice(len(layout.scored))
    envelope = fit_envelope(
        layout.scored,
        fit.tolerance[first_heads],
        ((rows.observed(), rows.settings()) for rows in fit.flights),
    )
    reconstruct = Reconstructor(network, fit.targets, fit.tolerance)
    reliance = measure_reliance(layout, reconstruct, some_features)
    fitted = Fitted(layout, fit.features, reconstruct, envelope, baselines, reliance)

    unseen = np.concatenate([flight.error[:, first_heads] for flight in held_out.values()])
    judged = np.concatenate([f.excess(baselines)[:, first_heads] for f in held_out.values()])
    observed = (rows.observed() for rows in fit.flights)
    ends = np.concatenate([(np.fmin.reduce(rows), np.fmax.reduce(rows)) for rows in observed])
    span = np.maximum(np.fmax.reduce(ends) - np.fmin.reduce(ends), 1e-6)
    card = ModelCard(
        method="default",
        seed=seed,
        variables=layout.scored,
        settings={
            "hidden units a variable": HIDDEN_UNITS,
            "input features": len(layout.features),
            "batch size": SCHEDULE.batch_size,
            "peak learning rate": SCHEDULE.learning_rate,
            "seconds left out as abnormal": sum(int((~rows).sum()) for rows in normal),
        },
        simulated=flights[0].recording.simulated,
        training_flights=tuple(sorted(sample[index] for index in usable)),
        validation_flights=tuple(sorted(sample[usable[index]] for index in held_out)),
        rows=rows_learnt,
        loss_name="Negative log likelihood",
        training_loss=tuple(history.training_loss),
        validation_loss=tuple(history.validation_loss),
        validation_rmse=float(np.sqrt(np.nanmean((unseen / span) ** 2))),
        errors=error_distributions(layout.scored, unseen, judged),
    )
    return Model(card, network, fitted.parameters())


def _prepare(
    flights: Iterable[Flight], candidates: list[str], kept: set[str]
) -> tuple[Layout, list[FlightRows]]:
    frames: deque[Frame] = deque()
    for flight in flights:
        frames.append(airborne_frame(flight, candidates, DEFAULT))
        if len(frames) >= FOLDS and sum(len(frame.time_s) for frame in frames) >= MAX_HOURS * 3600:
            break
    inputs = kept.union(_inputs(frames, candidates))
    layout = Layout([name for name in candidates if name in inputs])
    # Each frame is let go as its rows are made.
    return layout, [FlightRows.of(frames.popleft(), layout) for _ in range(len(frames))]


def _inputs(frames: Sequence[Frame], candidates: Sequence[str]) -> list[str]:
    """A sensor that is dead on one engine is kept, since the other engines can teach its head."""
    alive = usable_variables(frames, share_of_flights=0.5, among=candidates)
    stems = {describe(name).stem for name in alive} - {None}

    def is_taught(name: str) -> bool:
        recorded = sum(bool(np.isfinite(frame.column(name)).any()) for frame in frames)
        return describe(name).stem in stems and recorded >= len(frames) / 2

    return [name for name in candidates if name in alive or is_taught(name)]
