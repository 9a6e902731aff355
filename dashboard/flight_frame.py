"""What the Flight page's scripts are sent: the drawn parts, and the numbers that place a cursor."""

from dataclasses import asdict
from typing import Any
from zlib import crc32

from forewarn.dashboard.components import flight_charts
from forewarn.dashboard.components.overlay import overlay_bar
from forewarn.dashboard.figures.timeline import Span
from forewarn.dashboard.figures.track import surroundings, track_of
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.markup import markup
from forewarn.dashboard.page import workspace
from forewarn.engine.flight.airports import airport
from forewarn.service.annotations import list_annotations
from forewarn.service.overlays import Overlay
from forewarn.service.verdicts import VERDICTS


def frame_of(view: FlightView) -> dict[str, Any]:
    """`parts` is HTML by the id of the element that it fills."""
    flight, finding, (start_s, end_s) = view.flight, view.selected, view.window
    overlay = view.overlay if isinstance(view.overlay, Overlay) else None
    spans = _annotated(flight.summary.id)
    parts = {
        "flight-overview": flight_charts.overview_chart(view, spans),
        "flight-overview-labels": flight_charts.overview_labels(view),
        "flight-rows": flight_charts.rows_chart(view),
        "flight-rows-labels": flight_charts.row_labels(view),
        "flight-whereabouts": flight_charts.whereabouts(view),
        "flight-legend": flight_charts.legend(view),
        "flight-overlay": overlay_bar(view),
    }
    return {
        "id": flight.summary.id,
        "parts": {name: str(markup(part)) for name, part in parts.items()},
        "window": view.window,
        "whole": (flight.start_s, flight.end_s),
        "finding": finding and finding.id,
        "rest": finding.raised_s if finding else (start_s + end_s) / 2,
        "clock": asdict(view.clock),
        "phases": [asdict(phase) for phase in flight.phases],
        "findings": [
            {name: getattr(one, name) for name in ("id", "kind", "severity", "start_s", "end_s")}
            | {"variable": next(iter(one.variables), None)}
            for one in view.standing
        ],
        "annotated": {str(span.id): (span.start_s, span.end_s) for span in spans},
        "overlay": overlay and {"id": overlay.flight.id, "shift_s": overlay.shift_s},
        # While it stays the same, so do the samples and tracks that the browser holds.
        "version": crc32(repr((view.key[:2], overlay and overlay.signals)).encode()),
    }


def track_data(view: FlightView) -> dict[str, Any] | None:
    channels = view.channels(["latitude", "longitude", view.height or ""])
    if not {"latitude", "longitude"} <= channels.keys():
        return None
    height = channels.get(view.height or "")
    if not (track := track_of(channels["latitude"], channels["longitude"], height, view.scores)):
        return None
    codes = (view.flight.summary.origin, view.flight.summary.destination)
    ends = [found for code in codes if code and (found := airport(code))]
    return vars(track) | surroundings(track, ends)


def _annotated(flight_id: int) -> list[Span]:
    """Those that no finding stands for: marked by hand, or no longer found."""
    return [
        Span(one.id, one.start_s, one.end_s, VERDICTS[one.verdict] if one.verdict else "Note")
        for one in list_annotations(workspace(), flight_id)
        if not one.finding_ids
    ]
