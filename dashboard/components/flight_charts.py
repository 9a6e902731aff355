"""A flight's charts, with the labels that assets/flight_readouts.js keeps at the cursor."""

from dash import html
from markupsafe import Markup

from forewarn.dashboard.cache import FIGURES
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.drawing import drawing
from forewarn.dashboard.figures.heat_map import heat_map_row
from forewarn.dashboard.figures.timeline import ROW_GAP, overview, timeline
from forewarn.dashboard.figures.traces import score_row, variable_row
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.wording import label, with_unit
from forewarn.engine.flight.variables import lookup
from forewarn.service.overlays import Overlay

_SCORE_HEIGHT = 62
_HEAT_ROW_HEIGHT = 13
_TRACE_HEIGHT = 104


def overview_chart(view: FlightView) -> Markup:
    height = view.height or ""
    figure = overview(
        view.channels([height]).get(height),
        view.flight.phases,
        view.standing,
        view.window,
        view.clock,
        view.selected,
        annotated=view.annotated,
        overlaid=view.overlaid([height]).get(height),
    )
    return drawing(figure, "Findings, altitude and phases")


def rows_chart(view: FlightView) -> Markup:
    overlay = view.overlay
    other = (overlay.signals, overlay.shift_s) if isinstance(overlay, Overlay) else None
    shown = (view.window, view.clock, view.selected, view.trace_rows, view.heat_rows, other)
    return FIGURES.get(("flight", view.key, shown), lambda: _rows(view))


def row_labels(view: FlightView) -> list[html.Div]:
    """One for each row of the second chart, and as tall."""

    def beside(height: int, *children: ui.Child) -> html.Div:
        return html.Div(list(children), style={"height": height + ROW_GAP})

    labels = []
    if view.scores:
        title = html.H3("Global score (×\N{NO-BREAK SPACE}baseline)")
        labels += [beside(_SCORE_HEIGHT, title, readout("score")), beside(_heat_height(view))]
    channels = {channel.name: channel for channel in view.flight.channels}
    for name in view.trace_rows:
        channel = channels[name]
        title = html.H3(
            with_unit(name) if lookup(name) or not channel.unit else f"{name} ({channel.unit})"
        )
        if name in view.ranked:
            below = readout(f"expected:{name}", "muted")
        else:
            below = ui.muted(f"{channel.rate_hz:.3g} Hz{', not scored' if view.scores else ''}")
        values = readout(f"recorded:{name}"), _overlaid_readout(view, name), below
        labels.append(beside(_TRACE_HEIGHT, title, *values))
    return labels


def overview_labels(view: FlightView) -> list[ui.Child]:
    if (height := view.height) is None:
        return [html.H3("No altitude recorded"), ui.muted(view.clock.title)]
    values = readout(f"recorded:{height}"), _overlaid_readout(view, height)
    return [html.H3(with_unit(height)), *values, ui.muted(view.clock.title)]


def whereabouts(view: FlightView) -> html.I:
    """Which part of the whole flight the charts show."""
    first, length = view.flight.start_s, view.flight.end_s - view.flight.start_s
    left, right = ((edge - first) / length for edge in view.window)
    return html.I(style={"left": f"{left:.3%}", "width": f"{right - left:.3%}"})


def legend(view: FlightView) -> html.Div:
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


def readout(key: str, look: str = "") -> html.Span:
    return html.Span(className=f"readout {look}", **ui.attributes(data_readout=key))


def _overlaid_readout(view: FlightView, name: str) -> ui.Child:
    return readout(f"overlaid:{name}", "overlaid") if isinstance(view.overlay, Overlay) else None


def _rows(view: FlightView) -> Markup:
    rows = []
    if scores := view.scores:
        rows.append((_SCORE_HEIGHT, score_row(scores, view.window)))
        rows.append((_heat_height(view), heat_map_row(scores, view.heat_rows, view.window)))
    own, other = view.channels(view.trace_rows), view.overlaid(view.trace_rows)
    for name in view.trace_rows:
        row = variable_row(name, own[name], scores, view.window, other.get(name))
        rows.append((_TRACE_HEIGHT, row))
    figure = timeline(rows, view.window, view.clock, view.selected)
    return drawing(figure, f"Traces of {', '.join(map(label, view.trace_rows))}")


def _heat_height(view: FlightView) -> int:
    return _HEAT_ROW_HEIGHT * min(len(view.heat_rows) + 1, len(view.ranked))
