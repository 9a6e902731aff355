"""Risk: what goes into the index. Files, the state of the months, exposure and weights."""

from itertools import groupby
from typing import Literal

from dash import dcc, html
from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge

from forewarn.dashboard.actions import action_for, button, form
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.risk_frame import DATA, HOME, register_drop, risk_heading
from forewarn.dashboard.downloads import download
from forewarn.dashboard.page import REVISION, Page, Query, navigate, notify, workspace
from forewarn.dashboard.regions import region
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.index import DEFAULT_WEIGHTS, EVENT_SEVERITIES
from forewarn.engine.risk.months import span_name
from forewarn.engine.risk.readers.contents import MAX_BYTES
from forewarn.service.risk import history, importing
from forewarn.service.risk.importing import RegisterImport, WaitingFile
from forewarn.service.risk.overview import MonthIndex, monthly_index
from forewarn.service.sheets import Sheet, write_sheets

_MOST_UNREAD, _MOST_RUNS = 100, 12
_TONES: dict[str, ui.Tone] = {"complete": "good", "unfinished": "unknown", "missing": "unknown"}
routes = Blueprint("risk_data", __name__, url_prefix=HOME)


def layout(query: Query) -> html.Div:
    return ui.page(
        risk_heading("Data"),
        register_drop(),
        _imports(query),
        ui.columns(_months_card(query), ui.stack(_weights(), _clearing()), widths="3fr 2fr"),
    )


PAGE = Page(DATA, "The register’s data", layout, under=HOME, routes=routes, right="register")


@routes.post("/import")
def _receive() -> dict[str, str]:
    """Gives a sentence, and the page to open next."""
    workspace().actor.require("register")
    request.max_content_length = MAX_BYTES
    try:
        content = request.get_data()
    except RequestEntityTooLarge as error:
        raise ForewarnError(f"The file is over the limit of {MAX_BYTES // 2**20} MiB.") from error
    result = importing.receive(workspace(), request.args["name"], content)
    if isinstance(result, WaitingFile):
        return {"text": f"{result.source} needs some answers.", "to": _mapping(result)}
    return {"text": f"{result.source}: {result.summary}", "to": DATA}


@routes.get("/imports/<int:import_id>/unread.csv")
def _unread(import_id: int) -> Response:
    rows = importing.get_register_import(workspace(), import_id).unread
    sheet = Sheet(
        ["Table", "Line", "Why", "Row"], [(r.table, r.line, r.reason, r.text) for r in rows]
    )
    return download("unread-rows.csv", lambda path: write_sheets(path, {"Unread": sheet}))


@region("register-imports", REVISION)
def _imports(query: Query) -> ui.Child:
    waiting = [
        ui.callout(
            f"{one.source} is not imported yet: it needs some answers.",
            ui.link("Answer them", _mapping(one), as_button=True),
            tone="medium",
        )
        for one in importing.list_waiting(workspace())
    ]
    if not (imports := importing.list_register_imports(workspace())):
        return waiting
    newest, *older = imports
    question = f"Take what {newest.source} brought out of the register again?"
    tools = [
        button("Undo this import", undo, confirm=question, import_id=newest.id),
        html.A("See the index", href=HOME, className="button primary"),
    ]
    earlier = [ui.details(_title(one), *_report(one)) for one in older]
    return [*waiting, ui.card(_title(newest), *_report(newest), *earlier, tools=tools)]


def _title(entry: RegisterImport) -> str:
    return f"{entry.source}, imported by {entry.author} on {entry.imported_at:%Y-%m-%d}"


def _report(entry: RegisterImport) -> list[ui.Child]:
    rows = [(r.table, r.line, r.reason, html.Code(r.text)) for r in entry.unread[:_MOST_UNREAD]]
    every = ui.download("Download them all", f"{HOME}/imports/{entry.id}/unread.csv")
    return [
        ui.callout(entry.summary, every if rows else None, tone="medium" if rows else "good"),
        ui.table(["Not read in", "Line", "Why", "The row"], rows) if rows else None,
        *(html.P(note, className="muted") for note in entry.notes),
    ]


def _mapping(waiting: WaitingFile) -> str:
    return f"{HOME}/mapping/{waiting.id}"


def _months_card(query: Query) -> ui.Child:
    states = {"": "Leave as it is"} | {name: name.capitalize() for name in _TONES}
    status = html.Select(
        [html.Option(text, value=key) for key, text in states.items()], name="status"
    )
    fields = ui.row(
        ui.field("From", ui.entry("first", placeholder="YYYY-MM"), 96),
        ui.field("To", dcc.Input(name="last", placeholder="The same"), 96),
        ui.field("Status", status, 130),
        ui.field("Flights a month", dcc.Input(name="flights", inputMode="numeric"), 104),
        ui.field("Hours a month", dcc.Input(name="hours", inputMode="numeric"), 104),
        button("Save the months", mark),
    )
    note = (
        "A complete month with no events is zero. An unfinished or missing one is not fitted. "
        "Flights or hours turn the index into a rate."
    )
    return ui.card("Months", _months(query), form(fields), note=note)


@region("register-months", REVISION)
def _months(query: Query) -> ui.Child:
    def kind(month: MonthIndex) -> tuple[str, str, str]:
        source = (
            "Simulated" if month.simulated else "A monthly table" if month.from_table else "Events"
        )
        flown = [name for name in ("flights", "hours") if getattr(month, name) is not None]
        return month.status, "" if month.status == "missing" else source, " and ".join(flown)

    runs = [(key, list(run)) for key, run in groupby(monthly_index(workspace()), kind)]
    rows = [
        [
            span_name(run[0].month, run[-1].month),
            ui.badge(status.capitalize(), _TONES[status]),
            source,
            flown.capitalize() or "None",
        ]
        for (status, source, flown), run in reversed(runs)
    ]
    headers = ["Months", "Status", "From", "Exposure"]
    earlier = rows[_MOST_RUNS:]
    more = ui.details("Earlier months", ui.table(headers, earlier))
    return [ui.table(headers, rows[:_MOST_RUNS]) if rows else None, more if earlier else None]


def _weights() -> ui.Child:
    weights = history.get_weights(workspace())
    fields = [
        ui.field(name.capitalize(), ui.entry(name.replace(" ", "_"), value=f"{weight:g}"), 100)
        for name, weight in zip(EVENT_SEVERITIES, weights, strict=True)
    ]
    note = (
        "The index adds up a month’s events with these weights. The defaults, 1, 3, 10 and 30, are "
        "ours, and not CAAC’s or any other regulator’s."
    )
    reset = button("Back to the defaults", reset_weights, look="quiet")
    saving = form(ui.row(*fields), ui.row(button("Save the weights", save_weights, shown=weights)))
    return ui.card("Weights", saving, note=note, tools=[reset])


def _clearing() -> ui.Child:
    question = "Delete every event, month and saved mapping of the register? That cannot be undone."
    return ui.row(button("Empty the register", clear, look="danger", confirm=question))


def _number(text: str, what: str) -> float | None:
    """Typed with a decimal point and no thousands separator, so that 1,200 is never misread."""
    try:
        return float(text) if text.strip() else None
    except ValueError as error:
        raise ForewarnError(f"Write the {what} as a plain number, like 1200 or 2.5.") from error


@action_for("register")
def mark(
    first: str,
    last: str,
    status: Literal["", "complete", "unfinished", "missing"],
    flights: str,
    hours: str,
) -> None:
    flown = {"flights": _number(flights, "flights"), "hours": _number(hours, "hours")}
    history.mark_months(workspace(), first, last.strip() or None, status=status or None, **flown)
    notify("The months are saved.")


@action_for("register")
def save_weights(
    incident: str, serious_incident: str, accident: str, fatal_accident: str, shown: list[float]
) -> None:
    texts = (incident, serious_incident, accident, fatal_accident)
    history.set_weights(workspace(), [_number(text, "weights") or 0 for text in texts], shown)
    notify("The weights are saved.")
    navigate()


@action_for("register")
def reset_weights() -> None:
    history.set_weights(workspace(), DEFAULT_WEIGHTS)
    navigate()


@action_for("register")
def undo(import_id: int) -> None:
    importing.undo_import(workspace(), import_id)


@action_for("register")
def clear() -> None:
    importing.clear_register(workspace())
