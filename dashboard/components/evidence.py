"""Still charts of a flight, to decide an episode from or to print."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from dash import html
from markupsafe import Markup

from forewarn.dashboard.clocks import ELAPSED
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.base import Figure
from forewarn.dashboard.figures.drawing import drawing
from forewarn.dashboard.figures.thinning import Window, with_lead_up
from forewarn.dashboard.figures.timeline import ROW_GAP, Span, overview, timeline
from forewarn.dashboard.figures.traces import Row, score_row, variable_row
from forewarn.dashboard.wording import with_unit
from forewarn.engine.episodes import Episode
from forewarn.engine.faults.response.axes import with_commands
from forewarn.engine.findings import SEVERITIES, Onset
from forewarn.engine.flight.cues import ALTITUDES
from forewarn.engine.precursors.scores import Scores
from forewarn.service.findings import StoredAnalysis, StoredFinding, load_scores
from forewarn.service.flights import FlightDetails, load_channels
from forewarn.service.workspace import Workspace

# What tells a real event from a bad sensor is whether the others moved with it.
_WITNESSES = ("airspeed", "pitch", "roll", "vertical_speed", "accel_vert")
_LONGEST_S = 600
_TICK_PITCH, _FEWEST_TICKS = 12, 4
_GUTTER = 156  # pixels, for the labels of assets/review.css and the ticks


@dataclass(frozen=True)
class Evidence:
    workspace: Workspace
    flight: FlightDetails
    analysis: StoredAnalysis | None

    def whole_flight(
        self,
        findings: Sequence[StoredFinding],
        selected: StoredFinding | None = None,
        annotated: Sequence[Span] = (),
    ) -> html.Div:
        height = self._height or ""
        altitude = load_channels(self.workspace, self.flight.summary.id, [height]).get(height)
        figure = overview(
            altitude,
            self.flight.phases,
            findings,
            self._whole,
            ELAPSED,
            selected,
            annotated=annotated,
        )
        title = with_unit(height) if height else "No altitude recorded"
        labels = html.Div(
            [ui.muted("Whole flight"), title, ui.muted(ELAPSED.title)], className="whole"
        )
        return html.Div([labels, _drawn(figure, "The whole flight")], className="plots")

    def score(self, row_height: int) -> html.Div | None:
        if self._scores is None:
            return None
        row = {"Global score (×\N{NO-BREAK SPACE}baseline)": score_row(self._scores, self._whole)}
        return _plots(row, row_height, self._whole, None)

    def episode(
        self,
        findings: Sequence[StoredFinding],
        rows: int,
        row_height: int,
        chosen: StoredFinding | None = None,
    ) -> html.Div | None:
        """The chosen or else the gravest is outlined. Each one's worst variable comes first."""
        ranked = sorted(by_gravity(findings), key=lambda finding: finding != chosen)
        span = min(f.start_s for f in ranked), max(max(f.end_s, f.raised_s) for f in ranked)
        if span[1] - span[0] > _LONGEST_S:  # a long finding would squash a short and grave one
            span = ranked[0].start_s, max(ranked[0].end_s, ranked[0].raised_s)
        named = [name for n in range(3) for f in ranked for name in with_commands(f)[n : n + 1]]
        return self.span(span, rows, row_height, named, ranked[0])

    def span(
        self,
        span: Window,
        rows: int,
        row_height: int,
        named: Sequence[str] = (),
        selected: StoredFinding | None = None,
    ) -> html.Div | None:
        """With its lead-up. There is always room for the height, on which most verdicts turn."""
        start_s, end_s = with_lead_up(span)
        window = max(start_s, self.flight.start_s), min(end_s, self.flight.end_s)
        own = [name for name in dict.fromkeys(named) if name in self._recorded][: rows - 1]
        wanted = dict.fromkeys([*own, self._height or "", *_WITNESSES])
        if not (names := [name for name in wanted if name in self._recorded][:rows]):
            return None
        channels = load_channels(self.workspace, self.flight.summary.id, names)
        drawn = {with_unit(n): variable_row(n, channels[n], self._scores, window) for n in names}
        return _plots(drawn, row_height, window, selected)

    def legend(self) -> html.Div:
        scored = {"expected": "Expected", "band": "Local band", "violation": "Violation"}
        entries = {"recorded": "Recorded", **(scored if self._scores else {})}
        return ui.legend(entries | {"masked": "Masked", "outlined": "Finding", "moment": "Raised"})

    @property
    def _whole(self) -> Window:
        return self.flight.start_s, self.flight.end_s

    @cached_property
    def _recorded(self) -> set[str]:
        return {channel.name for channel in self.flight.channels}

    @property
    def _height(self) -> str | None:
        return next((name for name in ALTITUDES if name in self._recorded), None)

    @cached_property
    def _scores(self) -> Scores | None:
        if self.analysis is None or self.analysis.scores is None:
            return None
        scores = load_scores(self.workspace, self.analysis.flight_id, self.analysis.method)
        return scores if scores and scores.time_s.size else None


def by_gravity(findings: Sequence[StoredFinding]) -> list[StoredFinding]:
    def gravity(finding: StoredFinding) -> tuple[int, bool]:
        return SEVERITIES.index(finding.severity), finding.kind in ("stall", "upset")

    return sorted(findings, key=gravity, reverse=True)


def departures(episode: Episode, *, of_sensors: bool) -> list[Onset]:
    """Each variable's first, earliest first.

    A failed sensor leaves its baseline too, but that is no part of the aircraft's response.
    """
    alike = (f for f in episode.findings if (f.kind == "sensor_fault") == of_sensors)
    first: dict[str, Onset] = {}
    for onset in sorted((o for f in alike for o in f.onsets), key=lambda o: o.start_s):
        first.setdefault(onset.variable, onset)
    return list(first.values())


def _drawn(figure: Figure, description: str) -> Markup:
    figure["layout"]["margin"]["l"] = _GUTTER
    return drawing(figure, description)


def _plots(
    rows: dict[str, Row], height: int, window: Window, selected: StoredFinding | None
) -> html.Div:
    sized = [
        (height, (traces, axis | {"nticks": max(height // _TICK_PITCH, _FEWEST_TICKS)}))
        for traces, axis in rows.values()
    ]
    figure = timeline(sized, window, ELAPSED, selected, time_axis=True)
    labels = [html.Div(title, style={"height": height + ROW_GAP}) for title in rows]
    described = f"Traces of {', '.join(rows)}"
    return html.Div([html.Div(labels), _drawn(figure, described)], className="plots")
