"""A type's learnt responses, and how far a flight departs from them."""

from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.response.axes import AXES, DEMAND, Axis, Terms
from forewarn.engine.faults.response.history import History
from forewarn.engine.flight.frame import AIRBORNE

_FORGETTING = 0.05  # a tick: the air's roughness is judged from the last ten seconds or so
_NOT_FALLEN = 0.55
# Losing one of two ailerons takes about this much off the response.
AUTHORITY_LOST = 0.45
_AUTHORITY_EVIDENCE = 5.5  # as a log likelihood ratio
_MOST_EVIDENCE_A_TICK, _FADING_A_TICK = 4.0, 0.2
_TELLING_DEMAND = 2.0  # in standard deviations: a smaller one is mostly the answer to a gust
_GAIN_DOUBT, _OWN_GAIN = 0.05, 0.2
_TYPE_COUNTS_FOR = 600.0  # in squared demands, against this flight's own gain


@dataclass(frozen=True)
class Predictor:
    """One axis's response over one span of time, as a linear function of its terms."""

    steps: int
    terms: tuple[str, ...]
    centre: tuple[float, ...]
    weights: tuple[float, ...]  # with a constant last
    whitening: tuple[tuple[float, ...], ...]  # makes the terms' mean square 1 on training flights
    sigma: float

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Floats, Floats]:
        weights = np.array(self.weights[:-1])
        of_demand = weights * [name.startswith(DEMAND) for name in self.terms]
        return np.array(self.centre), weights, of_demand, np.array(self.whitening)

    def predict(self, terms: Terms) -> tuple[Floats, Floats, Floats]:
        """The response, the part of it that the autopilot's demand brings, and the novelty."""
        centre, weights, of_demand, whitening = self._arrays
        rows = np.column_stack([terms[name] for name in self.terms])
        expected = (rows - centre) @ weights + self.weights[-1]
        return expected, rows @ of_demand, np.square((rows - centre) @ whitening).mean(axis=1)


@dataclass(frozen=True)
class AxisModel:
    name: str
    step_s: float
    predictors: tuple[Predictor, ...]  # the shortest first
    widening: float = 1.0  # of the limits, for a type whose errors have heavier tails

    @property
    def axis(self) -> Axis:
        return next(axis for axis in AXES if axis.name == self.name)


@dataclass(frozen=True)
class Departure:
    axis: Axis
    start_s: float
    raised_s: float
    error: float  # measured less expected; for a weak response, the share that is missing
    weak: bool = False


class Judge:
    """Follows one axis through one flight."""

    def __init__(self, model: AxisModel) -> None:
        self.model = model
        self.judged_ticks = 0
        self._axis = model.axis
        # A span's own errors must not widen the limit that it is held against.
        self._roughness = [deque([1.0] * p.steps, p.steps) for p in model.predictors]
        self._authority = _Authority(model)

    def push(self, history: History) -> list[Departure]:
        departures = []
        flying = np.fmin.reduce(history[AIRBORNE], axis=1) == 1
        for number, predictor in enumerate(self.model.predictors):
            measured, terms = self._axis.terms(history, predictor.steps)
            expected, demand, novelty = predictor.predict(terms)
            at = np.flatnonzero(flying & np.isfinite(measured - expected))
            errors, ticks_s = (measured - expected)[at], history.ticks_s[at]
            roughness = _follow(self._roughness[number], errors / predictor.sigma)
            scores = (-errors if self._axis.only_shortfall else np.abs(errors)) / predictor.sigma
            # Rough air, and a manoeuvre unlike those of the training flights, each add doubt.
            scores /= np.sqrt((roughness + novelty[at]) / 2)
            if self._axis.only_shortfall:
                # An idle engine is slow to pick up, so merely not rising counts for less.
                before = history[self._axis.variable][at, 2 * predictor.steps :][:, :4].mean(axis=1)
                scores *= np.where(measured[at] - before < errors / 2, 1, _NOT_FALLEN)
            failed = scores > self._axis.limits[predictor.steps] * self.model.widening
            span_s = predictor.steps * history.step_s
            departures += [
                Departure(self._axis, float(ticks_s[i]) - span_s, float(ticks_s[i]), errors[i])
                for i in np.flatnonzero(failed & (np.abs(errors) > self._axis.least))
            ]
            if number == 0:
                self.judged_ticks += len(at)
                if self._axis.has_authority:
                    departures += self._authority.push(ticks_s, errors, demand[at], roughness)
        return departures


def _follow(recent: deque[float], errors: Floats) -> Floats:
    """The running mean square of the errors, as it stood before each one's span began."""
    before = []
    for square in np.minimum(errors**2, 16).tolist():
        before.append(recent[0])
        recent.append(recent[-1] + _FORGETTING * (square - recent[-1]))
    return np.array(before)


class _Authority:
    """A cumulative test of a weakened response against the normal one. It needs a manoeuvre."""

    def __init__(self, model: AxisModel) -> None:
        self._axis, self._sigma = model.axis, model.predictors[0].sigma
        self._step_s, self._limit = model.step_s, _AUTHORITY_EVIDENCE * model.widening**2
        self._evidence = self._trim = self._missing = self._asked = 0.0
        self._answered, self._demanded = 0.0, _TYPE_COUNTS_FOR
        self._since_s = self._last_s = -np.inf

    def push(
        self, ticks_s: Floats, errors: Floats, demands: Floats, roughness: Floats
    ) -> list[Departure]:
        departures = []
        columns = (ticks_s, errors / self._sigma, demands / self._sigma, roughness)
        for tick_s, error, demand, rough in np.column_stack(columns).tolist():
            if not self._evidence:
                self._since_s, self._missing, self._asked = tick_s - self._step_s, 0.0, 0.0
            # The gain differs a little from day to day, with loading and battery.
            own_gain = min(max(self._answered / self._demanded, -_OWN_GAIN), _OWN_GAIN)
            untrimmed = error - self._trim - own_gain * demand
            if self._evidence < 1:
                self._answered += demand * (error - self._trim)
                self._demanded += demand**2
            self._trim += 0.02 * (min(max(error, -2), 2) - self._trim)
            lost = AUTHORITY_LOST * demand
            variance = 0.15 + 0.85 * rough + (_GAIN_DOUBT * demand) ** 2
            ratio = -(lost * untrimmed + lost**2 / 2) / variance
            ratio *= demand**2 / (demand**2 + _TELLING_DEMAND**2)
            # Ticks closer together than a step tell partly the same story.
            share = min((tick_s - self._last_s) / self._step_s, 1)
            gain = min(ratio, _MOST_EVIDENCE_A_TICK) - _FADING_A_TICK
            self._evidence = min(max(self._evidence + share * gain, 0), 2 * self._limit)
            self._missing -= demand * untrimmed
            self._asked += demand**2
            self._last_s = tick_s
            if self._evidence > self._limit and gain > 0:
                missing = self._missing / self._asked
                departures.append(Departure(self._axis, self._since_s, tick_s, missing, weak=True))
        return departures
