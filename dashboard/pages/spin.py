"""Spin: the forecast along an example or an uploaded trace, and how the models validated."""

from functools import lru_cache

import numpy as np
from dash import Input, html
from flask import Blueprint, Response, request

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.clocks import Clock
from forewarn.dashboard.components import spin_forecast, ui
from forewarn.dashboard.components.spin_forecast import Moment, floor_in
from forewarn.dashboard.components.spin_reports import paper_card, validation_card
from forewarn.dashboard.figures.spin import Scene
from forewarn.dashboard.page import Page, Query, finite, navigate, run_in_browser, url, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.spin.examples import Example, list_examples
from forewarn.engine.spin.trace import COLUMNS, MAX_BYTES, Trace
from forewarn.service.spin import uploads
from forewarn.service.spin.answers import HORIZON_S, Answer, Forecaster
from forewarn.service.spin.models import open_model
from forewarn.service.spin.traces import ask_trace
from forewarn.service.workspace import Workspace

_UPLOAD_HINT = f"A table with the columns {', '.join(COLUMNS)}"

routes = Blueprint("spin", __name__, url_prefix="/spin")


def layout(query: Query) -> html.Div:
    key, trace, example = _chosen(query)
    offered = {one.key: f"{one.title} (simulated)" for one in list_examples()}
    choice = ui.select("spin-trace", offered | uploads.list_uploads(workspace()), key)
    model = open_model(workspace(), query.get("model"))
    upload = html.Button(
        "Upload a trace",
        id="spin-upload",
        className="button",
        title=_UPLOAD_HINT,
        **ui.attributes(data_max_bytes=MAX_BYTES),
    )
    question = f"Remove {trace.source} from the workspace?"
    controls = ui.row(
        ui.field("Trace", choice, 320),
        upload,
        None if example else button("Remove", remove_trace, confirm=question, key=key),
        spin_forecast.floor_field(query),
        spin_forecast.wingspan_field(query.get("wingspan", type=finite), "No scaling")
        if model.card.simulated and not example
        else None,
        spin_forecast.model_field(query),
    )
    about = example.description if example else "Your own trace. The ground is taken to be at 0 ft."
    reach = float(trace.time_s[0]), float(trace.time_s[-1])
    step_s = max(round(float(np.median(np.diff(trace.time_s))), 2), 0.01)
    return ui.page(
        ui.heading(
            "Spin",
            note="How much height a spin will cost, and how long is left to recover. For a "
            "recorded flight, open it and choose Spin.",
        ),
        controls,
        ui.row(ui.simulated_badge(example is not None), ui.muted(about)),
        spin_forecast.forecast_panel(_moment(query), reach, step_s, "/spin/forecast", query),
        validation_card(model.card, query),
        paper_card(query),
    )


PAGE = Page("/spin", "Spin", layout, order=45, routes=routes)


@action
def remove_trace(key: str) -> None:
    uploads.delete_upload(workspace(), key)
    _upload.cache_clear()
    navigate("/spin")


def _chosen(query: Query) -> tuple[str, Trace, Example | None]:
    key = query.get("trace") or list_examples()[0].key
    example = next((one for one in list_examples() if one.key == key), None)
    return key, example.trace if example else _upload(workspace(), key), example


@lru_cache(maxsize=2)
def _upload(served: Workspace, key: str) -> Trace:
    return uploads.open_upload(served, key)


def _moment(query: Query) -> Moment:
    _, trace, example = _chosen(query)
    name, time_s = query.get("model"), trace.time_s
    model = open_model(workspace(), name)
    scalable = model.card.simulated and not example
    try:
        forecaster = Forecaster(
            model, name, query.get("wingspan", type=finite) if scalable else None
        )
        refusal, stretch = None, forecaster.scale.time
    except ForewarnError as error:
        refusal, stretch = Answer(refusal=str(error)), 1
    asked_s = query.get("at", time_s[len(time_s) // 4], finite)
    at_s = float(np.clip(asked_s, time_s[0], time_s[-1]))
    altitude = Channel(time_s, trace.altitude_ft, 1 / float(np.median(np.diff(time_s))))
    window = float(time_s[0]), float(time_s[-1] + HORIZON_S * stretch)
    return Moment(
        Scene(altitude, window, Clock("Time", "count")),
        at_s,
        refusal or ask_trace(forecaster, trace, at_s),
        floor_in(query),
        simulated=example is not None,
    )


@routes.get("/forecast")
def _forecast() -> Response:
    return spin_forecast.update(_moment(request.args))


@routes.put("/traces")
def _receive() -> dict[str, str]:
    request.max_content_length = MAX_BYTES
    try:
        key = uploads.add_upload(workspace(), request.args["name"], request.get_data())
    except ForewarnError as error:
        return {"error": str(error)}
    return {"address": url("/spin", trace=key)}


run_in_browser(
    "(trace) => forewarn.spin.open({trace, at: null, wingspan: null})", Input("spin-trace", "value")
)
