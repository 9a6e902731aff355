"""The paper's method as one would write it with SciPy and Keras alone: the peer for timing."""

import numpy as np
from scipy.io import loadmat
from scipy.signal import decimate, savgol_filter

from forewarn.engine.learning.backend import keras

MNEMONICS = [
    *("ALT", "LATP", "LONP", "PTCH", "ROLL", "MH", "DA", "IVV", "GS", "CAS"),
    *("LONG", "VRTG", "LATG"),
    *(
        f"{stem}_{n}"
        for stem in ("PLA", "N1", "N2", "FF", "EGT", "OIT", "OIP")
        for n in range(1, 5)
    ),
]
BATCH_SIZE = 2048


def load(path):
    parameters = loadmat(path, simplify_cells=True)
    return {name: (parameters[name]["data"], int(parameters[name]["Rate"])) for name in MNEMONICS}


def prepare(parameters):
    columns = [
        decimate(values.astype(float), rate, n=30, ftype="fir")
        if rate > 1
        else savgol_filter(values.astype(float), 7, 2)
        for values, rate in parameters.values()
    ]
    return np.column_stack(columns)


def build_network(seed):
    keras.utils.set_random_seed(seed)
    layers = [keras.Input((len(MNEMONICS),))]
    for width in (35, 30, 25, 30, 35):
        layers += [
            keras.layers.Dense(width),
            keras.layers.BatchNormalization(),
            keras.layers.ReLU(),
        ]
    network = keras.Sequential([*layers, keras.layers.Dense(len(MNEMONICS))])
    network.compile("adam", "mse")
    return network


def fit(network, training, validation, epochs, callbacks):
    return network.fit(
        training,
        training,
        batch_size=BATCH_SIZE,
        epochs=epochs,
        validation_data=(validation, validation),
        callbacks=callbacks,
        verbose=0,
    )


class Detector:
    def __init__(self, network, data):
        self.network, self.low, self.span = network, data.low, data.span
        errors = self.errors(data.rows[data.training] * data.span + data.low)
        self.mean, self.sigma = errors.mean(axis=0), errors.std(axis=0)
        standardised = (errors - self.mean) / self.sigma
        self.precision = np.linalg.inv(np.cov(standardised, rowvar=False))
        self.baseline = np.quantile(self.distance(standardised), 0.999)

    def errors(self, rows):
        scaled = (rows - self.low) / self.span
        return scaled - self.network.predict(scaled, batch_size=BATCH_SIZE, verbose=0)

    def distance(self, standardised):
        return ((standardised @ self.precision) * standardised).sum(axis=1)

    def violations(self, rows):
        standardised = (self.errors(rows) - self.mean) / self.sigma
        return (self.distance(standardised) > self.baseline) & (abs(standardised) > 6).any(axis=1)

    def precursors(self, rows):
        return long_runs(self.violations(rows))


def long_runs(violations):
    edges = np.flatnonzero(np.diff(violations, prepend=False, append=False))
    return [(start, end) for start, end in edges.reshape(-1, 2) if end - start >= 5]
