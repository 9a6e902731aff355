"""Times training and scoring beside the plain route, on the five DASHlink flights."""

import os
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import numpy as np
import plain_route as plain
from common import DATA, flights_in, median_seconds, print_table, ratio_row
from threadpoolctl import threadpool_limits

from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import ALL_VARIABLES
from forewarn.engine.learning.backend import keras
from forewarn.engine.monitor import Monitor, analyse
from forewarn.engine.precursors import paper_training as paper
from forewarn.engine.precursors.inputs import airborne_frame
from forewarn.engine.precursors.training import train
from forewarn.engine.readers import read

MAT = DATA / "dashlink" / "666200402020631.mat"
SEEDS = (0, 1, 2)
PATIENCE = 10
WINDOW_S, WINDOWS = 50, 60


@contextmanager
def one_core():
    cores = os.sched_getaffinity(0)

    def allow(allowed):
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), allowed)

    allow({min(cores)})
    with threadpool_limits(1):
        yield
    allow(cores)


def plain_training(data, seed):
    """The clock at each epoch's end, the validation losses and the network."""
    start, clock = time.perf_counter(), []
    network = plain.build_network(seed)
    callbacks = [
        keras.callbacks.EarlyStopping(patience=PATIENCE, restore_best_weights=True),
        keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: clock.append(time.perf_counter())),
    ]
    rows = data.rows[data.training], data.rows[data.validation]
    history = plain.fit(network, *rows, epochs=5000, callbacks=callbacks)
    return np.array(clock) - start, np.array(history.history["val_loss"]), network


def forewarn_training(data, seed):
    start, clock = time.perf_counter(), []
    network = paper.build_network(len(data.variables), paper.HIDDEN_WIDTHS, seed)
    history = paper.fit_network(network, data, seed, lambda *_: clock.append(time.perf_counter()))
    return np.array(clock) - start, np.array(history.validation_loss)


def training_rows(flights):
    """Each seed draws another split. Compiling counts in the time to the RMSE, on both sides."""
    epochs, rows = [], []
    for seed in SEEDS:
        data = paper.scale_rows(flights, None, seed)
        plain_clock, plain_losses, network = plain_training(data, seed)
        clock, losses = forewarn_training(data, seed)
        rate = 100_000 / len(data.training)
        epochs.append([rate * np.median(np.diff(times)) for times in (plain_clock, clock)])
        reached = clock[losses <= plain_losses.min()]
        job = (
            f"Training to `fit`'s validation RMSE of {np.sqrt(plain_losses.min()):.3f}, seed {seed}"
        )
        to_best_s = plain_clock[plain_losses.argmin()]
        rows.append(ratio_row(job, to_best_s, reached[0] if reached.size else np.inf, "5x"))
    throughput = ratio_row("Training, 100,000 rows", *np.median(epochs, axis=0), "2x")
    return [throughput, *rows], plain.Detector(network, data)


def scoring_row(flight, model, peer):
    frame = airborne_frame(flight, model.inputs, model.preparation)
    airborne = frame.column(AIRBORNE) == 1
    time_s, rows = frame.time_s[airborne], frame.values[airborne, :-1]
    seconds = median_seconds(
        lambda: peer.violations(rows),
        lambda: model.scorer().score(time_s, rows, airborne[airborne]),
        rounds=30,
    )
    return ratio_row("Scoring a prepared 1.5 h flight", *seconds, "10x")


def file_row(flight, model, peer):
    airborne = slice(int(flight.liftoff_s), int(flight.touchdown_s))

    def forewarn():
        (found,) = find_flights(read(MAT, variables=(*model.inputs, "on_ground")))
        return analyse(found, model, None)

    with one_core():
        seconds = median_seconds(
            lambda: peer.precursors(plain.prepare(plain.load(MAT))[airborne]), forewarn, rounds=30
        )
    return ratio_row("File to precursors, one core", *seconds, "3x")


def window_row(job, flight, model, rules, peer, target):
    parameters = plain.load(MAT)
    starts_s = [int(flight.liftoff_s) + WINDOW_S * n for n in range(WINDOWS + 1)]
    windows = (
        {
            name: (x[s * rate : (s + WINDOW_S) * rate], rate)
            for name, (x, rate) in parameters.items()
        }
        for s in starts_s
    )
    windows = list(windows)
    # The plain route too is given only the channels that it reads.
    wanted = ALL_VARIABLES if rules else (*model.inputs, "on_ground")
    channels = {name: flight.channels[name] for name in wanted if name in flight.channels}
    chunks = [(between(channels, s, s + WINDOW_S), s + WINDOW_S) for s in starts_s]
    monitor = Monitor(flight.aircraft_class, model, rules)
    monitor.push(between(channels, 0, starts_s[0]), starts_s[0])
    plain_turn, forewarn_turn = count(), count()
    seconds = median_seconds(
        lambda: peer.precursors(plain.prepare(windows[next(plain_turn)])),
        lambda: monitor.push(*chunks[next(forewarn_turn)]),
        rounds=WINDOWS,
    )
    return ratio_row(job, *seconds, target)


def main():
    flights = flights_in("dashlink")
    (flight,) = find_flights(read(MAT))
    papers, default = train(flights, method="paper"), train(flights)
    rules = default_rules(flight.aircraft_class, flight.recording.type)
    rows, peer = training_rows(flights)
    rows += [
        scoring_row(flight, papers, peer),
        file_row(flight, papers, peer),
        window_row("A live 50 s window", flight, papers, None, peer, "50x"),
        window_row(
            "The same, default method", flight, replace(default, faults=None), None, peer, "10x"
        ),
        window_row("The same, every detector and all rules", flight, default, rules, peer, ""),
    ]
    print_table(("Job", "Plain route", "Forewarn", "Ratio", "Target"), rows)


if __name__ == "__main__":
    main()
