"""The report on a flight, or on one finding: a single HTML file that prints well."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from dash import html

from forewarn.dashboard.components import report_sections as sections
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.annotations import annotation_record, span_of, title_of
from forewarn.dashboard.components.evidence import Evidence, by_gravity
from forewarn.dashboard.figures.timeline import Span
from forewarn.dashboard.printable import document
from forewarn.dashboard.wording import KINDS, VERDICTS
from forewarn.engine.episodes import Episode
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.card import Method
from forewarn.service.annotations import Annotation, list_annotations
from forewarn.service.concern import priority
from forewarn.service.findings import StoredFinding, flight_of_finding, get_analysis
from forewarn.service.flights import get_flight
from forewarn.service.retrying import again_if_changed
from forewarn.service.sheets import writing_output
from forewarn.service.verdicts import DISMISSED
from forewarn.service.views import NotFoundError, counted
from forewarn.service.workspace import Workspace

MOST_PLOTTED = 12
_ROWS, _ROW_HEIGHT = 6, 56


@again_if_changed
def write_report(
    workspace: Workspace,
    output: Path | str,
    flight_id: int | None = None,
    *,
    finding_id: int | None = None,
    method: Method = "default",
) -> None:
    """On the flight; or with a finding, on that finding's episode, by the method that found it."""
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ForewarnError(f"{output}: a report is an .html file, which a browser prints to PDF.")
    if finding_id is not None:
        own_id, method = flight_of_finding(workspace, finding_id)
        if flight_id not in (None, own_id):
            raise NotFoundError(f"Finding {finding_id} is not of flight {flight_id}.")
        flight_id = own_id
    if flight_id is None:
        raise ForewarnError("Say which flight or finding the report is to be on.")
    flight, analysis = get_flight(workspace, flight_id), get_analysis(workspace, flight_id, method)
    text = _report(Evidence(workspace, flight, analysis), finding_id)
    # Or its charts could be of one analysis, and its findings of another.
    latest = get_analysis(workspace, flight_id, method)
    if finding_id is not None:
        flight_of_finding(workspace, finding_id)
    if (analysis and analysis.analysed_at) != (latest and latest.analysed_at):
        raise ForewarnError("The flight was analysed again as its report was made. Ask again.")
    with writing_output(Path(output)) as partial:
        partial.write_text(text, encoding="utf-8")


def _report(evidence: Evidence, finding_id: int | None) -> str:
    flight, analysis = evidence.flight, evidence.analysis
    everything = analysis.findings if analysis else ()
    episodes = sorted(analysis.episodes if analysis else (), key=_importance, reverse=True)
    annotations = list_annotations(evidence.workspace, flight.summary.id)
    title = f"Flight report: {flight.summary.source}"
    if chosen := next((one for one in everything if one.id == finding_id), None):
        (episode,) = episodes = [one for one in episodes if chosen in one.findings]
        annotations = [
            a for a in annotations if a.start_s <= episode.end_s and a.end_s >= episode.start_s
        ]
        title = f"Finding report: {KINDS[chosen.kind].lower()} in {flight.summary.source}"
    findings = [finding for episode in episodes for finding in _findings(episode)]
    plotted = [
        episode
        for place, episode in enumerate(episodes)
        if place < MOST_PLOTTED or _own(episode, annotations)
    ]
    attached = {one.id for episode in plotted for one in _own(episode, annotations)}
    left_out = counted(len(episodes) - len(plotted), "lesser episode")
    spans = [
        Span(a.id, a.start_s, a.end_s, VERDICTS.get(a.verdict or "", "Note"))
        for a in annotations
        if a.id not in attached
    ]
    return document(
        title,
        ui.heading(title, badges=[ui.simulated_badge(flight.summary.simulated)]),
        sections.summary(evidence, findings, annotations, chosen),
        ui.card(
            "Timeline",
            evidence.whole_flight(everything, chosen, spans),
            evidence.score(_ROW_HEIGHT),
            sections.chronology(flight, findings),
            ui.muted(f"Listed here but not plotted below: {left_out}.")
            if len(plotted) < len(episodes)
            else None,
        ),
        *(_episode(evidence, one, _own(one, annotations), chosen) for one in plotted),
        *(_apart(evidence, one) for one in annotations if one.id not in attached),
        sections.data_quality(evidence),
        sections.provenance(evidence),
        simulated=flight.summary.simulated,
    )


def _episode(
    evidence: Evidence,
    episode: Episode,
    annotations: Sequence[Annotation],
    chosen: StoredFinding | None,
) -> html.Section:
    findings = _findings(episode)
    return ui.card(
        [f"Episode {span_of(episode.start_s, episode.end_s)}", ui.severity_badge(episode.severity)],
        html.Div(
            [evidence.episode(findings, _ROWS, _ROW_HEIGHT, chosen), evidence.legend()],
            className="figure",
        ),
        sections.finding_table(by_gravity(findings)),
        sections.onsets(episode),
        sections.spin_answer(evidence, sorted(findings, key=lambda one: one != chosen)),
        *map(annotation_record, annotations),
        None if annotations else ui.muted("Nobody has annotated this episode yet."),
    )


def _apart(evidence: Evidence, annotation: Annotation) -> html.Section:
    plots = evidence.span((annotation.start_s, annotation.end_s), _ROWS, _ROW_HEIGHT)
    return ui.card(title_of(annotation), plots, annotation_record(annotation, "Annotation"))


def _findings(episode: Episode) -> tuple[StoredFinding, ...]:
    return cast(tuple[StoredFinding, ...], episode.findings)


def _own(episode: Episode, annotations: Sequence[Annotation]) -> list[Annotation]:
    ids = {finding.annotation_id for finding in _findings(episode)}
    return [annotation for annotation in annotations if annotation.id in ids]


def _importance(episode: Episode) -> tuple[bool, int, float]:
    stands = any(finding.verdict not in DISMISSED for finding in _findings(episode))
    return stands, priority(episode), -episode.start_s
