"""Evaluations and architecture studies as the commands print them."""

from typing import Any

from forewarn.cli.output import print_table, say
from forewarn.cli.records import type_label
from forewarn.engine.evaluation.estimates import Estimate
from forewarn.engine.evaluation.evaluate import Evaluation
from forewarn.engine.evaluation.sensor_evaluation import SensorEvaluation
from forewarn.engine.precursors.study import Study
from forewarn.service.assessments import Assessment


def assessment_json(made: Assessment[Any]) -> dict[str, Any]:
    about = {"id": made.id, "group": made.label, "plan": made.group.plan}
    return {**about, "simulated": made.simulated, **vars(made.result)}


def print_evaluation(made: Assessment[Evaluation]) -> None:
    result = made.result
    say(
        f"{type_label(made.label, made.simulated)}, {result.method} method: {len(result.flights)} "
        f"flights, each held out of training, {result.scored_hours:.1f} h scored."
    )
    say(f"False alarms an hour: {_interval(result.false_alarms_an_hour, '.2f') or 'unknown'}")
    print_table(
        ("Planted fault", "Found", "Recall", "Variable named first", "Median delay, s"),
        (
            (
                fault.name,
                f"{fault.found} of {fault.planted}",
                _interval(fault.recall, ".0%"),
                _interval(fault.localisation, ".0%"),
                _interval(fault.delay_s, ".0f"),
            )
            for fault in (*result.faults, result.overall)
        ),
    )
    say("Brackets are 95% intervals. Every precursor on an untouched flight counts as false.")
    say()
    if result.sensor_faults:
        _print_sensor_faults(result.sensor_faults)


def _print_sensor_faults(result: SensorEvaluation) -> None:
    kinds = [kind for kind in result.kinds if kind.planted]
    say(
        f"False sensor faults an hour: {_interval(result.false_faults_an_hour, '.2f') or 'unknown'}"
    )
    print_table(
        (
            *("Sensor fault", "Found", "Before its end", "F-score", "Kind named right"),
            *("Median delay, s", "Too slight, found"),
        ),
        (
            (
                kind.kind,
                f"{kind.found} of {kind.planted}",
                kind.in_time,
                f"{kind.f_score:.2f}",
                kind.named,
                _interval(kind.delay_s, ".1f"),
                f"{kind.slight_found} of {kind.slight}",
            )
            for kind in kinds
        ),
    )
    print_table(
        ("Point by point", "Method", "Detection rate", "False-alarm rate", "Precision", "F-score"),
        (
            (
                *(kind.kind, one.method, f"{one.detection_rate:.1%}"),
                *(f"{one.false_alarm_rate:.1%}", f"{one.precision:.1%}", f"{one.f_score:.2f}"),
            )
            for kind in kinds
            for one in kind.points
        ),
    )
    say()


def print_study(made: Assessment[Study]) -> None:
    result = made.result
    say(
        f"{type_label(made.label, made.simulated)}: {len(result.variables)} variables, "
        f"{result.training_flights} flights to train on and {result.validation_flights} held out."
    )
    print_table(
        ("Study", "Hidden layers", "Training RMSE", "Validation RMSE", "Best epoch"),
        (
            (
                study,
                "-".join(map(str, case.hidden_widths)),
                f"{case.training_rmse:.4f}",
                f"{case.validation_rmse:.4f}",
                case.best_epoch,
            )
            for study, cases in (("width", result.widths), ("depth", result.depths))
            for case in cases
        ),
    )
    say()


def _interval(estimate: Estimate | None, style: str) -> str | None:
    if estimate is None:
        return None
    return f"{estimate.value:{style}} ({estimate.lower:{style}} to {estimate.upper:{style}})"
