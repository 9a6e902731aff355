"""What a model knows of a type's sensors, and how many planted faults it found."""

from typing import TYPE_CHECKING

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.evaluation import figure, tile
from forewarn.dashboard.figures.learning import learning_curve
from forewarn.dashboard.wording import UNKNOWN, label
from forewarn.engine.flight.variables import describe
from forewarn.service.models import ModelDetails
from forewarn.service.views import counted

if TYPE_CHECKING:
    from forewarn.engine.evaluation.sensor_evaluation import KindResult, SensorEvaluation
    from forewarn.engine.faults.model import Learnt

_BY_EVENT = [
    "Planted fault",
    "Found",
    "Before its end",
    "Recall",
    "F-score",
    "Kind named right",
    "Median delay (s)",
    "Too slight, found",
]
_BY_POINT = [
    "Planted fault",
    "Method",
    "Detection rate",
    "False-alarm rate",
    "Precision",
    "F-score",
]
_LIMITS = ["Sensor", "Rate (Hz)", "Impulse from", "Jump from", "Noise from", "Drift is checked"]


def sensors_report(model: ModelDetails, result: "SensorEvaluation | None") -> ui.Child:
    title = "Was it the aircraft, or the sensor?"
    if model.sensors is None:
        advice = (
            "Each recorder's sensors have their own habits, so a shared model does not judge them."
            if model.summary.scope == "shared"
            else "This model has no part for them. Train its type again to add one."
        )
        lacking = [html.Strong("Sensor faults are not assessed. "), advice]
        return ui.card(title, ui.callout(lacking, tone="unknown"))
    unknown = "How many sensor faults it finds is not known yet. “Evaluate”, above, measures it."
    return ui.card(
        title,
        *(_results(result) if result else [ui.callout(unknown, tone="unknown")]),
        *_learnt(model.sensors),
        note=(
            "Each sensor is watched at its own rate for impulses, cuts, jumps, noise and sticking, "
            "and held against the others for drift."
        ),
    )


def _results(result: "SensorEvaluation") -> list[ui.Child]:
    kinds = [kind for kind in result.kinds if kind.planted]
    found, planted = (sum(getattr(kind, n) for kind in kinds) for n in ("found", "planted"))
    basis = f"{result.false_faults} in {result.hours:.1f} h"
    slight = sum(kind.slight for kind in result.kinds)
    return [
        ui.stats(
            tile("False sensor faults an hour", result.false_faults_an_hour, ".2f", basis),
            ui.stat(
                "Planted sensor faults found",
                f"{found} of {planted}",
                f"leaving out {slight} too slight to matter",
            ),
        ),
        ui.table(_BY_EVENT, map(_event_row, kinds), numeric=range(1, 8)),
        ui.details(
            "Point by point: MLSTM, ConvLSTM and the baselines",
            html.P(
                "The default flags points only from when it raises a finding. "
                "It waits for an impulse to end, so it scores hardly any of those points."
            ),
            ui.table(
                _BY_POINT, [row for k in kinds for row in _point_rows(k)], numeric=range(2, 6)
            ),
        ),
    ]


def _event_row(kind: "KindResult") -> list[ui.Child]:
    return [
        kind.kind.capitalize(),
        f"{kind.found} of {kind.planted}",
        str(kind.in_time),
        figure(kind.recall, "%"),
        f"{kind.f_score:.2f}",
        f"{kind.named} of {kind.found}" if kind.found else UNKNOWN,
        figure(kind.delay_s, ".1f"),
        f"{kind.slight_found} of {kind.slight}",
    ]


def _point_rows(kind: "KindResult") -> list[list[ui.Child]]:
    best = max((one.f_score for one in kind.points), default=0)
    return [
        [
            "" if number else kind.kind.capitalize(),
            one.method,
            *(
                f"{share:.1%}"
                for share in (one.detection_rate, one.false_alarm_rate, one.precision)
            ),
            html.Strong(f"{one.f_score:.2f}") if one.f_score == best else f"{one.f_score:.2f}",
        ]
        for number, one in enumerate(kind.points)
    ]


def _learnt(learnt: "Learnt") -> list[ui.Child]:
    checked = {relation.variable for relation in learnt.witnesses.relations}
    rows = [
        [
            label(one.name),
            f"{one.rate_hz:.3g}",
            *(_size(one.name, size) for size in (one.doubtful_spike, one.step, one.noise)),
            "Yes" if one.name in checked else "No",
        ]
        for one in learnt.limits
    ]
    curve = learning_curve(learnt.training_loss, learnt.validation_loss, "Cross-entropy", 260)
    axes = ", ".join(model.name for model in learnt.responses)
    return [
        html.P(f"It also knows how this type answers its autopilot, in {axes}.") if axes else None,
        ui.details(
            f"The limits of {counted(len(rows), 'sensor')}, from {learnt.flights} flights",
            ui.table(_LIMITS, rows, numeric=range(1, 5)),
        ),
        html.H3("The sensor-fault network’s learning curve"),
        ui.graph(curve, "sensor-curve"),
    ]


def _size(name: str, size: float) -> str:
    return f"{float(f'{size:.2g}'):,g} {describe(name).unit}"
