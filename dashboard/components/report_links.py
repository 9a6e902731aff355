"""Links that download reports, findings and annotations."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import Query, url
from forewarn.engine.precursors.card import Method

_FORMATS = {"csv": "CSV", "xlsx": "Excel"}


def report_links(flight_id: int, method: Method) -> list[html.Div]:
    """For a flight's Export menu."""
    report = _download("HTML, to print", url(f"/flights/{flight_id}/report.html", method=method))
    return [
        _offer("Report", [report]),
        *sheet_links(Query({"flight": str(flight_id), "method": method})),
    ]


def sheet_links(query: Query) -> list[html.Div]:
    def links(table: str) -> list[html.A]:
        return [
            _download(name, url(f"/review/{table}.{suffix}", **query.to_dict()))
            for suffix, name in _FORMATS.items()
        ]

    return [_offer(table.capitalize(), links(table)) for table in ("findings", "annotations")]


def _download(text: str, address: str) -> html.A:
    return html.A(text, href=address, download="", className="button")


def _offer(title: str, links: list[html.A]) -> html.Div:
    return html.Div([ui.muted(title), ui.row(*links)], className="field")
