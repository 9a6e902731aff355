"""What the Flight page's scripts are sent: the drawn parts, and the numbers that place a cursor."""

from dataclasses import asdict
from typing import Any
from zlib import crc32

from dash import html

from forewarn.dashboard.components import flight_charts, ui
from forewarn.dashboard.components.episodes import episode_list, verdict_buttons
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.overlay import overlay_bar
from forewarn.dashboard.figures.track import surroundings, track_of
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.markup import markup
from forewarn.dashboard.page import workspace
from forewarn.dashboard.wording import METHODS
from forewarn.engine.flight.airports import airport
from forewarn.service.jobs import list_jobs
from forewarn.service.overlays import Overlay


def frame_of(view: FlightView) -> dict[str, Any]:
    """`parts` is HTML by the id of the element that it fills."""
    flight, finding, (start_s, end_s) = view.flight, view.selected, view.window
    overlay = view.overlay if isinstance(view.overlay, Overlay) else None
    parts = {
        "flight-overview": flight_charts.overview_chart(view),
        "flight-overview-labels": flight_charts.overview_labels(view),
        "flight-rows": flight_charts.rows_chart(view),
        "flight-rows-labels": flight_charts.row_labels(view),
        "flight-whereabouts": flight_charts.whereabouts(view),
        "flight-legend": flight_charts.legend(view),
        "flight-overlay": overlay_bar(view),
    }
    return {
        "id": flight.summary.id,
        "parts": as_html(parts),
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
        "annotated": {str(span.id): (span.start_s, span.end_s) for span in view.annotated},
        "overlay": overlay and {"id": overlay.flight.id, "shift_s": overlay.shift_s},
        # While it stays the same, so do the samples and tracks that the browser holds.
        "version": crc32(repr((view.key[:2], overlay and overlay.signals)).encode()),
    }


def sides_of(view: FlightView) -> dict[str, str]:
    """The parts that no zoom changes."""
    findings = [*episode_list(view), _scored_by(view)]
    return as_html({"flight-head": _head(view), "flight-findings": findings})


def as_html(parts: dict[str, ui.Child]) -> dict[str, str]:
    return {name: str(markup(part)) for name, part in parts.items()}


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


def _head(view: FlightView) -> ui.Child:
    parts: list[ui.Child] = [flight_heading(view, "Signals")]
    parts += unfinished(
        [job for job in list_jobs(workspace()) if view.flight.summary.id in job.flight_ids]
    )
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


def _scored_by(view: FlightView) -> ui.Child:
    if (analysis := view.analysis) is None:
        return None
    if model := analysis.model:
        name = f"{model.label}, {METHODS[model.method].lower()} method, version {model.version}"
        link = ui.link(name, f"/models/{model.id}")
    else:
        link = ui.link("Train a model", f"/plans/{view.flight.summary.type_id}")
    return html.Small([analysis.why, " ", link], className="muted")
