"""The index with its forecast, the back-test, and the fleet's own trend.

Months are numbers on the x axis, so that `drawing` can draw the same figure on paper.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, axis, band, faded, line, packed, wrapped
from forewarn.engine.risk.alerts import PATTERNS
from forewarn.engine.risk.backtest import Backtest
from forewarn.engine.risk.forecast import Band, Forecast
from forewarn.engine.risk.months import month_name, month_number, months_from
from forewarn.engine.risk.summary import figure_text
from forewarn.service.risk.fleet_findings import FleetMonth, FleetTrend
from forewarn.service.risk.fleet_sums import UNDATED
from forewarn.service.risk.overview import Overview

_ALERT_COLOURS = dict(enumerate(base.SEVERITY.values(), 1))


def index_figure(overview: Overview, forecast: Forecast | None, shown: int | None) -> Figure:
    """Of the last `shown` months, or of all."""
    history, recent = overview.history, slice(-shown if shown else None, None)
    months, values, complete = (
        history.months[recent],
        history.index[recent],
        history.complete[recent],
    )
    along = np.array([*map(month_number, months)])
    ahead = forecast.months if forecast else []
    every = months_from(months[0], max([months[-1], *(month.month for month in ahead)]))
    traces = [
        *_fan([month.month for month in ahead], [month.index for month in ahead]),
        *_alert_lines(overview, every),
        line(
            along,
            np.where(complete, values, np.nan),
            base.RECORDED,
            2,
            hoverinfo="skip",
            name="index",
        ),
    ]
    alone = complete & (np.convolve(complete, [1, 0, 1])[1:-1] == 0)  # too short for a line
    traces.append(_marks(along[alone], values[alone], "circle", {"color": base.RECORDED}, "alone"))
    unfinished = ~complete & ~np.isnan(values)
    alerted = np.array([month in overview.alerts for month in months])
    hollow = {"color": base.CLEAR, "line": {"color": base.EXPECTED, "width": 1.5}}
    traces.append(_marks(along[unfinished], values[unfinished], "circle", hollow, "unfinished"))
    red = {"color": base.SEVERITY["high"]}
    traces.append(_marks(along[alerted], values[alerted], "triangle-up", red, "alert"))

    texts = {month: _month_text(overview, month) for month in months}
    heights = dict(zip(months, np.nan_to_num(values).tolist(), strict=True))
    for month in ahead:
        before = (
            f"{texts[month.month]}<br>"
            if month.month in texts
            else f"<b>{month_name(month.month)}</b><br>"
        )
        texts[month.month] = before + _band_text(month.index)
        heights.setdefault(month.month, month.index.expected)
    traces.append(_hovers(texts, heights, clickable=months))
    changes = [change.month for change in overview.changes if change.month in months]
    tops = [*heights.values(), *(month.index.upper_95 for month in ahead)]
    tops += [
        lines.line(3)
        for year, lines in overview.lines.items()
        if f"{year}-12" >= every[0] and f"{year}-01" <= every[-1]
    ]
    return _monthly(traces, every, overview.subject.capitalize(), max(tops), changes, 320)


def backtest_figure(tested: Backtest, ahead: int, subject: str) -> Figure:
    trials = [trial for trial in tested.trials if trial.ahead == ahead]
    months, along = [t.month for t in trials], [month_number(t.month) for t in trials]
    actual = [trial.actual for trial in trials]
    missed = [t for t in trials if not t.combined.lower_95 <= t.actual <= t.combined.upper_95]
    texts = {
        t.month: f"<b>{month_name(t.month)}</b><br>Outcome {figure_text(t.actual)}<br>"
        + _band_text(t.combined)
        for t in trials
    }
    red = {"color": base.SEVERITY["high"]}
    traces = [
        *_fan(months, [trial.combined for trial in trials]),
        line(along, actual, base.RECORDED, 2, hoverinfo="skip", name="outcome"),
        _marks(
            [month_number(t.month) for t in missed],
            [t.actual for t in missed],
            "triangle-up",
            red,
            "missed",
        ),
        _hovers(texts, dict(zip(months, actual, strict=True)), clickable=months),
    ]
    top = max(*actual, *(trial.combined.upper_95 for trial in trials))
    return _monthly(traces, months_from(months[0], months[-1]), subject.capitalize(), top, [], 280)


def fleet_figure(trend: FleetTrend) -> Figure:
    """What awaits review is stacked on what is confirmed, so that a backlog leaves no dip."""
    months = [month for month in trend.months if month.month != UNDATED]
    rated = [month for month in months if month.flights]
    along = [month_number(month.month) for month in rated]
    confirmed = [month.per_thousand or 0 for month in rated]
    waiting = [month.unreviewed_rate or 0 for month in rated]
    quiet = [month_number(month.month) for month in rated if not month.confirmed]
    bars = {"type": "bar", "x": along, "width": 0.7, "hoverinfo": "skip"}
    heights = {
        m.month: one + other for m, one, other in zip(rated, confirmed, waiting, strict=True)
    }
    texts = {month.month: _fleet_text(trend, month) for month in months}
    traces = [
        bars | {"y": confirmed, "name": "confirmed", "marker": {"color": base.RECORDED}},
        bars
        | {
            "y": waiting,
            "name": "unreviewed",
            "marker": {"color": faded(base.EXPECTED, 0.45)},
        },
        _marks(quiet, [0] * len(quiet), "circle", {"color": base.RECORDED, "size": 6}, "zero"),
        _hovers(texts, dict.fromkeys(texts, 0.0) | heights, clickable=list(heights)),
    ]
    changes = [change.month for change in trend.changes]
    top = max(heights.values(), default=0)
    made = _monthly(traces, list(texts), "Episodes per 1,000 flights", top, changes, 260)
    made["layout"]["barmode"] = "stack"
    return made


def _fan(months: Sequence[str], bands: Sequence[Band]) -> list[Trace]:
    along = [*map(month_number, months)]
    traces = [
        band(
            along,
            [one.limits(level)[0] for one in bands],
            [one.limits(level)[1] for one in bands],
            faded(base.RECORDED, 0.14),
            name=f"{level}%",
        )
        for level in (95, 80)
    ]
    expected = [one.expected for one in bands]
    return [
        *traces,
        line(along, expected, base.RECORDED, dash="dash", hoverinfo="skip", name="forecast"),
    ]


def _alert_lines(overview: Overview, months: list[str]) -> list[Trace]:
    first, last = month_number(months[0]), month_number(months[-1])
    starts = {year: month_number(f"{year}-01") for year in overview.lines}
    years = [year for year, start in starts.items() if first - 11 <= start <= last]
    along = [
        np.clip([starts[year], starts[year] + 11, np.nan], first, last) + np.array([-0.5, 0.5, 0])
        for year in years
    ]
    return [
        line(
            np.ravel(along),
            np.ravel([[overview.lines[year].line(level)] * 2 + [np.nan] for year in years]),
            colour,
            1,
            hoverinfo="skip",
            name=f"alert line {level}",
        )
        for level, colour in _ALERT_COLOURS.items()
    ]


def _marks(x: Any, y: Any, symbol: str, paint: dict[str, Any], name: str) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": packed(x, "f8"),
        "y": packed(y),
        "marker": {"symbol": symbol, "size": 9} | paint,
        "name": name,
        "cliponaxis": False,
        "hoverinfo": "skip",
        "hovertext": [""] * len(x),
    }


def _hovers(texts: dict[str, str], heights: dict[str, float], clickable: Sequence[str]) -> Trace:
    """One unseen point a month, which takes the hover and the click."""
    marks = _marks(
        [*map(month_number, texts)],
        [heights[m] for m in texts],
        "circle",
        {"color": base.CLEAR},
        "months",
    )
    months = [month if month in clickable else "" for month in texts]
    return marks | {"hoverinfo": "text", "hovertext": list(texts.values()), "customdata": months}


def _monthly(
    traces: list[Trace], months: list[str], title: str, top: float, marked: list[str], height: int
) -> Figure:
    step = next((n for n in (1, 2, 3, 6, 12, 24, 60) if len(months) <= 11 * n), 120)
    ticks = [month for month in months if month_number(month) % step == 0]
    labels = [m[:4] if step >= 12 else f"{month_name(m)[:3]} {m[:4]}" for m in ticks]
    shapes = [
        {"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper", "name": "change"}
        | {"line": {"color": base.MASKED, "width": 1.5, "dash": "dot"}}
        for at in sorted({month_number(month) for month in marked})
    ]
    room = 0.5 + max(8 - len(months), 0) / 2
    return base.figure(
        [trace | {"yaxis": "y"} for trace in traces],
        height,
        xaxis=axis(
            range=[month_number(months[0]) - room, month_number(months[-1]) + room],
            tickvals=[*map(month_number, ticks)],
            ticktext=labels,
            showticklabels=True,
            automargin=False,
        ),
        yaxis=axis(title, range=[0, 1.05 * top or 1], domain=[0, 1], nticks=7),
        shapes=shapes,
        hovermode="x",
        hoverdistance=-1,
        margin={"l": 48, "r": 12, "t": 8, "b": 20},
    )


def _band_text(forecast: Band) -> str:
    intervals = f"80%: {forecast.interval(80)}<br>95%: {forecast.interval(95)}"
    return f"Forecast {figure_text(forecast.expected)}<br>{intervals}"


def _month_text(overview: Overview, month: str) -> str:
    history = overview.history
    status, value = history.status[at := history.months.index(month)], history.index[at]
    words = {
        "complete": figure_text(value),
        "unfinished": f"{figure_text(value)} so far: unfinished, and not fitted",
        "missing": "No data",
    }
    alerts = [f"Alert: {PATTERNS[level]}" for level in overview.alerts.get(month, ())]
    changes = [wrapped(change.sentence) for change in overview.changes if change.month == month]
    return "<br>".join([f"<b>{month_name(month)}</b>", words[status], *alerts, *changes])


def _fleet_text(trend: FleetTrend, month: FleetMonth) -> str:
    lines = [f"<b>{month_name(month.month)}</b>", f"{month.flights:,} analysed flights"]
    if month.flights:
        lines.append(f"{month.confirmed:,} confirmed, {month.unreviewed:,} unreviewed")
    lines += [wrapped(change.text) for change in trend.changes if change.month == month.month]
    return "<br>".join(lines)
