"""Risk: the register's events, and the form that adds or corrects one."""

from dataclasses import asdict
from datetime import date
from typing import Any

from dash import Input, Output, State, callback, dcc, html

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.risk_frame import DATA, EVENTS, HOME, month_in, risk_heading
from forewarn.dashboard.components.turning import skipped, turns
from forewarn.dashboard.page import (
    QUERY,
    REVISION,
    Page,
    Query,
    keep_in_url,
    navigate,
    notify,
    query_of,
    row_id,
    url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.index import EVENT_SEVERITIES
from forewarn.engine.risk.matrix import CATEGORIES, LIKELIHOOD_LABELS
from forewarn.engine.risk.months import month_name
from forewarn.engine.risk.summary import figure_text
from forewarn.service.risk import register
from forewarn.service.risk.overview import MonthIndex, monthly_index
from forewarn.service.risk.register import PAGE_SIZE, EventFilter, RegisteredEvent
from forewarn.service.views import counted

_CATEGORIES = {name: name.capitalize() for name in CATEGORIES}
_SEVERITIES = {name: name.capitalize() for name in EVENT_SEVERITIES}
_LIKELIHOODS = {level: f"{level} · {label}" for level, label in LIKELIHOOD_LABELS.items()}
_TONES: dict[str, ui.Tone] = {"incident": "low", "serious incident": "medium"}
_FIELDS = ("day", "category", "severity", "likelihood", "description")


def layout(query: Query) -> html.Div:
    months, where = monthly_index(workspace()), _filter(query)
    names = {month.month: month_name(month.month) for month in reversed(months)}
    controls = {
        "From": ui.select("events-first", names, where.first, placeholder="The first month"),
        "To": ui.select("events-last", names, where.last, placeholder="The last month"),
        "Category": ui.select("events-category", _CATEGORIES, where.category, placeholder="All"),
        "Severity": ui.select("events-severity", _SEVERITIES, where.severity, placeholder="All"),
    }
    event_id = query.get("edit", type=row_id)
    event = register.get_occurrence(workspace(), event_id) if event_id else None
    add = ui.link("Add an event", _address(where, add=1), as_button=True)
    return ui.page(
        risk_heading("Events", add, simulated=any(month.simulated for month in months)),
        _form(event, where) if event or "add" in query else None,
        ui.row(*(ui.field(label, control, 200) for label, control in controls.items())),
        _events(query),
    )


PAGE = Page(EVENTS, "Events of the register", layout, under=HOME, right="register")

keep_in_url(
    **{name: Input(f"events-{name}", "value") for name in ("first", "last", "category", "severity")}
)


@region("risk-events", QUERY, REVISION)
def _events(query: Query) -> ui.Child:
    where, offset = _filter(query), skipped(query)
    found = register.list_occurrences(workspace(), where, offset=offset)
    if offset and not found.events:  # the filter was narrowed on a later page
        found, offset = register.list_occurrences(workspace(), where), 0
    rows = [
        [
            html.Span(f"{event.day or event.month}", className="risk-day"),
            ui.badge(event.severity.capitalize(), _TONES.get(event.severity, "high")),
            event.category.capitalize(),
            event.reference,
            [event.description, event.changed_by and ui.muted(f" Entered by {event.changed_by}")],
            None if event.simulated else ui.link("Edit", _address(where, edit=event.id)),
        ]
        for event in found.events
    ]
    headers = [
        "Date",
        "Severity",
        "Category",
        "Id",
        "Description",
        ui.unseen("Change"),
    ]
    more = offset + len(rows) < found.total
    tools = [
        ui.muted("The latest month first, and in it the gravest.") if len(rows) > 1 else None,
        ui.muted(f"{offset + 1:,} to {offset + len(rows):,}") if found.total > len(rows) else None,
        *turns(EVENTS, query if offset else Query(), PAGE_SIZE, more=more, **asdict(where)),
    ]
    title = counted(found.total, "event") + (f" in cell {where.cell}" if where.cell else "")
    chosen = [
        m
        for m in monthly_index(workspace())
        if (where.first or "") <= m.month <= (where.last or "9")
    ]
    table = ui.table(headers, rows) if rows else None
    return ui.card(title, table, tools=tools, note=_months_note(chosen))


def _months_note(months: list[MonthIndex]) -> ui.Child:
    """So that a month without a list never looks like one without events."""
    if len(months) == 1 and (month := months[0]).status != "missing":
        note = f"{month_name(month.month)} has an index of {figure_text(month.index)}"
        if month.from_table:
            counts = ", ".join(
                f"{name} {figure_text(count)}" for name, count in month.categories.items()
            )
            return f"{note}. It comes from a monthly table, which has no single events: {counts}."
        if month.status == "complete":
            return f"{note}."
        return [
            f"{note} so far. It is unfinished, and not fitted until it is ",
            ui.link("marked as complete", DATA),
            ".",
        ]
    lacking = {
        "with no data": sum(month.status == "missing" for month in months),
        "from a monthly table, which has no single events": sum(m.from_table for m in months),
    }
    return " ".join(f"{counted(n, 'month')} {why}." for why, n in lacking.items() if n) or None


def _filter(query: Query) -> EventFilter:
    return EventFilter(
        month_in(query, "first"),
        month_in(query, "last"),
        query["category"] if query.get("category") in CATEGORIES else None,
        query["severity"] if query.get("severity") in EVENT_SEVERITIES else None,
        query.get("cell"),
    )


def _address(where: EventFilter, **more: object) -> str:
    return url(EVENTS, **asdict(where), **more)


def _form(event: RegisteredEvent | None, where: EventFilter) -> ui.Child:
    hidden = f"Unchanged, in {event.month}" if event and not event.day else "YYYY-MM-DD"
    day = dcc.Input(f"{event.day or ''}" if event else "", id="event-day", placeholder=hidden)
    category = ui.select("event-category", _CATEGORIES, event and event.category)
    severity = ui.select("event-severity", _SEVERITIES, event and event.severity)
    likelihood = ui.select(
        "event-likelihood", _LIKELIHOODS, event and event.likelihood, placeholder="By frequency"
    )
    description = dcc.Input(event.description if event else "", id="event-description")
    question = "Remove this event from the register? No later import brings it back."
    back = _address(where)
    shown = {name: getattr(event, name) for name in _FIELDS} if event else None
    card = ui.card(
        "Correct the event" if event else "Add an event",
        ui.row(
            ui.field("Date", day, 170),
            ui.field("Its category", category, 190),
            ui.field("Its severity", severity, 170),
            ui.field("Likelihood", likelihood, 200),
            ui.field("Description", description, 420),
        ),
        ui.row(
            html.Button("Save the event", id="event-save", className="button primary"),
            ui.link("Cancel", back, as_button=True),
            event and button("Remove", remove, look="danger", confirm=question, event_id=event.id),
        ),
        dcc.Store(id="event-as-drawn", data=shown),
    )
    return html.Div(card, **ui.attributes(data_guarded="yes"))


@callback(
    Input("event-save", "n_clicks"),
    *(State(f"event-{name}", "value") for name in _FIELDS),
    State("event-as-drawn", "data"),
    State(QUERY, "data"),
    prevent_initial_call=True,
    running=[(Output("event-save", "disabled"), True, False)],
)
def _save(
    _clicks: int,
    day: str | None,
    category: str,
    severity: str,
    likelihood: int | None,
    description: str | None,
    shown: dict[str, Any] | None,
    query: str,
) -> None:
    fields: dict[str, Any] = {"category": category, "severity": severity, "likelihood": likelihood}
    fields["description"], event_id = description or "", query_of(query).get("edit", type=row_id)
    if day or not event_id:
        try:
            fields["day"] = date.fromisoformat((day or "").strip())
        except ValueError as error:
            raise ForewarnError("Write the date as YYYY-MM-DD.") from error
    if event_id and shown:
        shown["day"] = shown["day"] and date.fromisoformat(shown["day"])
        event = register.correct_occurrence(workspace(), event_id, shown, **fields)
    else:
        event = register.add_occurrence(workspace(), **fields)
    notify("The event is saved.")
    navigate(url(EVENTS, first=event.month, last=event.month))


@action_for("register")
def remove(event_id: int) -> None:
    month = register.get_occurrence(workspace(), event_id).month
    register.remove_occurrence(workspace(), event_id)
    navigate(url(EVENTS, first=month, last=month))
