"""A flight's findings, grouped into episodes, the gravest first."""

from typing import cast

from dash import html

from forewarn.dashboard.actions import action_for, button
from forewarn.dashboard.clocks import Clock
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.coverage import coverage_note
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.page import notify, url, workspace
from forewarn.dashboard.wording import KINDS, METHODS, VERDICTS, duration, label, lead_time
from forewarn.engine.episodes import Episode, group_episodes
from forewarn.engine.findings import SEVERITIES
from forewarn.service.findings import StoredFinding
from forewarn.service.review import decide
from forewarn.service.verdicts import Verdict

_MOST_LEAD_TIMES = 6


@action_for("annotate")
def judge(finding_id: int, verdict: Verdict | None, was: Verdict | None) -> None:
    if trouble := decide(workspace(), [finding_id], verdict, was=[was]).trouble:
        notify(trouble, "error")


def episode_list(view: FlightView) -> list[ui.Child]:
    if view.analysis is None:
        method = METHODS[method_in(view.query)].lower()
        advice = f"The {method} method has not looked at this flight yet. Press Analyse."
        return [ui.callout([html.Strong("Not analysed. "), advice], tone="unknown")]
    episodes = sorted(group_episodes(view.findings), key=_gravity, reverse=True)
    parts = [_episode(episode, view.clock) for episode in episodes]
    quality = url(f"/flights/{view.analysis.flight_id}/quality", method=view.analysis.method)
    return [coverage_note(view.analysis, quality), *parts]


def verdict_buttons(finding: StoredFinding) -> html.Div:
    """Pressing the one that stands takes it back. The other verdicts are in the panel."""
    wording: dict[Verdict, str] = {"confirmed": "Confirm", "false_alarm": "False alarm"}
    if finding.verdict and finding.verdict not in wording:
        wording = {finding.verdict: ""}
    marks = ui.attributes(data_annotate=finding.id)
    return ui.row(
        *(
            button(
                VERDICTS[verdict] if finding.verdict == verdict else text,
                judge,
                look="quiet",
                pressed=finding.verdict == verdict,
                finding_id=finding.id,
                verdict=None if finding.verdict == verdict else verdict,
                was=finding.verdict,
            )
            for verdict, text in wording.items()
        ),
        html.Button("Annotate", className="button quiet", **marks),
    )


def _gravity(episode: Episode) -> tuple[bool, int, bool, float]:
    """Verdicts have no say, so that an episode stays under the hand that is judging it."""
    unplanned = not all(finding.intentional for finding in episode.findings)
    severity = SEVERITIES.index(episode.severity)
    return unplanned, severity, episode.outcome is not None, -episode.start_s


def _episode(episode: Episode, clock: Clock) -> html.Article:
    findings = cast(tuple[StoredFinding, ...], episode.findings)
    when = f"{clock.read(episode.start_s)} – {clock.read(episode.end_s)}"
    head = [ui.severity_badge(episode.severity), html.H3(when), ui.muted(findings[0].phase)]
    return html.Article(
        [
            html.Header(head),
            _lead_times(episode),
            *(_finding(finding, clock) for finding in findings),
        ],
        className="episode",
    )


def _lead_times(episode: Episode) -> ui.Child:
    if not (episode.outcome and (leads := episode.lead_times[:_MOST_LEAD_TIMES])):
        return None
    longest_s = max(max(lead.lead_s for lead in leads), 1)
    rows: list[ui.Child] = []
    for lead in leads:
        hint = f"It began {duration(lead.onset_lead_s)} before, as hindsight shows."
        words = lead_time(lead.lead_s)
        bar = html.I(style={"width": f"{max(lead.lead_s, 0) / longest_s:.0%}"})
        rows += [html.Span(label(lead.variable)), html.Span(bar), html.Strong(words, title=hint)]
    title = ui.muted(f"Warning before the {episode.outcome.kind}")
    return html.Div([title, html.Div(rows)], className="leads")


def _finding(finding: StoredFinding, clock: Clock) -> html.Div:
    hint = "A trainer at a safe height: it looks like an exercise. That is only a suggestion."
    head = (
        html.Strong(KINDS[finding.kind]),
        ui.severity_badge(finding.severity),
        ui.badge("Probably intentional", "info", hint) if finding.intentional else None,
    )
    delay = duration(finding.raised_s - finding.start_s)
    raised = html.Small(
        f"Raised {clock.read(finding.raised_s)}",
        className="muted",
        title=f"When a live monitor could have known: {delay} after it began",
    )
    choose = html.Button(
        [ui.row(*head, raised), html.Span(finding.summary)],
        **ui.attributes(data_finding=finding.id),
    )
    foot = html.Footer(verdict_buttons(finding))
    return html.Div([choose, foot], className=f"finding {finding.verdict or ''}")
