"""What is to be done about an annotation, by whom and by when."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select

from forewarn.db.tables.annotations import ActionRow, AnnotationRow, ChangeRow
from forewarn.service.access import needs
from forewarn.service.annotating import ConflictError, plan, record, unveiled
from forewarn.service.annotation_fields import clean_action
from forewarn.service.annotations import Action, Annotation, describe, get_annotation
from forewarn.service.fleet import FlightSummary, get_summaries
from forewarn.service.views import require
from forewarn.service.workspace import Workspace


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
        row = plan(workspace, session, annotation, values)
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
        whole = unveiled(session, annotation.flight_id, row, values)
        after = {name: value for name, value in whole.items() if getattr(row, name) != value}
        if after and version not in (None, row.version):
            changes = select(ChangeRow).filter_by(annotation_id=annotation.id, what="action")
            newest_first = session.scalars(changes.order_by(ChangeRow.id.desc())).all()
            rival = next(one.author for one in newest_first if one.after["action"] == row.id)
            refused = {"action": row.id} | {name: values[name] for name in after}
            record(workspace, session, annotation, "conflict", {}, refused)
        elif after:
            before = {name: getattr(row, name) for name in after}
            record(workspace, session, annotation, "action", before, {"action": row.id, **after})
            for name, value in after.items():
                setattr(row, name, value)
            row.version += 1
            annotation.withdrawn = False
    if rival:
        raise ConflictError(rival, row.annotation_id, "action")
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


def _stored(workspace: Workspace, row: ActionRow) -> Action:
    actions = get_annotation(workspace, row.annotation_id).actions
    return next(action for action in actions if action.id == row.id)
