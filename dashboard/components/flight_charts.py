"""A flight's charts, with the labels and instruments that assets/flight.js keeps at the cursor."""

from dash import html

from forewarn.dashboard.cache import FIGURES
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure
from forewarn.dashboard.figures.heat_map import heat_map_row
from forewarn.dashboard.figures.timeline import ROW_GAP, overview, timeline
from forewarn.dashboard.figures.traces import score_row, variable_row
from forewarn.dashboard.figures.track import HEIGHT, track_map
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.wording import label, with_unit
from forewarn.engine.flight.airports import airport
from forewarn.engine.flight.variables import lookup

_SCORE_HEIGHT = 62
_HEAT_ROW_HEIGHT = 13
_TRACE_HEIGHT = 104


def charts(view: FlightView) -> tuple[Figure, Figure, Figure]:
    """The overview, the rows beneath it, and the map."""
    shown = (view.window, view.clock, view.selected, view.trace_rows, view.heat_rows)
    airports = (view.flight.summary.origin, view.flight.summary.destination)
    return FIGURES.get(
        ("flight", view.key, shown, airports), lambda: (_overview(view), _rows(view), _map(view))
    )


def row_labels(view: FlightView) -> list[html.Div]:
    """One for each row of the second chart, and as tall."""

    def beside(height: int, *children: ui.Child) -> html.Div:
        return html.Div(list(children), style={"height": height + ROW_GAP})

    labels = []
    if view.scores:
        title = html.H3("Global score (×\N{NO-BREAK SPACE}baseline)")
        labels += [beside(_SCORE_HEIGHT, title, readout("score")), beside(_heat_height(view))]
    for name in view.trace_rows:
        channel = view.channels[name]
        title = html.H3(
            with_unit(name) if lookup(name) or not channel.unit else f"{name} ({channel.unit})"
        )
        if name in view.ranked:
            below = readout(f"expected:{name}", "muted")
        else:
            below = ui.muted(
                f"{channel.rate_hz:.3g} Hz, not scored"
                if view.scores
                else f"{channel.rate_hz:.3g} Hz"
            )
        labels.append(beside(_TRACE_HEIGHT, title, readout(f"recorded:{name}"), below))
    return labels


def overview_labels(view: FlightView) -> list[ui.Child]:
    height = view.height
    return [
        html.H3(with_unit(height) if height else "No altitude recorded"),
        readout(f"recorded:{height}"),
        ui.muted(view.clock.title),
    ]


def whereabouts(view: FlightView) -> html.I:
    """Which part of the whole flight the charts show."""
    first, length = view.flight.start_s, view.flight.end_s - view.flight.start_s
    left, right = ((edge - first) / length for edge in view.window)
    return html.I(style={"left": f"{left:.3%}", "width": f"{right - left:.3%}"})


def instruments(view: FlightView) -> html.Div:
    horizon = html.Div(html.I(), id="horizon", role="img", **ui.attributes(aria_label="Attitude"))
    values = [
        html.Div([ui.muted(label(name)), readout(f"recorded:{name}")]) for name in view.instruments
    ]
    moment = html.Div([readout("time"), readout("phase", "muted")], className="moment")
    return html.Div(
        [html.Div([horizon, moment]), html.Div(values, className="dials")], className="instruments"
    )


def readout(key: str, look: str = "") -> html.Span:
    return html.Span(className=f"readout {look}", **ui.attributes(data_readout=key))


def _overview(view: FlightView) -> Figure:
    altitude = view.channels[view.height] if view.height else None
    return overview(
        altitude, view.flight.phases, view.standing, view.window, view.clock, view.selected
    )


def _rows(view: FlightView) -> Figure:
    rows = []
    if scores := view.scores:
        rows.append((_SCORE_HEIGHT, score_row(scores, view.window)))
        rows.append((_heat_height(view), heat_map_row(scores, view.heat_rows, view.window)))
    for name in view.trace_rows:
        rows.append((_TRACE_HEIGHT, variable_row(name, view.channels[name], scores, view.window)))
    return timeline(rows, view.window, view.clock, view.selected)


def _heat_height(view: FlightView) -> int:
    return _HEAT_ROW_HEIGHT * min(len(view.heat_rows) + 1, len(view.ranked))


def _map(view: FlightView) -> Figure:
    north, east = view.channels.get("latitude"), view.channels.get("longitude")
    codes = dict.fromkeys((view.flight.summary.origin, view.flight.summary.destination))
    airports = [found for code in codes if code and (found := airport(code))]
    drawn = north and east and track_map(north, east, airports, view.standing, view.window)
    return drawn or base.blank("No position", HEIGHT)
