"""What the Flight page shows of a flight: the state that its address holds, and what follows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from forewarn.dashboard.cache import SCORES
from forewarn.dashboard.clocks import ELAPSED, Clock, clocks_of
from forewarn.dashboard.figures.thinning import Window, visible, with_lead_up
from forewarn.dashboard.figures.timeline import Span
from forewarn.dashboard.page import Query, finite, row_id, workspace
from forewarn.engine.errors import ForewarnError
from forewarn.engine.faults.response.axes import with_commands
from forewarn.engine.findings import SEVERITIES
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.cues import ALTITUDES
from forewarn.engine.flight.variables import ALL_VARIABLES, per_engine
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.explanation import UNFAMILIAR
from forewarn.engine.precursors.scores import Scores
from forewarn.service.annotations import list_annotations
from forewarn.service.findings import StoredAnalysis, StoredFinding, get_analysis, load_scores
from forewarn.service.flights import FlightDetails, get_flight, load_channels
from forewarn.service.memo import until_changed
from forewarn.service.overlays import Alignment, Overlay, align
from forewarn.service.verdicts import DISMISSED, VERDICTS
from forewarn.service.workspace import Workspace

_SHORTEST_WINDOW_S = 1

_USUAL_TRACES = 6
_USUAL_HEAT_ROWS = 8
_FINDING_TRACES = 6
_WITHOUT_MODEL = (
    *("airspeed", "pitch", "roll", "vertical_speed", "accel_vert", "aoa", "ground_speed"),
    *("radio_height", "height_agl", "heading"),
)
_ENGINE_DIALS = ("n1", "epr", "torque", "rpm", "manifold_pressure", "egt", "fuel_flow", "pla", "n2")
_MOST_ENGINE_DIALS = 3


@dataclass(frozen=True)
class FlightView:
    flight: FlightDetails
    analysis: StoredAnalysis | None
    query: Query

    @classmethod
    def open(cls, flight_id: int, query: Query) -> "FlightView":
        return cls(*_stored(workspace(), flight_id, method_in(query)), query)

    @property
    def key(self) -> tuple[object, ...]:
        """Of the samples, the model version and all that was found: equal keys, equal charts."""
        analysis = self.analysis
        scored = (analysis.scores, analysis.analysed_at) if analysis else None
        return self.flight.signals, scored, [(f.id, f.verdict) for f in self.findings]

    @cached_property
    def clocks(self) -> dict[str, Clock]:
        return clocks_of(self.flight.started, self.flight.recorder_start_s)

    @property
    def clock(self) -> Clock:
        return self.clocks.get(self.query.get("clock", ""), ELAPSED)

    @property
    def findings(self) -> list[StoredFinding]:
        """Without the statement that it is outside the model's experience, which stands alone."""
        return [f for f in self.analysis.findings if f.rule != UNFAMILIAR] if self.analysis else []

    @property
    def standing(self) -> list[StoredFinding]:
        """Without the dismissed. A sensor fault that someone has called just that stands."""
        return [f for f in self.findings if f.verdict not in DISMISSED or f.verdict == f.kind]

    @property
    def unfamiliar(self) -> StoredFinding | None:
        stored = self.analysis.findings if self.analysis else ()
        return next((finding for finding in stored if finding.rule == UNFAMILIAR), None)

    @cached_property
    def selected(self) -> StoredFinding | None:
        wanted = self.query.get("finding", type=int)
        return next((finding for finding in self.findings if finding.id == wanted), None)

    @cached_property
    def annotated(self) -> list[Span]:
        return _annotated(workspace(), self.flight.summary.id)

    @cached_property
    def window(self) -> Window:
        """That of the address, or the selected finding with its lead-up, or everything."""
        first, last = self.flight.start_s, self.flight.end_s
        start_s, end_s = (self.query.get(name, type=finite) for name in ("from", "to"))
        if start_s is None or end_s is None:
            if (finding := self.selected) is None:
                return first, last
            start_s, end_s = with_lead_up((finding.start_s, max(finding.end_s, finding.raised_s)))
        length_s = min(max(end_s - start_s, _SHORTEST_WINDOW_S), last - first)
        start_s = min(max(start_s, first), last - length_s)
        return start_s, start_s + length_s

    @cached_property
    def scores(self) -> Scores | None:
        if (analysis := self.analysis) is None or analysis.scores is None:
            return None
        scores = SCORES.get(
            (analysis.scores, analysis.model and analysis.model.id),
            lambda: load_scores(workspace(), analysis.flight_id, analysis.method),
        )
        return scores if scores and scores.time_s.size else None

    @cached_property
    def recorded(self) -> list[str]:
        return [channel.name for channel in self.flight.channels]

    @property
    def added(self) -> list[str]:
        return [name for name in dict.fromkeys(self.query.getlist("add")) if name in self.recorded]

    @property
    def shows_all(self) -> bool:
        return "all" in self.query

    @cached_property
    def ranked(self) -> list[str]:
        """The scored variables, worst first: in the selected finding, or in the whole flight.

        The window has no say, so that rows keep their places under zoom.
        """
        if (scores := self.scores) is None:
            return []
        finding = self.selected
        inside = (
            visible(scores.time_s, (finding.start_s, finding.end_s)) if finding else slice(None)
        )
        size = np.fmax(np.abs(scores.excess[inside]), 0)  # which is 0 for NaN
        order = np.lexsort((-size.max(axis=0), -np.maximum(size - 1, 0).sum(axis=0)))
        named = [name for name in self._named if name in scores.variables]
        return list(dict.fromkeys([*named, *(scores.variables[column] for column in order)]))

    @property
    def heat_rows(self) -> list[str]:
        few = not self.shows_all and len(self.ranked) > _USUAL_HEAT_ROWS + 1
        return self.ranked[:_USUAL_HEAT_ROWS] if few else self.ranked

    @cached_property
    def trace_rows(self) -> list[str]:
        """The selected finding's variables, then the added channels, then the worst of the rest."""
        usual = self.ranked
        if not usual:
            gravest = sorted(self.standing, key=lambda f: -SEVERITIES.index(f.severity))
            found = list(dict.fromkeys(name for f in gravest for name in f.variables[:1]))
            usual = [*found[:3], *_WITHOUT_MODEL, *ALL_VARIABLES]
        rest = [name for name in dict.fromkeys(usual) if name in self.recorded]
        named = [name for name in self._named if name in self.recorded]
        shown = rest if self.shows_all else rest[:_USUAL_TRACES]
        return list(dict.fromkeys([*named, *self.added, *shown]))

    @property
    def height(self) -> str | None:
        return next((name for name in ALTITUDES if name in self.recorded), None)

    @property
    def instruments(self) -> tuple[str, ...]:
        def first(wanted: str, otherwise: str) -> str:
            return next((name for name in (wanted, otherwise) if name in self.recorded), wanted)

        speed, direction = first("airspeed", "ground_speed"), first("heading", "track")
        return speed, self.height or "altitude", "vertical_speed", direction, "pitch", "roll"

    @property
    def engine_dials(self) -> dict[str, list[str]]:
        """The variables of each engine, by their stem: power first."""
        dials = {
            stem: [n for n in per_engine(stem) if n in self.recorded] for stem in _ENGINE_DIALS
        }
        return dict([dial for dial in dials.items() if dial[1]][:_MOST_ENGINE_DIALS])

    @cached_property
    def overlay(self) -> Overlay | ForewarnError | None:
        """The flight that the address lays over this one, or why it cannot."""
        if (other_id := self.query.get("with", type=row_id)) is None:
            return None
        try:
            return align(workspace(), self.flight.summary.id, other_id, self.alignment)
        except ForewarnError as error:
            return error

    @property
    def alignment(self) -> Alignment:
        if self.query.get("align") == "touch-down":
            return "touch-down"
        return self.query.get("align", type=_pair) or "lift-off"

    def channels(self, names: Iterable[str]) -> dict[str, Channel]:
        """Those of them that it has."""
        return _channels(self.flight.summary.id, self.flight.signals, names)

    def overlaid(self, names: Iterable[str]) -> dict[str, Channel]:
        """The same of the overlaid flight, on this flight's clock."""
        if not isinstance(overlay := self.overlay, Overlay):
            return {}
        return {
            name: replace(channel, time_s=channel.time_s + overlay.shift_s, masked=())
            for name, channel in _channels(overlay.flight.id, overlay.signals, names).items()
        }

    @property
    def _named(self) -> list[str]:
        return with_commands(self.selected)[:_FINDING_TRACES] if self.selected else []


def method_in(query: Query) -> Method:
    return "paper" if query.get("method") == "paper" else "default"


@until_changed
def _stored(
    served: Workspace, flight_id: int, method: Method
) -> tuple[FlightDetails, StoredAnalysis | None]:
    return get_flight(served, flight_id), get_analysis(served, flight_id, method)


@until_changed
def _annotated(served: Workspace, flight_id: int) -> list[Span]:
    """Those that were marked by hand, or whose finding is no longer found."""
    return [
        Span(one.id, one.start_s, one.end_s, VERDICTS[one.verdict] if one.verdict else "Note")
        for one in list_annotations(served, flight_id)
        if one.kind is None or not one.finding_ids
    ]


def _pair(text: str) -> tuple[int, int]:
    own, other = map(row_id, text.split("-"))
    return own, other


def _channels(flight_id: int, signals: str, names: Iterable[str]) -> dict[str, Channel]:
    found = {name: _channel(workspace(), flight_id, signals, name) for name in names}
    return {name: channel for name, channel in found.items() if channel}


@lru_cache(maxsize=64)
def _channel(served: Workspace, flight_id: int, _signals: str, name: str) -> Channel | None:
    """Every zoom asks for them again."""
    return load_channels(served, flight_id, [name]).get(name)
