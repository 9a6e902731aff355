"""A finding in its context: what came first, what other flights do there, and its likes."""

import numpy as np
from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.evidence import departures
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import faded
from forewarn.dashboard.figures.drawing import drawing
from forewarn.dashboard.figures.thinning import thin, visible
from forewarn.dashboard.figures.timeline import timeline
from forewarn.dashboard.figures.traces import limits_of
from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.page import url, workspace
from forewarn.dashboard.wording import duration, label, with_unit
from forewarn.engine.episodes import group_episodes
from forewarn.engine.errors import ForewarnError
from forewarn.engine.faults.response.axes import CHECK
from forewarn.engine.flight.variables import describe
from forewarn.service.findings import StoredFinding
from forewarn.service.percentiles import has_percentiles
from forewarn.service.phase_bands import PhaseBand, phase_band
from forewarn.service.similar import SimilarFinding, similar_findings
from forewarn.service.verdicts import VERDICTS
from forewarn.service.views import counted

_TOGETHER_S = 1  # scores come once a second, so closer onsets have no order
_BAND_HEIGHT = 84


def finding_context(view: FlightView, finding: StoredFinding) -> list[html.Section]:
    return [_order(view, finding), _band(view, finding), _similar(view, finding)]


def _order(view: FlightView, finding: StoredFinding) -> html.Section:
    title = html.H3(
        "Order of leaving the baseline", title="The order suggests a cause, and no more"
    )
    episode = next(one for one in group_episodes(view.findings) if finding in one.findings)
    if not (onsets := departures(episode, of_sensors=finding.kind == "sensor_fault")):
        return html.Section([title, html.P(_why_no_order(view, finding), className="muted")])
    first_s = onsets[0].start_s
    longest_s = max(onsets[-1].start_s - first_s, 1)
    steps = []
    for onset in onsets:
        after_s = onset.start_s - first_s
        words = f"+{duration(after_s)}" if after_s >= _TOGETHER_S else "First"
        dot = html.I(style={"left": f"{after_s / longest_s:.0%}"})
        step = html.Button(
            [html.Span(label(onset.variable)), html.Span(dot), html.Strong(words)],
            title=f"{label(onset.variable)}: go to {view.clock.read(onset.start_s)}",
            **ui.attributes(data_seek=onset.start_s),
        )
        steps.append(html.Li(step))
    note = "The first may have set off the others. The order suggests that, and no more."
    if len(onsets) == 1:
        note = "No other variable followed."
    elif onsets[1].start_s - first_s < _TOGETHER_S:
        note = "Several began in the same second, so none came first."
    if finding.rule == CHECK:
        note += " They are judged against the autopilot’s commands, not the bands below."
    return html.Section(
        [title, html.Ol(steps, className="order"), html.Small(note, className="muted")]
    )


def _why_no_order(view: FlightView, finding: StoredFinding) -> str:
    if finding.kind in ("sensor_fault", "precursor"):
        return "The detector behind this finding gives no order."
    if (scores := view.scores) is None:
        return "Not known: no model has scored this flight."
    if view.unfamiliar and view.unfamiliar.start_s <= finding.end_s:
        return "Not known: the flight is outside the model’s experience."
    during = scores.global_score[visible(scores.time_s, (finding.start_s, finding.end_s))]
    if not np.isfinite(during).all():
        return "Not known: the model did not score all of this part of the flight."
    return "No variable left its baseline for long enough to raise a precursor here."


def _band(view: FlightView, finding: StoredFinding) -> html.Section:
    offered = dict.fromkeys([*finding.variables, *view.trace_rows, *view.instruments])
    if not (names := [n for n in offered if n in view.recorded and has_percentiles(n)]):
        words = "None of its variables can be compared."
        return html.Section([html.H3("Other flights"), html.P(words, className="muted")])
    chosen = asked if (asked := view.query.get("band", "")) in names else names[0]
    choice = html.Select(
        [html.Option(with_unit(name), value=name, selected=name == chosen) for name in names],
        id="flight-band",
        **ui.attributes(data_parameter="band", aria_label="Variable to compare"),
    )
    head = html.Header([html.H3("Other flights"), choice])
    try:
        band = phase_band(workspace(), view.flight.summary.id, finding.start_s, chosen)
    except ForewarnError as error:
        return html.Section([head, ui.callout(str(error), tone="unknown")])
    own_s = band.phase.end_s - band.phase.start_s
    note = (
        f"{band.phase.name.capitalize()} of {counted(band.flights, 'flight')} of "
        f"{band.plan or 'this type, on any plan'}: median, 50% and 90%. "
        f"Their usual {duration(band.usual_s)} is fitted to this one’s {duration(own_s)}."
    )
    chart = html.Div(
        [_band_chart(view, finding, band, chosen), html.Div(html.I(className="cursor"))],
        className="band-chart",
        **ui.attributes(data_from=band.phase.start_s, data_to=band.phase.end_s),
    )
    return html.Section([head, chart, html.Small(note, className="muted")])


def _band_chart(view: FlightView, finding: StoredFinding, band: PhaseBand, name: str) -> ui.Child:
    window = band.phase.start_s, band.phase.end_s
    lowest, low, median, high, highest = band.percentiles
    time_s, values = thin(view.channels([name])[name], window)
    traces = [
        base.band(band.time_s, lowest, highest, faded(base.OTHER, 0.14), name="90%"),
        base.band(band.time_s, low, high, faded(base.OTHER, 0.24), name="Half"),
        base.line(band.time_s, median, base.OTHER, 1, name="Median"),
        base.line(time_s, values, base.RECORDED, 1.5, name="Recorded", meta=name),
    ]
    axis = {"range": limits_of([values, lowest, highest], describe(name).decimals), "nticks": 4}
    rows = [(_BAND_HEIGHT, (traces, axis))]
    figure = timeline(rows, window, view.clock, finding, gap=4, time_axis=True, most_ticks=4)
    figure["layout"]["margin"] |= {"l": 0, "r": 0}  # the style sheet leaves the room
    return drawing(figure, f"{label(name)} against the band of other flights")


def _similar(view: FlightView, finding: StoredFinding) -> html.Section:
    title = html.H3("Similar findings")
    if not (found := similar_findings(workspace(), finding.id)):
        words = "None like it among the latest findings of other flights."
        return html.Section([title, html.P(words, className="muted")])
    likes = [_like(view, finding, one) for one in found]
    return html.Section([title, html.Ul(likes, className="likes")])


def _like(view: FlightView, finding: StoredFinding, like: SimilarFinding) -> html.Li:
    method = view.query.get("method")
    overlay = {"with": like.flight.id, "align": f"{finding.id}-{like.id}"}
    here = url(f"/flights/{view.flight.summary.id}", method=method, finding=finding.id, **overlay)
    there = url(f"/flights/{like.flight.id}", method=method, finding=like.id)
    verdict = ui.badge("Unreviewed", "unknown")
    if like.verdict:
        verdict = ui.badge(VERDICTS[like.verdict], "info")
    head = [html.A(like.flight.source, href=there, title=like.flight.type), verdict]
    words = html.Small(like.summary, title=like.summary, className="muted")
    return html.Li([*head, words, ui.link("Overlay", here)])
