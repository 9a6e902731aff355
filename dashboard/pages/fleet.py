"""Which flights deserve the morning: the drop zone, the totals and the catalog."""

from datetime import date
from typing import Any

from dash import Input, Output, State, callback, dcc, html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.arrivals import arrivals
from forewarn.dashboard.components.catalog import catalog, catalog_rows, fleet_stats
from forewarn.dashboard.components.drop_zone import drop_zone
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.selection import CATALOG, selection_bar
from forewarn.dashboard.page import (
    JOBS_TICK,
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    navigate,
    query_of,
    row_id,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import KINDS, VERDICTS, ago, moment
from forewarn.service.fleet import FlightFilter, has_flights, list_aircraft, list_flights, totals
from forewarn.service.groups import list_groups
from forewarn.service.jobs import list_jobs, submit
from forewarn.service.tasks import AnalyseTask, DemoTask
from forewarn.service.training_sets import ENOUGH_FLIGHTS
from forewarn.service.views import counted

_FINDINGS = {"high": "High severity", "medium": "Medium or high", "low": "Any finding"}
_VERDICTS = {"unreviewed": "Awaiting a verdict", **VERDICTS}
_CHOICES = ("type", "plan", "aircraft")


def layout(query: Query) -> html.Div:
    sides = dcc.Store(id="fleet-sides", data=_sides())
    if not any(_sides()):
        return ui.page(ui.heading("Fleet"), _work(query), _welcome(), _arrivals(query), sides)
    where = _filter(query)
    side = "simulated" if where.simulated else "real"
    switch = {"Real": url("/", fleet="real"), "Simulated": url("/", fleet="simulated")}
    title = ui.heading(
        "Fleet",
        ui.tabs(switch, side.capitalize()) if all(_sides()) else None,
        button("Remove the demo", remove_demo_fleet) if where.simulated else None,
        badges=[ui.simulated_badge(bool(where.simulated))],
    )
    flights = ui.card(
        None,
        _filters(query),
        selection_bar(),
        catalog(CATALOG, list_flights(workspace(), where), selectable=True),
    )
    return ui.page(
        title,
        drop_zone(),
        _work(query),
        _arrivals(query),
        _totals(query),
        flights,
        _aircraft(query),
        sides,
    )


PAGE = Page("/", "Fleet", layout, order=10)


@action
def make_demo_fleet() -> None:
    submit(workspace(), DemoTask())


@action
def remove_demo_fleet() -> None:
    from forewarn.service.demo import remove_demo  # brings the simulator and the detectors along

    remove_demo(workspace())
    navigate("/")


@action
def analyse_outstanding(simulated: bool) -> None:
    flights = list_flights(workspace(), FlightFilter(simulated=simulated))
    submit(workspace(), AnalyseTask(tuple(f.id for f in flights if f.status != "analysed")))


def _sides() -> list[bool]:
    return [has_flights(workspace(), simulated=side) for side in (False, True)]


def _filter(query: Query) -> FlightFilter:
    real, simulated = _sides()
    finding, verdict = query.get("finding"), query.get("verdict")
    asked: dict[str, Any] = {
        "kind": finding if finding in KINDS else None,
        "severity": finding if finding in _FINDINGS else None,
        "status": finding if finding == "not_analysed" else None,
        "verdict": verdict if verdict in _VERDICTS else None,
    }
    return FlightFilter(
        simulated=simulated and (not real or query.get("fleet") == "simulated"),
        type_id=query.get("type", type=row_id),
        plan=query.get("plan"),
        aircraft=query.get("aircraft"),
        since=query.get("since", type=date.fromisoformat),
        until=query.get("until", type=date.fromisoformat),
        search=query.get("search"),
        **asked,
    )


def _welcome() -> html.Div:
    offer = ui.empty(
        "No files to hand?",
        "Explore 36 simulated flights, among them a speed decay into a stall, a spiral descent and "
        "an engine rollback. They never mix with real flights, and go away with one click.",
        button("Make the demo fleet", make_demo_fleet, look="primary"),
    )
    return html.Div(
        ui.columns(drop_zone(), ui.card(None, offer), widths="3fr 2fr"), className="welcome"
    )


def _choices(where: FlightFilter) -> list[dict[Any, str]]:
    """For each of `_CHOICES`. What is chosen stays on offer, or the list would empty unexplained."""
    groups = list_groups(workspace(), simulated=where.simulated)
    aircraft = list_aircraft(workspace(), FlightFilter(simulated=where.simulated))
    types = {where.type_id: "A type that is gone"} if where.type_id else {}
    plans = sorted(filter(None, {where.plan, *(summary.group.plan for summary in groups)}))
    tails = sorted(filter(None, {where.aircraft, *(one.aircraft for one in aircraft)}))
    return [
        types | {g.type.id: g.type.name for g in groups},
        {p: p for p in plans},
        {t: t for t in tails},
    ]


def _filters(query: Query) -> html.Div:
    where = _filter(query)
    types, plans, aircraft = _choices(where)
    findings = {**_FINDINGS, **KINDS, "not_analysed": "Not analysed"}
    newest = list_flights(workspace(), where, sort="flown_at", limit=1)
    dates = dcc.DatePickerRange(
        initial_visible_month=newest[0].flown_at if newest else None,
        id="fleet-dates",
        start_date=where.since,
        end_date=where.until,
        display_format="YYYY-MM-DD",
        start_date_placeholder_text="From",
        end_date_placeholder_text="To",
        first_day_of_week=1,
        minimum_nights=0,
        clearable=True,
    )
    search = dcc.Input(
        where.search,
        id="fleet-search",
        type="search",
        placeholder="File, plan, aircraft",
        debounce=0.25,
    )
    controls = {
        "Search": search,
        "Type": ui.select("fleet-type", types, where.type_id, placeholder="All"),
        "Plan": ui.select("fleet-plan", plans, where.plan, placeholder="All"),
        "Aircraft": ui.select("fleet-aircraft", aircraft, where.aircraft, placeholder="All"),
        "Finding": ui.select("fleet-finding", findings, query.get("finding"), placeholder="All"),
        "Verdict": ui.select("fleet-verdict", _VERDICTS, where.verdict, placeholder="All"),
        "Flown": dates,
    }
    return html.Div([ui.field(*control) for control in controls.items()], className="filters")


@region("fleet-work", JOBS_TICK, REVISION)
def _work(_query: Query) -> ui.Child:
    jobs = [job for job in list_jobs(workspace()) if job.kind != "import" or job.active]
    shown = unfinished([job for job in jobs if job.kind not in ("study", "evaluate")])
    return ui.card(None, *shown[:4]) if shown else None


@region("fleet-arrivals", REVISION)
def _arrivals(_query: Query) -> ui.Child:
    return arrivals()


@region("fleet-totals", REVISION, QUERY)
def _totals(query: Query) -> ui.Child:
    where = _filter(query)
    whole = totals(workspace(), FlightFilter(simulated=where.simulated))
    waiting = whole.not_analysed + whole.out_of_date
    parts = [fleet_stats(totals(workspace(), where))]
    if list_jobs(workspace(), active_only=True):
        return parts
    if waiting:
        text = f"{counted(waiting, 'flight')} not analysed with the present models and rules."
        analyse = button(
            "Analyse", analyse_outstanding, look="primary", simulated=bool(where.simulated)
        )
        parts.append(ui.callout(text, analyse, tone="unknown"))
    elif whole.rules_alone:
        text = (
            f"{counted(whole.rules_alone, 'flight')} checked by rules only. Looking for precursors takes "
            f"a model, which is trained by itself once a type has {ENOUGH_FLIGHTS} flights."
        )
        parts.append(ui.callout(text, ui.link("See the types", "/plans"), tone="unknown"))
    return parts


@region("fleet-deliveries", REVISION, QUERY)
def _aircraft(query: Query) -> ui.Child:
    where = _filter(query)
    whole = FlightFilter(simulated=where.simulated, type_id=where.type_id, aircraft=where.aircraft)
    side = "simulated" if where.simulated else None
    rows = [
        [
            ui.link(one.aircraft, url("/", fleet=side, aircraft=one.aircraft)),
            one.type,
            f"{one.flights:,}",
            moment(one.last_flown),
            [f"{moment(one.last_delivery)} UTC ", ui.muted(f"({ago(one.last_delivery)})")],
        ]
        for one in list_aircraft(workspace(), whole)
    ]
    headers = ["Aircraft", "Type", "Flights", "Last flown", "Last delivered data"]
    note = "The one that has been silent longest comes first."
    return (
        ui.card("Aircraft", ui.table(headers, rows, numeric={2, 3, 4}), note=note) if rows else None
    )


keep_in_url(
    **{
        name: Input(f"fleet-{name}", "value")
        for name in (*_CHOICES, "search", "finding", "verdict")
    },
    since=Input("fleet-dates", "start_date"),
    until=Input("fleet-dates", "end_date"),
)


@callback(
    Output(CATALOG, "rowData"),
    [Output(f"fleet-{name}", "options") for name in _CHOICES],
    Input(QUERY, "data"),
    Input(REVISION, "data"),
    prevent_initial_call=True,
)
def _list(query: str, _revision: object) -> tuple[Any, ...]:
    where = _filter(query_of(query))
    return catalog_rows(list_flights(workspace(), where)), *map(ui.choices, _choices(where))


@callback(
    Output("fleet-sides", "data"),
    Input(REVISION, "data"),
    State("fleet-sides", "data"),
    prevent_initial_call=True,
)
def _follow_first_and_last_flight(_revision: object, shown: list[bool]) -> list[bool]:
    if (sides := _sides()) != shown:
        # The first real flights are what the user has just dropped, and wants to see.
        navigate("/" if sides[0] and not shown[0] else None)
    return sides
