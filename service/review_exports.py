"""Findings and annotations as CSV or Excel, read a few flights at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import AnalysisRow, FindingRow
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.precursors.card import Method
from forewarn.service.access import needs
from forewarn.service.annotation_wording import spell_change
from forewarn.service.annotations import Annotation, describe
from forewarn.service.findings import StoredFinding, get_analysis, stored_finding
from forewarn.service.fleet import FlightSummary, summarise
from forewarn.service.flight_filter import (
    EVERY_FLIGHT,
    FlightFilter,
    conditions,
    finding_conditions,
)
from forewarn.service.sheets import PROTECTED, PROTECTED_USE, Cell, Sheet, write_sheets
from forewarn.service.views import in_batches, require
from forewarn.service.workspace import Workspace

Cells = list[Cell]

_OF_FLIGHT = ("flight_id", "source", "type", "plan", "aircraft", "flown", "simulated")
_OF_FINDING = ("kind", "rule", "severity", "start_s", "end_s", "raised_s", "phase", "summary")
_ASSESSMENT = ("category", "risk_severity", "likelihood", "risk_region", "note")
_STORY = ("comments", "corrective_actions", "changed_by", "changed_at_utc")
_TIMES = "Times that end in _s are seconds from the first sample of the flight's file."


@dataclass(frozen=True)
class ListedFinding:
    flight: FlightSummary
    finding: StoredFinding
    episode: int  # counted within the flight
    model_id: int | None  # that scored the flight
    annotation: Annotation | None


@needs("flights")
def each_finding(
    workspace: Workspace,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    flight_id: int | None = None,
    method: Method = "default",
) -> Iterator[ListedFinding]:
    """By flight, and then by start. With a flight, the filter only picks among its findings."""
    query = select(FindingRow, AnalysisRow.model_id).where(FindingRow.method == method)
    query = query.join(
        AnalysisRow,
        (AnalysisRow.flight_id == FindingRow.flight_id) & (AnalysisRow.method == method),
    ).order_by(FindingRow.flight_id, FindingRow.start_s, FindingRow.id)
    for flights in _flights(workspace, where, flight_id, annotated=False):
        annotations = {one.id: one for one in _annotations(workspace, flights)}
        own = query.where(FindingRow.flight_id.in_(flights), *finding_conditions(where))
        with workspace.catalog.reading() as session:
            rows = session.execute(own).all()
        for row, model_id in rows:
            flight, annotation = flights[row.flight_id], annotations.get(row.annotation_id or 0)
            yield ListedFinding(flight, stored_finding(row), row.episode, model_id, annotation)


@needs("flights")
def each_annotation(
    workspace: Workspace, where: FlightFilter = EVERY_FLIGHT, *, flight_id: int | None = None
) -> Iterator[tuple[FlightSummary, Annotation]]:
    """Of the flights that the filter matches, the withdrawn ones included."""
    for flights in _flights(workspace, where, flight_id, annotated=True):
        yield from ((flights[one.flight_id], one) for one in _annotations(workspace, flights))


@needs("flights")
def require_analysed(workspace: Workspace, flight_id: int | None, method: Method) -> None:
    """An empty list of one flight's findings must mean that none was found."""
    if flight_id is not None and get_analysis(workspace, flight_id, method) is None:
        raise ForewarnError(f"Flight {flight_id} has not been analysed with the {method} method.")


@needs("flights")
def count_findings(workspace: Workspace, where: FlightFilter, up_to: int) -> int:
    with workspace.catalog.reading() as session:
        query = select(FindingRow.id).filter_by(method="default").where(*finding_conditions(where))
        first = query.where(FindingRow.flight_id.in_(_chosen(session, where, None))).limit(up_to)
        return session.scalar(select(func.count()).select_from(first.subquery())) or 0


@needs("flights")
def export_findings(
    workspace: Workspace,
    output: Path | str,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    flight_id: int | None = None,
    method: Method = "default",
) -> int:
    """Each with its verdict and assessment. Gives their number."""
    require_analysed(workspace, flight_id, method)
    rows = (
        [
            one.finding.id,
            *_flight(one.flight),
            one.episode + 1,
            *(getattr(one.finding, name) for name in _OF_FINDING),
            ", ".join(one.finding.variables),
            one.model_id,
            one.finding.verdict,
            *_assessment(one.annotation),
            PROTECTED,
        ]
        for one in each_finding(workspace, where, flight_id=flight_id, method=method)
    )
    own = ("episode", *_OF_FINDING, "variables", "model_id", "verdict")
    headers = ("finding_id", *_OF_FLIGHT, *own, *_ASSESSMENT, *_STORY, "handling")
    silence = "A flight that is not listed may not have been analysed, or not by every check."
    return write_sheets(
        Path(output), {"Findings": Sheet(headers, rows)}, notice=[*_notice(), silence]
    )


@needs("flights")
def export_annotations(
    workspace: Workspace,
    output: Path | str,
    where: FlightFilter = EVERY_FLIGHT,
    *,
    flight_id: int | None = None,
) -> int:
    """A workbook also has sheets of the actions and the history. Gives the annotations' number."""

    def sheet(headers: tuple[str, ...], rows: Callable[[Annotation], Iterable[Cells]]) -> Sheet:
        listed = each_annotation(workspace, where, flight_id=flight_id)
        return Sheet(
            ("annotation_id", *_OF_FLIGHT, *headers, "handling"),
            ([a.id, *_flight(flight), *row, PROTECTED] for flight, a in listed for row in rows(a)),
        )

    own = ("start_s", "end_s", "kind", "rule", "finding_summary", "author", "verdict")
    sheets = {
        "Annotations": sheet(
            (*own, *_ASSESSMENT, *_STORY),
            lambda a: [] if a.withdrawn else [[*(getattr(a, n) for n in own), *_assessment(a)]],
        ),
        "Actions": sheet(
            ("action_id", "action", "owner", "due", "done"),
            lambda a: ([one.id, one.text, one.owner, one.due, one.done] for one in a.actions),
        ),
        "History": sheet(
            ("made_at_utc", "author", "what", "change"),
            lambda a: ([one.made_at, one.author, one.what, spell_change(one)] for one in a.history),
        ),
    }
    return write_sheets(Path(output), sheets, notice=_notice())


def _flights(
    workspace: Workspace, where: FlightFilter, flight_id: int | None, *, annotated: bool
) -> Iterator[dict[int, FlightSummary]]:
    own = AnnotationRow.flight_id if annotated else FindingRow.flight_id
    with workspace.catalog.reading() as session:
        chosen = _chosen(session, where, flight_id).where(exists().where(own == FlightRow.id))
        ids = sorted(session.scalars(chosen))
    for batch in in_batches(ids):
        some = select(FlightRow).where(FlightRow.id.in_(batch))
        with workspace.catalog.reading() as session:
            flights = summarise(session, session.scalars(some).all())
        yield {flight.id: flight for flight in flights}


def _chosen(session: Session, where: FlightFilter, flight_id: int | None) -> Any:
    if flight_id is None:
        return select(FlightRow.id).where(*conditions(session, where))
    return select(FlightRow.id).filter_by(id=require(session, FlightRow, flight_id, "flight").id)


def _annotations(workspace: Workspace, flight_ids: Iterable[int]) -> list[Annotation]:
    query = select(AnnotationRow).where(AnnotationRow.flight_id.in_(list(flight_ids)))
    with workspace.catalog.reading() as session:
        rows = session.scalars(query.order_by(AnnotationRow.flight_id, AnnotationRow.start_s))
        return [one for part in rows.partitions(500) for one in describe(session, part)]


def _flight(flight: FlightSummary) -> Cells:
    return [flight.id, *(getattr(flight, name) for name in _OF_FLIGHT[1:])]


def _assessment(annotation: Annotation | None) -> Cells:
    if annotation is None or annotation.withdrawn:
        return [None] * (len(_ASSESSMENT) + len(_STORY))
    comments = (f"{c.author}, {c.made_at:%Y-%m-%d %H:%M}: {c.text}" for c in annotation.comments)
    actions = (
        f"{one.text} ({one.owner}, due {one.due}, {'done' if one.done else 'open'})"
        for one in annotation.actions
    )
    return [
        annotation.category,
        annotation.severity,
        annotation.likelihood,
        annotation.region,
        annotation.note,
        "\n".join(comments),
        "\n".join(actions),
        annotation.changed_by,
        annotation.changed_at.replace(microsecond=0),
    ]


def _notice() -> list[str]:
    return [PROTECTED, PROTECTED_USE, f"Exported on {now():%Y-%m-%d at %H:%M} UTC.", _TIMES]
