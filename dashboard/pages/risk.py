"""Risk: the level and its direction, the forecast, what drives it, and the matrix."""

from functools import partial

from dash import Input, html
from flask import Blueprint, Response, request

from forewarn.dashboard.components import risk_parts as parts
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.risk_frame import (
    DATA,
    EVENTS,
    HOME,
    exposure_in,
    fitting,
    open_events_on_click,
    register_drop,
    risk_heading,
    simulated_notice,
)
from forewarn.dashboard.downloads import download
from forewarn.dashboard.figures.risk import index_figure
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
from forewarn.engine.risk.forecast import Forecast
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import month_name
from forewarn.service.risk.forecasting import stored_outlook
from forewarn.service.risk.overview import Overview, Standing, risk_overview
from forewarn.service.tasks import ForecastTask

_SPANS = {"3": "3 years", "5": "5 years", "all": "All"}
_REPORTS_OFFERED = 3
routes = Blueprint("risk", __name__, url_prefix=HOME)


def layout(query: Query) -> html.Div:
    return ui.page(_index(query))


PAGE = Page(HOME, "Risk", layout, order=35, routes=routes, right="aggregates")

keep_in_url(
    per=Input("risk-per", "value"),
    years=Input("risk-years", "value"),
    of=Input("risk-forecast-of", "value"),
)
open_events_on_click("risk-chart")


@region("risk-index", QUERY, REVISION, JOBS_TICK)
def _index(query: Query) -> ui.Child:
    overview = risk_overview(workspace(), exposure_in(query))
    if not overview.history.months:
        return _nothing_yet()
    stored = stored_outlook(workspace(), overview.exposure)
    forecast = stored.outlook.forecast if stored.outlook else None
    if stored.digest and not forecast:
        pending = fitting(ForecastTask(stored.digest))
    else:
        pending = stored.too_short and ui.callout(stored.too_short, tone="unknown")
    standing = overview.standing
    return [
        risk_heading("Index", _exports(overview), simulated=overview.simulated),
        simulated_notice(overview.simulated),
        parts.headline(overview, standing) if standing else _none_complete(),
        standing and parts.key_figures(overview, standing, forecast),
        _chart(query, overview, forecast, pending),
        ui.columns(_drivers(standing, forecast), _matrix(overview)),
        _forecast(query, forecast),
    ]


def _chart(
    query: Query, overview: Overview, forecast: Forecast | None, pending: ui.Child
) -> ui.Child:
    years = query["years"] if query.get("years") in _SPANS else "5"
    figure = index_figure(overview, forecast, None if years == "all" else 12 * int(years))
    bases = {"": "Index"} | {name: f"Per 1,000 {name}" for name in overview.exposures}
    tools = [
        html.Div(ui.segmented("risk-per", bases, overview.exposure or ""), hidden=len(bases) < 2),
        ui.segmented("risk-years", _SPANS, years),
    ]
    change = [" ", ui.link("Change the weights", DATA), ". Click a month for its events."]
    return ui.card(
        f"The {overview.subject} and its forecast",
        pending,
        ui.graph(figure, "risk-chart"),
        ui.legend(parts.INDEX_KEYS),
        parts.reporting_notice(overview),
        tools=tools,
        note=[parts.weights_note(overview), *(change if may("register") else [])],
    )


def _drivers(standing: Standing | None, forecast: Forecast | None) -> ui.Child:
    if not standing:
        return ui.card("What drives it", ui.muted("That takes a complete month."))
    first, last = standing.recent

    def link(category: str) -> str:
        return url(EVENTS, first=first, last=last, category=category)

    table = parts.drivers_table(standing, forecast, link if may("register") else None)
    return ui.card("What drives it", table, note=parts.drivers_note(standing))


def _matrix(overview: Overview) -> ui.Child:
    if not overview.matrix_months:
        advice = "A monthly table has no severities. Import a list of events to fill the matrix."
        return ui.card("Risk matrix", *parts.matrix({}), note=advice)
    first, last = overview.matrix_months

    def link(cell: str) -> str:
        return url(EVENTS, first=first, last=last, cell=cell)

    return ui.card(
        "Risk matrix",
        *parts.matrix(overview.matrix, link if may("register") else None),
        ui.details("How events are placed", ui.muted(parts.MATRIX_NOTE)),
        note=parts.matrix_span(overview, first, last),
    )


def _forecast(query: Query, forecast: Forecast | None) -> ui.Child:
    """Hidden without a forecast, since the address follows all the controls or none."""
    chosen = query["of"] if query.get("of") in CATEGORIES else ""
    choices = {"": "Total"} | {name: name.capitalize() for name in CATEGORIES}
    card = ui.card(
        "The next twelve months",
        forecast and parts.forecast_table(forecast, chosen),
        tools=[ui.segmented("risk-forecast-of", choices, chosen)],
        note=forecast
        and [
            forecast.method,
            " ",
            ui.link("See the back-test", url(f"{HOME}/backtest", per=query.get("per"))),
        ],
    )
    return html.Div(card, hidden=forecast is None)


def _exports(overview: Overview) -> ui.Child:
    history = overview.history
    months = [month for month, done in zip(history.months, history.complete, strict=True) if done]
    reports = [
        ui.download(
            f"Printable report: {month_name(month)}",
            url(f"{HOME}/report.html", month=month, per=overview.exposure),
        )
        for month in reversed(months[-_REPORTS_OFFERED:])
    ]
    workbook = url(f"{HOME}/report.xlsx", per=overview.exposure)
    return ui.menu("Export", *reports, ui.download("Excel workbook", workbook))


def _none_complete() -> ui.Child:
    text = "No month is complete yet, so there is no level to read. Mark the months that are."
    mark = ui.link("Mark months", DATA, as_button=True) if may("register") else None
    return ui.callout(text, mark, tone="unknown")


def _nothing_yet() -> ui.Child:
    advice = (
        "The index and its forecast come from your occurrence register. The fleet’s own confirmed "
        "findings have a tab of their own."
    )
    by_hand = ui.link("Add one event", url(EVENTS, add=1), as_button=True)
    nothing = ui.empty("No occurrences yet", advice, by_hand if may("register") else None)
    return [risk_heading("Index"), register_drop(), ui.card(None, nothing)]


@routes.get("/report.<any(html, xlsx):suffix>")
def _report(suffix: str) -> Response:
    from forewarn.dashboard.risk_report import write_report  # the first page should not wait for it

    month = request.args.get("month")
    write = partial(write_report, workspace(), month=month, exposure=exposure_in(request.args))
    overview = risk_overview(workspace(), until=month)
    name = "-".join(
        filter(
            None,
            ["risk", "simulated" if overview.simulated else None, overview.history.last_complete],
        )
    )
    return download(f"{name}.{suffix}", write)
