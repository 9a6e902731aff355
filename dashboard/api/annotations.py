"""Verdicts, assessments, comments and corrective actions."""

from datetime import date
from typing import Any

from pydantic import Field

from forewarn.dashboard.api.endpoint import ById, Given, Id, Listing, endpoint, page_of
from forewarn.dashboard.page import workspace
from forewarn.engine.risk.matrix import Category, MatrixSeverity
from forewarn.service import annotating, annotations, corrective_actions
from forewarn.service.annotations import Action, Annotation
from forewarn.service.verdicts import Verdict


class Said(Given):
    """A field that is left out stays as it is, and null clears it."""

    verdict: Verdict | None = None
    category: Category | None = None
    severity: MatrixSeverity | None = None
    likelihood: int | None = Field(None, ge=1, le=5)
    note: str | None = None
    comment: str | None = Field(None, description="To add.")
    action: str | None = Field(None, description="A corrective action to add, with owner and due.")
    owner: str | None = None
    due: date | None = None

    def fields(self) -> Any:
        return self.model_dump(exclude_unset=True)


class OnFinding(Said):
    version: Id = Field(0, description="Of the annotation that it has, if it has one.")

    def fields(self) -> Any:
        return super().fields() | {"version": self.version}


class OnSpan(Said):
    start_s: float
    end_s: float


class Edit(Said):
    version: Id = Field(description="As it was read. If it has changed since, the answer is 409.")


class ActionEdit(Given):
    version: Id
    text: str | None = None
    owner: str | None = None
    due: date | None = None
    done: bool | None = None


class AnnotationQuery(ById):
    flight_id: Id | None = None
    withdrawn: bool = Field(False, description="Include those that only have a history.")


@endpoint("GET", "/annotations", "flights")
def list_annotations(query: AnnotationQuery) -> Listing[Annotation]:
    """List annotations, by id."""
    found = annotations.list_annotations(
        workspace(),
        query.flight_id,
        withdrawn=query.withdrawn,
        after_id=query.after,
        limit=query.limit + 1,
    )
    return page_of(Annotation, found, query)


@endpoint("GET", "/annotations/<int:annotation_id>", "flights")
def get_annotation(annotation_id: int) -> Annotation:
    """One annotation, with its history."""
    return annotations.get_annotation(workspace(), annotation_id)


@endpoint("POST", "/findings/<int:finding_id>/annotation", "annotate")
def annotate_finding(finding_id: int, body: OnFinding) -> Annotation:
    """Give a finding a verdict, an assessment or a comment.

    Where somebody has assessed it already, the answer is 409 unless that version is given.
    """
    return annotating.annotate_finding(workspace(), finding_id, **body.fields())


@endpoint("POST", "/flights/<int:flight_id>/annotations", "annotate", status=201)
def annotate_span(flight_id: int, body: OnSpan) -> Annotation:
    """Annotate a span that the detectors missed."""
    return annotating.annotate_span(workspace(), flight_id, **body.fields())


@endpoint("PATCH", "/annotations/<int:annotation_id>", "annotate")
def edit_annotation(annotation_id: int, body: Edit) -> Annotation:
    """Change an annotation, or add a comment or a corrective action to it.

    A field that is left out stays as it is, and null clears it.
    """
    return annotating.edit_annotation(workspace(), annotation_id, **body.fields())


@endpoint("DELETE", "/annotations/<int:annotation_id>", "annotate")
def withdraw_annotation(annotation_id: int) -> Annotation:
    """Withdraw an annotation. Its history stays."""
    return annotating.withdraw_annotation(workspace(), annotation_id)


@endpoint("PATCH", "/actions/<int:action_id>", "annotate")
def edit_action(action_id: int, body: ActionEdit) -> Action:
    """Change a corrective action, or mark it as done."""
    return corrective_actions.edit_action(workspace(), action_id, **body.model_dump())
