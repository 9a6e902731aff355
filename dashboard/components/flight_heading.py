"""What heads each of a flight's pages."""

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.report_links import export_menu
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.page import url, workspace
from forewarn.dashboard.wording import METHODS, duration
from forewarn.engine.precursors.card import Method
from forewarn.service.choice import choice_for
from forewarn.service.groups import Group
from forewarn.service.jobs import submit
from forewarn.service.tasks import AnalyseTask


@action
def analyse_flight(flight_id: int, method: Method) -> None:
    submit(workspace(), AnalyseTask((flight_id,), method=method))


def flight_heading(view: FlightView, tab: str) -> html.Header:
    flight, method = view.flight.summary, method_in(view.query)
    address = f"/flights/{flight.id}"
    kept = None if method == "default" else method
    tabs = {
        "Signals": url(address, method=kept),
        "Spin": f"{address}/spin",
        "Annotations": f"{address}/annotations",
        "Data quality": url(f"{address}/quality", method=kept),
    }
    methods = {name: url(address, method=key) for key, name in METHODS.items()}
    has_paper = choice_for(workspace(), Group(flight.type_id, flight.plan), "paper").model
    due = view.analysis is None or view.analysis.out_of_date
    return ui.heading(
        flight.source,
        ui.tabs(methods, METHODS[method]) if has_paper or kept else None,
        ui.tabs(tabs, tab),
        ui.link("Watch as live", url("/live", flight=flight.id), as_button=True),
        export_menu(flight.id, method),
        button(
            "Analyse",
            analyse_flight,
            look="primary" if due else "plain",
            flight_id=flight.id,
            method=method,
        ),
        note=_particulars(view),
        badges=[ui.simulated_badge(flight.simulated)],
    )


def _particulars(view: FlightView) -> list[ui.Child]:
    flight, started = view.flight.summary, view.flight.started
    zone = " UTC" if started and started.tzinfo else ""
    doubt = " (the date is doubtful)" if flight.date_doubtful else ""
    plans = f"/plans/{flight.type_id}"
    parts = [
        ui.link(flight.type, plans),
        flight.plan and ui.link(flight.plan, url(plans, plan=flight.plan)),
        flight.aircraft and f"aircraft {flight.aircraft}",
        flight.flown and f"{flight.flown}{zone}{doubt}",
        f"{duration(flight.airborne_s)} airborne",
    ]
    return [piece for part in parts if part is not None for piece in (" · ", part)][1:]
