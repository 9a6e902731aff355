"""Spin prediction beside a flight's charts, and for all of a plan's stalls and upsets."""

import math

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.cache import FIGURES
from forewarn.dashboard.components import grid, spin_forecast, ui
from forewarn.dashboard.components.spin_forecast import answer_badge, floor_in
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.page import Query, finite, notify, row_id, url, workspace
from forewarn.dashboard.wording import KINDS, clock
from forewarn.engine.errors import ForewarnError
from forewarn.service.groups import Group
from forewarn.service.plans import count_analysed
from forewarn.service.rules import get_rules
from forewarn.service.spin import flights, wording
from forewarn.service.spin.answers import Answer, Forecaster
from forewarn.service.spin.flights import EventAnswer
from forewarn.service.views import counted

_EVENTS_A_PAGE = 10


def forecaster_in(query: Query, type_id: int) -> Forecaster:
    wingspan_ft = query.get("wingspan", type=finite)
    return flights.forecaster_for(workspace(), type_id, query.get("model"), wingspan_ft)


@action
def keep_wingspan(type_id: int, wingspan_ft: float) -> None:
    flights.save_wingspan(workspace(), type_id, wingspan_ft)
    notify(f"This type’s wingspan is now {wingspan_ft:g} ft.")


def scale_fields(query: Query, type_id: int, page: str = "spin") -> list[ui.Child]:
    rules = get_rules(workspace(), type_id)
    fields = [spin_forecast.model_field(query, f"{page}-model-choice")]
    if rules.aircraft_class == "transport":
        own_ft = rules.reference.wingspan
        shown_ft, hint = (
            query.get("wingspan", own_ft, finite),
            f"{own_ft:g}" if own_ft else "Enter it",
        )
        fields.append(spin_forecast.wingspan_field(shown_ft, hint, f"{page}-wingspan"))
    return fields


def keep_button(query: Query, type_id: int) -> ui.Child:
    rules, typed_ft = get_rules(workspace(), type_id), query.get("wingspan", type=finite)
    if rules.aircraft_class != "transport" or typed_ft in (None, rules.reference.wingspan):
        return None
    return button("Keep for this type", keep_wingspan, type_id=type_id, wingspan_ft=typed_ft)


def flight_summary(view: FlightView) -> ui.Child:
    """At the moment that was clicked, or else at the selected stall or upset."""
    flight, finding = view.flight.summary, view.selected
    at_s = finding.raised_s if finding and finding.kind in ("stall", "upset") else None
    if "moment" in view.query:
        at_s = view.query.get("moment", type=finite)
    if at_s is None:
        return None
    try:
        forecaster = forecaster_in(view.query, flight.type_id)
        answer = flights.open_case(workspace(), flight.id).ask(forecaster, at_s)
    except ForewarnError as error:
        answer = Answer(refusal=str(error))
    head = ui.row(
        html.H2(f"Spin prediction at {view.clock.read(at_s)}"),
        answer_badge(answer),
        ui.link("Open the forecast", url(f"/flights/{flight.id}/spin", at=at_s)),
        html.Button("Hide", id="flight-spin-hide", className="button quiet"),
    )
    if answer.forecast is None:
        return [head, html.Small(answer.refusal)]
    floor_ft = floor_in(view.query)
    figures = (
        html.Div(ui.stat(one.label, one.value, one.note), className="grave" if one.grave else None)
        for one in wording.figures(answer.forecast, answer.floor_ft(floor_ft))[1:]
    )
    words = f"{answer.premise} The floor is {floor_ft:,.0f} ft above the ground. "
    caveat = html.Small([words, html.Strong(answer.caveat)])
    return [head, html.Div(list(figures), className="figures"), caveat]


def plan_events(group: Group, query: Query) -> ui.Child:
    if not (events := flights.list_events(workspace(), group)):
        analysed = count_analysed(workspace(), group)
        words = f"No stall or upset stands in the {counted(analysed, 'analysed flight')}."
        return ui.callout(
            words if analysed else "None of these flights is analysed yet.", tone="unknown"
        )
    try:
        forecaster = forecaster_in(query, group.type_id)
    except ForewarnError as error:
        lead = html.Strong(
            f"No figure for {counted(len(events), 'finding')} of a stall or an upset. "
        )
        return ui.callout([lead, str(error)], tone="unknown")
    reference = get_rules(workspace(), group.type_id).reference
    pages = math.ceil(len(events) / _EVENTS_A_PAGE)
    number = min(max(query.get("spins", 1, row_id), 1), pages)
    shown = events[(number - 1) * _EVENTS_A_PAGE : number * _EVENTS_A_PAGE]
    answers = FIGURES.get(
        ("spin", shown, forecaster.caveat, forecaster.model.card.training_loss, reference),
        lambda: flights.ask_events(workspace(), shown, forecaster),
    )
    columns = [
        grid.column("flight", "Flight", 170, grow=1),
        grid.column("finding", "Finding", 200, grow=2),
        grid.column("answer", "Answer", 120),
        grid.column("height", "Above ground", 110, numeric=True),
        grid.column("cost", "Spin recovery costs", 190, numeric=True),
        grid.column("left", "Time left to begin one", 230, grow=1, numeric=True),
    ]
    rows = [_row(one, query) for one in answers]
    caveat = f"{forecaster.caveat} Where yours flew slower than it can, it is given the lift to."
    return [
        ui.callout(caveat, tone="medium"),
        grid.grid("plan-spins", columns, rows),
        _pager(number, pages, len(events)),
    ]


def _pager(number: int, pages: int, events: int) -> ui.Child:
    def step(label: str, to: int) -> html.Button:
        marks = ui.attributes(data_spins=to)
        return html.Button(label, className="button quiet", disabled=not 1 <= to <= pages, **marks)

    where = ui.muted(f"Page {number:,} of {pages:,}: {events:,} in all, the newest flights first")
    return (
        ui.row(step("Newer", number - 1), step("Older", number + 1), where) if pages > 1 else None
    )


def _row(event: EventAnswer, query: Query) -> grid.Row:
    flight, finding, answer = event.flight, event.finding, event.answer
    kept = {name: query.get(name) for name in ("floor", "wingspan", "model")}
    address = url(f"/flights/{flight.id}/spin", at=finding.raised_s, **kept)
    row = {
        "id": str(finding.id),
        "href": address,
        "flight": grid.cell(
            flight.source, href=address, note=f"{KINDS[finding.kind]} at {clock(finding.raised_s)}"
        ),
        "finding": grid.cell(finding.summary),
    }
    if (forecast := answer.forecast) is None:
        blank = dict.fromkeys(("height", "cost"), grid.cell("–"))
        return (
            row
            | blank
            | {
                "answer": grid.cell("", badges={"No figure": "unknown"}),
                "left": grid.cell(answer.refusal or ""),
            }
        )
    _, cost, left, _ = wording.figures(forecast, answer.floor_ft(floor_in(query)))
    height_ft = float(forecast.altitude_ft[0] - forecast.ground_ft)
    return row | {
        "answer": grid.cell(
            "",
            badges={"What-if": "info"}
            if answer.what_if
            else {wording.STAGES[forecast.stage]: "neutral"},
        ),
        "height": grid.cell(f"{height_ft:,.0f} ft", order=height_ft),
        "cost": grid.cell(cost.value, note=cost.note.partition(". ")[0]),
        "left": grid.cell(left.value, note=left.note),
    }
