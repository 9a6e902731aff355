"""Single occurrences: the events behind a figure, and the form that adds and corrects them."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Final

from sqlalchemy import ColumnElement, and_, case, false, func, or_, select
from sqlalchemy.orm import Session

from forewarn.db.tables.base import now
from forewarn.db.tables.risk import OccurrenceRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.index import EVENT_SEVERITIES, IN_THE_MATRIX, EventSeverity, History
from forewarn.engine.risk.matrix import CATEGORIES, LIKELIHOOD_LABELS, Category
from forewarn.engine.risk.months import EARLIEST_YEAR, month_name, month_of
from forewarn.engine.risk.readers.contents import MAX_DESCRIPTION
from forewarn.engine.risk.summary import likelihoods
from forewarn.service.access import needs
from forewarn.service.aliases import Veil
from forewarn.service.merging import own_changes
from forewarn.service.risk.history import counted_events, load_history, shows_simulated
from forewarn.service.risk.matching import facts_of
from forewarn.service.unveiling import with_hidden_parts
from forewarn.service.views import NotFoundError, require, view_of
from forewarn.service.workspace import Workspace

PAGE_SIZE: Final = 50
_GRAVEST_FIRST: Final = case(
    {name: -at for at, name in enumerate(EVENT_SEVERITIES)}, value=OccurrenceRow.severity
)


@dataclass(frozen=True)
class EventFilter:
    first: str | None = None  # months
    last: str | None = None
    category: str | None = None
    severity: str | None = None
    cell: str | None = None  # of the matrix, like "4C"


@dataclass(frozen=True)
class RegisteredEvent:
    id: int
    month: str
    day: date | None  # None, like the reference, for whoever may not see identities
    reference: str | None
    category: Category
    severity: EventSeverity
    likelihood: int | None
    description: str
    changed_by: str | None
    simulated: bool


@dataclass(frozen=True)
class EventPage:
    events: list[RegisteredEvent]
    total: int


@needs("register")
def list_occurrences(
    workspace: Workspace,
    where: EventFilter | None = None,
    *,
    offset: int = 0,
    limit: int = PAGE_SIZE,
) -> EventPage:
    """The latest month first, and within a month the gravest."""
    with workspace.catalog.reading() as session:
        chosen = _conditions(session, where or EventFilter())
        order = OccurrenceRow.month.desc(), _GRAVEST_FIRST, OccurrenceRow.id.desc()
        query = select(OccurrenceRow).where(*chosen).order_by(*order).offset(offset).limit(limit)
        veil, total = Veil(session), session.scalar(select(func.count()).where(*chosen)) or 0
        return EventPage([_event(veil, row) for row in session.scalars(query)], total)


@needs("register")
def each_occurrence(workspace: Workspace, last: str | None = None) -> Iterator[RegisteredEvent]:
    with workspace.catalog.reading() as session:
        query = select(OccurrenceRow).where(*_conditions(session, EventFilter(last=last)))
        query = query.order_by(OccurrenceRow.month, OccurrenceRow.id)
        veil = Veil(session)
        for row in session.scalars(query.execution_options(yield_per=2000)):
            yield _event(veil, row)


@needs("register")
def get_occurrence(workspace: Workspace, event_id: int) -> RegisteredEvent:
    with workspace.catalog.reading() as session:
        return _event(Veil(session), _row(session, event_id))


@needs("register")
def add_occurrence(
    workspace: Workspace,
    day: date,
    category: str,
    severity: str,
    *,
    description: str = "",
    likelihood: int | None = None,
) -> RegisteredEvent:
    """To the real register, which then takes the simulated one's place."""
    row = OccurrenceRow(simulated=False)
    with workspace.catalog.writing() as session:
        _fill(workspace, session, row, day, category, severity, description, likelihood)
        row.arrived_as = facts_of(row)
        session.add(row)
        session.flush()
        return _event(Veil(session), row)


@needs("register")
def correct_occurrence(
    workspace: Workspace, /, event_id: int, shown: Mapping[str, Any] | None = None, **changes: Any
) -> RegisteredEvent:
    """Any of `day`, `category`, `severity`, `description` and `likelihood`. No import undoes it.

    With `shown`, the fields as a form first had them, only those that differ count.
    """
    with workspace.catalog.writing() as session:
        row, veil = _changeable(session, event_id), Veil(session)
        if shown is not None:
            stored = _event(veil, row)
            changes = own_changes(changes, shown, asdict(stored), "a fact that you edited")
            if not changes:  # or no later import could correct it
                return stored
        if typed := changes.get("description"):
            changes["description"] = with_hidden_parts(veil, row.description, typed)
        names = ("day", "category", "severity", "description", "likelihood")
        _fill(workspace, session, row, **{name: getattr(row, name) for name in names} | changes)
        return _event(veil, row)


@needs("register")
def remove_occurrence(workspace: Workspace, event_id: int) -> None:
    """No import brings it back."""
    with workspace.catalog.writing() as session:
        row = _changeable(session, event_id)
        if row.import_id is None and not row.reference:
            session.delete(row)
        else:
            row.removed, row.description = True, ""
            row.changed_by, row.changed_at = workspace.actor.name, now()


def likelihood_column(history: History) -> ColumnElement[int]:
    """An event's own assessment, or else how often its like has occurred."""
    levels = likelihoods(history)
    usual = case(
        *(
            (and_(OccurrenceRow.category == category, OccurrenceRow.severity == severity), level)
            for category, row in zip(CATEGORIES, levels, strict=True)
            for severity, level in zip(EVENT_SEVERITIES, row, strict=True)
        )
    )
    return func.coalesce(OccurrenceRow.likelihood, usual)


def _conditions(session: Session, where: EventFilter) -> list[Any]:
    simulated = shows_simulated(session)
    chosen = [*counted_events(simulated)]
    if where.first:
        chosen.append(OccurrenceRow.month >= where.first)
    if where.last:
        chosen.append(OccurrenceRow.month <= where.last)
    if where.category:
        chosen.append(OccurrenceRow.category == where.category)
    if where.severity:
        chosen.append(OccurrenceRow.severity == where.severity)
    if where.cell:
        history = load_history(session, simulated)
        likelihood = likelihood_column(history.until(where.last) if where.last else history)
        cells = (
            and_(OccurrenceRow.severity == severity, likelihood == level)
            for severity, letter in IN_THE_MATRIX.items()
            for level in LIKELIHOOD_LABELS
            if where.cell == f"{level}{letter}"
        )
        chosen.append(or_(false(), *cells))
    return chosen


def _row(session: Session, event_id: int) -> OccurrenceRow:
    if (row := require(session, OccurrenceRow, event_id, "event")).removed:
        raise NotFoundError(f"Event {event_id} was removed from the register.")
    return row


def _changeable(session: Session, event_id: int) -> OccurrenceRow:
    if (row := _row(session, event_id)).simulated:
        raise ForewarnError("The simulated history cannot be changed.")
    return row


def _fill(
    workspace: Workspace,
    session: Session,
    row: OccurrenceRow,
    day: date,
    category: str,
    severity: str,
    description: str,
    likelihood: int | None,
) -> None:
    for noun, value, allowed in (
        ("category", category, CATEGORIES),
        ("severity", severity, EVENT_SEVERITIES),
    ):
        if value not in allowed:
            raise ForewarnError(f"Choose the {noun}: {', '.join(allowed)}.")
    if likelihood is not None and likelihood not in LIKELIHOOD_LABELS:
        raise ForewarnError("The likelihood is from 1 to 5.")
    if day > date.today() or day.year < EARLIEST_YEAR:
        raise ForewarnError(f"The date must be between {EARLIEST_YEAR} and today.")
    if len(description) > MAX_DESCRIPTION:
        raise ForewarnError(f"The description is over the limit of {MAX_DESCRIPTION:,} characters.")
    history, month = load_history(session, simulated=False), month_of(day)
    if month in history.months and history.tabled[history.months.index(month)]:
        raise ForewarnError(
            f"{month_name(month)} comes from a monthly table, which has no single events. Correct "
            "the table and import it again."
        )
    row.day, row.month, row.category, row.severity = day, month, category, severity
    row.description, row.likelihood = description.replace("\0", "").strip(), likelihood
    row.changed_by, row.changed_at = workspace.actor.name, now()


def _event(veil: Veil, row: OccurrenceRow) -> RegisteredEvent:
    if not veil.hides():
        return view_of(RegisteredEvent, row)
    description = veil.text(row.description)
    return view_of(RegisteredEvent, row, day=None, reference=None, description=description)
