"""One type or plan: its flights as a band, its model, and where its findings fall."""

from collections import Counter

from dash import ALL, Input, State, callback, dcc, html

from forewarn.dashboard.cache import FIGURES
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.catalog import catalog, fleet_stats
from forewarn.dashboard.components.spin_flights import keep_button, plan_events, scale_fields
from forewarn.dashboard.components.spin_forecast import floor_field
from forewarn.dashboard.components.training import model_panel
from forewarn.dashboard.figures.bands import percentile_band
from forewarn.dashboard.flight_view import method_in
from forewarn.dashboard.page import (
    JOBS_TICK,
    PATH,
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    may,
    navigate,
    run_in_browser,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import METHODS, label
from forewarn.engine.flight.phases import PHASES
from forewarn.engine.precursors.card import Method
from forewarn.service.editing import rename_type
from forewarn.service.fleet import list_flights, totals
from forewarn.service.flights import sample_keys
from forewarn.service.groups import Group, GroupSummary, get_type, list_groups
from forewarn.service.plans import (
    MAX_BAND_FLIGHTS,
    MAX_COUNTED_FLIGHTS,
    band_variables,
    count_analysed,
    count_findings,
    percentile_bands,
)
from forewarn.service.views import NotFoundError, counted

_FIRST_VARIABLES = ("altitude", "airspeed", "pitch", "vertical_speed", "roll", "ground_speed")
_MOST_VARIABLES = 14
_MOST_FLIGHTS = 10


def layout(query: Query, type_id: int) -> html.Div:
    summary = _summary(query, type_id)
    kind, plan = summary.type, summary.group.plan
    offered = band_variables(workspace(), summary.group)
    rename = ui.menu(
        "Rename the type",
        ui.field("Name", dcc.Input(kind.name, id="type-name"), 300),
        ui.muted("If another type has that name, these flights join it."),
        html.Button("Rename", id="type-rename", className="button primary"),
    )
    variables = ui.select(
        "plan-variables",
        {name: label(name) for name in offered},
        _variables(query, offered),
        multi=True,
    )
    keys = {
        "recorded": "Median",
        "within": "25–75% and 5–95%",
        "expected": "A flight",
        "grave": "A flight with a high finding",
    }
    return ui.page(
        ui.heading(
            plan or kind.name,
            rename if may("curate") and not kind.simulated else None,
            note=ui.link(kind.name, f"/plans/{kind.id}") if plan else "All flights of this type",
            badges=[ui.simulated_badge(kind.simulated)],
        ),
        _totals(query, type_id=type_id),
        ui.card(
            "Model",
            _model(query, type_id=type_id),
            tools=[ui.field("Method", ui.segmented("plan-method", METHODS, method_in(query)))],
        ),
        ui.card(
            "Flights overlaid",
            ui.legend(keys),
            _bands(query, type_id=type_id),
            tools=[ui.field("Variables", variables, 400)],
            note=f"The newest {MAX_BAND_FLIGHTS} flights."
            if summary.flights > MAX_BAND_FLIGHTS
            else None,
        ),
        _findings(query, type_id=type_id),
        ui.card(
            ["Spin prediction at each stall and upset", ui.simulated_badge(kind.simulated)],
            ui.row(
                floor_field(query, "plan-floor"),
                *scale_fields(query, type_id, "plan"),
                _keep(query, type_id=type_id),
            ),
            _spins(query, type_id=type_id),
            note="At the moment when each could have been raised, and if it had gone on into a "
            "spin. A what-if stands where the aircraft was not stalled. Dismissed ones are "
            "left out.",
        ),
    )


PAGE = Page("/plans/<int:type_id>", "Plan", layout, under="/plans")


def _summary(query: Query, type_id: int) -> GroupSummary:
    group = Group(type_id, query.get("plan"))
    kind = get_type(workspace(), type_id)
    for summary in list_groups(workspace(), simulated=kind.simulated):
        if summary.group == group:
            return summary
    raise NotFoundError(f"There are no flights of {kind.name} on {group.plan or 'any plan'}.")


def _variables(query: Query, offered: list[str]) -> list[str]:
    asked = [name for name in query.getlist("variable") if name in offered]
    return (
        list(dict.fromkeys(asked))
        or [name for name in dict.fromkeys((*_FIRST_VARIABLES, *offered)) if name in offered][:4]
    )


@region("plan-totals", REVISION)
def _totals(query: Query, type_id: int) -> ui.Child:
    return fleet_stats(totals(workspace(), _summary(query, type_id).group.filter))


@region("plan-model", REVISION, JOBS_TICK, QUERY)
def _model(query: Query, type_id: int) -> ui.Child:
    return model_panel(_summary(query, type_id), method_in(query))


@region("plan-bands", REVISION, QUERY)
def _bands(query: Query, type_id: int) -> ui.Child:
    group = _summary(query, type_id).group
    names = _variables(query, band_variables(workspace(), group))
    flights = list_flights(workspace(), group.filter, sort="id", limit=MAX_BAND_FLIGHTS)
    grave = [flight.id for flight in flights if flight.severity == "high"]
    figures = FIGURES.get(
        ("bands", sample_keys(workspace(), [flight.id for flight in flights]), grave, names),
        lambda: [
            percentile_band(band, grave) for band in percentile_bands(workspace(), group, names)
        ],
    )
    graphs = (ui.graph(figure, {"band": name}) for name, figure in zip(names, figures, strict=True))
    return ui.columns(*graphs, widths="1fr 1fr")


@region("plan-findings", REVISION, QUERY)
def _findings(query: Query, type_id: int) -> ui.Child:
    summary = _summary(query, type_id)
    group = summary.group
    everything = url(
        "/", fleet="simulated" if summary.type.simulated else None, type=type_id, plan=group.plan
    )
    flights = catalog("plan-flights", list_flights(workspace(), group.filter, limit=_MOST_FLIGHTS))
    note = "Under the variable that each names first. Dismissed findings are left out."
    if summary.flights > MAX_COUNTED_FLIGHTS:
        note += f" Of the newest {MAX_COUNTED_FLIGHTS:,} flights."
    return [
        ui.card("Findings by phase and variable", _by_phase(group, query), note=note),
        ui.card(
            "Flights of most concern",
            flights,
            tools=[ui.link("See all on the Fleet page", everything)],
        ),
    ]


@region("plan-keep", REVISION, QUERY)
def _keep(query: Query, type_id: int) -> ui.Child:
    return keep_button(query, type_id)


@region("plan-spin", REVISION, QUERY)
def _spins(query: Query, type_id: int) -> ui.Child:
    return plan_events(_summary(query, type_id).group, query)


def _by_phase(group: Group, query: Query) -> ui.Child:
    method = method_in(query)
    cells: Counter[tuple[str | None, str | None]] = Counter()
    sums: Counter[str | None] = Counter()
    for count in count_findings(workspace(), group, method):
        cells[count.variable, count.phase] += count.findings
        sums[count.variable] += count.findings
    if not cells:
        return ui.callout(_why_none(group, method), tone="unknown")
    phases = [
        p for p in (*PHASES, None) if p not in ("airborne", None) or any(p == at for _, at in cells)
    ]
    most = max(cells.values())

    def shaded(count: int) -> html.Span:
        return html.Span(count or "·", className="count", style={"--share": f"{count / most:.0%}"})

    rows = [
        [
            label(name) if name else "None named",
            *(shaded(cells[name, phase]) for phase in phases),
            f"{total:,}",
        ]
        for name, total in sums.most_common()
    ]
    headers = ["Variable", *((phase or "unknown").capitalize() for phase in phases), "All"]
    numeric = range(1, len(headers))
    first, rest = rows[:_MOST_VARIABLES], rows[_MOST_VARIABLES:]
    more = ui.details(f"{len(rest)} more", ui.table(headers, rest, numeric)) if rest else None
    return ui.stack(ui.table(headers, first, numeric), more)


def _why_none(group: Group, method: Method) -> str:
    analysed = count_analysed(workspace(), group, method)
    if not analysed:
        return f"None of these flights has been analysed with the {METHODS[method].lower()} method."
    return f"No finding stands in the {counted(analysed, 'flight')} analysed with this method."


keep_in_url(variable=Input("plan-variables", "value"), method=Input("plan-method", "value"))
keep_in_url(floor=Input("plan-floor", "value"))
keep_in_url(wingspan=Input("plan-wingspan", "value"))
keep_in_url(model=Input("plan-model-choice", "value"))
run_in_browser(
    """() => {
        const [{prop_id, value}] = dash_clientside.callback_context.triggered;
        const id = prop_id.slice(0, prop_id.lastIndexOf("."));
        const lines = value && document.getElementById(id).querySelector(".js-plotly-plot").data;
        if (lines) forewarn.go(`/flights/${lines[value.points[0].curveNumber].meta}`);
    }""",
    Input({"band": ALL}, "clickData"),
)


@callback(
    Input("type-rename", "n_clicks"),
    Input("type-name", "n_submit"),
    State("type-name", "value"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _rename(_clicks: int, _submits: int, name: str | None, path: dict[str, int]) -> None:
    navigate(f"/plans/{rename_type(workspace(), path['type_id'], name or '').id}")
