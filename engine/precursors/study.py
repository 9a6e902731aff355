"""The paper's study of width, depth and epochs (its table 3 and figure 4), on a user's flights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.flight.flight import Flight
from forewarn.engine.precursors.training import check_training_set
from forewarn.engine.progress import OnProgress, Progress, ignore_progress

_BOTTLENECKS = ((37, 34, 31), (35, 30, 25), (33, 26, 19), (31, 22, 13), (29, 18, 7))
# The paper gives no widths for its depths. These step evenly down to its chosen bottleneck.
_DEPTHS = ((25,), (33, 25), (35, 30, 25), (37, 33, 29, 25), (38, 35, 31, 28, 25))
_CHOSEN = (35, 30, 25)


@dataclass(frozen=True)
class StudyCase:
    hidden_widths: tuple[int, ...]
    training_rmse: float  # on variables scaled from 0 to 1, at the best epoch
    validation_rmse: float
    best_epoch: int


@dataclass(frozen=True)
class Study:
    seed: int
    variables: tuple[str, ...]
    training_flights: int
    validation_flights: int
    widths: tuple[StudyCase, ...]
    depths: tuple[StudyCase, ...]
    # One for each epoch, of the paper's chosen network.
    training_rmse: tuple[float, ...]
    validation_rmse: tuple[float, ...]


def run_study(
    flights: Sequence[Flight], *, seed: int = 0, on_progress: OnProgress = ignore_progress
) -> Study:
    check_training_set(flights)
    on_progress(Progress(0, "Loading TensorFlow"))
    from forewarn.engine.precursors import paper_training as paper

    data = paper.scale_rows(flights, None, seed)
    encoders = list(dict.fromkeys((*_BOTTLENECKS, *_DEPTHS)))
    cases, curves = {}, {}
    for index, encoder in enumerate(encoders):
        widths = paper.widths_for(len(data.variables), (*encoder, *encoder[-2::-1]))
        message = f"Network {index + 1} of {len(encoders)}: {'-'.join(map(str, widths))}"

        def on_epoch(done: float, *_: float, index: int = index, message: str = message) -> None:
            on_progress(Progress((index + done) / len(encoders), message))

        network = paper.build_network(len(data.variables), widths, seed)
        history = paper.fit_network(network, data, seed, on_epoch)
        curves[encoder] = np.sqrt([history.training_loss, history.validation_loss])
        training_rmse, validation_rmse = curves[encoder][:, history.best_epoch].tolist()
        cases[encoder] = StudyCase(widths, training_rmse, validation_rmse, history.best_epoch + 1)
    return Study(
        seed,
        data.variables,
        len(data.training_flights),
        len(data.validation_flights),
        tuple(cases[encoder] for encoder in _BOTTLENECKS),
        tuple(cases[encoder] for encoder in _DEPTHS),
        tuple(curves[_CHOSEN][0].tolist()),
        tuple(curves[_CHOSEN][1].tolist()),
    )
