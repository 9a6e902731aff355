"""The instruments, map and 3D path that follow the cursor, and the controls that move it."""

from dash import html
from markupsafe import Markup

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.flight_charts import readout
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.tiles import TileServer
from forewarn.dashboard.wording import label, sentence
from forewarn.engine.flight.variables import ENGINE_VARIABLES, describe

_SPEEDS = (0.25, 0.5, 1, 2, 5, 10, 30, 100)
_WINDOW_MOVES = {
    "earlier": ("←", "Earlier"),
    "later": ("→", "Later"),
    "out": ("−", "Zoom out"),
    "in": ("+", "Zoom in"),
    "whole": ("Whole flight", "Whole flight"),
}
_SHORT_NAMES = {"manifold_pressure": "Manifold", "pla": "Lever", "rpm": "RPM"}
_BANK_MARKS = (-60, -45, -30, -20, -10, 0, 10, 20, 30, 45, 60)


def transport() -> list[ui.Child]:
    speeds = [html.Option(f"{n:g}×", value=str(n), selected=n == 1) for n in _SPEEDS]
    annotate = html.Button(
        "Mark a span",
        className="button",
        title="Then drag over the charts, to annotate what the detectors missed",
        **ui.attributes(data_move="mark", aria_pressed=False),
    )
    return [
        _move("back", "−1 s", "One second back"),
        html.Button("Play", className="button primary", **ui.attributes(data_move="play")),
        _move("forward", "+1 s", "One second on"),
        html.Select(speeds, id="flight-speed", **ui.attributes(aria_label="Speed of playback")),
        html.Div([readout("time"), readout("phase", "muted")], className="moment"),
        ui.row(annotate, *(_move(move, *words) for move, words in _WINDOW_MOVES.items())),
    ]


def cockpit(view: FlightView, tiles: TileServer | None) -> list[ui.Child]:
    dials = [html.Div([ui.muted(label(n)), readout(f"recorded:{n}")]) for n in view.instruments]
    flag = html.B("Loading", className="flag")
    horizon = html.Div(
        [_attitude_indicator(), flag],
        id="horizon",
        className="unknown",
        role="img",
        **ui.attributes(aria_label="Attitude"),
    )
    keys = {"recorded": "Within", "above": "Score over 1", "grave": "Over 3"} if view.scores else {}
    enlarge = html.Button(
        "Enlarge",
        className="button quiet",
        **ui.attributes(data_move="enlarge", aria_pressed=False),
    )
    return [
        html.Div([horizon, html.Div(dials, className="dials")], className="instruments"),
        _engines(view),
        html.Div(
            [_view("map", "Track map", "move it"), _view("path", "3D path", "turn it")],
            className="views" if "latitude" in view.recorded else "views unplaced",
        ),
        html.Div([ui.legend(keys | {"expected": "Not scored"}), enlarge], className="foot"),
        html.Small(tiles.credit, className="muted") if tiles and tiles.credit else None,
    ]


def _move(move: str, text: str, name: str) -> html.Button:
    marks = ui.attributes(data_move=move, aria_label=name)
    return html.Button(text, className="button", title=name, **marks)


def _view(name: str, title: str, verb: str) -> html.Div:
    words = f"{title}. Drag or use the arrow keys to {verb}; + and − zoom, and 0 resets it."
    canvas = html.Canvas(
        id=f"flight-{name}", tabIndex=0, role="img", title=words, **ui.attributes(aria_label=words)
    )
    zooms = [
        html.Button(sign, **ui.attributes(data_zoom=step, aria_label=f"{title}: zoom {way}"))
        for sign, step, way in (("+", 1, "in"), ("−", -1, "out"))
    ]
    return html.Div(
        [canvas, html.Div(zooms), html.B("Loading", className="flag")], className="view"
    )


def _engines(view: FlightView) -> ui.Child:
    if not (dials := view.engine_dials):
        if "fuel_flow" not in view.recorded:
            return html.Small("No engine channel was recognised", className="muted")
        total = [ui.muted(label("fuel_flow")), readout("recorded:fuel_flow")]
        return html.Div(html.Div(total), className="dials")
    engines = sorted({describe(name).engine or 0 for names in dials.values() for name in names})
    rows = [html.Tr([html.Th("Engine"), *(html.Th(n, scope="col") for n in engines)])]
    for stem in dials:
        name = _SHORT_NAMES.get(stem) or sentence(ENGINE_VARIABLES[stem].label)
        values = (html.Td(readout(f"recorded:{stem}_{n}")) for n in engines)
        rows.append(html.Tr([html.Th(name, scope="row"), *values]))
    return html.Table(html.Tbody(rows), className="engines")


def _attitude_indicator() -> Markup:
    """In degrees of pitch. The browser turns `bank` by the roll and slides `ladder` by pitch."""
    rungs = "".join(
        f'<path d="M{-half},{-pitch}H{half}"/>'
        + (f'<text x="{half + 5}" y="{2 - pitch}">{abs(pitch)}</text>' if half > 4 else "")
        for pitch in range(-90, 91, 5)
        if pitch and (half := 4 if pitch % 10 else 9)
    )
    marks = "".join(
        f'<path d="M0,-28v{-3 if bank % 30 else -5}" transform="rotate({bank})"/>'
        for bank in _BANK_MARKS
    )
    return Markup(
        '<svg viewBox="-35 -35 70 70" aria-hidden="true">'
        '<clipPath id="horizon-face"><path d="M-35,-23h70v56h-70z"/></clipPath><g class="bank">'
        '<g class="ladder"><path class="sky" d="M-60,0v-240h120v240z"/>'
        '<path class="ground" d="M-60,0v240h120v-240z"/><path d="M-60,0H60"/></g>'
        f'<g clip-path="url(#horizon-face)"><g class="ladder">{rungs}</g></g>'
        f'<path class="pointer" d="M0,-28l2.5,4h-5z"/></g>{marks}'
        '<path class="wings" d="M-25,0h14v4M25,0h-14v4M-1,0h2"/></svg>'
    )
