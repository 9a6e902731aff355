"""The Fleet page's filters: their controls, and what the address means by them."""

import json
from datetime import date
from typing import Any

from dash import Input, dcc, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import (
    Query,
    row_id,
    run_in_browser,
    workspace,
)
from forewarn.dashboard.wording import KINDS, VERDICTS
from forewarn.service.fleet import has_flights, list_aircraft, list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import list_groups

_FINDINGS = {"high": "High severity", "medium": "Medium or high", "low": "Any finding"}
_VERDICTS = {"unreviewed": "Awaiting a verdict", **VERDICTS}
CHOICES = ("type", "plan", "aircraft")


def fleets_held() -> list[bool]:
    """Whether there are real flights, and whether there are simulated ones."""
    return [has_flights(workspace(), simulated=side) for side in (False, True)]


def filter_in(query: Query) -> FlightFilter:
    real, simulated = fleets_held()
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


def filter_choices(where: FlightFilter) -> list[dict[Any, str]]:
    """For each of `CHOICES`. What is chosen stays on offer, to explain an empty list."""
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


def filter_bar(query: Query) -> html.Div:
    where = filter_in(query)
    types, plans, aircraft = filter_choices(where)
    findings = {**_FINDINGS, **KINDS, "not_analysed": "Not analysed"}
    newest = list_flights(workspace(), where, sort="flown_at", limit=1)
    dates = dcc.DatePickerRange(
        initial_visible_month=f"{newest[0].month}-01" if newest and newest[0].month else None,
        id="fleet-dates",
        start_date=_day(where.since),
        end_date=_day(where.until),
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
        placeholder="File, plan, aircraft" if workspace().actor.knows() else "Alias, plan",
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


def _day(when: date | None) -> str | None:
    return when.strftime("%Y-%m-%d") if when else None


_CONTROLS = {
    **{
        name: Input(f"fleet-{name}", "value") for name in (*CHOICES, "search", "finding", "verdict")
    },
    "since": Input("fleet-dates", "start_date"),
    "until": Input("fleet-dates", "end_date"),
}
# Another filter starts from its first page.
run_in_browser(
    f"(...values) => forewarn.remember({json.dumps([*_CONTROLS, 'page'])}, values)",
    *_CONTROLS.values(),
)
