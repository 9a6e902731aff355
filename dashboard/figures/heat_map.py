"""Variables against time, coloured by how far each stood from its local baseline."""

from collections.abc import Sequence

import numpy as np

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Trace, faded
from forewarn.dashboard.figures.thinning import COLUMNS, Window, columns_of, visible, worst_in
from forewarn.dashboard.figures.traces import Row
from forewarn.dashboard.wording import label
from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.precursors.scores import Scores

_DARKEST = 3  # bands
_LETTERS = 29  # as many as fit beside the chart
# Within the band is tinted, so that it differs from the blank of "not evaluated".
_SCALE = [
    [0, faded(base.RECORDED, 0.1)],
    [1 / _DARKEST, faded(base.RECORDED, 0.34)],
    [1 / _DARKEST + 1e-6, faded(base.SEVERITY["medium"], 0.9)],
    [1, faded(base.SEVERITY["high"], 1)],
]


def heat_map_row(scores: Scores, shown: Sequence[str], window: Window) -> Row:
    """The other variables share a last row, in which the worst of them shows."""
    inside = visible(scores.time_s, window)
    starts = columns_of(len(scores.time_s[inside]), COLUMNS // 2)
    edges = np.append(scores.time_s[inside][starts] - 0.5, scores.time_s[inside][-1] + 0.5)
    size = worst_in(np.abs(scores.excess[inside]), starts).T

    labels = [label(name) for name in shown]
    rows = size[[scores.variables.index(name) for name in shown]]
    traces = [
        _cells(edges, rows[[n]], n, name=base.plain(labels[n]), meta=name)
        for n, name in enumerate(shown)
    ]
    if others := [n for n, name in enumerate(scores.variables) if name not in shown]:
        worst = np.nan_to_num(size[others], nan=-1).argmax(axis=0)
        names = [scores.variables[others[n]] for n in worst.tolist()]
        trace = _cells(edges, np.fmax.reduce(size[others])[None], len(shown), customdata=[names])
        texts = {name: base.plain(label(name)) for name in set(names)}
        trace["text"] = [[texts[name] for name in names]]
        traces.append(trace)
        labels.append(f"Worst of the other {len(others)}")
    fitting = (text if len(text) <= _LETTERS else f"{text[: _LETTERS - 1]}…" for text in labels)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [*map(base.plain, fitting)]}
    return traces, {"range": [len(labels) - 0.5, -0.5], "showgrid": False, **ticks}


def _cells(edges: Floats, values: Singles, row: int, **options: object) -> Trace:
    return {
        "type": "heatmap",
        "x": base.packed(edges, "f8"),
        "y": [row - 0.44, row + 0.44],
        "z": base.packed(values),
        "zmax": _DARKEST,
        "colorscale": _SCALE,
    } | options
