"""One flight: where it left normal behaviour, in which variables, and how early that showed."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dash import Input, Output, State, callback, dcc, html, no_update
from flask import Blueprint, Response, request, send_file

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.episodes import episode_list, verdict_buttons
from forewarn.dashboard.components.flight_charts import (
    charts,
    instruments,
    overview_labels,
    row_labels,
    whereabouts,
)
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.spin_flights import flight_summary
from forewarn.dashboard.figures.timeline import GUTTER, RIGHT
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.page import (
    JOBS_TICK,
    PATH,
    QUERY,
    REVISION,
    Page,
    Query,
    finite,
    keep_in_url,
    query_of,
    run_in_browser,
    workspace,
)
from forewarn.dashboard.readout import read_out
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import METHODS, label
from forewarn.service.export import export_flight
from forewarn.service.fleet import get_summary
from forewarn.service.jobs import list_jobs
from forewarn.service.views import NotFoundError

_MOUSE = "Drag to zoom, double-click to go back, and click for a spin prediction."
_KEYS = "Arrow keys move the cursor, with Shift the window. + and − zoom, and 0 shows everything."
_MOVES = {
    "earlier": ("←", "Earlier"),
    "later": ("→", "Later"),
    "out": ("−", "Zoom out"),
    "in": ("+", "Zoom in"),
    "whole": ("Whole flight", "Whole flight"),
}

routes = Blueprint("flight", __name__, url_prefix="/flights/<int:flight_id>")


def layout(query: Query, flight_id: int) -> html.Div:
    view = FlightView.open(flight_id, query)
    overview, rows, track = charts(view)
    position = html.I(id="flight-position", hidden=True)
    chart = html.Div([ui.graph(track, "flight-map", staticPlot=True), position], className="map")
    aside = [
        ui.card(None, html.Div([instruments(view), chart], className="cockpit")),
        ui.card("Findings", _findings(query, flight_id=flight_id)),
    ]
    return ui.page(
        _head(query, flight_id=flight_id),
        html.Div([_charts(view, overview, rows), html.Aside(aside)], className="flight"),
        dcc.Store(id="flight-frame", data=_frame(view)),
        wide=True,
    )


PAGE = Page("/flights/<int:flight_id>", "Flight", layout, under="/", routes=routes)


def _charts(view: FlightView, overview: Any, rows: Any) -> html.Section:
    def chart(name: str, figure: Any, labels: ui.Child) -> list[ui.Child]:
        return [
            ui.graph(figure, f"flight-{name}", doubleClick="autosize", showAxisDragHandles=False),
            html.Div(labels, id=f"flight-{name}-labels", className="labels"),
            html.Div(className="cursor-track"),
        ]

    where = html.Div(
        whereabouts(view), id="flight-whereabouts", title="The part of the flight on show"
    )
    plots = [
        html.Div(
            [where, *chart("overview", overview, overview_labels(view))], className="chart pinned"
        ),
        html.Div(chart("rows", rows, row_labels(view)), className="chart"),
    ]
    return html.Section(
        [
            _toolbar(view),
            html.Div(_legend(view), id="flight-legend"),
            html.Div(
                plots,
                id="flight-plots",
                tabIndex=0,
                role="group",
                **ui.attributes(aria_label=f"Charts. {_KEYS}"),
            ),
            _spin(view.query, flight_id=view.flight.summary.id),
            ui.row(ui.muted(f"{_MOUSE} {_KEYS}")),
        ],
        id="flight-charts",
        style={"--gutter": f"{GUTTER}px", "--right": f"{RIGHT}px"},
    )


def _toolbar(view: FlightView) -> html.Div:
    channels = {
        c.name: f"{label(c.name)} · {c.source}" if c.source not in ("", c.name) else label(c.name)
        for c in sorted(
            view.flight.channels, key=lambda c: (label(c.name) == c.name, label(c.name))
        )
    }
    clocks = {key: clock.name for key, clock in view.clocks.items()}
    chosen = next(key for key, clock in view.clocks.items() if clock == view.clock)
    moves = (
        html.Button(
            text, className="button", title=name, **ui.attributes(data_move=move, aria_label=name)
        )
        for move, (text, name) in _MOVES.items()
    )
    parts = [
        ui.select("flight-add", channels, view.added, placeholder="Add a channel", multi=True),
        ui.segmented("flight-all", {"": "Worst", "1": "All"}, "1" if view.shows_all else ""),
        ui.segmented("flight-clock", clocks, chosen),
        ui.row(*moves),
    ]
    return html.Div(parts, className="toolbar")


def _legend(view: FlightView) -> html.Div:
    scored = {
        "expected": "Expected",
        "band": "Local band",
        "violation": "Violation",
        "within": "Within",
        "beyond": "1 to 3 × the band",
        "blank": "Not scored",
    }
    entries = {"recorded": "Recorded", **(scored if view.scores else {}), "masked": "Masked"}
    return ui.legend(entries | ({"raised": "Raised"} if view.selected else {}))


def _frame(view: FlightView) -> dict[str, Any]:
    """What the browser needs to zoom, pan and place the cursor."""
    finding, (start_s, end_s) = view.selected, view.window
    return {
        "key": repr(view.key),
        "query": {name: values for name, values in view.query.lists() if name != "moment"},
        "window": view.window,
        "whole": (view.flight.start_s, view.flight.end_s),
        "finding": finding and finding.id,
        "rest": finding.raised_s if finding else (start_s + end_s) / 2,
        "readout": f"/flights/{view.flight.summary.id}/readout",
    }


@region("flight-head", REVISION, JOBS_TICK)
def _head(query: Query, flight_id: int) -> ui.Child:
    view = FlightView.open(flight_id, query)
    parts: list[ui.Child] = [flight_heading(view, "Signals")]
    parts += unfinished([job for job in list_jobs(workspace()) if flight_id in job.flight_ids])
    if view.analysis and view.analysis.out_of_date:
        text = (
            "A model, rule or label has changed since this analysis. Analyse brings it up to date."
        )
        parts.append(ui.callout([html.Strong("Out of date. "), text], tone="unknown"))
    if doubts := [html.Div(note.text) for note in view.flight.notes if note.kind == "doubtful"]:
        parts.append(ui.callout(doubts, tone="medium"))
    if statement := view.unfamiliar:
        words = [html.Strong(f"From {view.clock.read(statement.start_s)}: "), statement.summary]
        parts.append(ui.callout(words, verdict_buttons(statement), tone="medium"))
    return parts


@region("flight-findings", REVISION, QUERY)
def _findings(query: Query, flight_id: int) -> ui.Child:
    view = FlightView.open(flight_id, query)
    return [*episode_list(view), _scored_by(view)]


@region("flight-spin", REVISION, QUERY)
def _spin(query: Query, flight_id: int) -> ui.Child:
    return flight_summary(FlightView.open(flight_id, query))


def _scored_by(view: FlightView) -> ui.Child:
    if (analysis := view.analysis) is None:
        return None
    if model := analysis.model:
        name = f"{model.label}, {METHODS[model.method].lower()} method, version {model.version}"
        link = ui.link(name, f"/models/{model.id}")
    else:
        link = ui.link("Train a model", f"/plans/{view.flight.summary.type_id}")
    return html.Small([analysis.why, " ", link], className="muted")


keep_in_url(
    add=Input("flight-add", "value"),
    clock=Input("flight-clock", "value"),
    all=Input("flight-all", "value"),
)
# Dash runs a callback as its page appears only if it has an output.
run_in_browser(
    "(frame) => { forewarn.flight.drawn(frame); return true; }",
    Output("flight-charts", "data-ready"),
    Input("flight-frame", "data"),
    at_load=True,
)
for _chart in ("flight-overview", "flight-rows"):
    run_in_browser("(change) => forewarn.flight.dragged(change)", Input(_chart, "relayoutData"))
run_in_browser(
    "(click) => forewarn.flight.clickedOverview(click)", Input("flight-overview", "clickData")
)
run_in_browser(
    "(...given) => forewarn.flight.clickedRows(...given)",
    Input("flight-rows", "clickData"),
    State("flight-add", "value"),
)


@callback(
    [Output(f"flight-{name}", "figure") for name in ("overview", "rows", "map")],
    Output("flight-rows", "style"),
    [
        Output(f"flight-{name}", "children")
        for name in ("overview-labels", "rows-labels", "whereabouts", "legend")
    ],
    Output("flight-frame", "data"),
    Input(QUERY, "data"),
    Input(REVISION, "data"),
    State(PATH, "data"),
    State("flight-frame", "data"),
    prevent_initial_call=True,
)
def _redraw(query: str, _revision: object, path: dict[str, int], shown: dict[str, Any]) -> Any:
    try:
        view = FlightView.open(path["flight_id"], query_of(query))
    except NotFoundError:  # the heading says so
        return no_update
    frame = _frame(view)
    if all(frame[part] == shown[part] for part in ("key", "query")):
        return no_update
    overview, rows, track = charts(view)
    labels = overview_labels(view), row_labels(view), whereabouts(view), _legend(view)
    return overview, rows, track, {"height": rows["layout"]["height"]}, *labels, frame


@routes.get("/readout")
def _readout(flight_id: int) -> dict[str, Any]:
    return read_out(FlightView.open(flight_id, request.args), request.args.get("at", 0.0, finite))


@routes.get("/export.<extension>")
def _export(flight_id: int, extension: str) -> Response:
    native = "native" in request.args
    name = (
        f"{Path(get_summary(workspace(), flight_id).source).stem}-{'recorded' if native else '1hz'}"
    )
    folder = TemporaryDirectory(dir=workspace().root)
    path = Path(folder.name) / f"export.{extension}"
    export_flight(workspace(), flight_id, path, native=native, method=method_in(request.args))
    response = send_file(
        path, as_attachment=True, download_name=f"{name}.{extension}", conditional=False
    )
    # Werkzeug skips the closing functions of a response that it passes through.
    response.direct_passthrough = False
    response.call_on_close(folder.cleanup)
    return response
