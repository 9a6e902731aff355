"""The second step of deleting flights that people have annotated."""

from dash import html

from forewarn.dashboard.actions import action, button, form
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.report_links import sheet_links
from forewarn.dashboard.page import Page, Query, navigate, notify, row_id, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.service.editing import count_annotations, delete_flights, newest_change
from forewarn.service.fleet import get_summaries
from forewarn.service.views import counted

_WORD = "delete"
_LISTED = 20


@action
def delete_annotated(flight_ids: list[int] | None, word: str, seen: int) -> None:
    """With no ids, the demo fleet."""
    if word.strip().casefold() != _WORD:
        raise ForewarnError(f"Nothing was deleted. Type “{_WORD}” to go ahead.")
    if flight_ids is None:
        from forewarn.service.demo import remove_demo  # brings the simulator along

        remove_demo(workspace(), with_annotations=True, seen=seen)
    else:
        delete_flights(workspace(), flight_ids, with_annotations=True, seen=seen)
    notify(
        f"Deleted {'the demo fleet' if flight_ids is None else counted(len(flight_ids), 'flight')}."
    )
    navigate("/")


def layout(query: Query) -> html.Div:
    ids = None if "demo" in query else query.getlist("flight", type=row_id)
    doomed = (
        "the demo fleet" if ids is None else counted(len(get_summaries(workspace(), ids)), "flight")
    )
    seen = newest_change(workspace())  # first, so that it covers nothing that is not counted
    counts = count_annotations(workspace(), ids)
    flights = get_summaries(workspace(), list(counts)[:_LISTED])
    rows = [
        [ui.link(one.source, f"/flights/{one.id}/annotations"), counts[one.id]] for one in flights
    ]
    more = len(counts) - len(flights)
    warning = [
        html.Strong(f"{counted(sum(counts.values()), 'annotation')} would be lost for good, "),
        "with the verdicts, comments, corrective actions and history. Importing the files again "
        "does not bring them back, and the risk index will no longer count them.",
    ]
    of = {"flight": str(flights[0].id)} if len(counts) == 1 else {}
    copy = Query(of | ({"fleet": "simulated"} if any(one.simulated for one in flights) else {}))
    last_step = ui.row(
        ui.field(f"Type “{_WORD}” to go ahead", ui.entry("word"), 220),
        button("Delete for good", delete_annotated, look="danger", flight_ids=ids, seen=seen),
        ui.link("Cancel", "/", as_button=True),
    )
    return ui.page(
        ui.heading(f"Delete {doomed}?", note="Nothing has been deleted yet."),
        ui.callout(warning, tone="high"),
        ui.columns(
            ui.card(
                "Annotated flights",
                ui.table(["Flight", "Annotations"], rows, {1}),
                ui.muted(f"And {more:,} more.") if more else None,
            ),
            ui.stack(
                ui.card("Keep a copy", ui.row(*sheet_links(copy))), ui.card(None, form(last_step))
            ),
        ),
    )


PAGE = Page("/delete", "Delete", layout, under="/", right="curate")
