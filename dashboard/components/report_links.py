"""Links that download a flight's samples, reports, findings and annotations."""

from collections.abc import Iterable

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import Query, url
from forewarn.engine.precursors.card import Method
from forewarn.service.export import FORMATS
from forewarn.service.sheets import SHEET_FORMATS

_NAMES = {
    ".csv": "CSV",
    ".parquet": "Parquet",
    ".xlsx": "Excel",
    ".json": "JSON",
    ".html": "HTML, to print",
}


def export_menu(flight_id: int, method: Method) -> html.Details:
    report, samples = f"/flights/{flight_id}/report", f"/flights/{flight_id}/export"
    return ui.menu(
        "Export",
        _offer("Report", report, [".html"], method=method),
        *sheet_links(Query({"flight": str(flight_id), "method": method})),
        _offer("One row a second, with reconstructions", samples, FORMATS, method=method),
        _offer("Every recorded sample", samples, FORMATS, native=1),
    )


def sheet_links(query: Query) -> list[html.Div]:
    return [
        _offer(table.capitalize(), f"/review/{table}", SHEET_FORMATS, **query.to_dict())
        for table in ("findings", "annotations")
    ]


def _offer(title: str, stem: str, suffixes: Iterable[str], /, **query: object) -> html.Div:
    links = (ui.download(_NAMES[one], url(stem + one, **query), as_button=True) for one in suffixes)
    return html.Div([ui.muted(title), ui.row(*links)], className="field")
