"""Rows stacked on one time axis, and the overview strip that heads them."""

from collections.abc import Sequence
from typing import Any

from forewarn.dashboard.clocks import Clock
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.figures.thinning import Window, thin
from forewarn.dashboard.figures.traces import Row
from forewarn.dashboard.wording import KINDS
from forewarn.engine.findings import SEVERITIES, Finding
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.phases import Phase
from forewarn.service.findings import StoredFinding

# In pixels. The page lays its labels and its cursor over the charts by these.
GUTTER = 184
RIGHT = 24
ROW_GAP = 12
OVERVIEW_ROWS = (16, 48, 14)  # findings, altitude, phases
TIME_AXIS = 22

_NARROWEST_NAMED_PHASE = 0.07  # of the window


def timeline(
    rows: Sequence[tuple[int, Row]],
    window: Window,
    clock: Clock,
    selected: Finding | None = None,
    *,
    gap: int = ROW_GAP,
    time_axis: bool = False,
) -> Figure:
    """Each row comes with its height, and has the gap above it."""
    total = sum(height + gap for height, _ in rows)
    traces: list[Trace] = []
    axes: dict[str, Any] = {}
    top = total
    for number, (height, (own, options)) in enumerate(rows, start=1):
        suffix = str(number) if number > 1 else ""
        top -= height + gap
        domain = [top / total, (top + height) / total]
        axes[f"yaxis{suffix}"] = base.axis(domain=domain, anchor="x", automargin=False, **options)
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in own]
    ticks = clock.ticks(*window)
    below = TIME_AXIS if time_axis else 4
    return base.figure(
        traces,
        total + below,
        margin={"l": GUTTER, "r": RIGHT, "t": 0, "b": below},
        xaxis=base.axis(
            range=window,
            fixedrange=False,
            automargin=False,
            anchor="free",
            position=0,
            tickvals=list(ticks),
            ticktext=list(ticks.values()),
            showticklabels=time_axis,
        ),
        shapes=_selection(selected) if selected else [],
        dragmode="zoom",
        hovermode="closest",
        **axes,
    )


def overview(
    altitude: Channel | None,
    phases: Sequence[Phase],
    findings: Sequence[StoredFinding],
    window: Window,
    clock: Clock,
    selected: Finding | None,
) -> Figure:
    strip = {"range": [-1, 1], "visible": False}
    profile = []
    if altitude:
        profile = [base.line(*thin(altitude, window), base.RECORDED, hoverinfo="skip")]
    rows: tuple[Row, ...] = (
        (_findings(findings, window), strip),
        (profile, {"nticks": 3, "visible": bool(altitude)}),
        (_phases(phases, window), strip),
    )
    stacked = list(zip(OVERVIEW_ROWS, rows, strict=True))
    return timeline(stacked, window, clock, selected, gap=2, time_axis=True)


def _findings(findings: Sequence[StoredFinding], window: Window) -> list[Trace]:
    """A bar for as long as each lasts, with its severity's shape where it starts."""
    traces: list[Trace] = []
    shown = [f for f in findings if f.end_s >= window[0] and f.start_s <= window[1]]
    for severity in SEVERITIES:
        if not (own := [finding for finding in shown if finding.severity == severity]):
            continue
        colour = base.SEVERITY[severity]
        time_s = [t for finding in own for t in (finding.start_s, finding.end_s, float("nan"))]
        traces.append(
            base.line(time_s, [0] * len(time_s), faded(colour, 0.55), 4, hoverinfo="skip")
        )
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [max(finding.start_s, window[0]) for finding in own],
                "y": [0] * len(own),
                "marker": {"color": colour, "symbol": base.SEVERITY_SYMBOL[severity], "size": 10},
                "cliponaxis": False,
                "customdata": [finding.id for finding in own],
                "hovertext": [base.wrapped(f"{KINDS[f.kind]}: {f.summary}") for f in own],
                "hoverinfo": "text",
            }
        )
    return traces


def _phases(phases: Sequence[Phase], window: Window) -> list[Trace]:
    shown = [phase for phase in phases if phase.end_s > window[0] and phase.start_s < window[1]]
    starts = [max(phase.start_s, window[0]) for phase in shown]
    lengths = [min(p.end_s, window[1]) - start for p, start in zip(shown, starts, strict=True)]
    narrowest_s = _NARROWEST_NAMED_PHASE * (window[1] - window[0])
    names = [phase.name.capitalize() for phase in shown]
    shades = [0.16 + 0.14 * (phases.index(phase) % 2) for phase in shown]
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": starts,
        "x": lengths,
        "y": [0] * len(shown),
        "width": 2,
        "marker": {"color": [faded(base.EXPECTED, s) for s in shades], "line": {"width": 0}},
        "text": [n if s > narrowest_s else "" for n, s in zip(names, lengths, strict=True)],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "constraintext": "none",
        "textfont": {"size": 10},
        "hovertext": names,
        "hoverinfo": "text",
    }
    return [bars]


def _selection(finding: Finding) -> list[dict[str, Any]]:
    """Its span, and a dotted line where a live monitor could have raised it."""
    colour = base.SEVERITY[finding.severity]
    tall = {"xref": "x", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    span = {"type": "rect", "x0": finding.start_s, "x1": finding.end_s}
    raised = {"type": "line", "x0": finding.raised_s, "x1": finding.raised_s, "layer": "above"}
    return [
        tall | span | {"line": {"width": 1, "color": faded(colour, 0.45)}},
        tall | raised | {"line": {"color": colour, "width": 1.5, "dash": "dot"}},
    ]
