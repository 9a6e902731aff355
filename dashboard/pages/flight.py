"""One flight: where it left normal behaviour, in which variables, and how early that showed.

Dash lays the page out. The charts are drawn here and swapped in by assets/flight.js, which asks the
routes below, so that a zoom costs one request and playback none.
"""

from pathlib import Path
from typing import Any

import orjson
from dash import Input, Output, State, callback, dcc, html
from flask import Blueprint, Response, current_app, request

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.cockpit import cockpit, transport
from forewarn.dashboard.components.episodes import episode_list, verdict_buttons
from forewarn.dashboard.components.finding_context import finding_context
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.overlay import flights_to_overlay, overlay_picker
from forewarn.dashboard.components.spin_flights import flight_summary
from forewarn.dashboard.downloads import download
from forewarn.dashboard.figures.timeline import GUTTER, RIGHT
from forewarn.dashboard.flight_frame import frame_of, track_data
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.markup import markup
from forewarn.dashboard.page import (
    JOBS_TICK,
    PATH,
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    run_in_browser,
    workspace,
)
from forewarn.dashboard.readout import series_of
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import METHODS, label
from forewarn.service.export import export_flight
from forewarn.service.fleet import get_summary
from forewarn.service.jobs import list_jobs

_MOUSE = (
    "Drag to zoom, with Shift to annotate. Double-click to go back, and click to set the cursor "
    "and get a spin prediction."
)
_KEYS = (
    "Space plays and pauses, < and > set the speed. Arrow keys move the cursor, with Shift the "
    "window; comma and full stop step a second, N and P a finding. + and − zoom, 0 shows "
    "everything, and [ and ] mark a span."
)
_WANTS_FLIGHTS = "flight-wants-flights"  # a store, set as someone reaches for the overlay's list

routes = Blueprint("flight", __name__, url_prefix="/flights/<int:flight_id>")


def layout(query: Query, flight_id: int) -> html.Div:
    view = FlightView.open(flight_id, query)
    tiles = current_app.config.get("TILES")
    frame = frame_of(view) | {"tiles": tiles and tiles.template}
    fixed = {"flight-transport": transport(), "flight-cockpit": cockpit(view, tiles)}
    frame["parts"] |= {name: str(markup(part)) for name, part in fixed.items()}
    aside = [html.Section(id="flight-cockpit", className="card"), _panes(query, flight_id)]
    return ui.page(
        _head(query, flight_id=flight_id),
        html.Div([_charts(view), html.Aside(aside)], className="flight"),
        dcc.Store(id="flight-frame", data=frame),
        dcc.Store(id=_WANTS_FLIGHTS),
        wide=True,
    )


PAGE = Page("/flights/<int:flight_id>", "Flight", layout, under="/", routes=routes)


def _charts(view: FlightView) -> html.Section:
    def chart(name: str) -> html.Div:
        marks = [html.I(className=mark) for mark in ("marked", "picked", "cursor")]
        parts = [
            html.Div(id=f"flight-{name}"),
            html.Div(id=f"flight-{name}-labels", className="labels"),
            html.Div(marks, className="cursor-track"),
        ]
        return html.Div(parts, className="chart")

    pinned = [
        html.Div(id="flight-transport"),
        html.Div(id="flight-whereabouts", title="The part of the flight on show"),
        chart("overview"),
    ]
    context = [html.Summary("The finding in context"), html.Div(id="flight-context")]
    plots = [
        html.Div(pinned, className="pinned"),
        html.Details(context, id="flight-about", open=True),
        chart("rows"),
    ]
    return html.Section(
        [
            _toolbar(view),
            html.Div(id="flight-legend"),
            html.Div(id="flight-overlay"),
            html.Div(
                plots,
                id="flight-plots",
                tabIndex=0,
                role="group",
                **ui.attributes(aria_label=f"Charts. {_KEYS}"),
            ),
            _spin(view.query, flight_id=view.flight.summary.id),
            ui.row(ui.muted(f"{_MOUSE} {_KEYS}")),
            html.Div(id="flight-hover", hidden=True),
            html.Div(id="flight-spoken", className="unseen", role="status"),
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
    add = ui.select("flight-add", channels, view.added, placeholder="Add a channel", multi=True)
    parts = [
        html.Label([html.Span("Add a channel", className="unseen"), add]),
        html.Label([html.Span("Overlay a flight", className="unseen"), overlay_picker(view)]),
        ui.segmented("flight-all", {"": "Worst", "1": "All"}, "1" if view.shows_all else ""),
        html.Div(ui.segmented("flight-clock", clocks, chosen), hidden=len(clocks) == 1),
    ]
    return html.Div(parts, className="toolbar")


def _panes(query: Query, flight_id: int) -> html.Section:
    tabs = [
        html.Button(title, **ui.attributes(data_pane=title.lower()))
        for title in ("Findings", "Annotate")
    ]
    panes = [
        html.Div(tabs, className="panes"),
        html.Div(_findings(query, flight_id=flight_id), id="pane-findings"),
        html.Div(id="pane-annotate", hidden=True),
    ]
    return html.Section(panes, className="card")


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
    "(frame) => { forewarn.flight.open(frame); return true; }",
    Output("flight-charts", "data-ready"),
    Input("flight-frame", "data"),
    at_load=True,
)
for _store, _method in ((QUERY, "follow"), (REVISION, "renew")):
    run_in_browser(
        f"() => {{ forewarn.flight.{_method}(); return dash_clientside.no_update; }}",
        Output("flight-charts", f"data-{_store}"),  # so that it runs on this page alone
        Input(_store, "data"),
    )
run_in_browser(
    "(other) => forewarn.flight.change({ with: other, align: null })", Input("flight-with", "value")
)


@callback(
    Output("flight-with", "options"),
    Input(_WANTS_FLIGHTS, "data"),
    Input("flight-with", "search_value"),
    State("flight-with", "value"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _offer(_wanted: object, search: str | None, chosen: int | None, path: dict[str, int]) -> Any:
    return flights_to_overlay(path["flight_id"], search, chosen)


@routes.get("/charts")
def _frame(flight_id: int) -> Response:
    return _json(frame_of(FlightView.open(flight_id, request.args)))


@routes.get("/context")
def _context(flight_id: int) -> Response:
    view = FlightView.open(flight_id, request.args)
    return _json(str(markup(view.selected and finding_context(view, view.selected))))


@routes.get("/samples")
def _samples(flight_id: int) -> Response:
    return _json(series_of(FlightView.open(flight_id, request.args), request.args.getlist("key")))


@routes.get("/track")
def _track(flight_id: int) -> Response:
    return _json(track_data(FlightView.open(flight_id, request.args)))


def _json(value: object) -> Response:
    """NaN becomes null."""
    text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
    return Response(text, mimetype="application/json")


@routes.get("/export.<extension>")
def _export(flight_id: int, extension: str) -> Response:
    native = "native" in request.args
    name = (
        f"{Path(get_summary(workspace(), flight_id).source).stem}-{'recorded' if native else '1hz'}"
    )
    method = method_in(request.args)
    return download(
        f"{name}.{extension}",
        lambda path: export_flight(workspace(), flight_id, path, native=native, method=method),
    )
