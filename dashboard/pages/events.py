"""Events: how often rules are broken, and how routine take-offs and landings are flown."""

from dash import Input, Output, callback, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.analysis_status import analysis_status
from forewarn.dashboard.components.event_rates import rates_view
from forewarn.dashboard.components.measurements import measurements_view
from forewarn.dashboard.page import JOBS_TICK, REVISION, Page, Query, keep_in_url, url, workspace
from forewarn.engine.exceedances.measurements import MEASURES
from forewarn.engine.findings import Severity
from forewarn.service.events import (
    Selection,
    event_rates,
    readings,
    rule_labels,
    types_with_flights,
)
from forewarn.service.groups import AircraftType, get_type

_EVERY_REAL_FLIGHT = 0
_SEVERITIES = {"low": "Any", "medium": "Medium or high", "high": "High"}
_VIEWS = {"/events": "Event rates", "/events/measurements": "Routine measurements"}


def rates_layout(query: Query) -> html.Div:
    if not (kinds := types_with_flights(workspace())):
        return _nothing_yet()
    every = {} if kinds[0].simulated else {_EVERY_REAL_FLIGHT: "All real flights"}
    types = every | {kind.id: kind.name for kind in kinds}
    type_id = query.get("type", next(iter(types)), type=int)
    rules = rule_labels()
    rule, severity = query.get("rule"), query.get("severity")
    return _frame(
        RATES,
        ui.field("Type", ui.select("rates-type", types, type_id), 280),
        ui.field(
            "Rule",
            ui.select("rates-rule", rules, rule if rule in rules else None, placeholder="Any rule"),
            280,
        ),
        ui.field(
            "Severity",
            ui.segmented(
                "rates-severity", _SEVERITIES, severity if severity in _SEVERITIES else "low"
            ),
        ),
        name="rates",
    )


def measurements_layout(query: Query) -> html.Div:
    if not (kinds := types_with_flights(workspace())):
        return _nothing_yet()
    types = {kind.id: kind.name for kind in kinds}
    measures = {name: measure.label for name, measure in MEASURES.items()}
    chosen = query.get("measure")
    return _frame(
        MEASUREMENTS,
        ui.field(
            "Type",
            ui.select("measures-type", types, query.get("type", type=int) or kinds[0].id),
            280,
        ),
        ui.field(
            "Measurement",
            ui.select("measures-name", measures, chosen if chosen in measures else "touchdown_g"),
            340,
        ),
        name="measures",
    )


def _frame(page: Page, *controls: ui.Child, name: str) -> html.Div:
    tabs = [
        html.A(
            title, href=path, className="button", **ui.attributes(aria_current=path == page.path)
        )
        for path, title in _VIEWS.items()
    ]
    return ui.page(
        ui.heading("Events", html.Div(tabs, className="event-tabs")),
        ui.row(*controls),
        ui.stack(id=f"{name}-status"),
        ui.stack(id=f"{name}-view"),
    )


def _nothing_yet() -> html.Div:
    advice = (
        "Import some flights, and the rates of their events and their measurements appear here."
    )
    back = ui.link("Go to the fleet", "/", as_button=True)
    return ui.page(ui.heading("Events"), ui.card(None, ui.empty("No flights yet", advice, back)))


def _simulated(kind: AircraftType | None) -> ui.Child:
    text = "These flights are simulated. Their figures say nothing about real flights."
    return ui.callout(text, tone="simulated") if kind and kind.simulated else None


@callback(
    Output("rates-view", "children"),
    Input("rates-type", "value"),
    Input("rates-rule", "value"),
    Input("rates-severity", "value"),
    Input(REVISION, "data"),
)
def _show_rates(type_id: int, rule: str | None, severity: Severity, _revision: object) -> ui.Child:
    kind = get_type(workspace(), type_id) if type_id else None
    rates = event_rates(workspace(), Selection(type_id or None, rule, severity))
    labels = {rate.key: rate.label for rate in rates.by_rule}
    subject = f"for “{labels.get(rule, 'this rule')}”" if rule else "by one rule or more"

    def link_to(rule: str) -> str:
        return url(RATES.path, type=type_id, rule=rule, severity=severity)

    return [_simulated(kind), *rates_view(rates, subject, link_to)]


@callback(
    Output("measures-view", "children"),
    Input("measures-type", "value"),
    Input("measures-name", "value"),
    Input(REVISION, "data"),
)
def _show_measurements(type_id: int, chosen: str, _revision: object) -> ui.Child:
    def link_to(name: str) -> str:
        return url(MEASUREMENTS.path, type=type_id, measure=name)

    view = measurements_view(readings(workspace(), type_id), chosen, link_to)
    return [_simulated(get_type(workspace(), type_id)), *view]


def _show_status(type_id: int, _revision: object, _tick: object) -> ui.Child:
    return analysis_status(type_id or None)


for _view in ("rates", "measures"):
    callback(
        Output(f"{_view}-status", "children"),
        Input(f"{_view}-type", "value"),
        Input(REVISION, "data"),
        Input(JOBS_TICK, "data"),
    )(_show_status)

RATES = Page("/events", "Events", rates_layout, order=50)
MEASUREMENTS = Page("/events/measurements", "Measurements", measurements_layout, under="/events")

keep_in_url(
    type=Input("rates-type", "value"),
    rule=Input("rates-rule", "value"),
    severity=Input("rates-severity", "value"),
)
keep_in_url(type=Input("measures-type", "value"), measure=Input("measures-name", "value"))
