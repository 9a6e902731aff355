"""The aircraft types and their plans: the groups that models are trained on."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import REVISION, Page, Query, url, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import UNKNOWN
from forewarn.service.choice import choice_for
from forewarn.service.fleet import totals
from forewarn.service.groups import GroupSummary, list_groups
from forewarn.service.views import counted

_HEADERS = [
    "Plan",
    "Scored by",
    "Flights",
    "Airborne (h)",
    "With findings",
    "High severity",
    "Not analysed",
]
_BUSIEST_PLANS = 8


@region("plans", REVISION)
def _types(_query: Query) -> ui.Child:
    groups = [g for side in (False, True) for g in list_groups(workspace(), simulated=side)]
    if not groups:
        advice = (
            "Flights are grouped here by aircraft type, and by origin and destination. Import "
            "some first."
        )
        return ui.card(
            None,
            ui.empty("No flights yet", advice, ui.link("Go to the fleet", "/", as_button=True)),
        )
    cards = []
    for kind in dict.fromkeys(summary.type for summary in groups):
        own = [summary for summary in groups if summary.type == kind]
        shown, rest = own[: _BUSIEST_PLANS + 1], own[_BUSIEST_PLANS + 1 :]
        title = [
            ui.link(kind.name, f"/plans/{kind.id}"),
            ui.simulated_badge(kind.simulated),
            ui.badge("Provisional name", hint="The files name no type. Open it to rename it.")
            if kind.provisional
            else None,
        ]
        others = (
            ui.details(counted(len(rest), "more plan"), ui.row(*map(_link, rest))) if rest else None
        )
        cards.append(
            ui.card(title, ui.table(_HEADERS, map(_row, shown), numeric=range(2, 7)), others)
        )
    return cards


def layout(query: Query) -> html.Div:
    note = "Open a type or a plan to compare its flights, and to train and run its model."
    return ui.page(ui.heading("Plans", note=note), _types(query))


PAGE = Page("/plans", "Plans", layout, order=20)


def _link(summary: GroupSummary) -> html.A:
    group = summary.group
    return ui.link(group.plan or "All flights", url(f"/plans/{group.type_id}", plan=group.plan))


def _row(summary: GroupSummary) -> list[ui.Child]:
    sums = totals(workspace(), summary.group.filter)
    model = choice_for(workspace(), summary.group).model
    analysed = sums.flights > sums.not_analysed
    return [
        _link(summary),
        ui.link(f"{model.scope.capitalize()} model, version {model.version}", f"/models/{model.id}")
        if model
        else ui.badge("Rules only", "unknown"),
        f"{summary.flights:,}",
        f"{summary.airborne_hours:,.1f}",
        f"{sums.with_findings:,}" if analysed else UNKNOWN,
        f"{sums.high_severity:,}" if analysed else UNKNOWN,
        f"{sums.not_analysed:,}",
    ]
