"""Asks what an unclear table's columns mean, and saves the answer as a profile."""

from pathlib import Path

from dash import ALL, MATCH, Input, Output, State, callback, dcc, html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.mapping_screen import (
    HEADERS,
    column_cells,
    discard_question,
    mapping_screen,
    unlabelled,
)
from forewarn.dashboard.page import PATH, Page, Query, navigate, notify, url, workspace
from forewarn.dashboard.wording import label
from forewarn.engine.readers.mapping import DATE, TARGETS, TIME, Choice, ColumnPreview, unit_choices
from forewarn.service.groups import clean_name
from forewarn.service.jobs import submit
from forewarn.service.mapping import discard_pending, get_pending, save_profile
from forewarn.service.tasks import ImportTask
from forewarn.service.views import counted

_TARGETS = {name: label(name) for name in TARGETS} | {TIME: "Time", DATE: "Date"}
_MOST_UNRECOGNISED = 60


def layout(query: Query, pending_id: int) -> html.Div:
    pending = get_pending(workspace(), pending_id)
    preview = pending.preview
    ordered = sorted(
        enumerate(preview.columns), key=lambda c: (not c[1].doubt, not c[1].suggestion)
    )
    known = sum(bool(column.doubt or column.suggestion) for column in preview.columns)
    shown = ordered if "all" in query else ordered[: known + _MOST_UNRECOGNISED]
    more = ui.link(
        f"Show all {counted(len(ordered), 'column')}", url(f"/mapping/{pending_id}", all=1)
    )
    doubts = {column.doubt for column in preview.columns if column.doubt}
    general = [
        question for question in preview.questions if not any(doubt in question for doubt in doubts)
    ]
    saving = ui.row(
        ui.field("Profile name", dcc.Input(Path(pending.source).stem, id="profile-name"), 280),
        ui.field(
            "Rows a second, if no column is the time",
            dcc.Input(id="profile-rate", type="number", min=0),
            250,
        ),
        html.Button("Save and import", id="profile-save", className="button primary"),
    )
    confirm = discard_question(pending.source)
    table = ui.table([*HEADERS, "In"], [_row(*one) for one in shown])
    return mapping_screen(
        pending.source,
        "Forewarn does not guess a unit. Your answers are saved as a profile, which reads every "
        "later file of this shape.",
        button("Discard the file", discard, look="danger", confirm=confirm, pending_id=pending_id),
        general,
        ui.card(None, table, more if len(shown) < len(ordered) else None),
        saving=saving,
    )


PAGE = Page("/mapping/<int:pending_id>", "Map columns", layout, under="/imports", right="curate")


@action
def discard(pending_id: int) -> None:
    discard_pending(workspace(), pending_id)
    navigate("/imports")


def _row(number: int, column: ColumnPreview) -> list[ui.Child]:
    suggestion = column.suggestion
    variable = suggestion.variable if suggestion else None
    unit = suggestion.unit if suggestion and suggestion.unit else None
    units = dict.fromkeys(filter(None, [*(unit_choices(variable) if variable else ()), unit]))
    holds = ui.select(
        {"part": "holds", "column": number},
        _TARGETS,
        variable,
        placeholder="Keep under its own name",
    )
    measured_in = ui.select(
        {"part": "unit", "column": number}, list(units), unit, placeholder="Unit"
    )
    measured_in.disabled = not units  # type: ignore[attr-defined]
    return [
        *column_cells(column.name, column.stated_unit, column.doubt, column.samples, holds),
        unlabelled(f"Unit of {column.name}", measured_in, 140),
    ]


@callback(
    Output({"part": "unit", "column": MATCH}, "options"),
    Output({"part": "unit", "column": MATCH}, "value"),
    Output({"part": "unit", "column": MATCH}, "disabled"),
    Input({"part": "holds", "column": MATCH}, "value"),
    prevent_initial_call=True,
)
def _offer_units(variable: str | None) -> tuple[list[str], str | None, bool]:
    """Where there is a choice, it is left to the user."""
    units = list(filter(None, unit_choices(variable))) if variable else []
    return units, units[0] if len(units) == 1 else None, not units


@callback(
    Input("profile-save", "n_clicks"),
    State({"part": "holds", "column": ALL}, "id"),
    State({"part": "holds", "column": ALL}, "value"),
    State({"part": "unit", "column": ALL}, "value"),
    State("profile-name", "value"),
    State("profile-rate", "value"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _save(
    _clicks: int,
    ids: list[dict[str, int]],
    variables: list[str | None],
    units: list[str | None],
    name: str | None,
    rate_hz: float | None,
    path: dict[str, int],
) -> None:
    preview = get_pending(workspace(), path["pending_id"]).preview
    columns = {
        preview.columns[id["column"]].name: Choice(variable=variable, unit=unit or "")
        for id, variable, unit in zip(ids, variables, units, strict=True)
        if variable
    }
    save_profile(workspace(), preview.profile(clean_name(name or ""), columns, rate_hz))
    submit(workspace(), ImportTask(pending=True))
    notify("The profile is saved, and the files that were waiting for it are being imported.")
    navigate("/")
