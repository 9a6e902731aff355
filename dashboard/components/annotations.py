"""An annotation as it is read: on the pages and in reports. What people typed stays text."""

from collections.abc import Sequence
from datetime import datetime

from dash import html

from forewarn.dashboard.components import ui
from forewarn.dashboard.page import url
from forewarn.dashboard.wording import KINDS, VERDICTS, clock, moment
from forewarn.engine.findings import Finding
from forewarn.engine.risk.matrix import Region
from forewarn.service.annotation_wording import spell, spell_change
from forewarn.service.annotations import Action, Annotation, Change, Comment
from forewarn.service.verdicts import Verdict

_VERDICT_TONES: dict[Verdict, ui.Tone] = {"confirmed": "info", "follow_up": "unknown"}
_REGION_TONES: dict[Region, ui.Tone] = {
    "intolerable": "high",
    "tolerable": "medium",
    "acceptable": "good",
}
_AROUND_S = 45


def verdict_badge(verdict: Verdict | None) -> html.Span | None:
    return ui.badge(VERDICTS[verdict], _VERDICT_TONES.get(verdict, "neutral")) if verdict else None


def region_badge(annotation: Annotation) -> html.Span | None:
    if (region := annotation.region) is None:
        return None
    return ui.badge(f"{annotation.likelihood}{annotation.severity} {region}", _REGION_TONES[region])


def finding_sentence(finding: Finding) -> list[ui.Child]:
    """Its kind in bold, which a summary that begins with it does not say again."""
    kind = KINDS[finding.kind]
    if finding.summary.startswith(kind):
        return [html.Strong(kind), finding.summary.removeprefix(kind)]
    return [html.Strong(f"{kind}. "), finding.summary]


def span_of(start_s: float, end_s: float) -> str:
    return f"{clock(start_s)} – {clock(end_s)}"


def title_of(annotation: Annotation) -> str:
    what = KINDS[annotation.kind] if annotation.kind else "Marked span"
    return f"{what}, {span_of(annotation.start_s, annotation.end_s)}"


def address_of(annotation: Annotation) -> str:
    window = {
        "from": round(annotation.start_s - _AROUND_S),
        "to": round(annotation.end_s + _AROUND_S),
    }
    return url(f"/flights/{annotation.flight_id}", annotation=annotation.id, **window)


def subject_of(annotation: Annotation) -> ui.Child:
    if annotation.kind and not annotation.finding_ids:
        gone = " The latest analysis no longer finds it; the annotation stands."
        return ui.muted([annotation.finding_summary, html.Strong(gone)])
    return ui.muted(annotation.finding_summary) if annotation.kind else None


def typed(text: str) -> html.Div:
    return html.Div(text, className="typed")


def signed(author: str, when: datetime) -> html.Small:
    return html.Small(f"{author}, {moment(when)} UTC", className="muted")


def comment_list(comments: Sequence[Comment]) -> ui.Child:
    items = [html.Li([signed(one.author, one.made_at), typed(one.text)]) for one in comments]
    return html.Ul(items, className="entries") if items else None


def history_list(history: Sequence[Change]) -> html.Ol:
    items = [html.Li([signed(c.author, c.made_at), typed(spell_change(c))]) for c in history]
    return html.Ol(items, className="entries")


def action_state(action: Action) -> html.Span:
    if action.done:
        return ui.badge("Done", "good")
    return ui.badge("Overdue", "high") if action.overdue else ui.badge("Open", "info")


def action_words(action: Action) -> list[ui.Child]:
    terms = html.Small(f"{action.owner}, due {action.due}", className="muted")
    return [typed(action.text), ui.row(action_state(action), terms)]


def annotation_record(annotation: Annotation, title: ui.Child = None) -> html.Article:
    """All that it holds, with its history."""
    assessed = {
        name.capitalize(): spell(name, value)
        for name in ("category", "severity", "likelihood")
        if (value := getattr(annotation, name))
    }
    actions = [html.Li(action_words(action)) for action in annotation.actions]
    facts = assessed | {
        "Note": typed(annotation.note) if annotation.note else None,
        "Comments": comment_list(annotation.comments),
        "Actions": html.Ul(actions, className="entries") if actions else None,
        "History": history_list([one for one in annotation.history if one.what != "comment"]),
    }
    head = ui.row(
        html.H3(title or title_of(annotation)),
        ui.badge("Withdrawn", "unknown") if annotation.withdrawn else None,
        verdict_badge(annotation.verdict),
        region_badge(annotation),
    )
    return html.Article([head, subject_of(annotation), ui.facts(facts)], className="annotation")
