"""Asks what a register's columns and wordings mean."""

from typing import Any

from dash import ALL, Input, Output, State, callback, html, no_update

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.mapping_screen import (
    HEADERS,
    column_cells,
    discard_question,
    mapping_screen,
    unlabelled,
)
from forewarn.dashboard.components.risk_frame import DATA, HOME
from forewarn.dashboard.page import PATH, Page, Query, navigate, notify, workspace
from forewarn.dashboard.wording import sentence
from forewarn.engine.readers.mapping import DAY_FIRST, MONTH_FIRST, YEAR_FIRST
from forewarn.engine.risk.readers.mapping import MEANINGS, MOST_WORDINGS, TARGETS, Answers, Question
from forewarn.engine.risk.readers.wordings import meaning_of
from forewarn.service.risk.importing import answer, discard_waiting, get_question
from forewarn.service.risk.overlaps import Overlap

_HOLDS = {"part": "register-holds", "column": ALL}
_MEANS = {"part": "register-means", "column": ALL, "value": ALL}
_ORDERS = {
    DAY_FIRST: "Day first: 31/01/2024",
    MONTH_FIRST: "Month first: 01/31/2024",
    YEAR_FIRST: "Year first: 24-01-31",
}


def layout(query: Query, waiting_id: int) -> html.Div:
    question = get_question(workspace(), waiting_id)
    confirm = discard_question(question.source)
    dropping = button(
        "Discard the file", discard, look="danger", confirm=confirm, waiting_id=waiting_id
    )
    if not question.columns:
        return _overlap(question, waiting_id, dropping)
    rows = [
        column_cells(
            column.name,
            "",
            column.doubt,
            column.samples,
            ui.select(_HOLDS | {"column": at}, TARGETS, column.target, placeholder="Leave out"),
        )
        for at, column in enumerate(question.columns)
    ]
    order = ui.select(
        "register-order", _ORDERS, question.answers.date_order, placeholder="As the dates show"
    )
    targets = [column.target for column in question.columns]
    beside_a_column = {column.doubt for column in question.columns}
    return mapping_screen(
        question.source,
        "Forewarn does not guess a date or a severity. Your answers are saved, and read every "
        "later file with these columns.",
        dropping,
        [sentence(doubt) for doubt in question.doubts if doubt not in beside_a_column],
        ui.card(None, ui.table(HEADERS, rows)),
        html.Div(_wordings(question, targets, {}), id="register-wordings"),
        saving=ui.row(
            ui.field("How dates are written", order, 250),
            html.Button("Save and import", id="register-save", className="button primary"),
        ),
    )


PAGE = Page(f"{HOME}/mapping/<int:waiting_id>", "Map columns", layout, under=HOME, right="register")


@action_for("register")
def discard(waiting_id: int) -> None:
    discard_waiting(workspace(), waiting_id)
    navigate(DATA)


@action_for("register")
def settle(waiting_id: int, overlap: Overlap) -> None:
    if isinstance(answer(workspace(), waiting_id, Answers(), overlap), Question):
        navigate()
    else:
        navigate(DATA)


def _overlap(question: Question, waiting_id: int, dropping: ui.Child) -> html.Div:
    def choice(title: str, overlap: Overlap, meaning: str) -> ui.Child:
        settling = button(overlap.capitalize(), settle, waiting_id=waiting_id, overlap=overlap)
        return ui.card(title, html.P(meaning), ui.row(settling))

    replacing = (
        "The events that were typed in take its date, category, severity and description."
        if question.about_typed
        else "The earlier list's events are updated from it. Those that it lacks are taken out."
    )
    earlier = "events that were typed in" if question.about_typed else "an earlier list"
    return ui.page(
        ui.heading(
            f"Does {question.source} replace {earlier}?",
            dropping,
            note="Either answer can be undone.",
        ),
        ui.callout(f"{sentence(question.doubts[0])}.", tone="medium"),
        ui.columns(
            choice("It is the newer version", "replace", replacing),
            choice("Both count", "add", "Its events are added, and none is taken out."),
        ),
    )


def _wordings(
    question: Question, targets: list[str | None], chosen: dict[tuple[int, int], str]
) -> ui.Child:
    cards = []
    for at, (column, target) in enumerate(zip(question.columns, targets, strict=True)):
        if target not in MEANINGS:
            continue
        names = {name: name.capitalize() for name in MEANINGS[target]}
        given, rows = question.answers.wordings.get(target, {}), []
        for place, (text, count) in enumerate(column.values.items()):
            meaning = chosen.get((at, place)) or given.get(text) or meaning_of(target, text)
            id = _MEANS | {"column": at, "value": place}
            select = ui.select(
                id, names, meaning if meaning in names else None, placeholder="Choose"
            )
            rows.append([text, f"{count:,}", unlabelled(f"{text} means", select, 200)])
        crowded = ui.muted(f"It is empty, or has over {MOST_WORDINGS} different values.")
        table = ui.table(["Wording", "Rows", "Means"], rows, numeric=[1]) if rows else crowded
        cards.append(ui.card(f"The {target} in “{column.name}”", table))
    return ui.columns(*cards) if cards else None


def _chosen(ids: list[dict[str, Any]], meanings: list[str | None]) -> dict[tuple[int, int], str]:
    pairs = zip(ids, meanings, strict=True)
    return {(id["column"], id["value"]): meaning for id, meaning in pairs if meaning}


@callback(
    Output("register-wordings", "children"),
    Input(_HOLDS, "value"),
    State(_MEANS, "id"),
    State(_MEANS, "value"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _offer_wordings(
    targets: list[str | None],
    ids: list[dict[str, Any]],
    meanings: list[str | None],
    path: dict[str, int],
) -> ui.Child:
    if not targets:  # the screen was left
        return no_update
    return _wordings(get_question(workspace(), path["waiting_id"]), targets, _chosen(ids, meanings))


@callback(
    Input("register-save", "n_clicks"),
    State(_HOLDS, "value"),
    State(_MEANS, "id"),
    State(_MEANS, "value"),
    State("register-order", "value"),
    State(PATH, "data"),
    prevent_initial_call=True,
)
def _save(
    _clicks: int,
    targets: list[str | None],
    ids: list[dict[str, Any]],
    meanings: list[str | None],
    order: str | None,
    path: dict[str, int],
) -> None:
    columns = get_question(workspace(), path["waiting_id"]).columns
    wordings: dict[str, dict[str, str]] = {}
    for (at, place), meaning in _chosen(ids, meanings).items():
        wordings.setdefault(targets[at] or "", {})[list(columns[at].values)[place]] = meaning
    held = {column.name: target or "" for column, target in zip(columns, targets, strict=True)}
    answers = Answers(columns=held, wordings=wordings, date_order=order)
    result = answer(workspace(), path["waiting_id"], answers)
    if isinstance(result, Question):
        if result.columns:
            notify(sentence(f"still open in {result.source}: {'; '.join(result.doubts)}"), "error")
        navigate()
    else:
        navigate(DATA)
