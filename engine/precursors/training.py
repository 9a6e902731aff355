"""Trains a model of normal flight. TensorFlow is loaded by the first call, not by the import."""

from collections.abc import Sequence
from dataclasses import replace

from forewarn.engine.errors import ForewarnError
from forewarn.engine.faults.training import train_faults
from forewarn.engine.flight.flight import Flight
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.model import Model
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of

_PRECURSORS_SHARE = 0.7  # of the time


def check_training_set(flights: Sequence[Flight]) -> None:
    if len(flights) < 2:
        raise ForewarnError("Training needs two flights or more, so that one can be held out.")
    if len({flight.recording.simulated for flight in flights}) > 1:
        raise ForewarnError("Simulated and real flights cannot be in one training set.")


def train(
    flights: Sequence[Flight],
    *,
    method: Method = "default",
    seed: int = 0,
    variables: Sequence[str] | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Model:
    """The same flights and seed give the same model.

    `variables` narrows what it reads, for a model that other types share. Such a model, like the
    paper's, has no part for sensor faults: every recorder's sensors have their own habits.
    """
    if method == "paper" or variables is not None:
        return train_precursors(flights, method, seed, variables, on_progress)
    model = train_precursors(
        flights, method, seed, None, part_of(on_progress, 0, _PRECURSORS_SHARE)
    )
    return replace(
        model, faults=train_faults(flights, seed, part_of(on_progress, _PRECURSORS_SHARE, 1))
    )


def train_precursors(
    flights: Sequence[Flight],
    method: Method = "default",
    seed: int = 0,
    variables: Sequence[str] | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Model:
    check_training_set(flights)
    on_progress(Progress(0, "Loading TensorFlow"))
    from forewarn.engine.precursors.masked.training import train_masked
    from forewarn.engine.precursors.paper_training import train_paper

    on_progress(Progress(0, "Preparing the flights"))
    trainer = train_paper if method == "paper" else train_masked
    return trainer(flights, variables, seed, on_progress)
