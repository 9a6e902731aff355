"""Which flights deserve the morning: the drop zone, the totals and the catalog."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.arrivals import arrivals
from forewarn.dashboard.components.catalog import SORT_KEYS, catalog_page, catalog_rows, fleet_stats
from forewarn.dashboard.components.drop_zone import recorder_drop
from forewarn.dashboard.components.fleet_filters import (
    CHOICES,
    filter_bar,
    filter_choices,
    filter_in,
    fleets_held,
)
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.paging import Paging, pager
from forewarn.dashboard.components.selection import CATALOG, selection_bar
from forewarn.dashboard.page import (
    JOBS_TICK,
    QUERY,
    REVISION,
    Page,
    Query,
    may,
    navigate,
    query_of,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import UNKNOWN, ago, moment
from forewarn.service.editing import AnnotatedError
from forewarn.service.fleet import FlightSummary, list_aircraft, list_flights, totals
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import Group, list_types
from forewarn.service.jobs import list_jobs, submit
from forewarn.service.tasks import AnalyseTask, DemoTask
from forewarn.service.training_sets import ENOUGH_FLIGHTS
from forewarn.service.views import counted

_MOST_AIRCRAFT = 10


def layout(query: Query) -> html.Div:
    sides = dcc.Store(id="fleet-sides", data=fleets_held())
    if not any(fleets_held()):
        return ui.page(ui.heading("Fleet"), _work(query), _welcome(), _arrivals(query), sides)
    where = filter_in(query)
    side = "simulated" if where.simulated else "real"
    switch = {"Real": url("/", fleet="real"), "Simulated": url("/", fleet="simulated")}
    title = ui.heading(
        "Fleet",
        ui.tabs(switch, side.capitalize()) if all(fleets_held()) else None,
        button("Remove the demo", remove_demo_fleet) if where.simulated else None,
        badges=[ui.simulated_badge(bool(where.simulated))],
    )
    paging, listed = _page_of(query)
    flights = ui.card(
        None,
        filter_bar(query),
        selection_bar(),
        catalog_page(listed, paging.column, paging.descending),
        html.Div(pager(paging), id="fleet-pager"),
    )
    return ui.page(
        title,
        recorder_drop() if may("curate") else None,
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

    try:
        remove_demo(workspace())
    except AnnotatedError:
        navigate("/delete?demo=1")
    else:
        navigate("/")


@action
def analyse_outstanding(simulated: bool) -> None:
    groups = [Group(kind.id) for kind in list_types(workspace(), simulated=True)]
    for group in groups if simulated else [None]:
        submit(workspace(), AnalyseTask(group=group))


def _page_of(query: Query) -> tuple[Paging, list[FlightSummary]]:
    where = filter_in(query)
    paging = Paging.of(query, totals(workspace(), where).flights)
    flights = list_flights(
        workspace(),
        where,
        sort=SORT_KEYS[paging.column],
        descending=paging.descending,
        offset=paging.offset,
        limit=paging.size,
    )
    return paging, flights


def _welcome() -> ui.Child:
    if not may("curate"):
        return ui.card(None, ui.empty("No flights yet", "An analyst can import some."))
    offer = ui.empty(
        "No files to hand?",
        "Explore 36 simulated flights, among them a speed decay into a stall, a spiral descent and "
        "an engine rollback. They never mix with real flights, and go away with one click.",
        button("Make the demo fleet", make_demo_fleet, look="primary"),
    )
    return html.Div(
        ui.columns(recorder_drop(), ui.card(None, offer), widths="3fr 2fr"), className="welcome"
    )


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
    where = filter_in(query)
    whole = totals(workspace(), FlightFilter(simulated=where.simulated))
    waiting = whole.not_analysed + whole.out_of_date
    parts = [fleet_stats(totals(workspace(), where))]
    if list_jobs(workspace(), active_only=True):
        return parts
    if waiting:
        text = (
            f"In the whole fleet, {counted(waiting, 'flight')} not analysed with the present "
            "models and rules."
        )
        analyse = button(
            "Analyse", analyse_outstanding, look="primary", simulated=bool(where.simulated)
        )
        parts.append(ui.callout(text, analyse, tone="unknown"))
    elif whole.rules_alone:
        text = (
            f"In the whole fleet, {counted(whole.rules_alone, 'flight')} checked by rules only. "
            "Looking for precursors takes a model, which is trained by itself once a type has "
            f"{ENOUGH_FLIGHTS} flights."
        )
        parts.append(ui.callout(text, ui.link("See the types", "/plans"), tone="unknown"))
    return parts


@region("fleet-deliveries", REVISION, QUERY)
def _aircraft(query: Query) -> ui.Child:
    where = filter_in(query)
    whole = FlightFilter(simulated=where.simulated, type_id=where.type_id, aircraft=where.aircraft)
    side = "simulated" if where.simulated else None
    rows = [
        [
            ui.link(one.aircraft, url("/", fleet=side, aircraft=one.aircraft)),
            one.type,
            f"{one.flights:,}",
            one.flown or UNKNOWN,
            [f"{moment(one.last_delivery)} UTC ", ui.muted(f"({ago(one.last_delivery)})")],
        ]
        for one in list_aircraft(workspace(), whole)
    ]
    headers = ["Aircraft", "Type", "Flights", "Last flown", "Last delivered data"]
    note = "The one that has been silent longest comes first."
    first, rest = rows[:_MOST_AIRCRAFT], rows[_MOST_AIRCRAFT:]
    more = ui.details(f"{len(rest)} more", ui.table(headers, rest, {2, 3, 4})) if rest else None
    return (
        ui.card("Aircraft", ui.table(headers, first, {2, 3, 4}), more, note=note) if rows else None
    )


@callback(
    Output(CATALOG, "rowData"),
    Output("fleet-pager", "children"),
    [Output(f"fleet-{name}", "options") for name in CHOICES],
    Input(QUERY, "data"),
    Input(REVISION, "data"),
    prevent_initial_call=True,
)
def _list(query: str, _revision: object) -> tuple[Any, ...]:
    paging, flights = _page_of(query_of(query))
    choices = filter_choices(filter_in(query_of(query)))
    return catalog_rows(flights), pager(paging), *map(ui.choices, choices)


@callback(
    Output("fleet-sides", "data"),
    Input(REVISION, "data"),
    State("fleet-sides", "data"),
    prevent_initial_call=True,
)
def _follow_first_and_last_flight(_revision: object, shown: list[bool]) -> list[bool]:
    if (sides := fleets_held()) != shown:
        # The first real flights are what the user has just dropped, and wants to see.
        navigate("/" if sides[0] and not shown[0] else None)
    return sides
