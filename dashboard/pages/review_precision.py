"""How often each model and rule was right, going by the verdicts."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.fleet_filters import filter_in
from forewarn.dashboard.components.review_heading import review_heading
from forewarn.dashboard.page import REVISION, Page, Query, may, url, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import KINDS, UNKNOWN, VERDICTS, percent
from forewarn.service.precision import MEANING, Precision, measure_precision


@region("review-precision", REVISION)
def _content(query: Query) -> ui.Child:
    measured = measure_precision(workspace(), simulated=filter_in(query).simulated)
    return [
        review_heading(query, "Precision", "How often each model and rule was right."),
        ui.callout(MEANING, tone="neutral"),
        _card("Model", measured.models, query),
        _card("Rule", measured.rules, query),
    ]


def _card(noun: str, measured: list[Precision], query: Query) -> html.Section:
    headers = [noun, *VERDICTS.values(), "Precision", "95% interval", "0 to 100%"]
    table = ui.table(headers, (_row(one, query) for one in measured), range(1, len(headers) - 1))
    nothing = ui.empty("Not measured yet", f"No finding of a {noun.lower()} has a verdict.")
    return ui.card(f"By {noun.lower()}", table if measured else nothing)


def _row(one: Precision, query: Query) -> list[ui.Child]:
    def count(verdict: str) -> ui.Child:
        text = f"{one.verdicts.get(verdict, 0):,}"
        if not (one.rule and verdict in one.verdicts and may("flights")):
            return text
        return ui.link(
            text, url("/review", finding=one.rule, verdict=verdict, fleet=query.get("fleet"))
        )

    name: ui.Child = one.label
    if one.model_id:
        name = [ui.link(name, f"/models/{one.model_id}") if may("flights") else name]
        name.append(html.Div(f"{KINDS[one.kind]}s", className="muted"))
    figures: list[ui.Child] = [UNKNOWN, UNKNOWN, None]
    if estimate := one.precision:
        figures = [
            html.Strong(percent(estimate.value)),
            f"{percent(estimate.lower)} to {percent(estimate.upper)}",
            ui.interval(estimate.lower, estimate.value, estimate.upper),
        ]
    return [name, *map(count, VERDICTS), *figures]


def layout(query: Query) -> html.Div:
    return ui.page(_content(query), wide=True)


PAGE = Page("/review/precision", "Precision", layout, under="/review", right="aggregates")
