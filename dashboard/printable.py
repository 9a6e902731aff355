"""One HTML file that needs nothing else, runs no script and prints well."""

from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files

from dash import html
from markupsafe import Markup, escape

from forewarn.dashboard.components import ui
from forewarn.dashboard.markup import markup
from forewarn.service.sheets import PROTECTED, PROTECTED_USE

SIMULATED = "Simulated data"
_STYLE_SHEETS = ("base.css", "components.css", "review.css", "report.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document(title: str, *children: ui.Child, simulated: bool, style: str = "") -> str:
    """Of Dash's plain HTML components, as in `ui`. Text stays text, unless it is `Markup`.

    It is marked as protected, and as simulated if it is, on top and on each printed page.
    """
    assets = files("forewarn") / "assets"
    sheets = [(assets / name).read_text(encoding="utf-8") for name in _STYLE_SHEETS]
    mark = f"{PROTECTED}{f' · {SIMULATED}' if simulated else ''}"
    sheets += [f'@page {{ @bottom-left {{ content: "{mark}"; }} }}', style]
    notices = [ui.callout([html.Strong(f"{PROTECTED}. "), PROTECTED_USE], tone="neutral")]
    if simulated:
        words = "Made by Forewarn’s simulator. It says nothing about real flights."
        notices.append(ui.callout([html.Strong(f"{SIMULATED}. "), words], tone="simulated"))
    made = (
        f"Made by Forewarn {version('forewarn')} on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC. "
        "Forewarn is an analysis aid, and not certified avionics."
    )
    body = html.Main(
        [*notices, *children, html.Footer(made, className="muted")], className="report"
    )
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{''.join(sheets)}</style></head>"
        f"<body>{markup(body)}</body></html>\n"
    )


def picture(svg: str, alt: str) -> html.Div:
    """`svg` is markup, so whoever drew it has escaped its labels."""
    return html.Div(Markup(svg), className="picture", role="img", **ui.attributes(aria_label=alt))
