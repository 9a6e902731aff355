"""What is to be done about an annotation, by whom and by when."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import func, select

from forewarn.db.tables.annotations import ActionRow, AnnotationRow, ChangeRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.annotating import ConflictError, record
from forewarn.service.annotation_fields import clean_text
from forewarn.service.annotations import Action, Annotation, describe, get_annotation
from forewarn.service.fleet import FlightSummary, get_summaries
from forewarn.service.views import require
from forewarn.service.workspace import Workspace

_LONGEST_OWNER = 200


@dataclass(frozen=True)
class ListedAction:
    action: Action
    annotation: Annotation
    flight: FlightSummary


@needs("annotate")
def add_action(
    workspace: Workspace, annotation_id: int, text: str, owner: str, due: date | str
) -> Action:
    values = clean_action(text=text, owner=owner, due=due)
    with workspace.catalog.writing() as session:
        annotation = require(session, AnnotationRow, annotation_id, "annotation")
        annotation.withdrawn = False
        session.add(row := ActionRow(annotation_id=annotation_id, **values))
        session.flush()
        record(workspace, session, annotation, "action", {}, _entry(row, values))
    return _stored(workspace, row)


@needs("annotate")
def edit_action(
    workspace: Workspace,
    action_id: int,
    *,
    version: int | None = None,
    text: str | None = None,
    owner: str | None = None,
    due: date | str | None = None,
    done: bool | None = None,
) -> Action:
    """None leaves a field as it is. Raises `ConflictError` if it is no longer at `version`."""
    values = clean_action(text=text, owner=owner, due=due, done=done)
    rival = None
    with workspace.catalog.writing() as session:
        row = require(session, ActionRow, action_id, "corrective action")
        annotation = session.get_one(AnnotationRow, row.annotation_id)
        after = {name: value for name, value in values.items() if getattr(row, name) != value}
        if after and version not in (None, row.version):
            changes = select(ChangeRow).filter_by(annotation_id=annotation.id, what="action")
            newest_first = session.scalars(changes.order_by(ChangeRow.id.desc())).all()
            rival = next(one.author for one in newest_first if one.after["action"] == row.id)
            record(workspace, session, annotation, "conflict", {}, _entry(row, after))
        elif after:
            before = _entry(row, {name: getattr(row, name) for name in after})
            record(workspace, session, annotation, "action", before, _entry(row, after))
            for name, value in after.items():
                setattr(row, name, value)
            row.version += 1
            annotation.withdrawn = False
    if rival:
        raise ConflictError(rival, "action")
    return _stored(workspace, row)


@needs("flights")
def list_actions(
    workspace: Workspace, *, done: bool = False, offset: int = 0, limit: int | None = None
) -> list[ListedAction]:
    """The open ones, the soonest due first; or those that are done, the latest first."""
    query = select(ActionRow.id, AnnotationRow).join(AnnotationRow).where(ActionRow.done == done)
    query = query.order_by(ActionRow.due.desc() if done else ActionRow.due, ActionRow.id)
    listed = []
    with workspace.catalog.reading() as session:
        for part in session.execute(query.offset(offset).limit(limit)).partitions(500):
            annotations = describe(session, [row for _, row in part])
            flights = get_summaries(workspace, [one.flight_id for one in annotations])
            by_id = {flight.id: flight for flight in flights}
            for (action_id, _), annotation in zip(part, annotations, strict=True):
                action = next(one for one in annotation.actions if one.id == action_id)
                listed.append(ListedAction(action, annotation, by_id[annotation.flight_id]))
    return listed


@needs("aggregates")
def count_open_actions(workspace: Workspace) -> tuple[int, int]:
    """All of them, and the overdue."""
    counts = select(func.count(), func.count().filter(ActionRow.due < date.today()))
    with workspace.catalog.reading() as session:
        total, overdue = session.execute(counts.where(ActionRow.done.is_(False))).one()
    return total, overdue


def clean_action(**given: Any) -> dict[str, Any]:
    values = {name: value for name, value in given.items() if value is not None}
    if "text" in values:
        values["text"] = clean_text(values["text"], "corrective action", required=True)
    if "owner" in values:
        values["owner"] = clean_text(values["owner"], "owner", required=True, most=_LONGEST_OWNER)
    if isinstance(due := values.get("due"), str):
        try:
            values["due"] = date.fromisoformat(due.strip().replace("/", "-"))
        except ValueError as error:
            raise ForewarnError("Give the due date as year-month-day: 2030-04-30.") from error
    return values


def _entry(row: ActionRow, values: dict[str, Any]) -> dict[str, Any]:
    spelt = {n: v.isoformat() if isinstance(v, date) else v for n, v in values.items()}
    return {"action": row.id, **spelt}


def _stored(workspace: Workspace, row: ActionRow) -> Action:
    actions = get_annotation(workspace, row.annotation_id).actions
    return next(action for action in actions if action.id == row.id)
