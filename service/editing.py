"""Relabelling, renaming and deleting."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.tables.analyses import AnalysisRow, CoverageRow, FindingRow, MeasurementRow
from forewarn.db.tables.annotations import AnnotationRow, ChangeRow
from forewarn.db.tables.flights import FlightRow, ShapeRow, TypeRow
from forewarn.db.tables.imports import PendingRow
from forewarn.db.tables.models import AssessmentRow, ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.type_names import class_named
from forewarn.service.access import needs
from forewarn.service.aliases import remember_aircraft
from forewarn.service.choice import refresh_status, rules_of
from forewarn.service.groups import (
    AircraftType,
    clean_name,
    fold,
    split_plan,
    type_called,
    type_for,
)
from forewarn.service.views import counted, require, view_of
from forewarn.service.workspace import Workspace

Where = Sequence[ColumnElement[bool]]


class AnnotatedError(ForewarnError):
    """Deleting these flights takes a second step."""

    def __init__(self, counts: dict[int, int]) -> None:
        named = ", ".join(map(str, list(counts)[:5])) + (", …" if len(counts) > 5 else "")
        flights = f"flight {named} has" if len(counts) == 1 else f"flights {named} have"
        super().__init__(
            f"Nothing was deleted: {flights} {counted(sum(counts.values()), 'annotation')}, whose "
            "verdicts, comments, corrective actions and history would be lost for good."
        )


@needs("curate")
def relabel(
    workspace: Workspace,
    flight_ids: Sequence[int],
    *,
    type_name: str | None = None,
    plan: str | None = None,
) -> None:
    """None leaves a label as it is, and an empty plan clears it."""
    route = split_plan(plan) if plan and plan.strip() else None
    with workspace.catalog.writing() as session:
        for row in _rows(session, flight_ids):
            if type_name is not None:
                row.type = type_for(session, type_name, row.aircraft_class, simulated=row.simulated)
            if plan is not None and row.plan != ("-".join(route) if route else None):
                row.origin, row.destination = route or (None, None)
                row.plan = "-".join(route) if route else None
                # Its events and measurements were put down to the old airports.
                session.execute(update(AnalysisRow).filter_by(flight_id=row.id).values(basis=""))
        _drop_unused_types(session)
        refresh_status(session)


def retype(session: Session, row: FlightRow, type_name: str) -> None:
    """Like `relabel`, inside a transaction."""
    row.type = type_for(session, type_name, row.aircraft_class, simulated=row.simulated)
    _drop_unused_types(session)
    refresh_status(session, row.type_id)


@needs("curate")
def rename_type(workspace: Workspace, type_id: int, name: str) -> AircraftType:
    """If another type has that name, the flights join it."""
    name = clean_name(name)
    with workspace.catalog.writing() as session:
        old = require(session, TypeRow, type_id, "aircraft type")
        if type_called(session, name) in (None, old):
            kind = old
            _rename(kind, name)
        else:
            kind = type_for(session, name, old.aircraft_class, simulated=old.simulated)
            session.execute(update(FlightRow).filter_by(type_id=old.id).values(type_id=kind.id))
            _retire(session, old, kind)
        kind.provisional = False
        refresh_status(session, kind.id)
        return view_of(AircraftType, kind)


@needs("curate")
def delete_flights(
    workspace: Workspace,
    flight_ids: Sequence[int],
    *,
    with_annotations: bool = False,
    seen: int | None = None,
) -> None:
    """With their findings, samples and original files. Their models stay.

    If any is annotated, none is deleted unless `with_annotations` says so, nor if one has been
    annotated since `newest_change` gave `seen`.
    """
    with workspace.catalog.writing() as session:
        rows = _rows(session, flight_ids)
        refuse_annotated(session, [FlightRow.id.in_(flight_ids)], with_annotations, seen)
        originals = {row.original for row in rows if row.original}
        files = [
            path for row in rows for path in erase(workspace, session, [FlightRow.id == row.id])
        ]
        _drop_unused_types(session)
    store.remove(*files)
    release_originals(workspace, originals)


@needs("curate")
def count_annotations(workspace: Workspace, flight_ids: Sequence[int] | None) -> dict[int, int]:
    """What deleting those flights, or with None the demo fleet, would lose: by flight."""
    where = FlightRow.simulated.is_(True) if flight_ids is None else FlightRow.id.in_(flight_ids)
    with workspace.catalog.reading() as session:
        return _annotation_counts(session, [where])


@needs("curate")
def newest_change(workspace: Workspace) -> int:
    """To any annotation."""
    with workspace.catalog.reading() as session:
        return session.scalar(select(func.max(ChangeRow.id))) or 0


def refuse_annotated(session: Session, where: Where, agreed: bool, seen: int | None) -> None:
    """Before flights are deleted: people's work on them cannot be made again from the files."""
    if not agreed and (counts := _annotation_counts(session, where)):
        raise AnnotatedError(counts)
    changes = select(ChangeRow.id).join(AnnotationRow).join(FlightRow).where(*where)
    if seen is not None and session.scalar(changes.where(ChangeRow.id > seen).limit(1)):
        raise ForewarnError(
            "Nothing was deleted: these flights have been annotated since you opened this page. "
            "Reload it to see what would be lost."
        )


def _annotation_counts(session: Session, where: Where) -> dict[int, int]:
    query = select(AnnotationRow.flight_id, func.count()).join(FlightRow).where(*where)
    query = query.where(~AnnotationRow.withdrawn).group_by(AnnotationRow.flight_id)
    return dict(session.execute(query.order_by(AnnotationRow.flight_id)).all())


def erase(workspace: Workspace, session: Session, where: Where) -> list[Path]:
    """Deletes flights, and gives the files to remove once the transaction has gone through."""
    files = forget_analyses(workspace, session, where)
    for flight_id, key in session.execute(select(FlightRow.id, FlightRow.signals).where(*where)):
        files += workspace.store.signals(key), workspace.store.other_copies(flight_id)
    remember_aircraft(session, where)
    session.execute(delete(FlightRow).where(*where))
    return files


def forget_analyses(workspace: Workspace, session: Session, where: Where) -> list[Path]:
    """Like `erase`, for what was derived from the flights. Verdicts stay."""
    ids = select(FlightRow.id).where(*where)
    keys = session.scalars(select(AnalysisRow.scores).where(AnalysisRow.flight_id.in_(ids))).all()
    for table in (AnalysisRow, FindingRow, CoverageRow, MeasurementRow):
        session.execute(delete(table).where(table.flight_id.in_(ids)))
    unknown = dict.fromkeys(
        ("concern", "severity", "headline", "finding_count", "episode_count", "awaiting_count")
    )
    session.execute(
        update(FlightRow)
        .where(*where)
        .values(status="not_analysed", precursors_assessed=False, **unknown)
    )
    return [workspace.store.scores(key) for key in keys if key]


def release_originals(workspace: Workspace, originals: set[str]) -> None:
    """Removes those that nothing refers to. The write lock keeps an import from coming between."""
    if not originals:
        return
    with workspace.catalog.writing(counted=False) as session:
        for original in originals:
            tables = (FlightRow, PendingRow)
            if not any(
                session.scalar(select(exists().where(t.original == original))) for t in tables
            ):
                store.remove(workspace.store.original(original))


def _rows(session: Session, flight_ids: Sequence[int]) -> list[FlightRow]:
    return [require(session, FlightRow, one, "flight") for one in dict.fromkeys(flight_ids)]


def _rename(kind: TypeRow, name: str) -> None:
    """Default rules go by name, and a name of the user's own must not lose the type its limits."""
    before = rules_of(kind)
    generic = rules_of(TypeRow(name="", aircraft_class=kind.aircraft_class))
    kind.name, kind.folded_name = name, fold(name)
    if kind.rules is None:
        kind.aircraft_class = class_named(name) or kind.aircraft_class
    if rules_of(kind) == generic != before:
        kind.rules = before.model_dump(mode="json")


def _retire(session: Session, old: TypeRow, heir: TypeRow) -> None:
    """The heir keeps its own rules and models, and takes over those of a kind that it lacks."""
    if heir.rules is None and heir.aircraft_class == old.aircraft_class:
        heir.rules = old.rules
    if not session.scalar(select(exists().where(ModelRow.type_id == heir.id))):
        session.execute(update(ModelRow).filter_by(type_id=old.id).values(type_id=heir.id))
    if session.scalar(select(exists().where(ModelRow.type_id == old.id))):
        # Its models stay on record, under a name that no file will be matched to.
        old.name = f"{old.name} (merged {old.id})"
        old.folded_name = fold(old.name)
    else:
        session.delete(old)


def _drop_unused_types(session: Session) -> None:
    session.flush()
    users = (FlightRow, ModelRow, AssessmentRow)
    unused = [~exists().where(table.type_id == TypeRow.id) for table in users]
    session.execute(delete(TypeRow).where(*unused, TypeRow.rules.is_(None)))
    session.execute(delete(ShapeRow).where(~exists().where(FlightRow.shape_id == ShapeRow.id)))
