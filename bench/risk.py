"""The risk forecast on CENIPA's register and on simulated ones, and the paper's network's speed."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"

import tempfile
import warnings

import numpy as np
import pandas as pd
from common import DATA, print_table, timed
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel

from forewarn.engine.risk import paper
from forewarn.engine.risk.backtest import COMBINED, Backtest, back_test
from forewarn.engine.risk.forecast import Problem, pose
from forewarn.engine.risk.index import DEFAULT_WEIGHTS
from forewarn.engine.risk.months import months_from, shifted
from forewarn.engine.risk.network import BATCH_SIZE, HIDDEN
from forewarn.engine.risk.simulate import SHAPES, simulate_counts
from forewarn.engine.risk.smoothing import forecast_ets, forecast_theta
from forewarn.service.risk.history import current_history
from forewarn.service.risk.importing import import_register
from forewarn.service.workspace import Workspace

WINDOWS = {"calm": months_from("2019-07", "2022-06"), "break": months_from("2022-10", "2025-09")}
SEEDS = (100, 101, 102)  # none of those that the settings were chosen on
RULE_OF_THUMB = "Mean of the last 12 months"


def in_statsmodels(index, origins):
    """Each origin's forecasts by ETS(A,N,A) and Theta, as the published baselines were made."""
    with warnings.catch_warnings(action="ignore"):
        pasts = [pd.Series(index[: origin + 1]) for origin in origins]
        ets = [ETSModel(y, error="add", seasonal="add", seasonal_periods=12) for y in pasts]
        return {
            "statsmodels' ETS(A,N,A)": [model.fit(disp=False).forecast(6) for model in ets],
            "statsmodels' Theta": [ThetaModel(y, period=12).fit().forecast(6) for y in pasts],
        }


def windows(history):
    problem, index, errors, coverage = pose(history), history.index, {}, []
    ours_s = theirs_s = 0
    for name, months in WINDOWS.items():
        origins = [history.months.index(month) for month in months]
        tested = back_test(problem, months)
        peers, seconds = timed(lambda origins=origins: in_statsmodels(index, origins))
        pasts = [index[: origin + 1, None] for origin in origins]
        ours_s += timed(lambda p=pasts: [(forecast_ets(y), forecast_theta(y)) for y in p])[1]
        theirs_s += seconds
        actual = [index[origin + 1 : origin + 7] for origin in origins]
        errors[name] = tested.errors() | {
            peer: np.abs(np.array(said) - actual).mean() for peer, said in peers.items()
        }
        coverage.append([name, *(f"{tested.coverage(level):.1%}" for level in (80, 95))])
    rows = [
        [method, *(f"{errors[name][method]:.1f}" for name in WINDOWS)] for method in errors["calm"]
    ]
    print_table(["Method", "MAE, calm", "MAE, break"], rows)
    print_table(["Window", "80% interval", "95% interval"], coverage)
    print(
        f"ETS and Theta at the 72 origins: {ours_s:.2f} s, against {theirs_s:.1f} s in statsmodels "
        f"({theirs_s / ours_s:.0f}x).\n"
    )


def simulated():
    rows = []
    for name, shape in SHAPES.items():
        months, trials = tuple(shifted("2010-01", at) for at in range(shape.months)), []
        for seed in SEEDS if shape.months > 24 else range(100, 112):
            counts = simulate_counts(shape, seed)
            weights = np.array(DEFAULT_WEIGHTS, float)
            problem = Problem(months, counts, weights, counts[:, None], True, 1)
            trials += back_test(problem, months[max(shape.months - 43, 5) : -1]).trials
        tested = Backtest(trials)
        ratio = tested.errors()[COMBINED] / tested.errors()[RULE_OF_THUMB]
        rows.append([name, f"{ratio:.2f}", *(f"{tested.coverage(n):.0%}" for n in (80, 95))])
    print_table(["Simulated register", "MAE over the 12-month mean's", "80%", "95%"], rows)


def in_keras(keras, samples, one_epoch):
    """The same layers, noise, batches, steps and optimiser, each stage by `fit`."""
    low, span = samples.min(axis=0), np.ptp(samples, axis=0)
    scaled = ((samples - low) / span).astype(np.float32)

    def fit(layers, inputs, targets, steps, rate):
        model = keras.Sequential([keras.Input(inputs.shape[1:]), *layers])
        falling = keras.optimizers.schedules.PolynomialDecay(rate, steps, 0)
        model.compile(keras.optimizers.Adam(falling), "mse")
        picks = np.arange(len(inputs))
        if one_epoch:
            picks = np.random.default_rng(0).choice(picks, steps * BATCH_SIZE)
        epochs = round(steps / np.ceil(len(picks) / BATCH_SIZE))
        model.fit(inputs[picks], targets[picks], BATCH_SIZE, epochs, verbose=0)
        return model

    codes, encoders, lesson = scaled[:, :-1], [], paper.PRETRAINING
    for width in HIDDEN:
        encoders.append(keras.layers.Dense(width, "sigmoid"))
        noise, decoder = (
            keras.layers.GaussianNoise(lesson.noise),
            keras.layers.Dense(codes.shape[1]),
        )
        fit([noise, encoders[-1], decoder], codes, codes, lesson.steps, lesson.learning_rate)
        codes = encoders[-1](codes).numpy()
    layers = [*encoders, keras.layers.Dense(1)]
    model = fit(layers, scaled[:, :-1], scaled[:, -1:], paper.ITERATIONS, paper.LEARNING_RATE)
    return low[-1] + span[-1] * model(scaled[:, :-1]).numpy()[:, 0]


def network(history):
    from forewarn.engine.learning.backend import keras

    keras.utils.set_random_seed(0)
    months, rows = paper.paper_rows(history.until("2016-12"))
    samples = paper.augment(months[-60:], rows[-60:])  # five years, as in the paper
    ways = {
        "Forewarn": lambda: paper.train_estimator(samples)(samples[:, :-1]),
        "Keras `fit`": lambda: in_keras(keras, samples, one_epoch=False),
        "Keras `fit`, all steps as one epoch": lambda: in_keras(keras, samples, one_epoch=True),
    }
    results = {name: timed(job) for name, job in ways.items()}
    print_table(
        ["The paper's network", "CPU s", "Over Forewarn's", "MSE on its samples"],
        [
            [
                name,
                f"{s:.2f}",
                f"{s / results['Forewarn'][1]:.0f}x",
                f"{np.mean((said - samples[:, -1]) ** 2):.0f}",
            ]
            for name, (said, s) in results.items()
        ],
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        import_register(workspace, DATA / "occurrences/events.csv")
        history, _ = current_history(workspace, until="2026-04")
        workspace.catalog.close()
    windows(history)
    simulated()
    network(history)


if __name__ == "__main__":
    main()
