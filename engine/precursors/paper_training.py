"""Training as in Lee, Lim and Chattopadhyay (2021), sections 3.4 and 4.1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forewarn.engine.arrays import Indices, Singles
from forewarn.engine.flight.filters import PAPER
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import AIRBORNE, Frame
from forewarn.engine.learning.backend import keras, tf
from forewarn.engine.learning.export import export
from forewarn.engine.learning.layers import SeededLayers
from forewarn.engine.learning.loop import History, OnEpoch, Schedule, Tensor, Trainer
from forewarn.engine.precursors.card import ModelCard
from forewarn.engine.precursors.inputs import (
    MIN_ROWS_A_FLIGHT,
    PAPER_VARIABLES,
    airborne_frame,
    usable_flights,
    usable_variables,
)
from forewarn.engine.precursors.model import Model
from forewarn.engine.precursors.normality import error_distributions
from forewarn.engine.precursors.paper import fit_baselines
from forewarn.engine.progress import OnProgress, Progress

HIDDEN_WIDTHS = (35, 30, 25, 30, 35)
BATCH_SIZE = 2048
TRAINING_SHARE = 0.7
# Neighbouring seconds are much alike, so a seeded sample of each flight stands for a large fleet.
MAX_ROWS = 300_000
# A small fleet needs many passes to take enough steps, and a large one needs few.
_STEPS, _EPOCHS = 2000, (60, 400)


@dataclass(frozen=True, eq=False)
class ScaledRows:
    """Airborne rows scaled from 0 to 1, and their split by flight."""

    variables: tuple[str, ...]
    rows: Singles
    low: Singles
    span: Singles
    training: Indices
    validation: Indices
    training_flights: tuple[int, ...]
    validation_flights: tuple[int, ...]

    @property
    def schedule(self) -> Schedule:
        steps_an_epoch = math.ceil(len(self.training) / BATCH_SIZE)
        epochs = int(np.clip(_STEPS // steps_an_epoch, *_EPOCHS))
        return Schedule(epochs, BATCH_SIZE, learning_rate=0.02, patience=epochs // 3)


def scale_rows(
    flights: Sequence[Flight], wanted: Sequence[str] | None, seed: int, most_rows: int = MAX_ROWS
) -> ScaledRows:
    candidates = [name for name in PAPER_VARIABLES if wanted is None or name in wanted]
    random, share = np.random.default_rng(seed), max(most_rows // len(flights), MIN_ROWS_A_FLIGHT)
    frames = [
        _sample(airborne_frame(flight, candidates, PAPER), share, random) for flight in flights
    ]
    variables = usable_variables(frames, share_of_flights=0.8, among=candidates)
    columns = [candidates.index(name) for name in variables]
    by_flight = []
    for frame in frames:
        rows = frame.values[:, columns].astype(np.float32)
        by_flight.append(rows[np.isfinite(rows).all(axis=1)])

    counts = [len(rows) for rows in by_flight]
    shuffled = np.random.default_rng(seed).permutation(usable_flights(counts)).tolist()
    cut = min(round(TRAINING_SHARE * len(shuffled)), len(shuffled) - 1)
    training_flights, validation_flights = sorted(shuffled[:cut]), sorted(shuffled[cut:])
    flight_of_row = np.repeat(np.arange(len(counts)), counts)
    training = np.flatnonzero(np.isin(flight_of_row, training_flights))
    validation = np.flatnonzero(np.isin(flight_of_row, validation_flights))

    rows = np.concatenate(by_flight)
    low = rows.min(axis=0)
    span = np.maximum(rows.max(axis=0) - low, 1e-6)
    return ScaledRows(
        variables,
        (rows - low) / span,
        low,
        span,
        training,
        validation,
        tuple(training_flights),
        tuple(validation_flights),
    )


def _sample(frame: Frame, most: int, random: np.random.Generator) -> Frame:
    """Its airborne rows, or as many of them as the flight's share."""
    rows = np.flatnonzero(frame.column(AIRBORNE) == 1)
    if len(rows) > most:
        rows = np.sort(random.choice(rows, most, replace=False))
    return Frame(frame.time_s[rows], frame.variables, frame.values[rows])


def widths_for(variables: int, widths: Sequence[int]) -> tuple[int, ...]:
    """The paper's widths are for 41 variables: fewer get the same proportions."""
    return tuple(max(1, round(width * variables / len(PAPER_VARIABLES))) for width in widths)


def build_network(variables: int, widths: Sequence[int], seed: int) -> Any:
    seeded = SeededLayers(seed)
    layers = [keras.Input((variables,))]
    for width in widths:
        # Keras' usual momentum of 0.99 would lag a schedule this short.
        normalise = keras.layers.BatchNormalization(momentum=0.9)
        layers += [seeded.dense(width, use_bias=False), normalise, keras.layers.ReLU()]
    output = keras.layers.Dense(
        variables, kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(0.5)
    )
    return keras.Sequential([*layers, output])


def fit_network(network: Any, data: ScaledRows, seed: int, on_epoch: OnEpoch) -> History:
    def mean_squared_error(rows: Tensor, training: bool) -> Tensor:
        return tf.reduce_mean(tf.square(network(rows, training=training) - rows))

    trainer = Trainer(network, mean_squared_error, data.rows)
    return trainer.fit(data.training, data.validation, data.schedule, seed, on_epoch)


def train_paper(
    flights: Sequence[Flight], wanted: Sequence[str] | None, seed: int, on_progress: OnProgress
) -> Model:
    data = scale_rows(flights, wanted, seed)
    widths = widths_for(len(data.variables), HIDDEN_WIDTHS)
    network = build_network(len(data.variables), widths, seed)
    history = fit_network(
        network,
        data,
        seed,
        lambda done, *losses: on_progress(Progress(0.95 * done, "Training", *losses)),
    )

    on_progress(Progress(0.95, "Setting the baselines"))
    exported = export(network)
    errors = data.rows - exported(data.rows)
    held_out = errors[data.validation]
    card = ModelCard(
        method="paper",
        seed=seed,
        variables=data.variables,
        settings={
            "layers": "-".join(map(str, (len(data.variables), *widths, len(data.variables)))),
            "batch size": BATCH_SIZE,
            "peak learning rate": data.schedule.learning_rate,
            "best epoch": history.best_epoch + 1,
        },
        simulated=flights[0].recording.simulated,
        training_flights=data.training_flights,
        validation_flights=data.validation_flights,
        rows=len(data.training),
        loss_name="Mean squared error",
        training_loss=tuple(history.training_loss),
        validation_loss=tuple(history.validation_loss),
        validation_rmse=float(np.sqrt(np.mean(held_out**2))),
        errors=error_distributions(data.variables, held_out * data.span, held_out),
    )
    parameters = {
        "inputs": np.array(data.variables),
        "low": data.low,
        "span": data.span,
        **fit_baselines(errors[data.training]),
    }
    return Model(card, exported, parameters)
