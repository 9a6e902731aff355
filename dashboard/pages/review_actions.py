"""The corrective actions of every flight: who is to do what, and by when."""

from dash import html

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.components import annotations as shown
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.review_heading import review_heading
from forewarn.dashboard.components.turning import skipped, turns
from forewarn.dashboard.page import REVISION, Page, Query, url, workspace
from forewarn.dashboard.regions import region
from forewarn.service.corrective_actions import ListedAction, edit_action, list_actions

_PATH = "/review/actions"
_PER_PAGE = 50


@action_for("annotate")
def finish(action_id: int, done: bool) -> None:
    edit_action(workspace(), action_id, done=done)


@region("review-actions", REVISION)
def _content(query: Query) -> ui.Child:
    done, offset = "done" in query, skipped(query)
    listed = list_actions(workspace(), done=done, offset=offset, limit=_PER_PAGE + 1)
    pager = turns(_PATH, query, _PER_PAGE, more=len(listed) > _PER_PAGE, done=query.get("done"))
    headers = ["Due", "State", "Action", "Owner", "About", ui.unseen("Change")]
    advice = "Add one to a finding or a marked span, under Annotate on its flight’s page."
    content = (
        ui.table(headers, map(_row, listed[:_PER_PAGE]))
        if listed
        else ui.empty("None is done yet" if done else "No open actions", advice)
    )
    states = ui.tabs({"Open": _PATH, "Done": url(_PATH, done=1)}, "Done" if done else "Open")
    return [
        review_heading(query, "Actions", "Who is to do what about the findings, and by when."),
        ui.card("Corrective actions", content, ui.row(*pager), tools=[states]),
    ]


def _row(listed: ListedAction) -> list[ui.Child]:
    action, annotation, flight = listed.action, listed.annotation, listed.flight
    about = [
        ui.row(
            ui.link(flight.source, shown.address_of(annotation)),
            ui.simulated_badge(flight.simulated),
        ),
        ui.row(ui.muted(shown.title_of(annotation)), shown.region_badge(annotation)),
    ]
    verb = "Reopen" if action.done else "Mark done"
    return [
        str(action.due),
        shown.action_state(action),
        shown.typed(action.text),
        shown.typed(action.owner),
        about,
        button(verb, finish, look="quiet", action_id=action.id, done=not action.done),
    ]


def layout(query: Query) -> html.Div:
    return ui.page(_content(query), wide=True)


PAGE = Page(_PATH, "Corrective actions", layout, under="/review")
