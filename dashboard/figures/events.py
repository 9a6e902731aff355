"""Event rates over the months, and the spread of routine measurements."""

from collections.abc import Mapping, Sequence

import numpy as np

from forewarn.dashboard.figures.base import (
    RECORDED,
    Figure,
    Trace,
    axis,
    faded,
    figure,
    packed,
    plain,
)
from forewarn.dashboard.wording import percent
from forewarn.service.events import Rate

_MAX_POINTS = 20  # a larger group is drawn as a box


def monthly_rates(rates: Sequence[Rate]) -> Figure:
    """On a calendar axis, so that a month without flights is a gap and one without events is 0."""
    shares = [(rate, share) for rate in rates if rate.key and (share := rate.share)]
    months = [f"{rate.key}-01" for rate, _ in shares]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": months,
        "y": [100 * share.value for _, share in shares],
        "marker": {"color": RECORDED, "size": 8},
        "cliponaxis": False,
        "error_y": {
            "array": [100 * (share.upper - share.value) for _, share in shares],
            "arrayminus": [100 * (share.value - share.lower) for _, share in shares],
            "color": faded(RECORDED, 0.45),
            "thickness": 3,
            "width": 0,
        },
        "hoverinfo": "text",
        "hovertext": [
            f"{rate.key}: {rate.with_event} of {rate.assessed} flights<br>"
            f"{percent(share.value)} ({percent(share.lower)} to {percent(share.upper)})"
            for rate, share in shares
        ],
    }
    first, last = (np.datetime64(month, "M") for month in (months[0], months[-1]))
    span = int((last - first).astype(int))
    step = next((months for months in (1, 2, 3, 6, 12) if span <= 6 * months), span // 72 * 12 + 12)
    ends = [str(month.astype("M8[D]")) for month in (first - 1, last + 1)]
    return figure(
        [trace],
        250,
        xaxis=axis(type="date", tickformat="%b %Y", dtick=f"M{step}", range=ends),
        yaxis=axis("Flights with an event (%)", rangemode="tozero"),
    )


def histogram(values: Sequence[float], unit: str, counted: str) -> Figure:
    counts, edges = np.histogram(values, int(np.clip(2 * np.sqrt(len(values)), 10, 30)))
    bars = {
        "type": "bar",
        "x": packed((edges[:-1] + edges[1:]) / 2),
        "y": counts.tolist(),
        "width": float(edges[1] - edges[0]) * 0.92,
        "marker": {"color": RECORDED},
        "hoverinfo": "text",
        "hovertext": [
            f"{count} from {low:,.4g} to {high:,.4g} {unit}"
            for count, low, high in zip(counts, edges, edges[1:], strict=False)
        ],
    }
    whole_numbers = {"dtick": 1} if counts.max() < 5 else {}
    return figure([bars], 150, xaxis=axis(unit), yaxis=axis(counted, **whole_numbers))


def spreads(groups: Mapping[str, Sequence[float]], title: str, decimals: int) -> Figure:
    """A row for each group: its values where they are few, or else its quartiles and extremes."""
    traces: list[Trace] = []
    for row, values in enumerate(groups.values()):
        style = {"marker": {"color": faded(RECORDED, 0.6), "size": 7}, "hoverinfo": "x"}
        if len(values) <= _MAX_POINTS:
            points = {"type": "scatter", "mode": "markers", "x": list(values)}
            traces.append(points | style | {"y": [row] * len(values)})
        else:
            names = ("lowerfence", "q1", "median", "q3", "upperfence")
            quantiles = np.quantile(values, [0, 0.25, 0.5, 0.75, 1]).tolist()
            box = {"type": "box", "orientation": "h", "y": [row], "line": {"width": 1.5}}
            traces.append(box | style | {n: [q] for n, q in zip(names, quantiles, strict=True)})
    labels = [f"{plain(name)} ({len(values)})" for name, values in groups.items()]
    rows = list(range(len(labels)))
    return figure(
        traces,
        max(120, 60 + 26 * len(labels)),
        xaxis=axis(title, hoverformat=f",.{decimals}f"),
        yaxis=axis(range=[len(labels) - 0.5, -0.5], tickvals=rows, ticktext=labels),
    )
