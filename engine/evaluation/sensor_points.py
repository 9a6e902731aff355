"""The paper's comparison: every method classes the same points, one by one, with no adjustment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.evaluation.sensor_trials import SensorTrial
from forewarn.engine.faults.baselines import autoregression, robust_z
from forewarn.engine.faults.differences import WINDOW, Series, wrapped
from forewarn.engine.faults.mlstm import scaled_differences
from forewarn.engine.faults.model import FaultModel
from forewarn.engine.faults.training import airborne_series
from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.flight import Flight

DEFAULT = "Combined (default)"
_QUIET = 0.995  # each method's threshold leaves this share of sound training points unflagged
_TRAINING_FLIGHTS, _MOMENTS = 12, 4000
_POINTS = 64  # of each trial, at most


@dataclass(frozen=True, eq=False)
class Points:
    abnormal: Bools
    flagged: dict[str, Bools]  # by method


class Rivals:
    """The MLSTM alone, the ConvLSTM and the baselines, on the model's training flights."""

    def __init__(self, model: FaultModel, flights: Sequence[Flight], seed: int) -> None:
        from forewarn.engine.faults.convlstm import ConvLstm

        self._model = model
        self._limits = {one.name: one for one in model.learnt.limits}
        random = np.random.default_rng(seed)
        chosen = random.permutation(len(flights))[:_TRAINING_FLIGHTS].tolist()
        parts = []
        for series in filter(None, (_series(flights[index]) for index in chosen)):
            times_s = random.choice(next(iter(series.values())).time_s, _MOMENTS // len(chosen))
            parts.append(self._windows(series, times_s))
        sound = {name: np.concatenate([part[name] for part in parts]) for name in self._limits}
        self._convlstm = ConvLstm(model.learnt.limits, sound, seed)
        together = self._convlstm(sound)
        self._plain, self._thresholds = {}, {}
        for name, windows in sound.items():
            if (recorded := np.isfinite(windows[:, 0])).any():
                steps = wrapped(name, np.diff(windows[recorded]))
                self._plain[name] = robust_z(steps), autoregression(steps)
                scores = self._scores(name, windows[recorded], together[name][recorded])
                self._thresholds[name] = {m: np.quantile(s, _QUIET) for m, s in scores.items()}

    def judge(self, flight: Flight, trials: Sequence[SensorTrial]) -> dict[SensorTrial, Points]:
        untouched, judged = _series(flight), {}
        for trial in (trial for trial in trials if trial.variable in self._thresholds):
            name, channel = trial.variable, trial.planted
            valid = np.isfinite(channel.values)
            planted = Series(name, channel.time_s[valid], channel.values[valid], channel.rate_hz)
            at = _around(trial.abnormal[valid])
            times_s = planted.time_s[at]
            windows = self._windows(untouched | {name: planted}, times_s)
            scores = self._scores(name, windows[name], self._convlstm(windows)[name])
            flagged = {m: score > self._thresholds[name][m] for m, score in scores.items()}
            # Not from the finding's start, which is dated back once the fault is known.
            span = (trial.finding.raised_s, trial.finding.end_s) if trial.finding else (0, 0)
            flagged[DEFAULT] = (times_s >= span[0]) & (times_s < span[1])
            judged[trial] = Points(trial.abnormal[valid][at], flagged)
        return judged

    def _windows(self, series: Mapping[str, Series], times_s: Floats) -> dict[str, Floats]:
        """Each attribute's latest samples at those times, at its own rate."""
        absent = np.full((len(times_s), WINDOW + 1), np.nan)
        return {
            name: series[name].windows(series[name].time_s.searchsorted(times_s, "right") - 1)
            if name in series
            else absent
            for name in self._limits
        }

    def _scores(self, name: str, windows: Floats, of_convlstm: np.ndarray) -> dict[str, np.ndarray]:
        steps, (z_score, forecast) = wrapped(name, np.diff(windows)), self._plain[name]
        return {
            "MLSTM": self._model.mlstm({name: scaled_differences(windows, self._limits[name])})[
                name
            ],
            "ConvLSTM": of_convlstm,
            "Robust z-score": z_score(steps),
            "Autoregression": forecast(steps),
        }


def _series(flight: Flight) -> dict[str, Series]:
    state = airborne_state(flight.channels, flight.aircraft_class)
    return airborne_series(flight, state)


def _around(abnormal: Bools) -> Indices:
    """The fault's samples and half as many to either side, evenly thinned."""
    first, last = np.flatnonzero(abnormal)[[0, -1]].tolist()
    beside = max((last - first) // 2, WINDOW)
    at = np.arange(max(first - beside, 0), min(last + beside + 1, len(abnormal)))
    return at[:: math.ceil(len(at) / _POINTS)]
