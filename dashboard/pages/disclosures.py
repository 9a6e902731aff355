"""Who saw which identities, when and why."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.turning import skipped, turns
from forewarn.dashboard.page import REVISION, Page, Query, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import moment
from forewarn.service.disclosures import list_disclosures

_PER_PAGE = 50


@region("disclosures", REVISION)
def _log(query: Query) -> ui.Child:
    listed = list_disclosures(workspace(), offset=skipped(query), limit=_PER_PAGE + 1)
    if not listed:
        advice = "Each time a gatekeeper asks to see whose a flight was, it is written down here."
        return ui.card(None, ui.empty("Nothing has been disclosed", advice))
    rows = [
        [
            one.name,
            ui.link(f"Flight {one.flight_id}", f"/flights/{one.flight_id}")
            if one.flight_id
            else ui.badge("Every flight", "medium"),
            one.reason,
            moment(one.started_at),
            moment(one.ends_at),
        ]
        for one in listed[:_PER_PAGE]
    ]
    headers = ["Gatekeeper", "Saw the identity of", "Reason", "From (UTC)", "Until (UTC)"]
    others = turns(PAGE.path, query, _PER_PAGE, more=len(listed) > _PER_PAGE)
    return ui.card(None, ui.table(headers, rows, numeric={3, 4}), ui.row(*others))


def layout(query: Query) -> html.Div:
    note = "No role can change or delete an entry."
    return ui.page(ui.heading("Log of disclosures", note=note), _log(query))


PAGE = Page("/disclosures", "Log of disclosures", layout, right="audit")
