"""How the spin forecaster validated, and the paper's plots of its own network."""

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.figures.spin import FORECAST
from forewarn.engine.spin.card import Box, PaperReport, Validation

_HEIGHT = 270
_DASHES = ("dot", "dash", "dashdot", "solid")


def errors(validation: Validation) -> Figure:
    def curve(name: str, rmse_ft: tuple[float, ...], colour: str, width: float, dash: str) -> Trace:
        hover = {"hovertemplate": "%{y:,.1f} ft", "name": base.plain(name)}
        return base.line(validation.time_s, rmse_ft, colour, width, dash=dash, **hover)

    baselines = (
        curve(name, rmse_ft, base.EXPECTED, 1.4, _DASHES[index % len(_DASHES)])
        for index, (name, rmse_ft) in enumerate(validation.baselines.items())
    )
    return base.figure(
        [curve("This model", validation.rmse_ft, FORECAST, 2.2, "solid"), *baselines],
        _HEIGHT,
        xaxis=base.axis("Time in the trace (s)", showgrid=False),
        yaxis=base.axis("RMSE (ft, logarithmic)", type="log", dtick=1),
        showlegend=True,
        hovermode="x unified",
    )


def coverage(validation: Validation) -> Figure:
    time_s, share = validation.time_s, 100 * np.array(validation.coverage)
    ends = time_s[0], time_s[-1]
    return base.figure(
        [
            base.line(
                time_s, share, FORECAST, 2.2, name="Inside the interval", hovertemplate="%{y:.1f}%"
            ),
            base.band(ends, [92, 92], [98, 98], faded(base.EXPECTED, 0.18), name="92 to 98%"),
        ],
        _HEIGHT,
        xaxis=base.axis("Time in the trace (s)", showgrid=False),
        yaxis=base.axis("Share of spins (%)", range=[min(80, share.min() - 2), 100.5]),
        showlegend=True,
        hovermode="x unified",
    )


def parity(report: PaperReport) -> Figure:
    ends = [min(report.parity_true_ft), max(report.parity_true_ft)]
    dots: Trace = {"mode": "markers", "marker": {"size": 3, "color": faded(FORECAST, 0.5)}}
    return base.figure(
        [
            base.line(ends, ends, base.EXPECTED, 1.2, hoverinfo="skip"),
            base.line(
                report.parity_true_ft,
                report.parity_predicted_ft,
                FORECAST,
                hoverinfo="skip",
                **dots,
            ),
        ],
        _HEIGHT,
        xaxis=base.axis("True altitude (ft)"),
        yaxis=base.axis("Reconstructed altitude (ft)"),
    )


def error_in_time(report: PaperReport) -> Figure:
    edges = report.error_lower_ft, report.error_upper_ft
    return base.figure(
        [
            base.line(
                report.time_s,
                report.error_mean_ft,
                FORECAST,
                2,
                name="Mean",
                hovertemplate="%{y:.1f} ft",
            ),
            base.band(report.time_s, *edges, faded(FORECAST, 0.2), name="95% of the spins"),
        ],
        _HEIGHT,
        xaxis=base.axis("Time in the trace (s)", showgrid=False),
        yaxis=base.axis("Reconstructed less true (ft)"),
        showlegend=True,
        hovermode="x unified",
    )


def histogram(report: PaperReport) -> Figure:
    edges = np.repeat(report.histogram_edges_ft, 2)[1:-1]
    fill = {"fill": "tozeroy", "fillcolor": faded(base.RECORDED, 0.3), "hoverinfo": "skip"}
    true, made = np.repeat(report.histogram_true, 2), np.repeat(report.histogram_predicted, 2)
    return base.figure(
        [
            base.line(edges, true, base.RECORDED, 1, name="True", **fill),
            base.line(edges, made, FORECAST, 1.5, name="Reconstructed", hoverinfo="skip"),
        ],
        _HEIGHT,
        xaxis=base.axis("Altitude (ft)", showgrid=False),
        yaxis=base.axis("Samples", rangemode="tozero"),
        showlegend=True,
    )


def boxes(report: PaperReport) -> Figure:
    def box(name: str, of: Box, colour: str) -> Trace:
        quartiles = {"q1": [of.lower_quartile], "median": [of.median], "q3": [of.upper_quartile]}
        ends = {"lowerfence": [of.low], "upperfence": [of.high]}
        look = {"line": {"color": colour, "width": 1.5}, "fillcolor": faded(colour, 0.2)}
        return {"type": "box", "x": [name], "name": "", **quartiles, **ends, **look}

    return base.figure(
        [
            box("True", report.box_true, base.RECORDED),
            box("Reconstructed", report.box_predicted, FORECAST),
        ],
        _HEIGHT,
        xaxis=base.axis(showgrid=False),
        yaxis=base.axis("Altitude (ft)", hoverformat=",.0f"),
    )
