"""A group's flights overlaid."""

from collections.abc import Collection

from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, faded
from forewarn.dashboard.wording import with_unit
from forewarn.service.plans import Band

_MOST_SINGLE_FLIGHTS = 40


def percentile_band(band: Band, grave: Collection[int]) -> Figure:
    """The flights in `grave` stand out. Each flight's line has its id as `meta`."""
    lowest, low, median, high, highest = band.percentiles
    traces = [
        base.band(band.progress, lowest, highest, faded(base.RECORDED, 0.12)),
        base.band(band.progress, low, high, faded(base.RECORDED, 0.22)),
    ]
    flights = sorted(
        zip(band.flight_ids, band.sources, band.traces, strict=True),
        key=lambda one: one[0] in grave,
    )
    for flight_id, source, values in flights[-_MOST_SINGLE_FLIGHTS:]:
        colour = (
            faded(base.SEVERITY["high"], 0.8) if flight_id in grave else faded(base.EXPECTED, 0.4)
        )
        hover = {"hovertext": base.plain(source), "hoverinfo": "text+y", "meta": flight_id}
        traces.append(base.line(band.progress, values, colour, 0.8, **hover))
    traces.append(base.line(band.progress, median, base.RECORDED, 2, hoverinfo="skip"))
    return base.figure(
        traces,
        230,
        xaxis=base.axis("Time from lift-off to touch-down (%)", range=[0, 100]),
        yaxis=base.axis(with_unit(band.variable), hoverformat=",.4~r", automargin=False),
        margin={"l": 68, "r": 14, "t": 8, "b": 8},
        hovermode="closest",
    )
