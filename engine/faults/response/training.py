"""Learns a type's responses from its flights, which may hold failures that nobody has marked."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.faults.regression import robust_moments, robust_sigma, solve
from forewarn.engine.faults.response.axes import AXES, DEMAND, Axis, Terms
from forewarn.engine.faults.response.history import SHORTEST_STEP_S, History, Readings
from forewarn.engine.faults.response.model import AxisModel, Judge, Predictor
from forewarn.engine.flight.frame import AIRBORNE

_MOST_TICKS_A_FLIGHT = 1500
_LEAST_TICKS = 300
_ROUNDS = 3
_WARINESS = 0.9  # of the limits: losing a sound stretch costs less than learning a failure
_GAUSSIAN_TAIL = 2.576  # where 99% of a Gaussian's errors lie
_USUAL_TAIL = 1.65  # times that: how heavy a tail the limits allow for as they stand


def train_responses(flights: Sequence[Readings]) -> tuple[AxisModel, ...]:
    """Each round leaves out what follows a failure that the round before has suspected.

    A failure lasts, so the first round trusts only the first half of each flight.
    """
    histories = {axis.name: found for axis in AXES if (found := _histories(axis, flights))}
    failed_s = [math.inf] * len(flights)
    for of_axis in histories.values():
        for number, history in of_axis.items():
            failed_s[number] = float(np.median(history.ticks_s))
    models: list[AxisModel] = []
    for _ in range(_ROUNDS if histories else 0):
        models = [
            model
            for axis in AXES
            if axis.name in histories and (model := _fit(axis, histories[axis.name], failed_s))
        ]
        failed_s = [math.inf] * len(flights)
        for model in models:
            wary = replace(model, widening=_WARINESS * model.widening)
            for number, history in histories[model.name].items():
                starts_s = (found.start_s for found in Judge(wary).push(history))
                failed_s[number] = min(failed_s[number], min(starts_s, default=math.inf))
    return tuple(models)


def _histories(axis: Axis, flights: Sequence[Readings]) -> dict[int, History]:
    ticks = {}
    for number, readings in enumerate(flights):
        if {axis.variable, axis.command, AIRBORNE} <= readings.channels.keys():
            state = readings.channels[AIRBORNE]
            ticks_s = readings.ticks(axis.variable, -math.inf, math.inf)
            flown_s = ticks_s[np.interp(ticks_s, state.time_s, state.values) == 1]
            if len(flown_s) > 1:
                ticks[number] = flown_s[:_MOST_TICKS_A_FLIGHT]
    if len(ticks) < 2:
        return {}
    period_s = float(np.median(np.concatenate([np.diff(ticks_s) for ticks_s in ticks.values()])))
    step_s = max(round(period_s, 1), SHORTEST_STEP_S)
    return {number: History(flights[number], ticks_s, step_s) for number, ticks_s in ticks.items()}


def _fit(axis: Axis, histories: dict[int, History], failed_s: Sequence[float]) -> AxisModel | None:
    sound = np.concatenate([h.ticks_s < failed_s[number] for number, h in histories.items()])
    if sound.mean() < 0.4:
        # Then it is the round before that was wrong about what is normal.
        sound[:] = True
    predictors, tails = [], []
    for steps in axis.limits:
        measured, terms = zip(*(axis.terms(h, steps) for h in histories.values()), strict=True)
        joined = {name: np.concatenate([some[name] for some in terms]) for name in terms[0]}
        if not (fitted := _fit_predictor(axis, steps, np.concatenate(measured), joined, sound)):
            return None
        predictors.append(fitted[0])
        tails.append(fitted[1])
    step_s = next(iter(histories.values())).step_s
    widening = max(1.0, float(np.median(tails)) / _GAUSSIAN_TAIL / _USUAL_TAIL)
    return AxisModel(axis.name, step_s, tuple(predictors), widening)


def _fit_predictor(
    axis: Axis, steps: int, measured: Floats, terms: Terms, sound: Bools
) -> tuple[Predictor, float] | None:
    """With the size that 99% of its standardised errors stay within."""
    recorded = {name: term for name, term in terms.items() if np.isfinite(term).mean() > 0.5}
    sound = sound & np.isfinite(measured + sum(recorded.values()))
    if sound.sum() < _LEAST_TICKS:
        return None
    names = tuple(name for name, term in recorded.items() if np.ptp(term[sound]) > 0)
    if axis.variable in ("roll", "pitch") and not any(n.startswith(DEMAND) for n in names):
        return None
    rows, measured = np.column_stack([terms[name][sound] for name in names]), measured[sound]
    centre = rows.mean(axis=0)
    inputs = np.column_stack((rows - centre, np.ones(len(rows))))
    least_sigma = axis.least / 20
    weights = solve(robust_moments(inputs, measured, least_sigma))
    errors = measured - inputs @ weights
    sigma = max(robust_sigma(errors), least_sigma)

    spread = rows.std(axis=0)
    variances, directions = np.linalg.eigh(np.corrcoef(rows.T))
    whitening = directions / np.sqrt(variances + 1e-3) / spread[:, None]
    novelty = np.square((rows - centre) @ whitening).mean(axis=1)
    whitening /= np.sqrt(novelty.mean())
    predictor = Predictor(
        steps,
        names,
        tuple(centre.tolist()),
        tuple(weights.tolist()),
        tuple(map(tuple, whitening.tolist())),
        sigma,
    )
    scaled = np.abs(errors) / sigma / np.sqrt(0.5 + 0.5 * novelty / novelty.mean())
    return predictor, float(np.quantile(scaled, 0.99))
