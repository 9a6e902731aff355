"""Where files come in. assets/upload.js does the sending."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.service.receiving import MAX_FILE_BYTES

_FORMATS = "DASHlink, Garmin, Dynon, NGAFID, NTSB, ALFA, or any CSV, Excel, Parquet or JSON table"


def drop_zone() -> html.Div:
    def choose(text: str, what: str) -> html.Button:
        return html.Button(text, className="button", **ui.attributes(data_choose=what))

    words = [html.H2("Drop recorder files, folders or zips here"), ui.muted(_FORMATS)]
    return html.Div(
        [
            html.I(className="drop-icon"),
            html.Div(words),
            ui.row(choose("Choose files", "files"), choose("Choose a folder", "folder")),
        ],
        id="drop-zone",
        **ui.attributes(data_max_bytes=MAX_FILE_BYTES),
    )
