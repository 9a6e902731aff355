"""Choosing a second flight to lay over the charts, and the moment on which the two meet."""

from typing import Any

from dash import dcc, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.page import row_id, workspace
from forewarn.dashboard.wording import KINDS, clock, label
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import FlightSummary, get_summary, has_flight, list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.overlays import Overlay

_OFFERED = 25


def overlay_picker(view: FlightView) -> dcc.Dropdown:
    """It offers only what is chosen until someone reaches for it: see `flights_to_overlay`."""
    other = _other(view)
    return dcc.Dropdown(
        [_option(other)] if other else [],
        other.id if other else None,
        id="flight-with",
        placeholder="Overlay a flight",
        maxHeight=340,
    )


def flights_to_overlay(flight_id: int, search: str | None, chosen: int | None) -> list[Any]:
    """The newest of its plan and then of its type, or any that the search finds."""
    flight = get_summary(workspace(), flight_id)
    filters = [FlightFilter(type_id=flight.type_id, plan=p) for p in {flight.plan: 0, None: 0}]
    if search:
        filters = [FlightFilter(simulated=flight.simulated, search=search)]
    found = [get_summary(workspace(), chosen)] if chosen and has_flight(workspace(), chosen) else []
    for where in filters:
        found += list_flights(workspace(), where, sort="id", limit=_OFFERED)
    return list({one.id: _option(one) for one in found if one.id != flight_id}.values())


def overlay_bar(view: FlightView) -> ui.Child:
    if (overlay := view.overlay) is None:
        return None
    if (other := _other(view)) is None:
        return ui.callout(f"Nothing is overlaid. {overlay}", tone="unknown")
    choice = html.Select(
        _alignments(view, other), id="flight-align", **ui.attributes(data_parameter="align")
    )
    name = [html.I(className="key overlaid"), ui.link(other.source, f"/flights/{other.id}")]
    parts = [
        *name,
        ui.simulated_badge(other.simulated),
        None if other.type_id == view.flight.summary.type_id else ui.badge(other.type),
        html.Label([ui.muted("aligned on "), choice]),
    ]
    if not isinstance(overlay, Overlay):
        return ui.row(*parts, ui.badge(f"Not overlaid. {overlay}", "unknown"))
    meeting = html.Button(
        f"at {view.clock.read(overlay.meeting_s)}",
        className="button quiet",
        title="Go there",
        **ui.attributes(data_seek=overlay.meeting_s),
    )
    return ui.row(*parts, meeting)


def _other(view: FlightView) -> FlightSummary | None:
    if isinstance(view.overlay, Overlay):
        return view.overlay.flight
    wanted = view.query.get("with", type=row_id)
    return get_summary(workspace(), wanted) if wanted and has_flight(workspace(), wanted) else None


def _option(flight: FlightSummary) -> dict[str, Any]:
    words = " · ".join(filter(None, (flight.source, flight.plan)))
    return {"label": words, "value": flight.id, "search": f"{words} {flight.aircraft or ''}"}


def _alignments(view: FlightView, other: FlightSummary) -> list[html.Option]:
    now = view.alignment
    chosen = f"{now[0]}-{now[1]}" if isinstance(now, tuple) else now
    options = {"lift-off": "lift-off", "touch-down": "touch-down"}
    analysis = get_analysis(workspace(), other.id, method_in(view.query))
    anchors = {now[0] if isinstance(now, tuple) else None, view.selected and view.selected.id}
    for own in (finding for finding in view.findings if finding.id in anchors):
        for theirs in analysis.findings if analysis else ():
            about = f" ({label(theirs.variables[0])})" if theirs.variables else ""
            options[f"{own.id}-{theirs.id}"] = (
                f"the finding at {view.clock.read(own.start_s)} and its "
                f"{KINDS[theirs.kind].lower()}{about} at {clock(theirs.start_s)}"
            )
    options.setdefault(chosen, "a finding that is gone")
    listed = [html.Option(text, value=key, selected=key == chosen) for key, text in options.items()]
    if len(options) == 2:
        why = "the other flight has none" if view.selected else "select one first"
        listed.append(html.Option(f"a finding: {why}", disabled=True))
    return listed
