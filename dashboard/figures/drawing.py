"""A figure of `timeline` as SVG, which a browser shows many times sooner than Plotly can.

It goes inline in a page, is as wide as its place, and needs no style sheet. For hovers and clicks,
assets/flight_pointer.js reads its `data-` attributes.
"""

import html
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import orjson
from markupsafe import Markup
from numpy.typing import ArrayLike

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded, unpacked
from forewarn.dashboard.figures.thinning import COLUMNS
from forewarn.engine.arrays import Floats

FINENESS = 4  # drawing units to a pixel: whole numbers keep the paths short
WIDTH = COLUMNS * FINENESS
_FAR = 1e7  # off the chart, and still a small integer
_SHADES = 18
_CROWDED = 400  # points. A browser draws a line 1 px wide several times faster than a wider one
_SYMBOLS = {
    "circle": "M-4.5,0a4.5,4.5 0 1,0 9,0a4.5,4.5 0 1,0 -9,0",
    "diamond": "M0,-6l6,6l-6,6l-6,-6z",
    "triangle-up": "M0,-6l6,10h-12z",
    "x-thin": "M-3,-3l6,6m0,-6l-6,6",
}


@dataclass(frozen=True)
class _Row:
    """Where a y axis lies, in pixels, and what its edges stand for."""

    top: int
    height: int
    window: tuple[float, float]
    axis: dict[str, Any]

    def x(self, time_s: ArrayLike) -> Floats:
        return _share(time_s, *self.window) * WIDTH

    def y(self, values: ArrayLike) -> Floats:
        placed = np.log10(values) if self.axis.get("type") == "log" else values
        return (1 - _share(placed, *self.axis["range"])) * self.height * FINENESS

    def pixels(self, values: ArrayLike) -> list[float]:
        return list((self.top + self.y(values) / FINENESS).round(1).tolist())

    def percent(self, time_s: float) -> str:
        return f"{(time_s - self.window[0]) / (self.window[1] - self.window[0]):.3%}"


def drawing(figure: Figure, description: str) -> Markup:
    layout = figure["layout"]
    inner = layout["height"] - layout["margin"]["b"]
    time_axis = layout["xaxis"]
    parts = []
    for name, axis in layout.items():
        if name.startswith("yaxis"):
            low, high = axis["domain"]
            top, height = round((1 - high) * inner), round((high - low) * inner)
            row = _Row(top, height, time_axis["range"], axis)
            own = [trace for trace in figure["data"] if trace["yaxis"] == name.replace("axis", "")]
            parts.append(_row(row, own, time_axis["tickvals"]))
    whole = _Row(0, inner, time_axis["range"], {})
    parts += (_shape(shape, whole) for shape in layout["shapes"])
    if time_axis["showticklabels"]:
        parts += (
            _tag("text", text, x=whole.percent(time_s), y=inner + 15, text_anchor="middle")
            for time_s, text in zip(time_axis["tickvals"], time_axis["ticktext"], strict=True)
        )
    left, right = layout["margin"]["l"], layout["margin"]["r"]
    options = {
        "class": "drawing",
        "role": "img",
        "aria_label": description,
        "height": layout["height"],
        "overflow": "visible",  # the tick labels hang out
        "fill": base.EXPECTED,
        "font_size": layout["font"]["size"],
        "style": f"display:block;margin-left:{left}px;width:calc(100% - {left + right}px)",
    }
    return Markup(_tag("svg", "".join(parts), **options))


def _row(row: _Row, traces: list[Trace], times: list[float]) -> str:
    ticks = _ticks(row.axis) if row.axis.get("visible", True) else {}
    tall = row.height * FINENESS
    grid = [f"M{x:.0f},0v{tall}" for x in row.x(times).tolist()]
    if row.axis.get("showgrid", True):
        grid += (f"M0,{y:.0f}h{WIDTH}" for y in row.y(list(ticks)))
    stretched = [_stroke(grid, faded(base.EXPECTED, 0.16), 1)]
    placed = [
        _tag("text", text, x=-6, y=round(y + 4, 1), text_anchor="end")
        for y, text in zip(row.pixels(list(ticks)), ticks.values(), strict=True)
    ]
    for trace in traces:
        if trace["type"] == "heatmap":
            stretched.append(_cells(trace, row))
        elif trace["type"] == "bar":
            placed += _bars(trace, row)
        elif trace["mode"] == "markers":
            placed += _markers(trace, row)
        else:
            stretched.append(_line(trace, row))
    box = {"y": row.top, "height": row.height, "viewBox": f"0 0 {WIDTH} {tall}"}
    return _tag("svg", "".join(stretched), preserveAspectRatio="none", **box) + "".join(placed)


def _ticks(axis: dict[str, Any]) -> dict[float, str]:
    if "tickvals" in axis:
        return dict(zip(axis["tickvals"], axis["ticktext"], strict=True))
    low, high = axis["range"]
    if axis.get("type") == "log":
        powers = range(math.ceil(low), math.floor(high) + 1)
        return {10.0**p: f"{10.0**p:,.{max(-p, 0)}f}" for p in powers if p % axis["dtick"] == 0}
    rough = (high - low) / axis["nticks"]
    power = math.floor(math.log10(rough))
    step = next(digit * 10.0**power for digit in (1, 2, 5, 10) if digit * 10.0**power >= rough)
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    values = (n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return {value: f"{value:,.{decimals}f}".replace("-", "−") for value in values}


def _line(trace: Trace, row: _Row) -> str:
    if not trace["x"]["bdata"]:
        return ""
    points = np.column_stack([row.x(unpacked(trace["x"])), row.y(unpacked(trace["y"]))])
    style = trace["line"]
    if style.get("shape") == "hv":
        points = np.column_stack([points[:, 0].repeat(2)[1:], points[:, 1].repeat(2)[:-1]])
    known = np.isfinite(points[:, 0] + points[:, 1])
    units = np.rint(np.where(known[:, None], points, 0)).astype(np.int32)
    steps = units[1:] - units[:-1]
    runs, dots = [], []
    for first, last in base.runs(known):
        start = "M{},{}".format(*units[first].tolist())
        if (moves := steps[first : last - 1]).any():
            runs.append(f"{start}l{_numbers(moves.ravel())}")
        else:
            dots.append(f"{start}h0")
    names = {"data_name": trace.get("name"), "data_variable": trace.get("meta")}
    if "fillcolor" in trace:
        return _tag("path", d="".join(runs), fill=trace["fillcolor"], **names) if runs else ""
    dashes = None if style["dash"] == "solid" else "7 7"
    width = min(style["width"], 1) if len(points) > _CROWDED else style["width"]
    line = _stroke(runs, style["color"], width, stroke_dasharray=dashes, **names)
    return line + _stroke(dots, style["color"], 3, stroke_linecap="round") if dots else line


def _stroke(path: list[str], colour: str, width: float, **attributes: object) -> str:
    """As thick however the drawing is stretched."""
    pen = {"stroke": colour, "stroke_width": width, "stroke_linejoin": "bevel", "fill": "none"}
    return _tag("path", d="".join(path), vector_effect="non-scaling-stroke", **pen, **attributes)


def _cells(trace: Trace, row: _Row) -> str:
    """Neighbours of one shade are one stroke. The shade is never lighter than the value's."""
    edges, values = np.rint(row.x(unpacked(trace["x"]))).astype(np.int32), unpacked(trace["z"])
    shades = np.ceil(np.minimum(values / trace["zmax"], 1) * _SHADES - 1e-6).clip(1)
    starts = np.flatnonzero(np.append(True, shades[1:] != shades[:-1]))
    runs = np.column_stack([edges[starts], np.diff(edges[np.append(starts, len(values))])])
    top, bottom = sorted(np.rint(row.y(trace["y"])).astype(int).tolist())
    strokes, run_shades = [], shades[starts]
    colours = _colours(tuple(map(tuple, trace["colorscale"])))
    for shade in np.unique(run_shades[np.isfinite(run_shades)]):
        own = _numbers(runs[run_shades == shade])
        path = own.replace(",[", "[").replace(",", ",0h").replace("[", "M").replace("]", "")
        strokes.append(_tag("path", d=path, stroke=colours[int(shade)]))
    tall = bottom - top
    names = trace["customdata"][0] if "customdata" in trace else [trace["meta"]]
    labels = dict(zip(names, trace["text"][0] if "text" in trace else [trace["name"]], strict=True))
    place = {name: number for number, name in enumerate(labels)}
    cells = {
        "edges": np.diff(edges, prepend=np.int32(0)),
        "bands": values.round(1),
        "variables": [(name, html.unescape(text)) for name, text in labels.items()],
        "which": [place[name] for name in names],
    }
    described = orjson.dumps(cells, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    target = _tag("rect", y=-tall // 2, width=WIDTH, height=tall, fill="none", data_cells=described)
    middle = f"translate(0,{(top + bottom) // 2})"
    pen = {"stroke_width": tall, "shape_rendering": "crispEdges"}
    return _tag("g", "".join(strokes) + target, transform=middle, **pen)


@cache
def _colours(scale: tuple[tuple[float, str], ...]) -> list[str]:
    """Of each shade."""
    shares, stops = np.arange(_SHADES + 1) / _SHADES, [stop for stop, _ in scale]
    channels = np.array([colour[5:-1].split(",") for _, colour in scale], float).T
    mixed = np.column_stack([np.interp(shares, stops, channel) for channel in channels])
    return ["rgba({:.0f},{:.0f},{:.0f},{:.2f})".format(*colour) for colour in mixed]


def _bars(trace: Trace, row: _Row) -> Iterator[str]:
    own = (trace["base"], trace["x"], trace["marker"]["color"], trace["text"], trace["hovertext"])
    for number, (start_s, length_s, colour, text, hover) in enumerate(zip(*own, strict=True)):
        box = {"x": row.percent(start_s), "y": row.top, "height": row.height, "rx": 2}
        width = row.percent(row.window[0] + length_s)
        yield _tag("rect", width=width, fill=colour, **box, **_pointing(trace, number, hover))
        if text:
            middle = {"x": row.percent(start_s + length_s / 2), "y": row.top + row.height - 3.5}
            yield _tag("text", text, text_anchor="middle", font_size=10, **middle)


def _markers(trace: Trace, row: _Row) -> Iterator[str]:
    marker = trace["marker"]
    paint = {"fill": marker.get("color"), "stroke": marker.get("line", {}).get("color")}
    own = (unpacked(trace["x"]).tolist(), row.pixels(unpacked(trace["y"])), trace["hovertext"])
    for number, (time_s, y, hover) in enumerate(zip(*own, strict=True)):
        symbol = _tag(
            "path", d=_SYMBOLS[marker["symbol"]], **paint, **_pointing(trace, number, hover)
        )
        yield _tag("svg", symbol, x=row.percent(time_s), y=y, overflow="visible")


def _pointing(trace: Trace, number: int, hover: str) -> dict[str, object]:
    chosen = trace["customdata"][number] if "customdata" in trace else None
    return {"data_hover": html.unescape(hover.replace("<br>", " ")), "data_target": chosen}


def _shape(shape: dict[str, Any], whole: _Row) -> str:
    pen = shape["line"]
    left, right = np.rint(whole.x([shape["x0"], shape["x1"]])).astype(int).tolist()
    path = f"M{left},0V1" if shape["type"] == "line" else f"M{left},0V1H{right}V0z"
    marks = {"stroke_dasharray": "3 3" if "dash" in pen else None, "data_name": shape.get("name")}
    outline = _stroke([path], pen["color"], pen["width"], **marks)
    box = {"height": whole.height, "viewBox": f"0 0 {WIDTH} 1"}
    return _tag("svg", outline, preserveAspectRatio="none", **box)


def _share(values: ArrayLike, low: float, high: float) -> Floats:
    share = (np.asarray(values, np.float64) - low) / (high - low)
    return np.minimum(np.maximum(share, -_FAR / WIDTH), _FAR / WIDTH)


def _numbers(array: Any) -> str:
    return orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()


def _tag(name: str, inside: str = "", /, **attributes: object) -> str:
    """`inside` is markup already, as a figure's labels are. Only `data` and `aria` hold text."""
    spelt = ""
    for key, value in attributes.items():
        if value is not None:
            text = html.escape(str(value)) if key.startswith(("data", "aria")) else value
            spelt += f' {key.replace("_", "-")}="{text}"'
    return f"<{name}{spelt}>{inside}</{name}>"
