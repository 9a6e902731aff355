"""One flight: where it left normal behaviour, in which variables, and how early that showed.

Dash holds the page's skeleton. What fills it is drawn here as HTML and swapped in by
assets/flight.js, so that a zoom costs one request and playback none.
"""

from pathlib import Path
from typing import Any

import orjson
from dash import Input, Output, State, callback, dcc, get_app, html, no_update
from flask import Blueprint, Response, current_app, request

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.annotation_panel import annotation_panel
from forewarn.dashboard.components.cockpit import cockpit
from forewarn.dashboard.components.finding_context import finding_context
from forewarn.dashboard.components.flight_plots import MARGINS, plots, preview
from forewarn.dashboard.components.overlay import flights_to_overlay, overlay_picker
from forewarn.dashboard.components.spin_flights import flight_summary
from forewarn.dashboard.downloads import download
from forewarn.dashboard.flight_frame import as_html, frame_of, sides_of, track_data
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
    navigate,
    query_of,
    run_in_browser,
    workspace,
)
from forewarn.dashboard.readout import series_of
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import label
from forewarn.engine.errors import ForewarnError
from forewarn.service.export import export_flight
from forewarn.service.fleet import get_summary
from forewarn.service.retrying import again_if_changed
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace

_MOUSE = (
    "Drag to zoom, with Shift to annotate. Double-click to go back, and click to set the cursor "
    "and get a spin prediction."
)
_KEYS = (
    "Space plays and pauses, < and > set the speed. Arrow keys move the cursor, with Shift the "
    "window; comma and full stop step a second, N and P a finding. + and − zoom, 0 shows "
    "everything. [ and ] mark a span, and A annotates."
)
_WANTS_FLIGHTS = "flight-wants-flights"  # a store, set as someone reaches for the overlay's list

routes = Blueprint("flight", __name__, url_prefix="/flights/<int:flight_id>")


def layout(query: Query, flight_id: int) -> html.Div:
    view = FlightView.open(flight_id, query)
    tiles, channels = current_app.config["TILES"], _channel_names(view)
    start = {
        "id": flight_id,
        "tiles": tiles and tiles.template,
        "channels": ui.choices(channels),
        "fixed": as_html({"flight-plots": plots(), "flight-cockpit": cockpit(view, tiles)}),
        "sides": sides_of(view),
    }
    aside = [html.Section(id="flight-cockpit", className="card"), _panes(flight_id)]
    return ui.page(
        html.Div(id="flight-head", className="stack"),
        html.Div([_charts(view, channels), html.Aside(aside)], className="flight undrawn"),
        dcc.Store(id="flight-start", data=start),
        dcc.Store(id="flight-sides"),
        dcc.Store(id=_WANTS_FLIGHTS),
        wide=True,
    )


PAGE = Page("/flights/<int:flight_id>", "Flight", layout, under="/", routes=routes)


def _charts(view: FlightView, channels: dict[str, str]) -> html.Section:
    described = ui.attributes(aria_label=f"Charts. {_KEYS}")
    return html.Section(
        [
            _toolbar(view, channels),
            html.Div(id="flight-plots", tabIndex=0, role="group", **described),
            _spin(view.query, flight_id=view.flight.summary.id),
            html.P(f"{_MOUSE} {_KEYS}", className="muted"),
        ],
        id="flight-charts",
        style=MARGINS,
    )


def _channel_names(view: FlightView) -> dict[str, str]:
    listed = sorted(view.flight.channels, key=lambda c: (label(c.name) == c.name, label(c.name)))
    return {
        c.name: f"{label(c.name)} · {c.source}" if c.source not in ("", c.name) else label(c.name)
        for c in listed
    }


def _toolbar(view: FlightView, channels: dict[str, str]) -> html.Div:
    """Hundreds of options would hold Dash up, so the script adds them once the charts show."""
    clocks = {key: clock.name for key, clock in view.clocks.items()}
    chosen = next(key for key, clock in view.clocks.items() if clock == view.clock)
    added = ui.choices({name: channels[name] for name in view.added})
    add = dcc.Dropdown(
        added, view.added, id="flight-add", multi=True, placeholder="Add a channel", maxHeight=340
    )
    parts = [
        html.Label([ui.unseen("Add a channel"), add]),
        html.Label([ui.unseen("Overlay a flight"), overlay_picker(view)]),
        ui.segmented("flight-all", {"": "Worst", "1": "All"}, "1" if view.shows_all else ""),
        html.Div(ui.segmented("flight-clock", clocks, chosen), hidden=len(clocks) == 1),
    ]
    return html.Div(parts, className="toolbar")


def _panes(flight_id: int) -> html.Section:
    tabs = [
        html.Button(title, **ui.attributes(data_pane=title.lower()))
        for title in ("Findings", "Annotate")
    ]
    panes = [
        html.Div(tabs, className="panes"),
        html.Div(html.Div(id="flight-findings", className="stack"), id="pane-findings"),
        html.Div(annotation_panel(flight_id), id="pane-annotate", hidden=True),
    ]
    return html.Section(panes, className="card")


@region("flight-spin", REVISION, QUERY)
def _spin(query: Query, flight_id: int) -> ui.Child:
    return flight_summary(FlightView.open(flight_id, query))


keep_in_url(
    add=Input("flight-add", "value"),
    clock=Input("flight-clock", "value"),
    all=Input("flight-all", "value"),
)
# Dash runs a callback as its page appears only if it has an output.
run_in_browser(
    "(start) => { forewarn.flight.open(start); return true; }",
    Output("flight-charts", "data-ready"),
    Input("flight-start", "data"),
    at_load=True,
)
for _store, _method in ((QUERY, "follow"), (REVISION, "renew")):
    run_in_browser(
        f"() => {{ forewarn.flight.{_method}(); return dash_clientside.no_update; }}",
        Output("flight-charts", f"data-{_store}"),  # so that it runs on this page alone
        Input(_store, "data"),
    )
run_in_browser("(sides) => forewarn.flight.fillSides(sides)", Input("flight-sides", "data"))
run_in_browser(
    "(other) => forewarn.flight.change({ with: other, align: null })", Input("flight-with", "value")
)


@callback(
    Output("flight-sides", "data"),
    Input(REVISION, "data"),
    Input(JOBS_TICK, "data"),
    Input("flight-clock", "value"),
    State(QUERY, "data"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _renew(_revision: object, _tick: object, clock: str, address: str, path: dict[str, int]) -> Any:
    query = query_of(address)
    query["clock"] = clock
    try:
        return sides_of(FlightView.open(path["flight_id"], query))
    except NotFoundError:  # deleted while it was on show
        navigate()
        return no_update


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


@routes.get("")
def _arrive(flight_id: int) -> str:
    """Opened by its address, the page shows its charts while Dash's scripts are still loading."""
    shell: str = get_app().index()  # type: ignore[no-untyped-call]
    try:
        first_sight = preview(FlightView.open(flight_id, request.args))
    except ForewarnError:  # the page will say why
        return shell
    return shell.replace("<body>", f"<body>{markup(first_sight)}", 1)


@routes.get("/preview")
def _preview(flight_id: int) -> Response:
    return _json(str(markup(preview(FlightView.open(flight_id, request.args)))))


@routes.get("/charts")
def _frame(flight_id: int) -> Response:
    return _json(frame_of(FlightView.open(flight_id, request.args)))


@routes.get("/context")
def _context(flight_id: int) -> Response:
    return _json(str(markup(_selected_context(workspace(), flight_id))))


@again_if_changed
def _selected_context(_served: Workspace, flight_id: int) -> ui.Child:
    view = FlightView.open(flight_id, request.args)
    return view.selected and finding_context(view, view.selected)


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
