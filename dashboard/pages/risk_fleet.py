"""Risk: the fleet's own confirmed findings, beside what still awaits review."""

import re
from functools import partial
from typing import Any

from dash import Input, State, callback, html

from forewarn.dashboard.components import risk_parts as parts
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.risk_frame import HOME, clicked_month, month_in, risk_heading
from forewarn.dashboard.figures.risk import fleet_figure
from forewarn.dashboard.page import (
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    may,
    navigate,
    query_of,
    row_id,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.engine.risk.matrix import CATEGORIES
from forewarn.engine.risk.months import days_in, month_name
from forewarn.engine.risk.summary import figure_text
from forewarn.service.risk.fleet_findings import (
    FEWEST_FLIGHTS,
    MOST_LISTED,
    FleetTrend,
    confirmed_findings,
    fleet_trend,
)
from forewarn.service.risk.fleet_sums import UNDATED
from forewarn.service.views import counted

_PATH, _BEHIND = f"{HOME}/fleet", f"{HOME}/fleet/findings"
_KEYS = {
    "risk-confirmed": "Confirmed",
    "risk-unreviewed": "Unreviewed",
    "risk-change": "Change of model or rules",
}
_MARGIN_S = 60


def layout(query: Query) -> html.Div:
    trend = _trend(query)
    if not trend.types:
        advice = "Import flights and review their findings. The confirmed ones are counted here."
        return ui.page(
            risk_heading("Fleet findings"), ui.card(None, ui.empty("No flights yet", advice))
        )
    names = {name: name.capitalize() for name in CATEGORIES}
    types = ui.select("risk-type", trend.types, query.get("type", type=row_id), placeholder="All")
    categories = ui.select("risk-category", names, _category(query), placeholder="All")
    return ui.page(
        risk_heading("Fleet findings"),
        ui.row(ui.field("Type", types, 280), ui.field("Category", categories, 220)),
        _fleet(query),
    )


def findings_layout(query: Query) -> html.Div:
    month = UNDATED if query.get("month") == UNDATED else month_in(query, "month")
    cell = query["cell"] if re.fullmatch("[1-5][A-E]", query.get("cell", "")) else None
    type_id, category = query.get("type", type=row_id), _category(query)
    found = confirmed_findings(workspace(), type_id, category, month, cell)
    rows = [
        [
            ui.link(
                one.flight.source,
                url(
                    f"/flights/{one.flight.id}",
                    annotation=one.annotation_id,
                    pane="annotate",
                    **{
                        "from": max(round(one.start_s) - _MARGIN_S, 0),
                        "to": round(one.end_s) + _MARGIN_S,
                    },
                ),
            ),
            one.flight.flown or "Undated",
            one.category.capitalize(),
            f"{one.likelihood or '–'}{one.severity or '–'}",
            one.summary,
        ]
        for one in found
    ]
    dated = month if month != UNDATED else None
    chosen = [dated and month_name(dated), category, cell and f"cell {cell}"]
    days = {"since": f"{dated}-01", "until": f"{dated}-{days_in(dated)}"} if dated else {}
    simulated = _trend(query).simulated
    queue = url("/review", type=type_id, fleet="simulated" if simulated else None, **days)
    table = ui.table(["Flight", "Flown", "Category", "Matrix", "Finding"], rows)
    return ui.page(
        risk_heading("Fleet findings", simulated=simulated),
        ui.card(
            " · ".join(filter(None, ["Confirmed findings", *chosen])),
            table if rows else ui.muted("None has been confirmed."),
            tools=[ui.link("Review the unreviewed ones", queue, as_button=True)],
            note=f"The gravest {MOST_LISTED}." if len(rows) == MOST_LISTED else None,
        ),
    )


PAGE = Page(_PATH, "Fleet findings", layout, under=HOME, right="aggregates")
FINDINGS = Page(_BEHIND, "Confirmed findings", findings_layout, under=HOME)

keep_in_url(type=Input("risk-type", "value"), category=Input("risk-category", "value"))


@region("risk-fleet", QUERY, REVISION)
def _fleet(query: Query) -> ui.Child:
    trend = _trend(query)
    if not trend.months:
        return _notices(trend) or ui.callout("This type has no flights.", tone="unknown")

    def link(name: str) -> parts.Link:
        return partial(_behind, query, name) if may("flights") else None

    unrated = f"Not yet rated, and so not in it: {trend.unrated:,}." if trend.unrated else ""
    matrix = ui.card(
        "Risk matrix",
        *parts.matrix(trend.matrix, link("cell")),
        note=f"By the severity and likelihood given in review. {unrated}",
    )
    months = [month for month in reversed(trend.months) if month.flights or month.not_analysed]
    return [
        *_notices(trend),
        _totals(trend),
        _chart(trend, _category(query)),
        ui.columns(_categories(trend, link("category")), matrix),
        ui.card("By month", parts.fleet_table(months, link("month"))),
    ]


@callback(Input("risk-fleet-chart", "clickData"), State(QUERY, "data"), prevent_initial_call=True)
def _open_month(click: dict[str, Any] | None, query: str) -> None:
    if (month := clicked_month(click)) and may("flights"):
        navigate(_behind(query_of(query), "month", month))


def _trend(query: Query) -> FleetTrend:
    return fleet_trend(workspace(), query.get("type", type=row_id), _category(query))


def _category(query: Query) -> str | None:
    return query["category"] if query.get("category") in CATEGORIES else None


def _behind(query: Query, name: str, value: str) -> str:
    return url(_BEHIND, **{"type": query.get("type"), "category": _category(query), name: value})


def _notices(trend: FleetTrend) -> list[ui.Child]:
    withheld = (
        f"Left out for your role: {counted(trend.withheld, 'flight')}, and their findings. A type "
        f"with under {FEWEST_FLIGHTS} analysed flights in a month would point to single flights."
    )
    unknown = f"Not analysed, and so in no rate: {counted(trend.overall.not_analysed, 'flight')}."
    stale = f"Analysed with an older model or rules: {counted(trend.out_of_date, 'flight')}."
    simulated = "These flights are simulated. Their figures say nothing about real flights."
    notices: list[tuple[object, str, ui.Tone]] = [
        (trend.simulated, simulated, "simulated"),
        (trend.withheld, withheld, "unknown"),
        (trend.overall.not_analysed, unknown, "unknown"),
        (trend.out_of_date, stale, "unknown"),
    ]
    return [ui.callout(text, tone=tone) for wanted, text, tone in notices if wanted]


def _chart(trend: FleetTrend, category: str | None) -> ui.Child:
    notes = ["Each episode counts once.", parts.FLOOR_NOTE]
    if category:
        notes.append("Unreviewed episodes have no category yet, so all are shown.")
    last = trend.months[-1]
    undated = ui.callout(
        f"Not in the chart, for want of a sure date: {counted(last.flights, 'flight')}, with "
        f"{last.confirmed:,} confirmed and {last.unreviewed:,} unreviewed.",
        tone="unknown",
    )
    changes = [html.P(f"{month_name(one.month)}: {one.text}") for one in trend.changes]
    title = f"{counted(len(changes), 'change')} of model or rules"
    dated = trend.months[0].month != UNDATED
    return ui.card(
        "Confirmed and unreviewed, per 1,000 flights",
        *([ui.graph(fleet_figure(trend), "risk-fleet-chart"), ui.legend(_KEYS)] if dated else []),
        undated if last.month == UNDATED and last.flights else None,
        ui.details(title, *changes) if changes else None,
        note=" ".join(notes),
    )


def _totals(trend: FleetTrend) -> ui.Child:
    overall = trend.overall
    return ui.stats(
        ui.stat(
            "Confirmed per 1,000 flights",
            figure_text(overall.per_thousand),
            counted(overall.confirmed, "event"),
        ),
        ui.stat(
            "Unreviewed per 1,000 flights",
            figure_text(overall.unreviewed_rate),
            counted(overall.unreviewed, "episode"),
        ),
        ui.stat(
            "Share reviewed", parts.share_text(overall.share_reviewed), "of the episodes found"
        ),
        ui.stat("Flights", f"{overall.flights:,}", "analysed, each counted once"),
    )


def _categories(trend: FleetTrend, link: parts.Link) -> ui.Child:
    counts, flights = trend.overall.categories, trend.overall.flights
    rows = [
        [
            parts.linked(name.capitalize(), link, name),
            f"{counts.get(name, 0):,}",
            figure_text(1000 * counts.get(name, 0) / flights if flights else None),
        ]
        for name in sorted(CATEGORIES, key=lambda name: -counts.get(name, 0))
    ]
    table = ui.table(["Category", "Confirmed", "Per 1,000 flights"], rows, numeric=(1, 2))
    return ui.card("By category", table, note="One that was given no category is “other”.")
