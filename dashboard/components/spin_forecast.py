"""A forecast with a "now" to drag, for traces and for flights."""

from dataclasses import dataclass
from urllib.parse import urlencode

from dash import Input, dcc, html
from flask import Response
from plotly.io.json import to_json_plotly

from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.base import Figure
from forewarn.dashboard.figures.spin import MARGIN, Scene, fan
from forewarn.dashboard.figures.thinning import Window
from forewarn.dashboard.page import Query, finite, run_in_browser, workspace
from forewarn.engine.spin.forecast import DEFAULT_FLOOR_FT
from forewarn.service.spin import wording
from forewarn.service.spin.answers import Answer
from forewarn.service.spin.models import list_models

_LEGEND = {
    "so-far": "Seen so far",
    "recorded": "What followed",
    "forecast": "Forecast",
    "fan": "95% interval",
    "pull-out": "Where a recovery begun then would end",
    "last-moment": "Last moment",
    "floor": "Floor",
    "ground": "Ground",
}
_HINT = "Drag “now” along the chart, or use the arrow keys"


@dataclass(frozen=True)
class Moment:
    scene: Scene
    at_s: float
    answer: Answer
    floor_ft: float  # above the ground
    simulated: bool  # the trace or flight is
    instead: ui.Child = None  # a link to the other question that can be asked here

    @property
    def figure(self) -> Figure:
        ground = self.answer.ground
        floor_ft = self.answer.floor_ft(self.floor_ft)
        return fan(
            self.scene,
            self.at_s,
            self.answer.forecast,
            ground.altitude_ft if ground else None,
            floor_ft,
        )


def floor_in(query: Query) -> float:
    return min(max(query.get("floor", DEFAULT_FLOOR_FT, finite), 0), 60_000)


def model_field(query: Query, id: str = "spin-model-choice") -> ui.Child:
    """Only once there is a choice."""
    if not (names := list_models(workspace())):
        return None
    options = {"": "Shipped (scaled transport)"} | {name: name for name in names}
    return ui.field("Model", ui.select(id, options, query.get("model", "")), 220)


def wingspan_field(
    wingspan_ft: float | None, placeholder: str, id: str = "spin-wingspan"
) -> ui.Child:
    box = dcc.Input(
        wingspan_ft,
        id=id,
        type="number",
        className="typed",
        debounce=True,
        placeholder=placeholder,
    )
    return ui.field("Wingspan (ft)", box, 140)


def floor_field(query: Query, id: str = "spin-floor") -> ui.Child:
    box = dcc.Input(
        floor_in(query), id=id, type="number", className="typed", min=0, placeholder="2000"
    )
    return ui.field("Floor (ft above the ground)", box, 170)


def forecast_panel(
    moment: Moment, reach: Window, step_s: float, address: str, query: Query
) -> html.Div:
    """Now moves within `reach`. `address` answers with `update`, given the query and `at`."""
    start_s, end_s = moment.scene.window
    slider = html.Div(
        html.Span("Now"),
        id="spin-now",
        role="slider",
        tabIndex=0,
        title=_HINT,
        style={
            "--now": f"{(moment.at_s - start_s) / (end_s - start_s):.5f}",
            "inset": f"0 {MARGIN['r']}px {MARGIN['b']}px {MARGIN['l']}px",
        },
        **ui.attributes(
            aria_label="Now, in seconds",
            aria_valuenow=moment.at_s,
            aria_valuemin=reach[0],
            aria_valuemax=reach[1],
            data_from=start_s,
            data_to=end_s,
            data_step=step_s,
            data_address=address,
            data_query=urlencode(list(query.items())),
        ),
    )
    figure = moment.figure
    chart = html.Div(
        [ui.graph(figure, "spin-chart", staticPlot=True), slider],
        className="chart",
        style={"height": figure["layout"]["height"]},  # so that it can be dragged as Plotly loads
    )
    return html.Div(
        [
            ui.card(
                None,
                ui.legend(_LEGEND),
                chart,
                ui.muted(f"{_HINT}. The forecast sees nothing after it."),
                html.Div(_inputs(moment.answer), id="spin-inputs"),
            ),
            ui.card(None, html.Div(_answer(moment), id="spin-answer")),
        ],
        className="spin",
    )


def update(moment: Moment) -> Response:
    """The properties that change with "now", by the id of their component."""
    changed = {
        "spin-chart": {"figure": moment.figure},
        "spin-answer": {"children": _answer(moment)},
        "spin-inputs": {"children": _inputs(moment.answer)},
    }
    return Response(to_json_plotly(changed), mimetype="application/json")


def answer_badge(answer: Answer) -> html.Span:
    if answer.forecast is None:
        return ui.badge("No figure", "unknown")
    if answer.what_if:
        return ui.badge("What-if", "info", "Of a departure into a spin that did not happen here")
    return ui.badge(wording.STAGES[answer.forecast.stage])


def _answer(moment: Moment) -> list[ui.Child]:
    answer = moment.answer
    when = moment.scene.clock.read(moment.at_s, 2 if moment.scene.clock.style == "count" else 1)
    title = f"At {when} s" if moment.scene.clock.style == "count" else f"At {when}"
    head = ui.row(html.H2(title), answer_badge(answer), ui.simulated_badge(moment.simulated))
    if answer.forecast is None:
        return [head, ui.callout(answer.refusal, tone="unknown"), moment.instead]
    tiles = [
        html.Div(ui.stat(one.label, one.value, one.note), className="grave" if one.grave else None)
        for one in wording.figures(answer.forecast, answer.floor_ft(moment.floor_ft))
    ]
    return [
        head,
        html.P(answer.premise),
        ui.callout(answer.caveat, tone="medium"),
        *tiles,
        moment.instead,
    ]


def _inputs(answer: Answer) -> ui.Child:
    known = {
        wording.label(name): (wording.spell(name, value), origin)
        for name, (value, origin) in answer.inputs.items()
    }
    if answer.ground is None or answer.ground.origin is None:
        cells = (html.Div([ui.muted(name), html.Strong(text)]) for name, (text, _) in known.items())
        return html.Div(list(cells), className="spin-values")
    known["Ground, taken as level"] = (
        wording.spell("altitude_ft", answer.ground.altitude_ft),
        answer.ground.origin,
    )
    rows = (
        [
            name,
            text,
            ui.row(ui.badge("Estimate", "unknown") if origin.estimated else None, origin.how),
        ]
        for name, (text, origin) in known.items()
        if origin
    )
    return ui.table(["Input", "Now", "Where it comes from"], rows, numeric=[1])


run_in_browser("(model) => forewarn.spin.open({model})", Input("spin-model-choice", "value"))
run_in_browser("(wingspan) => forewarn.spin.open({wingspan})", Input("spin-wingspan", "value"))
run_in_browser("() => forewarn.spin.ask()", Input("spin-floor", "value"))
