"""Verdicts, assessments and comments. Each change is written to the history, with its author."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import date
from typing import Any, Unpack

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.annotations import ActionRow, AnnotationRow, ChangeRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.annotation_fields import BLANK, Fields, clean_fields, clean_text
from forewarn.service.annotations import TYPED, Annotation, What, describe
from forewarn.service.attaching import Place, attach, fit
from forewarn.service.unveiling import with_hidden_parts
from forewarn.service.views import NotFoundError, find, require
from forewarn.service.workspace import Workspace


class ConflictError(ForewarnError):
    """Someone came in between. Their change stands, and the refused one is in the history."""

    def __init__(self, author: str, annotation_id: int, noun: str = "annotation") -> None:
        self.annotation_id = annotation_id
        super().__init__(
            f"Conflict: {author} changed this {noun} while you were editing it. Their version "
            "stands, and yours is kept in the history."
        )


@needs("annotate")
def annotate_finding(
    workspace: Workspace, finding_id: int, *, version: int | None = None, **fields: Unpack[Fields]
) -> Annotation:
    """`version` is that of the finding's annotation when it was read, or 0 if it had none."""
    return _edit(workspace, lambda session: require_finding(session, finding_id), version, fields)


@needs("annotate")
def annotate_span(
    workspace: Workspace, flight_id: int, start_s: float, end_s: float, **fields: Unpack[Fields]
) -> Annotation:
    """For what the detectors missed. Times are seconds from the file's first sample."""

    def new(session: Session) -> AnnotationRow:
        flight = require(session, FlightRow, flight_id, "flight")
        if not (start_s <= end_s and start_s <= flight.end_s and end_s >= flight.start_s):
            raise ForewarnError(
                f"{start_s:g} to {end_s:g} s is no span of flight {flight_id}, which runs from "
                f"{flight.start_s:g} to {flight.end_s:g} s."
            )
        span = {"start_s": max(start_s, flight.start_s), "end_s": min(end_s, flight.end_s)}
        return _add(workspace, session, flight_id=flight_id, **span)

    return _edit(workspace, new, None, fields)


@needs("annotate")
def edit_annotation(
    workspace: Workspace,
    annotation_id: int,
    *,
    version: int | None = None,
    **fields: Unpack[Fields],
) -> Annotation:
    """Raises `ConflictError` if it is no longer at `version`. Without one, nothing is checked."""
    return _edit(workspace, lambda session: _row(session, annotation_id), version, fields)


@needs("annotate")
def withdraw_annotation(workspace: Workspace, annotation_id: int) -> Annotation:
    """It no longer counts or shows. Its history stays, and a further change brings it back."""
    with workspace.catalog.writing() as session:
        row = _row(session, annotation_id)
        if session.scalar(
            select(exists().where(ActionRow.annotation_id == row.id, ~ActionRow.done))
        ):
            raise ForewarnError("Its corrective action is still open. Mark that as done first.")
        if not row.withdrawn:
            change(workspace, session, row, BLANK)
            record(workspace, session, row, "withdrawal", {}, {})
        row.withdrawn = True
        return _settled(session, row)


@needs("annotate")
def add_comment(workspace: Workspace, annotation_id: int, text: str) -> Annotation:
    """Comments are only ever added, so two people's cannot collide."""
    comment = clean_text(text, "comment", required=True)
    return edit_annotation(workspace, annotation_id, comment=comment)


def require_finding(session: Session, finding_id: int) -> FindingRow:
    if (finding := find(session, FindingRow, finding_id)) is None:
        raise NotFoundError(
            f"There is no finding {finding_id}. If its flight has been analysed again since, "
            "reload it and look anew."
        )
    return finding


def annotation_of(workspace: Workspace, session: Session, finding: FindingRow) -> AnnotationRow:
    """The one that is attached to it, or else a new one."""
    row = session.get(AnnotationRow, finding.annotation_id) if finding.annotation_id else None
    return row or _add_for(workspace, session, finding)


def own_annotation(workspace: Workspace, session: Session, finding: FindingRow) -> AnnotationRow:
    """One that speaks for this finding alone: a copy, if the attached one covers more."""
    if finding.annotation_id is None:
        return _add_for(workspace, session, finding)
    row = session.get_one(AnnotationRow, finding.annotation_id)
    sharing = select(FindingRow.id).filter_by(
        flight_id=finding.flight_id, method=finding.method, annotation_id=row.id
    )
    if row.kind and session.scalars(sharing).all() == [finding.id]:
        return row
    copied = {name: value for name in BLANK if (value := getattr(row, name))}
    own = _add_for(workspace, session, finding, **copied, version=row.version, withdrawn=not copied)
    edits = select(ChangeRow).filter_by(annotation_id=row.id, what="edit").order_by(ChangeRow.id)
    for edit in session.scalars(edits).all():
        same = {n: getattr(edit, n) for n in ("author", "made_at", "what", "before", "after")}
        session.add(ChangeRow(annotation_id=own.id, **same))
    return own


def change(
    workspace: Workspace, session: Session, row: AnnotationRow, values: Mapping[str, Any]
) -> None:
    """The caller attaches the flight's annotations afterwards."""
    if after := _differing(row, values):
        record(workspace, session, row, "edit", {name: getattr(row, name) for name in after}, after)
        for name, value in after.items():
            setattr(row, name, value)
        row.version += 1
        row.changed_by, row.changed_at = workspace.actor.name, now()
    if "verdict" in after:
        for hidden in _hidden_by(session, row):
            change(workspace, session, hidden, {"verdict": row.verdict})
    if row.kind and not _differing(row, BLANK):
        said = (ChangeRow.annotation_id == row.id, ChangeRow.what.in_(("comment", "action")))
        row.withdrawn = not session.scalar(select(exists().where(*said)))
    elif after:
        row.withdrawn = False


def record(
    workspace: Workspace,
    session: Session,
    row: AnnotationRow,
    what: What,
    before: dict[str, Any],
    after: dict[str, Any],
) -> None:
    old, new = (
        {name: str(value) if isinstance(value, date) else value for name, value in values.items()}
        for values in (before, after)
    )
    author = workspace.actor.name
    session.add(ChangeRow(annotation_id=row.id, author=author, what=what, before=old, after=new))


def comment_on(workspace: Workspace, session: Session, row: AnnotationRow, text: str) -> None:
    row.withdrawn = False
    record(workspace, session, row, "comment", {}, {"text": text})


def plan(
    workspace: Workspace, session: Session, row: AnnotationRow, values: dict[str, Any]
) -> ActionRow:
    row.withdrawn = False
    session.add(action := ActionRow(annotation_id=row.id, **values))
    session.flush()
    record(workspace, session, row, "action", {}, {"action": action.id, **values})
    return action


def unveiled(
    session: Session, flight_id: int, row: AnnotationRow | ActionRow, values: Mapping[str, Any]
) -> dict[str, Any]:
    """The values to store, with what was hidden from the editor put back in its texts."""
    veil = Veil(session)
    return {
        name: with_hidden_parts(veil, getattr(row, name), value, flight_id)
        if name in TYPED
        else value
        for name, value in values.items()
    }


def _edit(
    workspace: Workspace,
    locate: Callable[[Session], AnnotationRow | FindingRow],
    version: int | None,
    fields: Fields,
) -> Annotation:
    values, comment, action = clean_fields(fields)
    with workspace.catalog.writing() as session:
        found = locate(session)
        row = annotation_of(workspace, session, found) if isinstance(found, FindingRow) else found
        after = _differing(row, unveiled(session, row.flight_id, row, values))
        rival = _rival(workspace, session, row, version, after) if after else None
        if rival is not None:
            refused = (
                {name: values[name] for name in after}
                | ({"comment": comment} if comment else {})
                | action
            )
            record(workspace, session, row, "conflict", {}, refused)
        else:
            if after and isinstance(found, FindingRow):
                row = own_annotation(workspace, session, found)
            change(workspace, session, row, after)
            if comment:
                comment_on(workspace, session, row, comment)
            if action:
                plan(workspace, session, row, action)
        annotation = _settled(session, row)
    if rival is not None:
        raise ConflictError(rival, annotation.id)
    return annotation


def _rival(
    workspace: Workspace,
    session: Session,
    row: AnnotationRow,
    version: int | None,
    after: Mapping[str, Any],
) -> str | None:
    """Who changed it since `version`. One's own change to another field is no conflict."""
    if version is None or version == row.version:
        return None
    missed = max(row.version - version, 0)
    edits = select(ChangeRow).filter_by(annotation_id=row.id, what="edit")
    since = session.scalars(edits.order_by(ChangeRow.id.desc()).limit(missed)).all()
    for edit in since:
        if edit.author != workspace.actor.name or edit.after.keys() & after.keys():
            return edit.author
    return None if 0 < missed == len(since) else row.changed_by


def _hidden_by(session: Session, row: AnnotationRow) -> list[AnnotationRow]:
    """Where two findings have become one, the other's verdict must not go on counting unseen."""
    alike = {"flight_id": row.flight_id, "kind": row.kind}
    others = select(AnnotationRow).filter_by(**alike).where(AnnotationRow.id != row.id)
    if not (row.kind and (judged := [one for one in session.scalars(others) if one.verdict])):
        return []
    findings = session.scalars(select(FindingRow).filter_by(**alike)).all()
    attached = {finding.annotation_id for finding in findings}
    own = [finding for finding in findings if finding.annotation_id == row.id]
    return [one for one in judged if one.id not in attached and any(fit(one, f) for f in own)]


def _settled(session: Session, row: AnnotationRow) -> Annotation:
    attach(session, session.get_one(FlightRow, row.flight_id))
    return describe(session, [row])[0]


def _add_for(
    workspace: Workspace, session: Session, finding: FindingRow, **columns: Any
) -> AnnotationRow:
    columns = {"withdrawn": True, **asdict(Place.of(finding)), **columns}  # until something is said
    row = _add(workspace, session, flight_id=finding.flight_id, **columns)
    finding.annotation_id = row.id
    return row


def _add(workspace: Workspace, session: Session, **columns: Any) -> AnnotationRow:
    row = AnnotationRow(**columns, author=workspace.actor.name, changed_by=workspace.actor.name)
    session.add(row)
    session.flush()
    return row


def _row(session: Session, annotation_id: int) -> AnnotationRow:
    return require(session, AnnotationRow, annotation_id, "annotation")


def _differing(row: AnnotationRow, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if getattr(row, name) != value}
