"""A replay or a growing file, scored as it arrives."""

from typing import Any
from uuid import uuid4
from zlib import crc32

from dash import Input, Output, State, callback, dcc, html, no_update

from forewarn.dashboard.clocks import ELAPSED
from forewarn.dashboard.components import live_panels, ui
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.timeline import GUTTER, RIGHT, overview
from forewarn.dashboard.page import (
    Page,
    Query,
    finite,
    keep_in_url,
    navigate,
    run_in_browser,
    url,
    workspace,
)
from forewarn.dashboard.wording import label
from forewarn.engine.flight.cues import ALTITUDES
from forewarn.engine.flight.variables import ALL_VARIABLES
from forewarn.service.fleet import FlightSummary, list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.flights import FlightDetails, get_flight, load_channels
from forewarn.service.live_files import growing_file, growing_files

_SPEEDS = (1, 2, 5, 10, 30, 60)
_MOST_LISTED = 200
_BEFORE_LIFTOFF_S = 45


def layout(query: Query) -> html.Div:
    flight_id, file = query.get("flight", type=int), query.get("file")
    if flight_id is not None:
        flight = get_flight(workspace(), flight_id)
        head = _heading(url("/live", flight=flight_id), flight.summary)
        return ui.page(head, _replay(flight, query), wide=True)
    if file:
        growing_file(workspace(), file)
        source = {"file": file, "start_s": 0.0, "at_s": 0.0, "speed": 1}
        body = _monitor(source, query, ALL_VARIABLES, [], None)
        return ui.page(_heading(url("/live", file=file), None), body, wide=True)
    return ui.page(_heading(None, None), _invitation())


PAGE = Page("/live", "Live", layout, order=40)


def _heading(address: str | None, flight: FlightSummary | None) -> html.Header:
    listed = [
        one
        for simulated in (False, True)
        for one in list_flights(workspace(), FlightFilter(simulated), limit=_MOST_LISTED)
    ]
    sources = {url("/live", file=name): f"Follow {name}" for name in growing_files(workspace())}
    for one in (*listed, *([flight] if flight else ())):
        sources[url("/live", flight=one.id)] = f"{one.source} (flight {one.id})"
    choose = ui.select("live-source", sources, address, placeholder="Choose a flight or a file")
    return ui.heading(
        "Live",
        html.Div(choose, className="live-source"),
        flight and ui.link("Open the flight", f"/flights/{flight.id}", as_button=True),
        note="Each finding appears when a monitor could first have raised it.",
        badges=[ui.simulated_badge(bool(flight and flight.simulated))],
    )


def _invitation() -> html.Section:
    follow = (
        "To follow a log as it is written, serve with --watch FOLDER and choose a file of that "
        "folder above, or run forewarn watch FILE."
    )
    worst = list_flights(workspace(), limit=1)
    if not worst:
        advice = f"Import a flight or load the demo fleet, and replay it here. {follow}"
        fleet = ui.link("Go to the fleet", "/", as_button=True)
        return ui.card(None, ui.empty("No flight to replay yet", advice, fleet))
    start = ui.link(f"Replay {worst[0].source}", url("/live", flight=worst[0].id), as_button=True)
    advice = f"Any catalogued flight can be replayed, at up to 60 times its speed. {follow}"
    return ui.card(None, ui.empty("Choose what to watch", advice, start))


def _replay(flight: FlightDetails, query: Query) -> html.Div:
    whole = flight.start_s, flight.end_s
    at_s = query.get("at", flight.airborne[0][0] - _BEFORE_LIFTOFF_S, finite)
    speed = asked if (asked := query.get("speed", type=int)) in _SPEEDS else 10
    source = {"flight": flight.summary.id, "start_s": whole[0], "end_s": whole[1]}
    source |= {"at_s": at_s, "speed": speed}
    controls = [
        html.Button("Pause", id="live-play", className="button primary"),
        ui.segmented("live-speed", {n: f"{n}×" for n in _SPEEDS}, speed),
    ]
    heights = load_channels(workspace(), flight.summary.id, ALTITUDES)
    altitude = next((heights[name] for name in ALTITUDES if name in heights), None)
    slider = ui.attributes(aria_label="Position", aria_valuemin=whole[0], aria_valuemax=whole[1])
    strip = [
        ui.graph(overview(altitude, flight.phases, (), whole, ELAPSED, None), staticPlot=True),
        html.Div([html.H3("Whole flight"), ui.muted("Click to go there")], className="labels"),
        html.Div(html.I(), id="live-position", role="slider", tabIndex=0, **slider),
    ]
    recorded = {channel.name for channel in flight.channels}
    variables = tuple(name for name in ALL_VARIABLES if name in recorded)
    return _monitor(source, query, variables, controls, html.Div(strip, className="chart whole"))


def _monitor(
    source: dict[str, Any],
    query: Query,
    variables: tuple[str, ...],
    controls: list[ui.Child],
    strip: ui.Child,
) -> html.Div:
    chosen = [name for name in query.getlist("show") if name in variables]
    names = {name: label(name) for name in variables}
    toolbar = [
        ui.row(*controls, html.Div(id="live-status", className="row")),
        ui.select("live-show", names, chosen, placeholder="Variables: automatic", multi=True),
    ]
    keys = {"recorded": "Recorded", "expected": "Expected", "band": "Local band"}
    rows = [
        ui.graph(base.blank("", 540), "live-rows", staticPlot=True),
        html.Div(id="live-labels", className="labels"),
    ]
    charts = html.Section(
        [
            html.Div(toolbar, className="controls"),
            strip,
            html.Div(rows, className="chart"),
            ui.legend(keys | {"violation": "Violation", "raised": "Finding raised"}),
        ],
        className="card",
        style={"--gutter": f"{GUTTER}px", "--right": f"{RIGHT}px"},
    )
    alerts = html.Div(id="live-findings", className="stack", role="log")
    return html.Div(
        [
            charts,
            html.Aside(ui.card("Findings", alerts)),
            dcc.Store(id="live-feed", data=source | {"key": uuid4().hex, "show": chosen}),
            *(dcc.Store(id=f"live-{name}") for name in ("request", "drawn")),
        ],
        className="live",
    )


keep_in_url(speed=Input("live-speed", "value"))
keep_in_url(show=Input("live-show", "value"))
run_in_browser(
    "(feed) => forewarn.live.start(feed)",
    Output("live-request", "data"),
    Input("live-feed", "data"),
    at_load=True,
)
run_in_browser("(speed) => forewarn.live.change({speed})", Input("live-speed", "value"))
run_in_browser("(show) => forewarn.live.change({show})", Input("live-show", "value"))
run_in_browser("(drawn) => forewarn.live.drawn(drawn)", Input("live-drawn", "data"))


@callback(Input("live-source", "value"), prevent_initial_call=True)
def _choose(address: str | None) -> None:
    navigate(address if address and address.startswith("/live?") else "/live")


@callback(
    Output("live-rows", "figure"),
    Output("live-rows", "style"),
    [Output(f"live-{name}", "children") for name in ("labels", "status", "findings")],
    Output("live-drawn", "data"),
    Input("live-request", "data"),
    State("live-feed", "data"),
    State("live-drawn", "data"),
    prevent_initial_call=True,
)
def _draw(request: dict[str, Any], source: dict[str, Any], drawn: dict[str, Any] | None) -> Any:
    """The browser asks for the next frame once it has this one, so a slow one is never swamped."""
    # The detectors take a while to import, which the first page should not wait for.
    from forewarn.service.live_feeds import follow, replay

    if "file" in source:
        moment = follow(workspace(), source["key"], source["file"])
    else:
        speed = min(max(request["speed"], 0), _SPEEDS[-1])
        moment = replay(
            workspace(), source["key"], source["flight"], request["at_s"], request["seek"], speed
        )
    figure, labels = live_panels.charts(moment, source["start_s"], request["show"])
    alerts = live_panels.findings(moment)
    # Drawing the same list again would clear a selection, and make a screen reader repeat it.
    alerts_key = crc32(repr(alerts).encode())
    return (
        figure,
        {"height": figure["layout"]["height"]},
        labels,
        live_panels.status(moment),
        no_update if drawn and drawn["alerts"] == alerts_key else alerts,
        {
            "at_s": moment.now_s,
            "finished": moment.finished,
            "alerts": alerts_key,
            "n": request["n"],
        },
    )
