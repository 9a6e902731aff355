"""Files on their way into the occurrence register, and what became of them."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.tables.risk import (
    MonthMarkRow,
    OccurrenceRow,
    RegisterImportRow,
    RegisterProfileRow,
    RiskResultRow,
    WaitingRegisterRow,
)
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.months import span_name
from forewarn.engine.risk.readers.contents import UnreadRow
from forewarn.engine.risk.readers.mapping import Answers, NeedsAnswers, Question
from forewarn.engine.risk.readers.reading import read_register
from forewarn.service.access import ForbiddenError, needs
from forewarn.service.risk.overlaps import (
    UNANSWERED,
    Overlap,
    OverlapError,
    Overlaps,
    TypedOverlapError,
)
from forewarn.service.risk.storing import months_brought, store_contents
from forewarn.service.views import counted, require, storable, view_of
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class RegisterImport:
    id: int
    source: str
    author: str
    imported_at: datetime
    summary: str
    added: int
    known: int  # were in the register already
    updated: int
    unread: list[UnreadRow]
    notes: list[str]


@dataclass(frozen=True)
class WaitingFile:
    id: int
    source: str


@needs("register")
def import_register(
    workspace: Workspace,
    path: Path,
    answers: Answers | None = None,
    overlap: Overlap | None = None,
    typed: Overlap | None = None,
) -> RegisterImport:
    """All or nothing. Raises `NeedsAnswers`; `answers` are saved for every file of its shape.

    `overlap` is heeded only where it is in doubt whether the file replaces earlier files' events,
    and `typed` where it is in doubt whether it replaces events that were typed in.
    """
    return _import(workspace, Path(path), answers or Answers(), {}, Overlaps(overlap, typed))


@needs("register")
def receive(workspace: Workspace, name: str, content: bytes) -> RegisterImport | WaitingFile:
    """An upload, which is kept if it needs answers."""
    name = Path(storable(name).replace("\0", "")).name[-120:].lstrip(".") or "register"
    try:
        return _import_bytes(workspace, name, content, {}, UNANSWERED)
    except NeedsAnswers as unclear:
        with workspace.catalog.writing() as session:
            own = {"source": name, "author": workspace.actor.name}
            session.execute(delete(WaitingRegisterRow).filter_by(**own, content=content))
            row = WaitingRegisterRow(**own, content=content, question=unclear.question.model_dump())
            session.add(row)
            session.flush()
            return WaitingFile(row.id, name)


@needs("register")
def list_waiting(workspace: Workspace) -> list[WaitingFile]:
    with workspace.catalog.reading() as session:
        rows = session.scalars(select(WaitingRegisterRow).order_by(WaitingRegisterRow.id))
        return [view_of(WaitingFile, row) for row in rows if _is_theirs(workspace, row.author)]


@needs("register")
def get_question(workspace: Workspace, waiting_id: int) -> Question:
    with workspace.catalog.reading() as session:
        return Question.model_validate(_waiting(workspace, session, waiting_id).question)


@needs("register")
def answer(
    workspace: Workspace, waiting_id: int, answers: Answers, overlap: Overlap | None = None
) -> RegisterImport | Question:
    """Imports the file, or gives the question that is still open."""
    with workspace.catalog.reading() as session:
        row = _waiting(workspace, session, waiting_id)
        name, content, asked = row.source, row.content, Question.model_validate(row.question)
    answered = asked.answered | {asked.shape: answers.checked().over(asked.answers)}
    overlaps = Overlaps(asked.overlap, overlap) if asked.about_typed else Overlaps(overlap)
    try:
        report = _import_bytes(workspace, name, content, answered, overlaps)
    except NeedsAnswers as unclear:
        question = unclear.question.model_copy(update={"answered": answered})
        with workspace.catalog.writing() as session:
            _waiting(workspace, session, waiting_id).question = question.model_dump()
        return question
    discard_waiting(workspace, waiting_id)
    return report


@needs("register")
def discard_waiting(workspace: Workspace, waiting_id: int) -> None:
    with workspace.catalog.writing() as session:
        session.delete(_waiting(workspace, session, waiting_id))


@needs("register")
def list_register_imports(workspace: Workspace, limit: int = 10) -> list[RegisterImport]:
    """The newest first."""
    query = select(RegisterImportRow).filter_by(simulated=False)
    with workspace.catalog.reading() as session:
        rows = session.scalars(query.order_by(RegisterImportRow.id.desc()).limit(limit))
        return [_report(workspace, row) for row in rows]


@needs("register")
def get_register_import(workspace: Workspace, import_id: int) -> RegisterImport:
    with workspace.catalog.reading() as session:
        return _report(workspace, require(session, RegisterImportRow, import_id, "import"))


@needs("register")
def undo_import(workspace: Workspace, import_id: int) -> None:
    """Only the newest, since a later file may rest on an earlier one's events."""
    with workspace.catalog.writing() as session:
        entry = require(session, RegisterImportRow, import_id, "import into the register")
        real = select(RegisterImportRow.id).filter_by(simulated=False)
        if session.scalar(real.order_by(RegisterImportRow.id.desc()).limit(1)) != import_id:
            raise ForewarnError("Only the newest import can be undone.")
        # A month that someone called complete with these events is not so without them.
        marked = MonthMarkRow.month.in_(months_brought(session, entry))
        session.execute(
            update(MonthMarkRow).where(marked).filter_by(status="complete").values(status=None)
        )
        for before in reversed(entry.replaced):
            _restore(session, dict(before))
        own = OccurrenceRow.import_id == import_id
        corrected = OccurrenceRow.changed_by.is_not(None), ~OccurrenceRow.removed
        session.execute(update(OccurrenceRow).where(own, *corrected).values(import_id=None))
        session.execute(delete(OccurrenceRow).where(own))
        session.delete(entry)


@needs("register")
def clear_register(workspace: Workspace) -> None:
    """Every real event, import, mark and saved mapping. The weights stay."""
    with workspace.catalog.writing() as session:
        for table in (OccurrenceRow, RegisterImportRow, RiskResultRow):
            session.execute(delete(table).filter_by(simulated=False))
        session.execute(delete(MonthMarkRow))


def _restore(session: Session, before: dict[str, Any]) -> None:
    """What someone has put there by hand since then stays."""
    if "mark" in before:
        mark = session.get_one(MonthMarkRow, before.pop("mark"))
        for name, value in before.items():
            if getattr(mark, name) is None:
                setattr(mark, name, value)
    elif (row := session.get(OccurrenceRow, before["id"])) and not row.changed_by:
        for name, value in before.items():
            setattr(row, name, date.fromisoformat(value) if name == "day" else value)


def _import(
    workspace: Workspace,
    path: Path,
    answers: Answers,
    answered: dict[str, Answers],
    overlaps: Overlaps,
) -> RegisterImport:
    """`answers` are for all the file's tables, and `answered` for those of one shape."""
    with workspace.catalog.reading() as session:
        profiles = session.scalars(select(RegisterProfileRow).order_by(RegisterProfileRow.id))
        saved = {row.shape: Answers.model_validate(row.answers) for row in profiles}
    contents = read_register(path, answers, saved | answered)
    with workspace.catalog.writing() as session:
        source = storable(path.name)
        try:
            entry = store_contents(
                session, contents, source, workspace.actor.name, overlaps=overlaps
            )
        except OverlapError as error:
            question = Question(
                source=source,
                shape="",
                doubts=(str(error),),
                columns=(),
                answers=Answers(),
                overlap=overlaps.lists,
                about_typed=isinstance(error, TypedOverlapError),
            )
            raise NeedsAnswers(question) from error
        session.add_all(
            RegisterProfileRow(import_id=entry.id, shape=shape, answers=used.model_dump())
            for shape, used in contents.answered.items()
            if answers != Answers() or shape in answered
        )
        return _report(workspace, entry)


def _import_bytes(
    workspace: Workspace,
    name: str,
    content: bytes,
    answered: dict[str, Answers],
    overlaps: Overlaps,
) -> RegisterImport:
    folder = workspace.new_upload_folder()  # where one that a kill leaves is swept away
    try:
        (folder / name).write_bytes(content)
        return _import(workspace, folder / name, Answers(), answered, overlaps)
    finally:
        store.remove(folder)


def _is_theirs(workspace: Workspace, author: str) -> bool:
    """A file's own words may name a crew, so they are for whoever brought it."""
    return author == workspace.actor.name or workspace.actor.knows()


def _waiting(workspace: Workspace, session: Session, waiting_id: int) -> WaitingRegisterRow:
    row = require(session, WaitingRegisterRow, waiting_id, "waiting file")
    if not _is_theirs(workspace, row.author):
        raise ForbiddenError("That file waits for the person who brought it.")
    return row


def _report(workspace: Workspace, row: RegisterImportRow) -> RegisterImport:
    unread = [UnreadRow(**one) for one in row.unread]
    if _is_theirs(workspace, row.author):
        return view_of(RegisterImport, row, summary=_summary(row), unread=unread)
    # The notes quote names, cells and dates of the file, which no filter can be sure to catch.
    return view_of(
        RegisterImport,
        row,
        source=f"Register file {row.id}",
        summary=_summary(row),
        unread=[UnreadRow("", one.line, "", f"Ask {row.author}") for one in unread],
        notes=[],
    )


def _summary(row: RegisterImportRow) -> str:
    tabled = [one["month"] for one in row.months if one["totals"]]
    flown = sum(one["flights"] is not None or one["hours"] is not None for one in row.months)
    parts = {
        f"Added {counted(row.added, 'event')}.": row.added + row.known + row.updated,
        f"Updated {row.updated:,}.": row.updated,
        f"Already in the register: {row.known:,}.": row.known,
        f"Read the exposure of {counted(flown, 'month')}.": flown,
        f"{counted(len(row.unread), 'row')} could not be read.": row.unread,
    }
    said = [text for text, wanted in parts.items() if wanted]
    if tabled:
        span = span_name(min(tabled), max(tabled))
        said.insert(0, f"Read the totals of {counted(len(tabled), 'month')}, {span}.")
    return " ".join(said)
