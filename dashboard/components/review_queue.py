"""The Review page's parts: a row of the queue, the episode to decide, and the keys that do it."""

from collections.abc import Collection

from dash import html
from markupsafe import Markup

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.annotations import (
    comment_list,
    finding_sentence,
    span_of,
    typed,
    verdict_badge,
)
from forewarn.dashboard.components.evidence import Evidence, by_gravity
from forewarn.dashboard.figures.timeline import ROW_GAP
from forewarn.dashboard.page import url
from forewarn.dashboard.wording import KINDS, duration, label
from forewarn.engine.episodes import Episode
from forewarn.service.annotations import Annotation
from forewarn.service.findings import StoredFinding
from forewarn.service.review import QueuedEpisode
from forewarn.service.verdicts import VERDICTS, Verdict
from forewarn.service.views import counted

_LETTERS: dict[Verdict, str] = {
    "confirmed": "c",
    "false_alarm": "f",
    "sensor_fault": "s",
    "intentional": "i",
    "follow_up": "l",
}
_OTHER_KEYS = {
    "J K": "next, previous",
    "X": "tick",
    "N": "comment",
    "A": "annotate",
    "O": "open the flight",
}
_ROWS = 5
# In pixels, as assets/review.css lays the card out.
_ROW_HEIGHTS, _BESIDE_ROWS, _LINE = (42, 160), 208, 23
_MOST_LEAD_TIMES = 4


def verdict_bar() -> html.Div:
    buttons = [
        html.Button(
            [html.Kbd(letter.upper()), html.Span(VERDICTS[verdict])],
            className="button",
            title=f"{letter.upper()} or {number}",
            **ui.attributes(data_verdict=verdict, data_keys=f"{letter} {number}"),
        )
        for number, (verdict, letter) in enumerate(_LETTERS.items(), start=1)
    ]
    undo = html.Button([html.Kbd("U"), "Undo"], id="review-undo", className="button quiet")
    return html.Div([*buttons, undo], id="review-verdicts", className="row")


def key_help() -> html.Div:
    return html.Div(
        [
            html.Span([*map(html.Kbd, keys.split()), meaning])
            for keys, meaning in _OTHER_KEYS.items()
        ],
        className="legend",
    )


def name_of(episode: QueuedEpisode) -> str:
    return f"{episode.flight.source}, {span_of(episode.start_s, episode.end_s)}"


def queue_row(episode: QueuedEpisode) -> html.Li:
    own = by_gravity([f for f in episode.findings if f.id in episode.finding_ids])
    more = f"+{len(episode.findings) - 1}" if len(episode.findings) > 1 else None
    head = [
        ui.severity_badge(episode.severity),
        html.Strong(KINDS[own[0].kind]),
        ui.muted(more),
        html.Span(className="badge info given", hidden=True),
    ]
    words = [
        html.Span(head, className="row"),
        html.Span(own[0].summary, className="sentence"),
        html.Small(name_of(episode), className="muted"),
    ]
    # The keys move through the list, which would otherwise be a hundred stops of the Tab key.
    box = Markup('<input type="checkbox" tabindex="-1" aria-label="Tick {}">')
    return html.Li([box.format(name_of(episode)), html.Button(words, tabIndex=-1)])


def episode_card(
    evidence: Evidence,
    findings: tuple[StoredFinding, ...],
    deciding: Collection[int],
    annotations: list[Annotation],
    height: int,
) -> list[ui.Child]:
    """Its charts share what the text leaves of the height."""
    flight, episode = evidence.flight.summary, Episode(findings)
    own = [finding for finding in findings if finding.id in deciding] or list(findings)
    lead = by_gravity(own)[0]
    address = url(f"/flights/{flight.id}", finding=lead.id)
    about = (
        span_of(episode.start_s, episode.end_s),
        lead.phase,
        flight.type,
        flight.plan,
        flight.flown,
    )
    head = [
        ui.severity_badge(episode.severity),
        html.H2(html.A(flight.source, href=address, id="review-open")),
        ui.simulated_badge(flight.simulated),
        html.Strong(counted(len(findings), "finding")) if len(findings) > 1 else None,
        ui.muted(" · ".join(filter(None, about))),
        html.A("Annotate", href=f"{address}&pane=annotate", id="review-annotate"),
    ]
    stale = evidence.analysis and evidence.analysis.out_of_date
    lines = [_line(finding, finding in own) for finding in by_gravity(findings)]
    said = [
        html.Li([ui.badge("Noted"), typed(one.note), comment_list(one.comments)])
        for one in annotations
        if (one.note or one.comments) and {f.id for f in findings} & {*one.finding_ids}
    ]
    others = evidence.analysis.findings if evidence.analysis else findings
    text = [part for part in (*said, _lead_times(episode), *lines) if part]
    most = max(height // 4 // _LINE, 4) * _LINE - _LINE // 2  # half a line shows that more follow
    room = (height - _BESIDE_ROWS - min(len(text) * _LINE, most)) // _ROWS - ROW_GAP
    return [
        ui.row(*head, ui.badge("Out of date", "unknown") if stale else None),
        html.Ul(text, className="found", tabIndex=0, style={"maxHeight": most}),
        evidence.episode(own, _ROWS, min(max(room, _ROW_HEIGHTS[0]), _ROW_HEIGHTS[1])),
        evidence.whole_flight(others, lead),
        evidence.legend(),
    ]


def _line(finding: StoredFinding, deciding: bool) -> html.Li:
    apart = None if deciding or finding.verdict else ui.badge("Not part of this verdict", "unknown")
    parts = [
        ui.severity_badge(finding.severity),
        html.Span(finding_sentence(finding)),
        ui.badge("Probably intentional", "info") if finding.intentional else None,
        None if deciding else verdict_badge(finding.verdict),
        apart,
    ]
    return html.Li(parts, className=None if deciding else "muted")


def _lead_times(episode: Episode) -> html.Li | None:
    if not (episode.outcome and (leads := [one for one in episode.lead_times if one.lead_s > 0])):
        return None
    named = [f"{label(one.variable)} {duration(one.lead_s)}" for one in leads[:_MOST_LEAD_TIMES]]
    more = [counted(len(leads) - len(named), "other")] if len(leads) > len(named) else []
    words = f"Warning before the {episode.outcome.kind}: {', '.join([*named, *more])}."
    return html.Li(words, className="muted")
