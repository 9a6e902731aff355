"""A flight's annotations with their history, its reports, and the annotation panel's routes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from dash import html
from flask import Blueprint, Response, request
from pydantic import BaseModel, FiniteFloat

from forewarn.dashboard.components import ui
from forewarn.dashboard.components.annotation_panel import Subject, conflict_notice, panel_parts
from forewarn.dashboard.components.annotations import address_of, annotation_record, title_of
from forewarn.dashboard.components.flight_heading import flight_heading
from forewarn.dashboard.downloads import download
from forewarn.dashboard.flight_view import FlightView, method_in
from forewarn.dashboard.markup import markup
from forewarn.dashboard.page import REVISION, Page, Query, row_id, workspace
from forewarn.dashboard.posts import posted
from forewarn.dashboard.refusals import shown
from forewarn.dashboard.regions import region
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.card import Method
from forewarn.service import annotating
from forewarn.service.annotating import ConflictError
from forewarn.service.annotation_fields import BLANK, Fields
from forewarn.service.annotations import Action, Annotation, get_annotation, list_annotations
from forewarn.service.attaching import Place
from forewarn.service.corrective_actions import edit_action
from forewarn.service.findings import get_analysis, successor
from forewarn.service.fleet import get_summary
from forewarn.service.flights import sample_keys

routes = Blueprint("annotations", __name__, url_prefix="/flights/<int:flight_id>")


class Asked(BaseModel):
    """What the address chose, and what the panel remembers of it."""

    method: Method = "default"
    finding: int | None = None
    annotation: int | None = None
    span: tuple[FiniteFloat, FiniteFloat] | None = None
    place: Place | None = None
    samples: str | None = None  # the key of those whose clock the span or the place is on


class Saving(BaseModel):
    asked: Asked
    action: int | None = None  # of the form that edits one
    withdraw: bool = False
    done: bool | None = None
    version: int | None = None
    values: dict[str, str] = {}  # only those that were changed


@region("annotations", REVISION)
def _content(query: Query, flight_id: int) -> ui.Child:
    annotations = list_annotations(workspace(), flight_id, withdrawn=True)
    records = [
        annotation_record(one, ui.link(title_of(one), address_of(one)))
        for one in sorted(annotations, key=lambda one: (one.withdrawn, one.start_s))
    ]
    advice = "Under Signals, choose a finding or mark a span, and open Annotate."
    return [
        flight_heading(FlightView.open(flight_id, query), "Annotations"),
        ui.card(None, *records, None if records else ui.empty("No annotations yet", advice)),
    ]


def layout(query: Query, flight_id: int) -> html.Div:
    return ui.page(_content(query, flight_id=flight_id), wide=True)


PAGE = Page("/flights/<int:flight_id>/annotations", "Annotations", layout, under="/", routes=routes)


@routes.get("/report.html")
def _report(flight_id: int) -> Response:
    from forewarn.dashboard.report import write_report  # the first page should not wait for it

    finding_id = request.args.get("finding", type=row_id)
    name = Path(get_summary(workspace(), flight_id).source).stem
    about = "" if finding_id is None else f"-finding-{finding_id}"
    return download(
        f"{name}{about}-report.html",
        lambda path: write_report(
            workspace(), path, flight_id, finding_id=finding_id, method=method_in(request.args)
        ),
    )


@routes.post("/panel")
def _panel(flight_id: int) -> dict[str, Any]:
    asked = posted(Asked)
    everything = list_annotations(workspace(), flight_id, withdrawn=True)
    subject = _subject(flight_id, asked, everything)
    parts = panel_parts(subject, everything)
    return {
        "parts": [(name, str(markup(part))) for name, part in parts.items() if part],
        "address": _address(subject) if subject.chosen else None,
        "place": subject.finding and asdict(Place.of(subject.finding)),
        "samples": (subject.span and asked.samples) or _samples(flight_id),
    }


@routes.post("/annotate")
def _save(flight_id: int) -> dict[str, Any]:
    """A refusal is an answer too: it is shown in the form, which keeps what was typed."""
    workspace().actor.require("annotate")
    saving = posted(Saving)
    subject = _subject(
        flight_id, saving.asked, list_annotations(workspace(), flight_id, withdrawn=True)
    )
    try:
        stored = _store(subject, saving)
    except ConflictError as error:
        theirs, version = _theirs(get_annotation(workspace(), error.annotation_id), saving.action)
        return {"refusal": str(markup(conflict_notice(shown(error), theirs))), "version": version}
    except ForewarnError as error:
        return {"refusal": str(markup(ui.callout(shown(error), tone="high")))}
    annotation = stored if isinstance(stored, Annotation) else subject.annotation
    address = _address(Subject(flight_id, subject.finding, annotation))
    return {"address": address, "version": stored.version}


def _store(subject: Subject, saving: Saving) -> Annotation | Action:
    values: dict[str, Any] = {n: v for n, v in saving.values.items() if n in Fields.__annotations__}
    served, version = workspace(), saving.version
    if saving.action is not None:
        terms = {
            "text": values.get("action"),
            "owner": values.get("owner"),
            "due": values.get("due"),
        }
        return edit_action(served, saving.action, version=version, done=saving.done, **terms)
    if saving.withdraw and subject.annotation:
        return annotating.withdraw_annotation(served, subject.annotation.id)
    if not values:
        raise ForewarnError("There is nothing to save yet.")
    if subject.finding:
        return annotating.annotate_finding(served, subject.finding.id, version=version, **values)
    if subject.annotation:
        return annotating.edit_annotation(served, subject.annotation.id, version=version, **values)
    if subject.span and _is_on_old_clock(subject.flight_id, saving.asked):
        raise ForewarnError(
            "A fuller copy of this flight has come since this was marked, and its times may have "
            "moved. Mark the span again: your text stays."
        )
    if subject.span:
        return annotating.annotate_span(served, subject.flight_id, *subject.span, **values)
    raise ForewarnError("What was being annotated is no longer there.")


def _subject(flight_id: int, asked: Asked, everything: list[Annotation]) -> Subject:
    annotations = {one.id: one for one in everything}
    if asked.span:
        return Subject(flight_id, span=asked.span)
    if asked.annotation is not None or asked.finding is None:
        return Subject(flight_id, annotation=annotations.get(asked.annotation or 0))
    analysis = get_analysis(workspace(), flight_id, asked.method)
    findings = {finding.id: finding for finding in analysis.findings} if analysis else {}
    finding = findings.get(asked.finding)
    if finding is None and (place := asked.place):
        # The flight was analysed again under the user's hands.
        finding = findings.get(successor(workspace(), flight_id, asked.method, place) or 0)
        if finding is None or _is_on_old_clock(flight_id, asked):
            return Subject(flight_id, span=(place.start_s, place.end_s))
    return Subject(
        flight_id, finding, annotations.get(finding.annotation_id or 0) if finding else None
    )


def _samples(flight_id: int) -> str:
    return "".join(sample_keys(workspace(), [flight_id]))


def _is_on_old_clock(flight_id: int, asked: Asked) -> bool:
    return asked.samples not in (None, _samples(flight_id))


def _address(subject: Subject) -> dict[str, Any]:
    if subject.finding:
        return {"finding": subject.finding.id}
    if subject.annotation:
        return {"annotation": subject.annotation.id, "span": None}
    return {"span": ",".join(f"{edge:.10g}" for edge in subject.span or ())}


def _theirs(annotation: Annotation, action_id: int | None) -> tuple[dict[str, Any], int]:
    for action in annotation.actions:
        if action.id == action_id:
            return {
                "action": action.text,
                "owner": action.owner,
                "due": str(action.due),
            }, action.version
    values = {name: value for name in BLANK if (value := getattr(annotation, name))}
    return values, annotation.version
