"""The palette, and what all figures share.

The colours are mid-tones that read on light and dark alike, and the style sheet colours text and
grid lines, so one cached figure serves both themes.
"""

import base64
import html
import textwrap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from forewarn.engine.arrays import Floats, Indices

Figure = dict[str, Any]
Trace = dict[str, Any]

RECORDED = "#2f83dc"  # what was measured
EXPECTED = "#8792a2"  # what a model or a fleet would lead one to expect
OTHER = "#12997a"  # another flight, or several
MASKED = "#b673c9"  # taken out as invalid
SEVERITY = {"low": "#a39a7c", "medium": "#e6a000", "high": "#dc4a26"}
# Shape repeats what colour says, for those who cannot tell the colours apart.
SEVERITY_SYMBOL = {"low": "circle", "medium": "diamond", "high": "triangle-up"}
CLEAR = "rgba(0,0,0,0)"
FONT = "Inter, system-ui, sans-serif"


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: str) -> str:
    """Plotly reads labels and hovers as HTML. Keep users' text out of a `hovertemplate`, too."""
    return html.escape(text, quote=False)


def wrapped(text: str) -> str:
    """A sentence for a hover."""
    return "<br>".join(map(plain, textwrap.wrap(text, 70)))


def packed(values: ArrayLike, dtype: str = "f4") -> dict[str, str]:
    """An array in Plotly's binary form. Times need `f8`."""
    array = np.ascontiguousarray(values, dtype=f"<{dtype}")
    shape = {"shape": ",".join(map(str, array.shape))} if array.ndim > 1 else {}
    return {"dtype": dtype, "bdata": base64.b64encode(array.tobytes()).decode(), **shape}


def unpacked(array: dict[str, str]) -> Floats:
    """Flat."""
    return np.frombuffer(base64.b64decode(array["bdata"]), f"<{array['dtype']}").astype(np.float64)


def runs(holds: ArrayLike) -> Indices:
    """Where each run of True starts, and where it has ended."""
    padded = np.concatenate([[False], np.asarray(holds), [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    """The title gives the unit."""
    return {
        "title": {"text": plain(title), "standoff": 8, "font": {"size": 11}},
        "zeroline": False,
        "ticks": "",
        "showline": False,
        "fixedrange": True,
        "automargin": True,
        "separatethousands": True,
        "exponentformat": "none",
        "ticklabelstandoff": 4,
    } | options


def line(x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.5, **options: Any) -> Trace:
    style = {"color": colour, "width": width, "dash": options.pop("dash", "solid")}
    points = {"x": packed(x, "f8"), "y": packed(y)}
    return {"type": "scatter", "mode": "lines", **points, "line": style} | options


def band(x: ArrayLike, lower: ArrayLike, upper: ArrayLike, colour: str, **options: Any) -> Trace:
    """The area between two lines, as one closed shape for each stretch without a gap."""
    points = np.array([x, lower, upper], dtype=np.float64)
    outline = [np.empty((2, 0))]
    for first, last in runs(np.isfinite(points).all(axis=0)):
        run = points[:, first:last]
        outline += [run[[0, 1]], run[[0, 2], ::-1], np.full((2, 1), np.nan)]
    area = {"fill": "toself", "fillcolor": colour, "hoverinfo": "skip"}
    along, around = np.hstack(outline)
    return line(along, around, CLEAR, 0, **area | options)


def figure(traces: list[Trace], height: int, **layout: Any) -> Figure:
    defaults = {
        "height": height,
        "margin": {"l": 8, "r": 12, "t": 8, "b": 8},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": FONT, "size": 11, "color": EXPECTED},
        "showlegend": False,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "barcornerradius": 2,
        "hoverlabel": {
            "bgcolor": "#1c2430",
            "bordercolor": "#4a5668",
            "font": {"family": FONT, "size": 12, "color": "#f2f5f9"},
            "align": "left",
        },
    }
    return {"data": traces, "layout": defaults | layout}


def blank(reason: str, height: int) -> Figure:
    words = {"text": plain(reason), "showarrow": False, "xref": "paper", "yref": "paper"}
    hidden = {"visible": False, "fixedrange": True}
    return figure([], height, annotations=[words], xaxis=hidden, yaxis=hidden)
