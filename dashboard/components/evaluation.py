"""What a method can and cannot see in a group's flights."""

from typing import TYPE_CHECKING

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.wording import UNKNOWN, percent
from forewarn.service.views import counted

if TYPE_CHECKING:
    from forewarn.engine.evaluation.estimates import Estimate
    from forewarn.engine.evaluation.evaluate import Detection, Evaluation

_HEADERS = ["Planted fault", "Found", "Recall", "", "Named the right variable", "Median delay (s)"]
_OFTEN_MISSED = 0.7
_TAKEN_AS_NORMAL = (
    "Every flight here is taken as normal, so an alarm on a real failure counts as false. "
    "Confirm such findings, and their flights are left out of the next evaluation."
)


def evaluation_report(result: "Evaluation") -> list[ui.Child]:
    overall = result.overall
    tiles = ui.stats(
        tile(
            "False alarms an hour",
            result.false_alarms_an_hour,
            ".2f",
            f"{result.false_alarms} in {result.scored_hours:.1f} h",
        ),
        tile("Planted faults found", overall.recall, "%", f"{overall.found} of {overall.planted}"),
        tile("Named the right variable", overall.localisation, "%", "of those found"),
        tile("Median delay (s)", result.step_delay_s, ".0f", "of step faults"),
    )
    missed = [
        fault.name for fault in result.faults if fault.recall and fault.recall.value < _OFTEN_MISSED
    ]
    untested = [fault.name for fault in result.faults if not fault.planted]
    flights = [[one.source, f"{one.scored_hours:.2f}", one.false_alarms] for one in result.flights]
    return [
        tiles,
        html.P(_TAKEN_AS_NORMAL, className="muted") if result.false_alarms else None,
        ui.callout([html.Strong("Often missed: "), ", ".join(missed)], tone="medium")
        if missed
        else None,
        ui.callout(
            [
                html.Strong("Not tested: "),
                ", ".join(untested),
                ". These flights lack the variables, or an alarm already stood.",
            ],
            tone="unknown",
        )
        if untested
        else None,
        ui.table(
            _HEADERS,
            [_row(fault) for fault in result.faults if fault.planted],
            numeric={1, 2, 4, 5},
        ),
        ui.details(
            f"False alarms in each of {counted(len(flights), 'held-out flight')}",
            ui.table(["Flight", "Scored (h)", "False alarms"], flights, numeric={1, 2}),
        ),
    ]


def _number(value: float, spec: str) -> str:
    return percent(value) if spec == "%" else format(value, spec)


def _interval(estimate: "Estimate", spec: str) -> str:
    return f"{_number(estimate.lower, spec)} to {_number(estimate.upper, spec)}"


def tile(title: str, estimate: "Estimate | None", spec: str, basis: str) -> html.Div:
    if estimate is None:
        return ui.stat(title, UNKNOWN, "nothing to go on")
    return ui.stat(title, _number(estimate.value, spec), f"{_interval(estimate, spec)} · {basis}")


def figure(estimate: "Estimate | None", spec: str) -> ui.Child:
    return (
        [f"{_number(estimate.value, spec)} ", ui.muted(f"({_interval(estimate, spec)})")]
        if estimate
        else UNKNOWN
    )


def _row(fault: "Detection") -> list[ui.Child]:
    recall = fault.recall
    return [
        [html.Div(fault.name), html.Small(fault.description, className="muted")],
        f"{fault.found} of {fault.planted}",
        figure(fault.recall, "%"),
        recall and ui.interval(recall.lower, recall.value, recall.upper),
        figure(fault.localisation, "%"),
        figure(fault.delay_s, ".0f"),
    ]
