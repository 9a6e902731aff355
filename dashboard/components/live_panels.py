"""The parts of the Live page that change as the samples arrive."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from dash import html

from forewarn.dashboard.clocks import ELAPSED
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure
from forewarn.dashboard.figures.timeline import ROW_GAP, timeline
from forewarn.dashboard.figures.traces import score_row, variable_row
from forewarn.dashboard.wording import KINDS, clock, duration, with_unit
from forewarn.engine.findings import Finding
from forewarn.engine.flight.variables import describe, quantity

if TYPE_CHECKING:
    from forewarn.service.live_feeds import Moment

_USUAL = ("airspeed", "altitude", "pitch", "roll", "ground_speed", "height_agl", "vertical_speed")
_ROWS = 5
_SCORE_HEIGHT = 76
_TRACE_HEIGHT = 80
_SILENT_S = 15
_FRESH_S = 6  # an older value is not shown as the present one


def charts(
    moment: "Moment", start_s: float, chosen: Sequence[str]
) -> tuple[Figure, list[html.Div]]:
    """The rows, and a label as tall as each."""
    width_s = max(120, min(moment.now_s - moment.first_s, 1.25 * (moment.now_s - start_s)))
    first_s = max(start_s, moment.now_s - 0.97 * width_s)
    window = first_s, first_s + width_s
    scores = moment.scores if moment.scores and moment.scores.time_s.size else None
    rows, labels = [], []
    if scores:
        rows.append((_SCORE_HEIGHT, score_row(scores, window)))
        score = float(scores.global_score[-1])
        now = "Not scored" if np.isnan(score) else f"{score:,.2f}"
        labels.append(_label(_SCORE_HEIGHT, "Global score", now, "baseline is 1"))
    for name in chosen or _of_interest(moment):
        channel = moment.channels.get(name)
        rows.append((_TRACE_HEIGHT, variable_row(name, channel, scores, window)))
        labels.append(_label(_TRACE_HEIGHT, with_unit(name), *_readings(moment, name)))
    if not rows:
        return base.blank("Waiting for the first samples", 480), []
    figure = timeline(rows, window, ELAPSED, time_axis=True)
    figure["layout"]["shapes"] = [
        _raised_line(finding)
        for finding in (*moment.ended, *moment.open)
        if finding.raised_s > first_s
    ]
    return figure, labels


def status(moment: "Moment") -> list[ui.Child]:
    where = "Ended" if moment.finished else "Airborne" if moment.airborne else "On the ground"
    badge = ui.badge(where, "info" if moment.airborne and not moment.finished else "neutral")
    if moment.silent_s > _SILENT_S and not moment.finished:
        badge = ui.badge(f"No data for {duration(moment.silent_s)}", "unknown")
    return [html.Strong(clock(moment.now_s), id="live-clock"), badge]


def findings(moment: "Moment") -> list[ui.Child]:
    """Those still going on first, then the latest."""
    ended = sorted(moment.ended, key=lambda finding: finding.raised_s, reverse=True)
    return [
        ui.callout(f"Stopped. {moment.failure}", tone="high") if moment.failure else None,
        _coverage(moment),
        *(_finding(finding, going_on=True) for finding in reversed(moment.open)),
        *(_finding(finding, going_on=False) for finding in ended),
        html.Small(moment.why, className="muted"),
    ]


def _of_interest(moment: "Moment") -> list[str]:
    """The variables of the findings on show, above the usual ones."""
    recent = [f for f in (*moment.ended, *moment.open) if f.end_s > moment.first_s]
    blamed = (name for finding in recent[::-1] for name in finding.variables[:2])
    named = [name for name in blamed if describe(name).kind != "state"]
    usual = [name for name in _USUAL if name in moment.channels][:_ROWS]
    extra = [name for name in dict.fromkeys(named) if name in moment.channels and name not in usual]
    kept = sorted(usual, key=lambda name: name not in named)[: _ROWS - len(extra[:2])]
    return [*extra[:2], *(name for name in usual if name in kept)]


def _readings(moment: "Moment", name: str) -> tuple[str, str]:
    channel, scores = moment.channels.get(name), moment.scores
    latest = channel.between(moment.now_s - _FRESH_S, np.inf).values if channel else np.empty(0)
    latest = latest[~np.isnan(latest)]
    recorded = quantity(name, latest[-1]) if latest.size else "No value"
    if latest.size and describe(name).kind == "state":
        recorded = "yes" if latest[-1] else "no"
    if scores and scores.time_s.size and name in scores.variables:
        expected = float(scores.expected[-1, scores.variables.index(name)])
        return recorded, "" if np.isnan(expected) else f"expected {quantity(name, expected)}"
    return recorded, "not scored" if scores else ""


def _label(height: int, title: str, value: str, note: str = "") -> html.Div:
    parts = [html.H3(title), html.Span(value, className="readout"), ui.muted(note)]
    return html.Div(parts, style={"height": height + ROW_GAP})


def _raised_line(finding: Finding) -> dict[str, object]:
    line = {"color": base.SEVERITY[finding.severity], "width": 1.5, "dash": "dot"}
    at = {"x0": finding.raised_s, "x1": finding.raised_s, "y0": 0, "y1": 1}
    return {"type": "line", "xref": "x", "yref": "paper", "line": line, **at}


def _coverage(moment: "Moment") -> ui.Child:
    """What silence is worth: it holds only for the checks that are running."""
    from forewarn.engine.faults import stream as sensors  # these bring the detectors along
    from forewarn.engine.precursors import stream as precursors

    running = [check for check in moment.coverage if check.assessed]
    if not running:
        return ui.callout("Nothing is assessed until the aircraft is airborne.", tone="unknown")
    checks = f"{len(running)} of {len(moment.coverage)} checks"
    words = f"{checks} ran." if moment.finished else f"{checks} are running."
    if not (moment.open or moment.ended):
        words = f"Nothing raised{'' if moment.finished else ' so far'}. {words}"
    learnt = (precursors.CHECK, sensors.CHECK)
    idle = [c.label.lower() for c in moment.coverage if c.check in learnt and not c.assessed]
    if idle:
        return ui.callout(
            f"{words} {' and '.join(idle).capitalize()} are not assessed.", tone="unknown"
        )
    return html.P(words, className="muted")


def _finding(finding: Finding, going_on: bool) -> html.Article:
    lasted = "going on" if going_on else f"lasted {duration(finding.end_s - finding.start_s)}"
    head = ui.row(
        html.Strong(KINDS[finding.kind]),
        ui.severity_badge(finding.severity),
        ui.badge("Probably intentional", "info") if finding.intentional else None,
    )
    when = f"Raised {clock(finding.raised_s)}, began {clock(finding.start_s)}, {lasted}"
    return html.Article(
        [head, html.P(finding.summary), html.Small(when, className="muted")],
        className=f"alert {finding.severity}{' going-on' if going_on else ''}",
    )
