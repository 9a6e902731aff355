"""The sensor-fault models against the plain route: `python bench/faults_speed.py`.

The plain route has one Keras LSTM of the same size for each attribute, and calls `predict` on each.
"""

import math

import numpy as np
from common import flights_in, median_seconds, print_table, timed

from forewarn.engine.evaluation.sensor_trials import sensor_faults
from forewarn.engine.faults.differences import WINDOW
from forewarn.engine.faults.mlstm import UNITS, scaled_differences
from forewarn.engine.faults.training import airborne_series, train_faults
from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.channel import between
from forewarn.engine.learning.backend import keras
from forewarn.engine.precursors.training import train_precursors

BATCH_SIZE = 4096


def windows_of(flight, model, start_s, end_s):
    series = airborne_series(flight, airborne_state(flight.channels, "transport"))
    windows = {}
    for limits in model.learnt.limits:
        one = series[limits.name]
        at = np.arange(*one.time_s.searchsorted((start_s, end_s)))
        windows[limits.name] = scaled_differences(one.windows(at), limits)
    return windows


def scoring(label, flight, model, plain, start_s, end_s):
    windows, channels = (
        windows_of(flight, model, start_s, end_s),
        between(flight.channels, start_s, end_s),
    )

    def one_by_one():
        for name, some in windows.items():
            plain[name].predict(some[..., None], batch_size=BATCH_SIZE, verbose=0)

    theirs, batched, default = median_seconds(
        one_by_one,
        lambda: model.mlstm(windows),
        lambda: sensor_faults(model, channels, "transport"),
        rounds=2,
    )
    times = (f"{1000 * ours:,.0f} ms, {theirs / ours:,.1f}x" for ours in (batched, default))
    return label, f"{sum(map(len, windows.values())):,}", f"{1000 * theirs:,.0f} ms", *times


if __name__ == "__main__":
    *training, flight = flights_in("dashlink")
    # Whichever is first pays for starting TensorFlow's compiler, so this errs against the sensors.
    model, faults_s = timed(lambda: train_faults(training))

    layers = keras.layers
    plain = {
        one.name: keras.Sequential([keras.Input((WINDOW, 1)), layers.LSTM(UNITS), layers.Dense(1)])
        for one in model.learnt.limits
    }
    print_table(
        ("Scoring (at least 5x)", "Points", "Keras `predict`", "MLSTM, every point", "Default"),
        (
            scoring("A 1.5 h flight", flight, model, plain, 0, math.inf),
            scoring("A live 50 s window", flight, model, plain, 3000, 3050),
        ),
    )
    _, autoencoder_s = timed(lambda: train_precursors(training))
    print_table(
        ("Training, CPU time", "Autoencoder", "Sensor faults", "Ratio (at most 3x)"),
        [
            (
                f"{len(training)} DASHlink flights",
                *(f"{seconds:.1f} s" for seconds in (autoencoder_s, faults_s)),
                f"{faults_s / autoencoder_s:.2f}x",
            )
        ],
    )
