"""The Flight page's form for an annotation.

Dash only holds its place. assets/review_annotate.js fetches the parts and swaps in those that
changed, and lays what the user has typed over them, so that no refresh can take it away.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from dash import Input, Output, html

from forewarn.dashboard.components import annotations as shown
from forewarn.dashboard.components import native, ui
from forewarn.dashboard.page import QUERY, REVISION, run_in_browser, url
from forewarn.dashboard.wording import KINDS, sentence
from forewarn.service.annotation_fields import BLANK, CHOICES
from forewarn.service.annotation_wording import spell
from forewarn.service.annotations import Action, Annotation
from forewarn.service.findings import StoredFinding
from forewarn.service.views import counted

_PANEL = "annotation-panel"


@dataclass(frozen=True)
class Subject:
    """What is being annotated: a finding, a stored annotation, or a newly marked span."""

    flight_id: int
    finding: StoredFinding | None = None
    annotation: Annotation | None = None
    span: tuple[float, float] | None = None

    @property
    def chosen(self) -> bool:
        return bool(self.finding or self.annotation or self.span)


def annotation_panel(flight_id: int) -> html.Div:
    return html.Div(id=_PANEL, **ui.attributes(data_flight=flight_id))


def panel_parts(subject: Subject, everything: Sequence[Annotation]) -> dict[str, ui.Child]:
    others = _listing(subject, [one for one in everything if not one.withdrawn])
    if not subject.chosen:
        advice = (
            "Choose a finding, or mark what the detectors missed: drag over the charts with Shift "
            "held, or press [ and ] in them."
        )
        return {"head": html.P(advice, className="muted"), "others": others}
    annotation = subject.annotation
    return {
        "head": _head(subject),
        "comments": _comments(annotation),
        "form": _form(annotation),
        **{f"action-{one.id}": _action(one) for one in (annotation.actions if annotation else ())},
        "history": _history(subject),
        "others": others,
    }


def conflict_notice(message: str, theirs: dict[str, object]) -> html.Div:
    stored = {
        name.capitalize(): shown.typed(spell(name, value) if name in CHOICES else str(value))
        for name, value in theirs.items()
    }
    advice = "What you typed is still in the form. Merge the two and save, or discard yours."
    return ui.callout([html.Strong(message), ui.facts(stored), advice], tone="medium")


def _head(subject: Subject) -> ui.Child:
    finding, annotation = subject.finding, subject.annotation
    if finding:
        title = f"{KINDS[finding.kind]}, {shown.span_of(finding.start_s, finding.end_s)}"
        about: ui.Child = ui.muted(finding.summary)
        if annotation and annotation.kind is None:
            about = [about, html.Div(f"Its verdict is that of: {shown.title_of(annotation)}.")]
    elif annotation:
        title, about = shown.title_of(annotation), shown.subject_of(annotation)
    else:
        title = f"New annotation, {shown.span_of(*subject.span or (0, 0))}"
        about = ui.muted("Findings in this span take its verdict, unless they have their own.")
    return [ui.row(html.H3(title), annotation and shown.region_badge(annotation)), about]


def _comments(annotation: Annotation | None) -> ui.Child:
    return annotation and shown.comment_list(annotation.comments)


def _form(annotation: Annotation | None) -> html.Form:
    values = {name: getattr(annotation, name) for name in BLANK} if annotation else BLANK
    selects = [ui.field(name.capitalize(), _select(name, values[name])) for name in CHOICES]
    return html.Form(
        [
            html.Div(selects, className="pairs"),
            ui.field("Note", _textarea("note", values["note"], 3)),
            ui.field("Add a comment", _textarea("comment", "", 2)),
            ui.details("Add a corrective action", *_action_fields(None)),
            *_buttons("Save"),
        ],
        noValidate=True,
        **ui.attributes(
            data_form="annotation", data_version=annotation.version if annotation else 0
        ),
    )


def _action(action: Action) -> ui.Child:
    editing = html.Form(
        [*_action_fields(action), *_buttons("Save the action")],
        noValidate=True,
        **ui.attributes(data_form=action.id, data_version=action.version),
    )
    finish = html.Button(
        "Reopen" if action.done else "Mark done",
        name="finish",
        className="button quiet",
        **ui.attributes(data_finish=action.id, data_done=not action.done),
    )
    words = html.Div([html.Div(shown.action_words(action)), finish], className="planned")
    return html.Div([words, ui.details("Edit the action", editing)], className="entry")


def _action_fields(action: Action | None) -> list[ui.Child]:
    owner, due = (action.owner, action.due) if action else ("", "")
    terms = [
        ui.field("Owner", native.entry("owner", "text", owner)),
        ui.field("Due", native.entry("due", "date", due)),
    ]
    return [
        ui.field("Corrective action", _textarea("action", action.text if action else "", 2)),
        html.Div(terms, className="pairs"),
    ]


def _buttons(save: str) -> list[ui.Child]:
    buttons = [
        html.Button(save, name="save", className="button primary", title="Ctrl+Enter"),
        html.Button("Discard", name="discard", type="reset", className="button quiet"),
        html.Span(className="muted", role="status"),
    ]
    return [html.Div(role="alert"), html.Div(buttons, className="row saving")]


def _select(name: str, value: object) -> html.Select:
    labels = {
        key: f"{key} · {label}" if name in ("severity", "likelihood") else sentence(label)
        for key, label in CHOICES[name].items()
    }
    return native.select(name, labels, value, empty="None")


def _textarea(name: str, text: str, rows: int) -> html.Textarea:
    return html.Textarea(text, name=name, rows=rows)


def _history(subject: Subject) -> ui.Child:
    annotation, finding = subject.annotation, subject.finding
    report = finding and ui.download(
        "Report on this finding",
        url(f"/flights/{subject.flight_id}/report.html", finding=finding.id),
    )
    if annotation is None or not annotation.history:
        return report
    withdraw = html.Button(
        "Withdraw", name="withdraw", className="button quiet", hidden=annotation.withdrawn
    )
    changes = counted(len(annotation.history), "change")
    return [
        ui.details(f"History: {changes}", shown.history_list(annotation.history[::-1])),
        ui.row(report, withdraw),
    ]


def _listing(subject: Subject, annotations: Sequence[Annotation]) -> ui.Child:
    if not annotations:
        return None
    items = [
        html.Li([ui.link(shown.title_of(a), shown.address_of(a)), shown.verdict_badge(a.verdict)])
        for a in sorted(annotations, key=lambda one: one.start_s)
    ]
    title = f"{counted(len(annotations), 'annotation')} on this flight"
    return [
        html.H3(ui.link(title, f"/flights/{subject.flight_id}/annotations")),
        html.Ul(items, className="listing"),
    ]


run_in_browser(
    "() => { forewarn.annotate.follow(); return true; }",
    Output(_PANEL, "data-ready"),
    Input(QUERY, "data"),
    at_load=True,
)
run_in_browser(
    "(revision) => { forewarn.annotate.renew(); return revision; }",
    Output(_PANEL, "data-revision"),
    Input(REVISION, "data"),
)
