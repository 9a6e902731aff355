"""What heads the Review pages, and the queue's filters."""

from dataclasses import replace
from typing import Any

from dash import Input, dcc, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.fleet_filters import filter_in, fleets_held
from forewarn.dashboard.page import Query, keep_in_url, may, url, workspace
from forewarn.dashboard.wording import KINDS, VERDICTS
from forewarn.service.corrective_actions import count_open_actions
from forewarn.service.fleet import FlightFilter
from forewarn.service.groups import list_groups
from forewarn.service.precision import rules_found

_SEVERITIES = {"high": "High", "medium": "Medium or high"}
_TABS = {"Queue": "/review", "Actions": "/review/actions", "Precision": "/review/precision"}
_CONTROLS = ("severity", "finding", "type", "plan", "search", "verdict")


def queue_filter(query: Query) -> FlightFilter:
    """As the Fleet page reads its address, but `finding` may also name a rule."""
    severity: Any = query.get("severity")
    finding = query.get("finding")
    return replace(
        filter_in(query),
        status=None,
        severity=severity if severity in _SEVERITIES else None,
        rule=None if finding in KINDS else finding,
    )


def review_heading(query: Query, tab: str, note: str, *tools: ui.Child) -> html.Header:
    simulated = bool(filter_in(query).simulated)
    both = all(fleets_held()) and tab != "Actions"
    fleets = {"Real": _TABS[tab], "Simulated": url(_TABS[tab], fleet="simulated")}
    open_actions, overdue = count_open_actions(workspace())
    due = f"{open_actions:,} open{f', {overdue:,} overdue' if overdue else ''}"
    labels = {name: name for name in _TABS} | (
        {"Actions": f"Actions: {due}"} if open_actions else {}
    )
    tabs = {labels[name]: url(path, fleet=query.get("fleet")) for name, path in _TABS.items()}
    return ui.heading(
        "Review",
        ui.tabs(fleets, "Simulated" if simulated else "Real") if both else None,
        ui.tabs(tabs, labels[tab]) if may("flights") else None,
        *tools,
        note=note,
        badges=[ui.simulated_badge(simulated and tab != "Actions")],
    )


def queue_filters(query: Query) -> html.Div:
    """What is chosen stays on offer, to explain an empty queue."""
    where = queue_filter(query)
    groups = list_groups(workspace(), simulated=where.simulated)
    types = {where.type_id: "A type that is gone"} if where.type_id else {}
    plans = sorted(filter(None, {where.plan, *(summary.group.plan for summary in groups)}))
    rules = ({where.rule: where.rule} if where.rule else {}) | rules_found(workspace())
    findings = KINDS | {rule: f"Rule: {name}" for rule, name in rules.items() if rule not in KINDS}
    verdict = None if where.verdict == "unreviewed" else where.verdict
    selects = {
        "severity": (_SEVERITIES, where.severity),
        "finding": (findings, where.kind or where.rule),
        "type": (types | {g.type.id: g.type.name for g in groups}, where.type_id),
        "plan": (plans, where.plan),
    }
    controls: dict[str, ui.Child] = {
        name.capitalize(): ui.select(f"review-{name}", options, value, placeholder="All")
        for name, (options, value) in selects.items()
    }
    controls["Flight"] = dcc.Input(where.search, id="review-search", type="search", debounce=0.25)
    controls["Verdict"] = ui.select("review-verdict", VERDICTS, verdict, placeholder="None yet")
    controls["Flown"] = dcc.DatePickerRange(
        id="review-dates",
        start_date=where.since,
        end_date=where.until,
        display_format="YYYY-MM-DD",
        start_date_placeholder_text="From",
        end_date_placeholder_text="To",
        first_day_of_week=1,
        minimum_nights=0,
        clearable=True,
    )
    return html.Div([ui.field(*control) for control in controls.items()], className="filters")


keep_in_url(
    **{name: Input(f"review-{name}", "value") for name in _CONTROLS},
    since=Input("review-dates", "start_date"),
    until=Input("review-dates", "end_date"),
)
