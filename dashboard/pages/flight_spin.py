"""One flight's spin prediction, at any moment in the air."""

from dash import html
from flask import Blueprint, Response, request

from forewarn.dashboard.clocks import ELAPSED
from forewarn.dashboard.components import spin_forecast, ui
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.components.spin_flights import forecaster_in, keep_button, scale_fields
from forewarn.dashboard.components.spin_forecast import Moment, floor_in
from forewarn.dashboard.figures.spin import Scene
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.page import REVISION, Page, Query, finite, url, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import KINDS, clock
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.service.fleet import get_summary
from forewarn.service.spin.answers import HORIZON_S, Answer, Forecaster
from forewarn.service.spin.flights import FlightCase, open_case

_REACH_S = 45  # how far "now" can be dragged either way
_STEP_S = 0.5
_MOST_EVENTS = 8

routes = Blueprint("flight_spin", __name__, url_prefix="/flights/<int:flight_id>/spin")


def layout(query: Query, flight_id: int) -> html.Div:
    view, case = FlightView.open(flight_id, query), open_case(workspace(), flight_id)
    type_id = case.flight.type_id
    head = flight_heading(view, "Spin")
    try:
        forecaster = forecaster_in(query, type_id)
    except ForewarnError as error:
        refusal = ui.card(None, ui.empty("No figure for this aircraft", str(error)))
        return ui.page(head, ui.row(*scale_fields(query, type_id)), refusal, wide=True)
    takeoff_s, landing_s = view.flight.airborne[0][0], view.flight.airborne[-1][1]
    usual_s = case.events[0].raised_s if case.events else round((takeoff_s + landing_s) / 2)
    at_s = min(max(query.get("at", usual_s, finite), takeoff_s), landing_s)
    reach = max(at_s - _REACH_S, takeoff_s), min(at_s + _REACH_S, landing_s)
    # The chart keeps this window while "now" moves.
    asked = query.copy()
    for name, value in (("at", at_s), ("from", reach[0]), ("to", reach[1])):
        asked[name] = str(value)
    moment = _moment(case, forecaster, asked)
    controls = ui.row(
        spin_forecast.floor_field(query),
        *scale_fields(query, type_id),
        _keep(query, flight_id=flight_id),
        *_moments(case, query),
    )
    panel = spin_forecast.forecast_panel(
        moment, reach, _STEP_S, f"{_address(case)}/forecast", asked
    )
    return ui.page(head, controls, panel, wide=True)


PAGE = Page("/flights/<int:flight_id>/spin", "Spin", layout, under="/", routes=routes)


@region("spin-keep", REVISION)
def _keep(query: Query, flight_id: int) -> ui.Child:
    return keep_button(query, get_summary(workspace(), flight_id).type_id)


def _address(case: FlightCase, query: Query | None = None, **changes: object) -> str:
    kept = {name: query.get(name) for name in ("floor", "wingspan", "model")} if query else {}
    return url(f"/flights/{case.flight.id}/spin", **kept, **changes)


def _moments(case: FlightCase, query: Query) -> list[ui.Child]:
    events = (
        ui.link(
            f"{KINDS[event.kind]} at {clock(event.raised_s)}",
            _address(case, query, at=event.raised_s),
            as_button=True,
        )
        for event in case.events[:_MOST_EVENTS]
    )
    return [*events, ui.link("Pick another moment", f"/flights/{case.flight.id}", as_button=True)]


def _moment(case: FlightCase, forecaster: Forecaster, query: Query) -> Moment:
    at_s, start_s, end_s = (query.get(name, 0.0, finite) for name in ("at", "from", "to"))
    answer = case.ask(forecaster, at_s, what_if="what_if" in query)
    window = start_s - 5, max(start_s, end_s) + HORIZON_S * forecaster.scale.time
    altitude = Channel(case.motion.time_s, case.motion.altitude_ft, 2)
    instead = _instead(case, answer, query, at_s) if forecaster.model.card.simulated else None
    scene = Scene(altitude, window, ELAPSED, is_spin=False)
    return Moment(scene, at_s, answer, floor_in(query), case.flight.simulated, instead)


def _instead(case: FlightCase, answer: Answer, query: Query, at_s: float) -> ui.Child:
    if not answer.stalled:
        return None
    if answer.what_if:
        return ui.link("Forecast from the recorded motion instead", _address(case, query, at=at_s))
    text = "Ask the what-if, from height and speed alone"
    return ui.link(text, _address(case, query, at=at_s, what_if=1))


@routes.get("/forecast")
def _forecast(flight_id: int) -> Response:
    case = open_case(workspace(), flight_id)
    forecaster = forecaster_in(request.args, case.flight.type_id)
    return spin_forecast.update(_moment(case, forecaster, request.args))
