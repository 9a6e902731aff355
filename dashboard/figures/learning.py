"""How a model learnt, and how its errors are distributed."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.wording import label, p_value
from forewarn.engine.precursors.card import ErrorDistribution

if TYPE_CHECKING:
    from forewarn.engine.precursors.study import StudyCase

_HISTOGRAMS_ACROSS = 6
_HISTOGRAM_HEIGHT = 128
_HISTOGRAM_TITLE = 36
_HISTOGRAM_TICKS = 24


def learning_curve(
    training: Sequence[float], validation: Sequence[float], title: str, height: int = 240
) -> Figure:
    curves = (("Training", training, base.EXPECTED), ("Held out", validation, base.RECORDED))
    traces = [
        base.line(
            np.arange(len(losses)) + 1, losses, colour, 1.8, name=name, hovertemplate="%{y:.4g}"
        )
        for name, losses, colour in curves
    ]
    losses = np.array([*training, *validation])
    wide = losses.size and 0 < 10 * losses.min() < losses.max()
    return base.figure(
        traces,
        height,
        xaxis=base.axis("Epoch", showgrid=False, **({"dtick": 1} if len(training) < 8 else {})),
        yaxis=base.axis(title, **({"type": "log", "dtick": "D2"} if wide else {})),
        showlegend=True,
        hovermode="x unified",
    )


def error_histograms(errors: Sequence[ErrorDistribution]) -> Figure:
    """Small multiples, each with the Gaussian that the chi-square check holds it against."""
    rows = math.ceil(len(errors) / _HISTOGRAMS_ACROSS)
    height = rows * _HISTOGRAM_HEIGHT
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for index, error in enumerate(errors):
        row, column = divmod(index, _HISTOGRAMS_ACROSS)
        suffix = str(index + 1) if index else ""
        across = [(column + edge) / _HISTOGRAMS_ACROSS for edge in (0.16, 0.94)]
        top = 1 - (row * _HISTOGRAM_HEIGHT + _HISTOGRAM_TITLE) / height
        bottom = 1 - ((row + 1) * _HISTOGRAM_HEIGHT - _HISTOGRAM_TICKS) / height
        sigmas: dict[str, Any] = {
            "tickvals": [-6, -3, 0, 3, 6],
            "ticktext": ["−6σ", "−3σ", "0", "3σ", "6σ"],
        }
        small: dict[str, Any] = {"automargin": False, "tickfont": {"size": 10}}
        layout[f"xaxis{suffix}"] = base.axis(
            domain=across, anchor=f"y{suffix}", showgrid=False, range=[-6.2, 6.2], **sigmas, **small
        )
        layout[f"yaxis{suffix}"] = base.axis(
            domain=[bottom, top],
            anchor=f"x{suffix}",
            nticks=3,
            ticksuffix="%",
            rangemode="tozero",
            **small,
        )
        traces += [
            trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in _histogram(error)
        ]
        check = f"χ² {error.chi_square:,.0f}, {p_value(error.p_value)}"
        title = f"<b>{base.plain(label(error.variable))}</b><br>{base.plain(check)}"
        place = {
            "x": across[0],
            "y": top,
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        layout["annotations"].append({"text": title, "showarrow": False, "align": "left", **place})
    return base.figure(traces, height, margin={"l": 12, "r": 8, "t": 0, "b": 0}, **layout)


def study_cases(cases: Sequence["StudyCase"], labels: Sequence[int], title: str) -> Figure:
    series = (
        ("Training", [case.training_rmse for case in cases], base.EXPECTED),
        ("Held out", [case.validation_rmse for case in cases], base.RECORDED),
    )
    hovers = [f"{'-'.join(map(str, c.hidden_widths))}, best at epoch {c.best_epoch}" for c in cases]
    shared = {"type": "bar", "x": list(range(len(cases))), "text": hovers, "textposition": "none"}
    traces = [
        shared
        | {
            "name": name,
            "y": rmse,
            "marker": {"color": colour, "line": {"width": 0}},
            "hovertemplate": "%{y:.4f}<br>%{text}<extra></extra>",
        }
        for name, rmse, colour in series
    ]
    return base.figure(
        traces,
        240,
        xaxis=base.axis(title, tickvals=shared["x"], ticktext=list(map(str, labels))),
        yaxis=base.axis("RMSE (scaled 0 to 1)"),
        showlegend=True,
        bargap=0.4,
    )


def _histogram(error: ErrorDistribution) -> list[Trace]:
    edges = np.array(error.edges)
    middles = (edges[1:] + edges[:-1]) / 2
    shares = 100 * np.array(error.counts) / sum(error.counts)
    gaussian = 100 * np.diff(edges) * np.exp(-(middles**2) / 2) / math.sqrt(2 * math.pi)
    fill = {"fill": "tozeroy", "fillcolor": faded(base.RECORDED, 0.55), "hoverinfo": "skip"}
    return [
        base.line(np.repeat(edges, 2)[1:-1], np.repeat(shares, 2), base.RECORDED, 0, **fill),
        base.line(middles, gaussian, base.EXPECTED, 1.3, hoverinfo="skip"),
    ]
