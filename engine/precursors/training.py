"""Trains a model of normal flight. TensorFlow is loaded by the first call, not by the import."""

from collections.abc import Sequence

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.flight import Flight
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.model import Model
from forewarn.engine.progress import OnProgress, Progress, ignore_progress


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
    """The same flights and seed give the same model. `variables` narrows what it reads."""
    check_training_set(flights)
    on_progress(Progress(0, "Loading TensorFlow"))
    from forewarn.engine.precursors.masked.training import train_masked
    from forewarn.engine.precursors.paper_training import train_paper

    on_progress(Progress(0, "Preparing the flights"))
    trainer = train_paper if method == "paper" else train_masked
    return trainer(flights, variables, seed, on_progress)
