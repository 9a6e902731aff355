"""One variable's row on the time axis: recorded, expected, out of bounds and masked."""

from typing import Any

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Trace, faded, line
from forewarn.dashboard.figures.thinning import COLUMNS, Window, columns_of, spans, thin, visible
from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe
from forewarn.engine.precursors.scores import Scores

Row = tuple[list[Trace], dict[str, Any]]  # its traces and its y axis

_VIOLATION = faded(base.SEVERITY["medium"], 0.24)
_SCORE_FLOOR = 0.03


def variable_row(
    name: str,
    channel: Channel | None,
    scores: Scores | None,
    window: Window,
    overlaid: Channel | None = None,
) -> Row:
    """`overlaid` is another flight's channel, on this flight's clock."""
    variable = describe(name)
    wraps = variable.kind in ("bearing", "signed_angle")
    traces: list[Trace] = []
    drawn: list[Floats] = []

    def draw(series: Channel, label: str, colour: str, width: float) -> None:
        time_s, values = thin(series, window, wraps)
        drawn.append(values)
        traces.append(_series(time_s, values, colour, width, name=label, meta=name))
        traces[-1]["line"]["shape"] = "hv" if variable.kind == "state" else "linear"

    scored = scores if scores and name in scores.variables else None
    if scored:
        column = scored.variables.index(name)
        area, usual_band = _baseline(scored, column, window)
        traces.append(area)
        draw(_each_second(scored, scored.expected[:, column]), "Expected", base.EXPECTED, 1.3)
        # The band can open very wide where the model is unsure, and must not flatten the lines.
        drawn += [drawn[0] - usual_band, drawn[0] + usual_band]
    if overlaid:
        draw(overlaid, "Overlaid", base.OTHER, 1.0)
    if channel:
        # Where the model saw a smoothed second, that is the line to hold against the band.
        colour, width = (faded(base.RECORDED, 0.4), 1.0) if scored else (base.RECORDED, 1.4)
        draw(channel, "Recorded", colour, width)
    if scored:
        draw(_each_second(scored, scored.observed[:, column]), "As scored", base.RECORDED, 1.5)

    limits = (-0.2, 1.2) if variable.kind == "state" else limits_of(drawn, variable.decimals)
    if scored:
        beyond = np.abs(scored.excess[:, column]) > 1
        traces.insert(0, _shade(spans(scored.time_s, beyond, window), window, limits))
    if channel:
        traces += _masked(channel, window, limits)
    ticks = {"tickvals": [0, 1], "ticktext": ["no", "yes"]} if variable.kind == "state" else {}
    return traces, {"range": limits, "nticks": 5, **ticks}


def score_row(scores: Scores, window: Window) -> Row:
    """On a logarithmic axis, since a real event can stand at a thousand baselines."""
    score = np.maximum(scores.global_score, _SCORE_FLOOR)
    time_s, values = thin(_each_second(scores, score), window)
    limits = (_SCORE_FLOOR * 0.9, float(np.fmax.reduce(values, initial=2.0)) * 1.6)
    traces = [
        _shade(spans(scores.time_s, score > 1, window), window, limits),
        line(
            window, [1, 1], base.SEVERITY["high"], 1, dash="dash", hoverinfo="skip", name="Baseline"
        ),
        _series(time_s, values, base.RECORDED, 1.2, name="Global score"),
    ]
    decades = max(1, round(np.log10(limits[1] / limits[0]) / 3))
    return traces, {"type": "log", "range": np.log10(limits).tolist(), "tick0": 0, "dtick": decades}


def _series(time_s: Floats, values: Floats, colour: str, width: float, **options: Any) -> Trace:
    """A line. A sample with a gap on both sides would not show in it, so it gets a dot."""
    trace = line(time_s, values, colour, width, hoverinfo="skip", **options)
    known = np.concatenate([[False], np.isfinite(values), [False]])
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if alone.any():
        marker = {
            "size": base.packed(alone * 3),
            "color": colour,
            "opacity": 1,
            "line": {"width": 0},
        }
        trace |= {"mode": "lines+markers", "marker": marker}
    return trace


def _each_second(scores: Scores, values: Singles) -> Channel:
    return Channel(scores.time_s, values.astype(np.float64), 1.0)


def _baseline(scores: Scores, column: int, window: Window) -> tuple[Trace, float]:
    """Its area, and its usual half-width."""
    inside = visible(scores.time_s, window)
    expected, band = scores.expected[inside, column], scores.band[inside, column]
    starts = columns_of(len(expected), COLUMNS)
    lower = np.fmin.reduceat(expected - band, starts).astype(np.float64)
    upper = np.fmax.reduceat(expected + band, starts).astype(np.float64)
    time_s = np.add.reduceat(scores.time_s[inside], starts) / np.diff(starts, append=len(expected))
    known = band[np.isfinite(band)]
    area = base.band(time_s, lower, upper, faded(base.EXPECTED, 0.2), name="Band")
    return area, float(np.median(known)) if known.size else 0


def limits_of(drawn: list[Floats], decimals: int) -> tuple[float, float]:
    values = np.concatenate([np.empty(0), *drawn])
    if not (values := values[np.isfinite(values)]).size:
        return 0, 1
    low, high = float(values.min()), float(values.max())
    margin = max(0.08 * (high - low), 10.0**-decimals if high == low else 0)
    return low - margin, high + margin


def _shade(during: Floats, window: Window, limits: tuple[float, float]) -> Trace:
    during = during[(during[:, 1] >= window[0]) & (during[:, 0] <= window[1])]
    time_s = np.column_stack([during, np.full(len(during), np.nan)]).ravel()
    low, high = (np.full(time_s.size, limit) for limit in limits)
    return base.band(time_s, low, high, _VIOLATION, name="Violation")


def _masked(channel: Channel, window: Window, limits: tuple[float, float]) -> list[Trace]:
    """A raw value off the scale sits at its edge, and the hover gives it in full."""
    traces = []
    inset = 0.04 * (limits[1] - limits[0])
    for mask in channel.between(*window).masked:
        column = (mask.time_s - window[0]) // ((window[1] - window[0]) / (COLUMNS / 4))
        shown = np.unique(column, return_index=True)[1]
        raw = mask.raw[shown]
        hovers = [f"Masked: {mask.reason}. Raw value {value:,g} {channel.unit}" for value in raw]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": "Masked",
                "x": base.packed(mask.time_s[shown], "f8"),
                "y": base.packed(raw.clip(limits[0] + inset, limits[1] - inset)),
                "marker": {
                    "symbol": "x-thin",
                    "size": 5,
                    "line": {"color": base.MASKED, "width": 1.3},
                },
                "hovertext": [base.plain(hover) for hover in hovers],
                "hoverinfo": "text",
            }
        )
    return traces
