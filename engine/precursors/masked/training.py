"""Trains the default method.

It is fitted first with flights held out. Their errors set the baselines, and show which stretches
are not normal. The network that is kept is then fitted on every flight, less those stretches.
"""

from collections.abc import Sequence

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
from forewarn.engine.precursors.masked.fits import SCHEDULE, Fits, FlightRows
from forewarn.engine.precursors.masked.fitted import Fitted, measure_reliance
from forewarn.engine.precursors.masked.network import HIDDEN_UNITS
from forewarn.engine.precursors.masked.reconstruction import Reconstructor
from forewarn.engine.precursors.masked.tolerances import CONTEXT, SCORED
from forewarn.engine.precursors.model import Model
from forewarn.engine.precursors.normality import error_distributions
from forewarn.engine.progress import OnProgress, Progress

# Time and memory stay bounded: a seeded sample of this many stands for a larger fleet.
MAX_FLIGHTS = 100
# In baselines. A marginal violation is more often something rare but normal, and worth learning.
_CLEAR = 1.5


def train_masked(
    flights: Sequence[Flight], wanted: Sequence[str] | None, seed: int, on_progress: OnProgress
) -> Model:
    candidates = [name for name in (*SCORED, *CONTEXT) if wanted is None or name in wanted]
    sample = np.random.default_rng(seed).permutation(len(flights))[:MAX_FLIGHTS].tolist()
    frames = [airborne_frame(flights[index], candidates, DEFAULT) for index in sample]
    layout = Layout(_inputs(frames, candidates))
    prepared = [FlightRows.of(frame, layout) for frame in frames]
    usable = usable_flights([np.isfinite(rows.observed).any(axis=1).sum() for rows in prepared])
    fit = Fits(layout, [prepared[index] for index in usable], seed, on_progress)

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
