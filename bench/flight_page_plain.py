"""The Flight page's traces as a plain Dash page, at full rate: the peer in flight_page.py.

It has every advantage that such a page commonly has. The figure is built once, before anyone asks;
values go as 32-bit binary, and steady clocks as two numbers; a zoom never leaves the browser; and
choosing a finding sends only the new range. It draws no map, instruments, violations or masks.

Usage: flight_page_plain.py WORKSPACE FLIGHT_ID Scatter|Scattergl VARIABLE...
"""

import logging
import sys

import numpy as np
import plotly.graph_objects as go
from dash import ALL, Dash, Input, Output, Patch, ctx, dcc, html
from plotly.subplots import make_subplots
from waitress.server import create_server

from forewarn.service.findings import get_analysis, load_scores
from forewarn.service.flights import load_channels
from forewarn.service.workspace import Workspace

HEAT_ROWS = 9
CONFIG = {"showSendToCloud": False, "displaylogo": False}


def build_figure(workspace, flight_id, scatter, names):
    channels = load_channels(workspace, flight_id, [*names, "altitude"])
    scores = load_scores(workspace, flight_id)
    figure = make_subplots(len(names) + 3, shared_xaxes=True, vertical_spacing=0.01)

    def line(row, time_s, values, **options):
        clock = {"x0": time_s[0], "dx": time_s[1] - time_s[0]}
        figure.add_trace(scatter(y=values.astype("f4"), mode="lines", **clock, **options), row, 1)

    line(1, channels["altitude"].time_s, channels["altitude"].values)
    line(2, scores.time_s, scores.global_score)
    heat = np.abs(scores.excess[:, :HEAT_ROWS]).T
    figure.add_trace(go.Heatmap(x0=scores.time_s[0], z=heat, zmax=3, zmin=0, showscale=False), 3, 1)
    for row, name in enumerate(names, start=4):
        column = scores.variables.index(name)
        expected, band = scores.expected[:, column], scores.band[:, column]
        line(row, scores.time_s, expected - band, line_width=0)
        line(row, scores.time_s, expected + band, line_width=0, fill="tonexty")
        line(row, scores.time_s, expected, line_width=1.3)
        line(row, channels[name].time_s, channels[name].values, line_width=1)
        line(row, scores.time_s, scores.observed[:, column], line_width=1.5)
    figure.update_yaxes(fixedrange=True)
    return figure.update_layout(height=1030, width=860, showlegend=False, margin_t=20).to_dict()


def main(folder, flight_id, trace_type, *names):
    workspace = Workspace(folder)
    figure = build_figure(workspace, int(flight_id), getattr(go, trace_type), names)
    findings = {one.id: one for one in get_analysis(workspace, int(flight_id)).findings}
    app = Dash(__name__, suppress_callback_exceptions=True)
    app.layout = html.Div([dcc.Location(id="address"), html.Div(id="page")])

    @app.callback(Output("page", "children"), Input("address", "pathname"))
    def show(path):
        if path == "/":  # with a chart, so that Plotly is loaded before the flight is opened
            chart = dcc.Graph(id="empty", config=CONFIG)
            return [dcc.Link("three-hours.mat", f"/flights/{flight_id}"), chart]
        buttons = [
            html.Button(one, id={"finding": one}, **{"data-finding": one}) for one in findings
        ]
        return [html.Div(buttons), dcc.Graph(id="charts", figure=figure, config=CONFIG)]

    @app.callback(
        Output("charts", "figure"), Input({"finding": ALL}, "n_clicks"), prevent_initial_call=True
    )
    def select(_clicks):
        finding, patch = findings[ctx.triggered_id["finding"]], Patch()
        window = {"range": [finding.start_s - 45, finding.end_s + 30], "autorange": False}
        patch["layout"][f"xaxis{len(names) + 3}"].update(window)
        return patch

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(app.server, host="127.0.0.1", port=0, threads=8)
    print(f"http://127.0.0.1:{server.effective_port}/", file=sys.stderr, flush=True)
    server.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
