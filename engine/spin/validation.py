"""Measures a model through `predict`, on spins that it never saw, beside the baselines."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.baselines import predict_baselines
from forewarn.engine.spin.card import RecoveryValidation, Validation
from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.gtm.flying import RATE_HZ
from forewarn.engine.spin.gtm.recipes import RECIPES
from forewarn.engine.spin.gtm.tables import Tables
from forewarn.engine.spin.lessons import recovery_heights
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.predict import predict
from forewarn.engine.spin.simulate import Spins, Spread, simulate_all
from forewarn.engine.spin.trace import Trace

NOW_S = 2.0
TIMES_S = np.array([2.5, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20])


def validate(
    model: SpinModel,
    name: str,
    measured: Sequence[Trace],
    true: Sequence[Trace],
    tested: int,
    times_s: Floats = TIMES_S,
) -> Validation | None:
    """On the first `tested` traces, with baselines fitted on the rest. None if all are refused."""
    curves = np.full((tested, 3, len(times_s)), np.nan)
    for trace, row in zip(measured, curves, strict=False):
        with suppress(RefusalError):
            forecast = predict(model, trace, trace.time_s[0] + NOW_S, ground_ft=-np.inf)
            parts = (forecast.altitude_ft, forecast.lower_ft, forecast.upper_ft)
            row[:] = [np.interp(trace.time_s[0] + times_s, forecast.time_s, part) for part in parts]
    answered = np.flatnonzero(np.isfinite(curves[:, 0, 0]))
    if not len(answered):
        return None
    altitude, lower, upper = curves[answered].swapaxes(0, 1)

    elapsed_s = np.arange(NOW_S * RATE_HZ + 1) / RATE_HZ
    histories = np.array([trace.at(elapsed_s) for trace in measured], np.float32)
    truth = np.array([np.interp(t.time_s[0] + times_s, t.time_s, t.altitude_ft) for t in true])
    changes = truth - histories[:, -1, :1]
    baselines = predict_baselines(
        histories[tested:], changes[tested:], histories[answered], times_s - NOW_S, model.card.seed
    )
    return Validation(
        name=name,
        spins=tested,
        refused=tested - len(answered),
        now_s=NOW_S,
        time_s=tuple(times_s.tolist()),
        rmse_ft=_rmse(altitude - truth[answered]),
        coverage=_rounded(((lower <= truth[answered]) & (truth[answered] <= upper)).mean(axis=0)),
        width_ft=_rounded(np.median(upper - lower, axis=0)),
        baselines={key: _rmse(value - changes[answered]) for key, value in baselines.items()},
    )


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(3).tolist())


def _rmse(errors: Floats) -> tuple[float, ...]:
    return _rounded(np.sqrt(np.mean(errors**2, axis=0)))


def validate_recipes(
    model: SpinModel, tables: Tables, tested: int, random: np.random.Generator, spread: Spread
) -> Iterator[Validation | RecoveryValidation | None]:
    """Flown at the recipes' own step, with twice as many spins again for the baselines."""
    recipes = {
        "Recipe A": RECIPES["A"],
        "Recipe B": RECIPES["B"],
        "Recipe B from 0 to 41,000 ft": replace(RECIPES["B"], altitude_ft=(0, 41_000)),
        "Recipe C": replace(RECIPES["C"], duration_s=32),
    }
    for name, recipe in recipes.items():
        true = simulate_all(tables, recipe, 3 * tested, random, spread)
        for suffix, spins in (("", true), (", with sensor noise", true.with_noise(random))):
            if recipe.recovery_s:
                yield _validate_recoveries(model, name + suffix, spins, true, tested)
                title = f"{name} from 1 s into the recovery{suffix}"
                yield validate(model, title, _recoveries(spins), _recoveries(true), tested)
            else:
                yield validate(model, name + suffix, spins.traces(""), true.traces(""), tested)


def _recoveries(spins: Spins) -> list[Trace]:
    """The traces from 1 s before each recovery, so that now falls 1 s after its start."""
    starts = np.ceil(spins.recovery_s * RATE_HZ).astype(int) - RATE_HZ
    return [
        Trace("", trace.time_s[start:], trace.altitude_ft[start:], trace.inputs[start:])
        for trace, start in zip(spins.traces(""), starts, strict=True)
    ]


def _validate_recoveries(
    model: SpinModel, name: str, measured: Spins, true: Spins, tested: int
) -> RecoveryValidation:
    heights, rows = recovery_heights(true), []
    for trace, start_s, height in zip(
        measured.traces(""), true.recovery_s, heights[:tested], strict=False
    ):
        with suppress(RefusalError):
            if recovery := predict(model, trace, start_s, ground_ft=-np.inf).recovery:
                rows.append(
                    [height, recovery.height_ft[0], recovery.lower_ft[0], recovery.upper_ft[0]]
                )
    # About one in a thousand has not pulled out by the end, and has no height.
    truth, predicted, lower, upper = np.array([row for row in rows if np.isfinite(row[0])]).T
    return RecoveryValidation(
        name=name,
        recoveries=len(truth),
        median_ft=float(np.median(truth)),
        rmse_ft=float(np.sqrt(np.mean((predicted - truth) ** 2))),
        baseline_rmse_ft=float(np.sqrt(np.mean((np.nanmean(heights[tested:]) - truth) ** 2))),
        coverage=float(np.mean((lower <= truth) & (truth <= upper))),
    )
