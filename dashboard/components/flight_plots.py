"""The places that a flight's charts go in."""

from dash import html

from forewarn.dashboard.components import flight_charts, ui
from forewarn.dashboard.components.cockpit import transport
from forewarn.dashboard.figures.timeline import GUTTER, RIGHT
from forewarn.dashboard.flight_view import FlightView

MARGINS = {"--gutter": f"{GUTTER}px", "--right": f"{RIGHT}px"}


def plots() -> list[ui.Child]:
    """Empty, until `frame_of` fills them by their ids."""
    pinned = [
        html.Div(transport(), id="flight-transport"),
        html.Div(id="flight-whereabouts", title="The part of the flight on show"),
        _place("overview"),
    ]
    context = [html.Summary("The finding in context"), html.Div(id="flight-context")]
    return [
        html.Div(id="flight-legend"),
        html.Div(id="flight-overlay"),
        html.Div(pinned, className="pinned"),
        html.Details(context, id="flight-about", open=True, hidden=True),
        _place("rows"),
        html.Div(id="flight-hover", hidden=True),
        html.Div(id="flight-spoken", className="unseen", role="status"),
    ]


def preview(view: FlightView) -> html.Div:
    """The same charts in the same places, with nothing to press."""

    def chart(drawn: ui.Child, labels: ui.Child, look: str) -> html.Div:
        return html.Div([drawn, html.Div(labels, className="labels")], className=f"chart {look}")

    flight = view.flight.summary
    charts = [
        flight_charts.legend(view),
        chart(flight_charts.overview_chart(view), flight_charts.overview_labels(view), "overview"),
        html.Div(className="context") if view.selected else None,
        chart(flight_charts.rows_chart(view), flight_charts.row_labels(view), "rows"),
    ]
    title = [
        html.B(flight.source),
        ui.muted("Simulated. Loading…" if flight.simulated else "Loading…"),
    ]
    body = html.Div(html.Section(charts, style=MARGINS), className="flight")
    return html.Div([*title, body], id="flight-preview")


def _place(name: str) -> html.Div:
    marks = [html.I(className=mark) for mark in ("marked", "picked", "cursor")]
    parts = [
        html.Div(id=f"flight-{name}"),
        html.Div(id=f"flight-{name}-labels", className="labels"),
        html.Div(marks, className="cursor-track"),
    ]
    return html.Div(parts, className=f"chart {name}")
