"""The routine measurements of one type's take-offs and landings."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.events import histogram, spreads
from forewarn.engine.exceedances.measurements import MEASURES, Measure
from forewarn.engine.exceedances.wording import amount
from forewarn.service.events import Reading
from forewarn.service.views import counted

_MAX_GROUPS = 24


def measurements_view(
    readings: Mapping[str, Sequence[Reading]], chosen: str, link_to: Callable[[str], str]
) -> list[ui.Child]:
    cards = [_breakdown(MEASURES[chosen], readings.get(chosen, ()))]
    for operation, title in (("take-off", "Take-offs"), ("landing", "Landings")):
        tiles = [
            _tile(measure, readings.get(name, ()), link_to(name))
            for name, measure in MEASURES.items()
            if measure.operation == operation
        ]
        cards.append(ui.card(title, html.Div(tiles, className="measure-tiles")))
    return cards


def _tile(measure: Measure, readings: Sequence[Reading], href: str) -> html.Div:
    if not readings:
        return html.Div([html.H3(measure.label), ui.badge("Not recorded", "unknown")])
    values = [reading.value for reading in readings]
    middle = _amount(measure, float(np.median(values)))
    median = f"Median {middle}, from {counted(len(values), measure.operation)}"
    chart = histogram(values, measure.unit, f"{measure.operation.capitalize()}s")
    return html.Div([html.H3(ui.link(measure.label, href)), ui.muted(median), ui.graph(chart)])


def _breakdown(measure: Measure, readings: Sequence[Reading]) -> html.Section:
    if not readings:
        advice = "These flights lack the variables for it. Choose another measurement."
        return ui.card(measure.label, ui.empty("Not recorded", advice))
    charts = []
    for key in ("airport", "aircraft", "month"):
        groups = defaultdict(list)
        for reading in readings:
            groups[getattr(reading, key) or "Unknown"].append(reading.value)
        if key == "month":
            names, which = sorted(groups)[-_MAX_GROUPS:], "latest"
        else:
            names, which = sorted(groups, key=lambda n: -len(groups[n]))[:_MAX_GROUPS], "busiest"
        part = f" (the {which} {len(names)} of {len(groups)})" if len(names) < len(groups) else ""
        chart = spreads({name: groups[name] for name in names}, measure.unit, measure.decimals)
        charts.append(html.Div([html.H3(f"By {key}{part}"), ui.graph(chart)]))
    lowest, highest = (pick(readings, key=lambda reading: reading.value) for pick in (min, max))
    extremes = [
        ui.link(f"{word}: {_amount(measure, found.value)}", f"/flights/{found.flight_id}")
        for word, found in (("Lowest", lowest), ("Highest", highest))
    ]
    rolling = sum(reading.touch_and_go for reading in readings)
    return ui.card(
        measure.label,
        ui.columns(*charts),
        tools=extremes,
        note=f"{counted(len(readings), measure.operation)}, {rolling or 'none'} of them in a "
        "touch-and-go. Each dot is one; a box shows a larger group's quartiles and extremes.",
    )


def _amount(measure: Measure, value: float) -> str:
    return amount(value, measure.unit, measure.decimals)
