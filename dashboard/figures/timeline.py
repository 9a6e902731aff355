"""Rows stacked on one time axis, and the overview strip that heads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from forewarn.dashboard.clocks import MOST_TICKS, Clock
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.figures.thinning import Window, thin
from forewarn.dashboard.figures.traces import Row, limits_of
from forewarn.dashboard.wording import KINDS
from forewarn.engine.findings import SEVERITIES, Finding
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.phases import Phase
from forewarn.service.findings import StoredFinding

# In pixels. The page lays its labels and its cursor over the charts by these.
GUTTER = 184
RIGHT = 24
ROW_GAP = 12
OVERVIEW_ROWS = (16, 48, 14)  # each lane, altitude, phases
TIME_AXIS = 22

_LETTER = 0.011  # its width, as a share of the window's


@dataclass(frozen=True)
class Span:
    """A stretch of the flight that someone has annotated."""

    id: int
    start_s: float
    end_s: float
    label: str


def timeline(
    rows: Sequence[tuple[int, Row]],
    window: Window,
    clock: Clock,
    selected: Finding | None = None,
    *,
    gap: int = ROW_GAP,
    time_axis: bool = False,
    most_ticks: int = MOST_TICKS,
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
    ticks = clock.ticks(*window, most_ticks)
    below = TIME_AXIS if time_axis else 4
    return base.figure(
        traces,
        total + below,
        margin={"l": GUTTER, "r": RIGHT, "t": 0, "b": below},
        xaxis=base.axis(
            range=window,
            automargin=False,
            anchor="free",
            position=0,
            tickvals=list(ticks),
            ticktext=list(ticks.values()),
            showticklabels=time_axis,
        ),
        shapes=_selection(selected) if selected else [],
        **axes,
    )


def overview(
    altitude: Channel | None,
    phases: Sequence[Phase],
    findings: Sequence[StoredFinding],
    window: Window,
    clock: Clock,
    selected: Finding | None,
    *,
    annotated: Sequence[Span] = (),
    overlaid: Channel | None = None,
) -> Figure:
    """A sensor's fault is not the aircraft's, so those have a lane of their own."""
    faults = [finding for finding in findings if finding.kind == "sensor_fault"]
    lanes = {"Findings": _findings([f for f in findings if f.kind != "sensor_fault"], window)}
    if faults:
        lanes["Sensor faults"] = _findings(faults, window, base.MASKED)
    if annotated:
        lanes["Annotated"] = _annotated(annotated, window)
    strip = {"range": [-1, 1], "showgrid": False, "visible": False}
    lane, profile, phase = OVERVIEW_ROWS
    rows: list[tuple[int, Row]] = [
        (lane, (traces, strip | {"visible": len(lanes) > 1, "tickvals": [0], "ticktext": [name]}))
        for name, traces in lanes.items()
    ]
    rows.append((profile, _profile(altitude, overlaid, window)))
    rows.append((phase, (_phases(phases, window), strip)))
    return timeline(rows, window, clock, selected, gap=2, time_axis=True)


def _profile(altitude: Channel | None, overlaid: Channel | None, window: Window) -> Row:
    colours = ((overlaid, base.OTHER), (altitude, base.RECORDED))
    lines = {colour: thin(channel, window) for channel, colour in colours if channel}
    traces = [base.line(*line, colour, hoverinfo="skip") for colour, line in lines.items()]
    heights = [values for _, values in lines.values()]
    known = any(values.size for values in heights)
    return traces, {"range": limits_of(heights, 0), "nticks": 3, "visible": known}


def _findings(findings: Sequence[StoredFinding], window: Window, paint: str = "") -> list[Trace]:
    """A bar for as long as each lasts, with its severity's shape where it starts."""
    traces: list[Trace] = []
    shown = [f for f in findings if f.end_s >= window[0] and f.start_s <= window[1]]
    for severity in SEVERITIES:
        if not (own := [finding for finding in shown if finding.severity == severity]):
            continue
        colour = paint or base.SEVERITY[severity]
        time_s = [t for finding in own for t in (finding.start_s, finding.end_s, float("nan"))]
        traces.append(
            base.line(time_s, [0] * len(time_s), faded(colour, 0.55), 4, hoverinfo="skip")
        )
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": base.packed([max(finding.start_s, window[0]) for finding in own], "f8"),
                "y": base.packed([0] * len(own)),
                "marker": {"color": colour, "symbol": base.SEVERITY_SYMBOL[severity], "size": 10},
                "cliponaxis": False,
                "customdata": [f"finding={finding.id}" for finding in own],
                "hovertext": [base.wrapped(f"{KINDS[f.kind]}: {f.summary}") for f in own],
                "hoverinfo": "text",
            }
        )
    return traces


def _annotated(spans: Sequence[Span], window: Window) -> list[Trace]:
    shown = [span for span in spans if span.end_s >= window[0] and span.start_s <= window[1]]
    bars = _bars(
        [(span.start_s, span.end_s) for span in shown],
        [span.label for span in shown],
        [faded(base.RECORDED, 0.28)] * len(shown),
        window,
    )
    return [bars | {"customdata": [f"annotation={span.id}" for span in shown]}]


def _phases(phases: Sequence[Phase], window: Window) -> list[Trace]:
    shown = [phase for phase in phases if phase.end_s > window[0] and phase.start_s < window[1]]
    shades = [faded(base.EXPECTED, 0.16 + 0.14 * (phases.index(phase) % 2)) for phase in shown]
    names = [phase.name.capitalize() for phase in shown]
    return [_bars([(phase.start_s, phase.end_s) for phase in shown], names, shades, window)]


def _bars(spans: Sequence[Window], names: Sequence[str], fills: list[str], window: Window) -> Trace:
    """Each is wide enough to point at, and has its name inside if that fits."""
    whole_s = window[1] - window[0]
    starts = [max(start_s, window[0]) for start_s, _ in spans]
    ends = [min(end_s, window[1]) for _, end_s in spans]
    shares = [max((end - start) / whole_s, 0.004) for start, end in zip(starts, ends, strict=True)]
    texts = [base.plain(name) for name in names]
    return {
        "type": "bar",
        "orientation": "h",
        "base": starts,
        "x": [share * whole_s for share in shares],
        "y": [0] * len(spans),
        "width": 2,
        "marker": {"color": fills, "line": {"width": 0}},
        "text": [t if s > _LETTER * len(t) else "" for t, s in zip(texts, shares, strict=True)],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "constraintext": "none",
        "textfont": {"size": 10},
        "hovertext": texts,
        "hoverinfo": "text",
    }


def _selection(finding: Finding) -> list[dict[str, Any]]:
    """Its span, and a dotted line where a live monitor could have raised it."""
    colour = base.SEVERITY[finding.severity]
    tall = {"xref": "x", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    span = {"type": "rect", "x0": finding.start_s, "x1": finding.end_s}
    raised = {"type": "line", "x0": finding.raised_s, "x1": finding.raised_s, "layer": "above"}
    return [
        tall | span | {"name": "Finding", "line": {"width": 1, "color": faded(colour, 0.45)}},
        tall | raised | {"name": "Raised", "line": {"color": colour, "width": 1.5, "dash": "dot"}},
    ]
