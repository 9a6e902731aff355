"""What people have said about flights, with its history. `annotating` changes it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.annotations import ActionRow, AnnotationRow, ChangeRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.findings import FindingKind
from forewarn.engine.risk.matrix import Category, MatrixSeverity, Region, region
from forewarn.service.access import OWNER, needs
from forewarn.service.aliases import Veil
from forewarn.service.verdicts import Verdict
from forewarn.service.views import require, view_of
from forewarn.service.workspace import Workspace

What = Literal["edit", "comment", "action", "conflict", "withdrawal"]

TYPED = ("note", "comment", "text", "owner")


@dataclass(frozen=True)
class Change:
    """An entry of the history. A conflict holds what someone meant to save, and could not."""

    author: str
    made_at: datetime  # UTC
    what: What
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass(frozen=True)
class Comment:
    author: str
    made_at: datetime
    text: str


@dataclass(frozen=True)
class Action:
    id: int
    annotation_id: int
    text: str
    owner: str
    due: date
    done: bool
    version: int

    @property
    def overdue(self) -> bool:
        return not self.done and self.due < date.today()


@dataclass(frozen=True)
class Annotation:
    id: int
    flight_id: int
    start_s: float
    end_s: float
    kind: FindingKind | None  # of the finding that it was made on; None for a marked span
    rule: str | None
    finding_summary: str | None  # of the finding that it was last attached to
    finding_ids: tuple[int, ...]  # those that it is attached to now
    verdict: Verdict | None
    category: Category | None
    severity: MatrixSeverity | None
    likelihood: int | None
    note: str
    withdrawn: bool
    version: int  # give it back with a change, to learn whether someone came in between
    author: str
    created_at: datetime
    changed_by: str
    changed_at: datetime
    comments: tuple[Comment, ...]
    actions: tuple[Action, ...]
    history: tuple[Change, ...]  # the oldest first

    @property
    def region(self) -> Region | None:
        return region(self.severity, self.likelihood) if self.severity and self.likelihood else None


@needs("flights")
def get_annotation(workspace: Workspace, annotation_id: int) -> Annotation:
    with workspace.catalog.reading() as session:
        row = require(session, AnnotationRow, annotation_id, "annotation")
        return describe(session, [row])[0]


@needs("flights")
def list_annotations(
    workspace: Workspace,
    flight_id: int | None = None,
    *,
    withdrawn: bool = False,
    after_id: int = 0,
    limit: int | None = None,
) -> list[Annotation]:
    """A flight's, or everybody's, by id. `withdrawn` includes those that only have a history."""
    query = select(AnnotationRow).where(AnnotationRow.id > after_id)
    if not withdrawn:
        query = query.where(~AnnotationRow.withdrawn)
    with workspace.catalog.reading() as session:
        if flight_id is not None:
            query = query.filter_by(flight_id=require(session, FlightRow, flight_id, "flight").id)
        rows = session.scalars(query.order_by(AnnotationRow.id).limit(limit))
        return [one for part in rows.partitions(500) for one in describe(session, part)]


def describe(session: Session, rows: Sequence[AnnotationRow]) -> list[Annotation]:
    ids = [row.id for row in rows]
    findings: dict[int | None, list[int]] = defaultdict(list)
    attached = select(FindingRow.annotation_id, FindingRow.id).where(
        FindingRow.flight_id.in_({row.flight_id for row in rows}), FindingRow.annotation_id.in_(ids)
    )
    for annotation_id, finding_id in session.execute(attached.order_by(FindingRow.method)):
        findings[annotation_id].append(finding_id)
    changes: dict[int, list[ChangeRow]] = defaultdict(list)
    for change in session.scalars(_of(ChangeRow, ids)):
        changes[change.annotation_id].append(change)
    actions: dict[int, list[ActionRow]] = defaultdict(list)
    for action in session.scalars(_of(ActionRow, ids)):
        actions[action.annotation_id].append(action)
    veil, reader = Veil(session), (session.info.get("asker") or OWNER).name
    return [
        _view(veil, reader, row, findings[row.id], changes[row.id], actions[row.id]) for row in rows
    ]


def _of(table: Any, annotation_ids: Sequence[int]) -> Any:
    return select(table).where(table.annotation_id.in_(annotation_ids)).order_by(table.id)


def _view(
    veil: Veil,
    reader: str,
    row: AnnotationRow,
    finding_ids: list[int],
    changes: list[ChangeRow],
    actions: list[ActionRow],
) -> Annotation:
    """Whatever was typed can name an aircraft, a file or a day, and so a crew.

    Readers get their own words back as they typed them, but not those that they only edited.
    """
    own: set[Any] = set()
    for one in changes:
        for name in one.after.keys() & TYPED if one.author == reader else ():
            before = one.before.get(name) or ""
            if before in own or veil.text(before, row.flight_id) == before:
                own.add(one.after[name])

    def veiled(**values: Any) -> dict[str, Any]:
        return {
            name: veil.text(value, row.flight_id) if name in TYPED and value not in own else value
            for name, value in values.items()
        }

    history = tuple(
        view_of(Change, one, before=veiled(**one.before), after=veiled(**one.after))
        for one in changes
    )
    return view_of(
        Annotation,
        row,
        **veiled(note=row.note),
        finding_ids=tuple(finding_ids),
        comments=tuple(
            Comment(one.author, one.made_at, one.after["text"])
            for one in history
            if one.what == "comment"
        ),
        actions=tuple(view_of(Action, a, **veiled(text=a.text, owner=a.owner)) for a in actions),
        history=history,
    )
