"""Leave-one-flight-out evaluation, with planted faults."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.evaluation.estimates import Estimate, median, rate, share
from forewarn.engine.evaluation.faults import FAULTS, Fault
from forewarn.engine.evaluation.sensor_evaluation import SensorEvaluation, evaluate_sensors
from forewarn.engine.evaluation.trials import FlightTrials, Trial, run_trials
from forewarn.engine.flight.flight import Flight
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.training import train_precursors
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of

MIN_FLIGHTS = 3
MAX_FOLDS = 10  # more flights than this are held out a tenth at a time


@dataclass(frozen=True)
class Detection:
    """How a set of planted faults fared. An estimate is None where there is nothing to go on."""

    name: str
    description: str
    planted: int  # leaving out those planted where an alarm already stood
    under_alarm: int
    found: int
    recall: Estimate | None
    localisation: Estimate | None  # of those found, how often the first variable named is right
    delay_s: Estimate | None  # median, from the fault's start to `raised_s`


@dataclass(frozen=True)
class HeldOutFlight:
    source: str
    scored_hours: float
    false_alarms: int


@dataclass(frozen=True)
class Evaluation:
    method: str
    seed: int
    simulated: bool
    folds: int  # equal to the number of flights, up to MAX_FOLDS
    flights: tuple[HeldOutFlight, ...]
    scored_hours: float
    false_alarms: int  # every precursor on an untouched flight counts as false
    false_alarms_an_hour: Estimate | None
    time_flagged: float  # as a share of the time scored
    overall: Detection
    step_delay_s: Estimate | None
    faults: tuple[Detection, ...]  # with `planted` 0 where the flights lack its variables
    sensor_faults: SensorEvaluation | None = None  # the paper's method does not look for them


def evaluate(
    flights: Sequence[Flight],
    *,
    method: Method = "default",
    seed: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Evaluation:
    def fit(training: Sequence[Flight], on_step: OnProgress) -> Detector:
        return train_precursors(training, method, seed, on_progress=on_step)

    split = 1 if method == "paper" else 0.6
    results = hold_out(flights, fit, FAULTS, seed, part_of(on_progress, 0, split))
    evaluation = summarise(flights, results, FAULTS, method, seed)
    if method == "paper":
        return evaluation
    sensors = evaluate_sensors(flights, seed, part_of(on_progress, split, 1))
    return replace(evaluation, sensor_faults=sensors)


def hold_out(
    flights: Sequence[Flight],
    fit: Callable[[Sequence[Flight], OnProgress], Detector],
    faults: Sequence[Fault],
    seed: int,
    on_progress: OnProgress = ignore_progress,
) -> list[FlightTrials]:
    """Each flight's trials, against a model that was fitted without it."""
    if len(flights) < MIN_FLIGHTS:
        raise ForewarnError(
            f"An evaluation needs {MIN_FLIGHTS} flights or more: two to train on, one to hold out."
        )
    folds = np.array_split(np.random.default_rng(seed).permutation(len(flights)), MAX_FOLDS)
    folds = [fold for fold in folds if fold.size]

    def report(fold: int, first: float, last: float, step: Progress) -> None:
        done = (fold + first + (last - first) * step.fraction) / len(folds)
        on_progress(Progress(done, f"Fold {fold + 1} of {len(folds)}: {step.message.lower()}"))

    results = {}
    for number, fold in enumerate(folds):
        others = [flight for index, flight in enumerate(flights) if index not in fold]
        model = fit(others, partial(report, number, 0, 0.7))
        for done, index in enumerate(fold.tolist()):
            report(number, 0.7, 1, Progress(done / len(fold), "Planting faults"))
            results[index] = run_trials(flights[index], model, faults, (seed, index))
    return [results[index] for index in range(len(flights))]


def summarise(
    flights: Sequence[Flight],
    results: Sequence[FlightTrials],
    faults: Sequence[Fault],
    method: str,
    seed: int,
) -> Evaluation:
    scored_s = sum(result.scored_s for result in results)
    alarms = [alarm for result in results for alarm in result.false_alarms]
    trials = [trial for result in results for trial in result.trials if trial.fault in faults]
    steps = [trial for trial in trials if not (trial.fault.ramp_s or trial.fault.period_s)]
    return Evaluation(
        method=method,
        seed=seed,
        simulated=flights[0].recording.simulated,
        folds=min(len(flights), MAX_FOLDS),
        flights=tuple(
            HeldOutFlight(flight.recording.source, result.scored_s / 3600, len(result.false_alarms))
            for flight, result in zip(flights, results, strict=True)
        ),
        scored_hours=scored_s / 3600,
        false_alarms=len(alarms),
        false_alarms_an_hour=rate(len(alarms), scored_s / 3600),
        time_flagged=sum(result.flagged_s for result in results) / max(scored_s, 1),
        overall=_detection("All faults", "", trials),
        step_delay_s=_detection("", "", steps).delay_s,
        faults=tuple(
            _detection(fault.name, fault.description, [t for t in trials if t.fault == fault])
            for fault in faults
        ),
    )


def _detection(name: str, description: str, trials: Sequence[Trial]) -> Detection:
    fair = [trial for trial in trials if not trial.alarm_stood]
    delays_s = [trial.finding.raised_s - trial.start_s for trial in fair if trial.finding]
    return Detection(
        name,
        description,
        planted=len(fair),
        under_alarm=len(trials) - len(fair),
        found=len(delays_s),
        recall=share(len(delays_s), len(fair)),
        localisation=share(sum(trial.localised for trial in fair), len(delays_s)),
        delay_s=median(delays_s),
    )
