"""Sensor faults found on flights held out of training: by event, and point by point."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.evaluation.estimates import Estimate, median, rate, share
from forewarn.engine.evaluation.sensor_points import Points, Rivals
from forewarn.engine.evaluation.sensor_trials import SensorTrial, SensorTrials, run_sensor_trials
from forewarn.engine.faults.planting import KINDS, Kind
from forewarn.engine.faults.training import train_faults
from forewarn.engine.flight.flight import Flight
from forewarn.engine.progress import OnProgress, Progress, ignore_progress

FOLDS = 3
PLANTS = 100  # of each kind, over all flights


@dataclass(frozen=True)
class Measures:
    """The paper's four, over single points."""

    method: str
    detection_rate: float
    false_alarm_rate: float
    precision: float
    f_score: float


@dataclass(frozen=True)
class KindResult:
    kind: Kind
    planted: int
    found: int
    in_time: int  # of those found, raised while the fault lasted
    named: int  # of those found, with the right kind of fault
    false: int  # on other channels during its trials, and all those on the untouched flights
    slight: int  # left out, as they kept the channel within half its tolerance of the truth
    slight_found: int
    recall: Estimate | None
    f_score: float | None  # by event
    delay_s: Estimate | None  # median
    points: tuple[Measures, ...]


@dataclass(frozen=True)
class SensorEvaluation:
    hours: float
    false_faults: int  # every sensor fault on an untouched flight counts as false
    false_faults_an_hour: Estimate | None
    kinds: tuple[KindResult, ...]


def evaluate_sensors(
    flights: Sequence[Flight], seed: int = 0, on_progress: OnProgress = ignore_progress
) -> SensorEvaluation | None:
    """None where the flights are too few, or share no live sensor."""
    folds = np.array_split(np.random.default_rng(seed).permutation(len(flights)), FOLDS)
    results: list[SensorTrials] = []
    points: dict[SensorTrial, Points] = {}
    for number, fold in enumerate(folds):
        message = f"Sensor faults, fold {number + 1} of {FOLDS}"
        on_progress(Progress(number / FOLDS, f"{message}: training"))
        others = [flight for index, flight in enumerate(flights) if index not in fold]
        if (model := train_faults(others, seed)) is None:
            continue
        rivals = Rivals(model, others, seed)
        for done, index in enumerate(fold.tolist()):
            fraction = (number + 0.6 + 0.4 * done / len(fold)) / FOLDS
            on_progress(Progress(fraction, f"{message}: planting faults"))
            plants = math.ceil(PLANTS / len(flights))
            results.append(run_sensor_trials(flights[index], model, plants, (seed, index)))
            points |= rivals.judge(flights[index], results[-1].trials)
    return summarise_sensors(results, points) if results else None


def summarise_sensors(
    results: Sequence[SensorTrials], points: Mapping[SensorTrial, Points]
) -> SensorEvaluation:
    hours = sum(result.hours for result in results)
    false = sum(len(result.false_faults) for result in results)
    trials = [trial for result in results for trial in result.trials]
    kinds = tuple(_of_kind(kind, trials, false, points) for kind in KINDS)
    return SensorEvaluation(hours, false, rate(false, hours), kinds)


def _of_kind(
    kind: Kind, trials: Sequence[SensorTrial], false: int, points: Mapping[SensorTrial, Points]
) -> KindResult:
    trials = [trial for trial in trials if trial.kind == kind]
    fair = [trial for trial in trials if trial.noticeable]
    found = [(trial, trial.finding) for trial in fair if trial.finding]
    false += sum(len(trial.others) for trial in trials)
    judged = [points[trial] for trial in fair if trial in points]
    return KindResult(
        kind,
        planted=len(fair),
        found=len(found),
        in_time=sum(finding.raised_s <= trial.end_s for trial, finding in found),
        named=sum(finding.rule == f"sensor_{kind}" for _, finding in found),
        false=false,
        slight=len(trials) - len(fair),
        slight_found=sum(bool(trial.finding) for trial in trials) - len(found),
        recall=share(len(found), len(fair)),
        f_score=_f_score(len(found), len(fair), false) if fair else None,
        delay_s=median([finding.raised_s - trial.start_s for trial, finding in found]),
        points=tuple(_measures(method, judged) for method in (judged[0].flagged if judged else ())),
    )


def _measures(method: str, judged: Sequence[Points]) -> Measures:
    abnormal = np.concatenate([points.abnormal for points in judged])
    flagged = np.concatenate([points.flagged[method] for points in judged])
    hits, false = int((flagged & abnormal).sum()), int((flagged & ~abnormal).sum())
    return Measures(
        method,
        detection_rate=hits / max(int(abnormal.sum()), 1),
        false_alarm_rate=false / max(int((~abnormal).sum()), 1),
        precision=hits / max(hits + false, 1),
        f_score=_f_score(hits, int(abnormal.sum()), false),
    )


def _f_score(hits: int, real: int, false: int) -> float:
    return 2 * hits / max(hits + real + false, 1)
