"""Where files come in. assets/files.js hands a drop to the script that knows the zone's id."""

from dash import html

from forewarn.dashboard.components import ui
from forewarn.service.receiving import MAX_FILE_BYTES

_FORMATS = "DASHlink, Garmin, Dynon, NGAFID, NTSB, ALFA, or any CSV, Excel, Parquet or JSON table"


def drop_zone(id: str, title: str, formats: str, max_bytes: int, *buttons: ui.Child) -> html.Div:
    words = html.Div([html.H2(title), ui.muted(formats)])
    return html.Div(
        [html.I(className="drop-icon"), words, ui.row(*buttons)],
        id=id,
        className="drop-zone",
        **ui.attributes(data_max_bytes=max_bytes),
    )


def recorder_drop() -> html.Div:
    """assets/upload.js does the sending."""
    buttons = (
        html.Button(text, className="button", **ui.attributes(data_choose=what))
        for text, what in (("Choose files", "files"), ("Choose a folder", "folder"))
    )
    title = "Drop recorder files, folders or zips here"
    return drop_zone("drop-zone", title, _FORMATS, MAX_FILE_BYTES, *buttons)
