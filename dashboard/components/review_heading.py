"""What heads the Review pages, and the queue's filters."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dash import html

from forewarn.dashboard.components import native, ui
from forewarn.dashboard.components.fleet_filters import filter_in, fleets_held
from forewarn.dashboard.page import Query, may, url, workspace
from forewarn.dashboard.wording import KINDS, VERDICTS
from forewarn.service.corrective_actions import count_open_actions
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import list_groups
from forewarn.service.precision import rules_found

_SEVERITIES = {"high": "High", "medium": "Medium or high"}
_TABS = {"Queue": "/review", "Actions": "/review/actions", "Precision": "/review/precision"}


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


def queue_filters(query: Query) -> list[html.Label]:
    """What is chosen stays on offer, to explain an empty queue."""
    where = queue_filter(query)
    groups = list_groups(workspace(), simulated=where.simulated)
    types = {where.type_id: "A type that is gone"} if where.type_id else {}
    plans = sorted(filter(None, {where.plan, *(summary.group.plan for summary in groups)}))
    rules = ({where.rule: where.rule} if where.rule else {}) | rules_found(workspace())
    findings = KINDS | {rule: f"Rule: {name}" for rule, name in rules.items() if rule not in KINDS}
    selects: dict[str, tuple[Mapping[Any, str], object]] = {
        "severity": (_SEVERITIES, where.severity),
        "finding": (findings, where.kind or where.rule),
        "type": (types | {g.type.id: g.type.name for g in groups}, where.type_id),
        "plan": ({plan: plan for plan in plans}, where.plan),
    }
    controls: dict[str, ui.Child] = {
        name.capitalize(): native.select(name, options, value, empty="All")
        for name, (options, value) in selects.items()
    }
    controls |= {
        "Flight or aircraft": native.entry("search", "search", where.search),
        "Flown from": native.entry("since", "date", where.since),
        "Flown until": native.entry("until", "date", where.until),
        "Verdict": native.select("verdict", VERDICTS, where.verdict, empty="None yet"),
    }
    return [ui.field(*control) for control in controls.items()]
