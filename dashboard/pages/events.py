"""Events: how often rules are broken, and how routine take-offs and landings are flown."""

from dataclasses import replace

from dash import Input, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.analysis_status import analysis_status, chosen_type
from forewarn.dashboard.components.event_rates import rates_view
from forewarn.dashboard.components.measurements import measurements_view
from forewarn.dashboard.page import (
    JOBS_TICK,
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    may,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.engine.exceedances.measurements import MEASURES
from forewarn.engine.findings import SEVERITIES
from forewarn.service.events import (
    SMALLEST_GROUP,
    USUAL_FLIGHTS,
    Selection,
    event_rates,
    first_of_latest,
    readings,
    rule_labels,
    types_with_flights,
)
from forewarn.service.groups import AircraftType

_SEVERITIES = {"low": "Any", "medium": "Medium or high", "high": "High"}


def rates_layout(query: Query) -> html.Div:
    if not (kinds := types_with_flights(workspace())):
        return _nothing_yet()
    chosen = _selection(query)
    every = None if kinds[0].simulated else "All real flights"
    types = ui.select("rates-type", _names(kinds), chosen.type_id, placeholder=every)
    rules = ui.select("rates-rule", rule_labels(), chosen.rule, placeholder="Any rule")
    severity = ui.segmented("rates-severity", _SEVERITIES, chosen.least_severity)
    return ui.page(
        _heading("Event rates"),
        ui.row(
            ui.field("Type", types, 280),
            ui.field("Rule", rules, 280),
            ui.field("Severity", severity),
        ),
        _rates_status(query),
        _rates(query),
    )


def measurements_layout(query: Query) -> html.Div:
    if not (kinds := types_with_flights(workspace())):
        return _nothing_yet()
    labels = {name: measure.label for name, measure in MEASURES.items()}
    types = ui.select("measures-type", _names(kinds), chosen_type(query).id)
    measures = ui.select("measures-name", labels, _measure(query))
    return ui.page(
        _heading("Routine measurements"),
        ui.row(ui.field("Type", types, 280), ui.field("Measurement", measures, 340)),
        _measurements_status(query),
        _measurements(query),
    )


RATES = Page("/events", "Events", rates_layout, order=30, right="aggregates")
MEASUREMENTS = Page("/events/measurements", "Measurements", measurements_layout, under=RATES.path)

keep_in_url(
    type=Input("rates-type", "value"),
    rule=Input("rates-rule", "value"),
    severity=Input("rates-severity", "value"),
)
keep_in_url(type=Input("measures-type", "value"), measure=Input("measures-name", "value"))


@region("rates", QUERY, REVISION)
def _rates(query: Query) -> ui.Child:
    chosen = _selection(query)
    subject = f"for “{rule_labels()[chosen.rule]}”" if chosen.rule else "by one rule or more"

    def link_to(rule: str) -> str:
        return url(
            RATES.path,
            type=chosen.type_id,
            rule=rule,
            severity=query.get("severity"),
            all=query.get("all"),
        )

    first_id, bounded = _latest(RATES.path, query, chosen.type_id)
    if (rates := event_rates(workspace(), replace(chosen, first_id=first_id))) is None:
        advice = f"Fewer than {SMALLEST_GROUP} were assessed, so a rate would point at one of them."
        return ui.card(None, ui.empty("Too few flights", advice))
    simulated = _if_simulated(chosen_type(query)) if chosen.type_id else None
    return [simulated, bounded, *rates_view(rates, subject, link_to)]


@region("measurements", QUERY, REVISION)
def _measurements(query: Query) -> ui.Child:
    kind = chosen_type(query)

    def link_to(name: str) -> str:
        return url(MEASUREMENTS.path, type=kind.id, measure=name, all=query.get("all"))

    first_id, bounded = _latest(MEASUREMENTS.path, query, kind.id)
    view = measurements_view(readings(workspace(), kind.id, first_id), _measure(query), link_to)
    return [_if_simulated(kind), bounded, *view]


@region("rates-status", QUERY, REVISION, JOBS_TICK)
def _rates_status(query: Query) -> ui.Child:
    return analysis_status(_selection(query).type_id)


@region("measurements-status", QUERY, REVISION, JOBS_TICK)
def _measurements_status(query: Query) -> ui.Child:
    return analysis_status(chosen_type(query).id)


def _latest(path: str, query: Query, type_id: int | None) -> tuple[int, ui.Child]:
    """Where to start counting, and what says so."""
    if "all" in query or not (first_id := first_of_latest(workspace(), type_id)):
        return 0, None
    text = f"These figures are of the {USUAL_FLIGHTS:,} flights that were imported last."
    every = ui.link("Count every flight", url(path, **query.to_dict() | {"all": 1}), as_button=True)
    return first_id, ui.callout(text, every, tone="medium")


def _selection(query: Query) -> Selection:
    kind, rule = chosen_type(query), query.get("rule")
    return Selection(
        kind.id if kind.simulated or "type" in query else None,
        rule if rule in rule_labels() else None,
        next((level for level in SEVERITIES if level == query.get("severity")), "low"),
    )


def _measure(query: Query) -> str:
    return query["measure"] if query.get("measure") in MEASURES else "touchdown_speed"


def _names(kinds: list[AircraftType]) -> dict[int, str]:
    return {kind.id: kind.name for kind in kinds}


def _heading(view: str) -> html.Header:
    views = {"Event rates": RATES.path, "Routine measurements": MEASUREMENTS.path}
    return ui.heading("Events", ui.tabs(views, view) if may("flights") else None)


def _nothing_yet() -> html.Div:
    advice = "Import some flights, and their event rates and routine measurements appear here."
    back = ui.link("Go to the fleet", "/", as_button=True) if may("flights") else None
    return ui.page(ui.heading("Events"), ui.card(None, ui.empty("No flights yet", advice, back)))


def _if_simulated(kind: AircraftType) -> ui.Child:
    text = "These flights are simulated. Their figures say nothing about real flights."
    return ui.callout(text, tone="simulated") if kind.simulated else None
