"""Stored analyses, and people's verdicts on their findings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from forewarn.db.scores import read_scores
from forewarn.db.tables.analyses import AnalysisRow, CoverageRow, FindingRow
from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.episodes import Episode, group_episodes
from forewarn.engine.errors import ForewarnError
from forewarn.engine.findings import Coverage, Finding, Onset
from forewarn.engine.flight.phases import Phase, PhaseName, phase_at
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.scores import Scores
from forewarn.service.access import needs
from forewarn.service.choice import choose
from forewarn.service.concern import rank
from forewarn.service.models import ModelSummary, summarise_model
from forewarn.service.verdicts import Verdict
from forewarn.service.views import NotFoundError, require, view_of
from forewarn.service.workspace import Workspace

VERDICTS: tuple[Verdict, ...] = ("confirmed", "false_alarm")


@dataclass(frozen=True, kw_only=True)
class StoredFinding(Finding):
    id: int  # lasts until the flight is analysed again; the verdict lasts beyond that
    phase: PhaseName | None
    verdict: Verdict | None


@dataclass(frozen=True)
class StoredAnalysis:
    flight_id: int
    method: Method
    analysed_at: datetime
    out_of_date: bool  # there is a newer model, or its rules or labels have changed
    model: ModelSummary | None
    why: str  # this model scored it, or none did
    findings: tuple[StoredFinding, ...]  # by start
    coverage: tuple[Coverage, ...]
    scores: str | None  # changes whenever the scores do: a key for caches. None without a model

    @property
    def episodes(self) -> list[Episode]:
        """Their findings are this analysis's `StoredFinding`s."""
        return group_episodes(self.findings)


@needs("flights")
def get_analysis(
    workspace: Workspace, flight_id: int, method: Method = "default"
) -> StoredAnalysis | None:
    """None where the flight has not been analysed, which is not the same as nothing found."""
    with workspace.catalog.reading() as session:
        flight = require(session, FlightRow, flight_id, "flight")
        if (row := session.get(AnalysisRow, (flight_id, method))) is None:
            return None
        model = session.get(ModelRow, row.model_id) if row.model_id else None
        coverage = select(CoverageRow).filter_by(flight_id=flight_id, method=method)
        return view_of(
            StoredAnalysis,
            row,
            out_of_date=row.basis != choose(session, flight.type, flight.plan, method).basis,
            model=summarise_model(session, model) if model else None,
            findings=tuple(map(_finding, _finding_rows(session, flight_id, method))),
            coverage=tuple(
                view_of(Coverage, check, missing=tuple(check.missing))
                for check in session.scalars(coverage.order_by(CoverageRow.position))
            ),
        )


@needs("flights")
def load_scores(workspace: Workspace, flight_id: int, method: Method = "default") -> Scores | None:
    with workspace.catalog.reading() as session:
        row = session.get(AnalysisRow, (flight_id, method))
        return read_scores(workspace.store.scores(row.scores)) if row and row.scores else None


@needs("annotate")
def set_verdict(workspace: Workspace, finding_id: int, verdict: Verdict | None) -> None:
    """None takes it back. A flight with a confirmed finding leaves the next training set."""
    if verdict is not None and verdict not in VERDICTS:
        raise ForewarnError(f"A verdict is one of: {', '.join(VERDICTS)}.")
    with workspace.catalog.writing() as session:
        if (finding := session.get(FindingRow, finding_id)) is None:
            raise NotFoundError(
                "The flight has been analysed again since. Reload it and look anew."
            )
        for annotation in _annotations(session, finding.flight_id):
            if _overlap(annotation, finding) > 0:
                session.delete(annotation)
        if verdict:
            copied = ("flight_id", "start_s", "end_s", "kind", "rule")
            span = {name: getattr(finding, name) for name in copied}
            session.add(AnnotationRow(**span, verdict=verdict))
        _apply_verdicts(session, session.get_one(FlightRow, finding.flight_id))


def replace_findings(
    session: Session,
    flight: FlightRow,
    method: Method,
    findings: Sequence[Finding],
    coverage: Sequence[Coverage],
) -> None:
    own = {"flight_id": flight.id, "method": method}
    phases = [Phase(*phase) for phase in flight.phases]
    finding_rows = [
        asdict(finding)
        | own
        | {
            "episode": number,
            "first_variable": next(iter(finding.variables), None),
            "phase": phase_at(phases, finding.start_s),
        }
        for number, episode in enumerate(group_episodes(findings))
        for finding in episode.findings
    ]
    coverage_rows = [asdict(check) | own | {"position": n} for n, check in enumerate(coverage)]
    for table, rows in ((FindingRow, finding_rows), (CoverageRow, coverage_rows)):
        session.execute(delete(table).filter_by(**own))
        if rows:
            session.execute(insert(table).execution_options(render_nulls=True), rows)
    _apply_verdicts(session, flight)


def _apply_verdicts(session: Session, flight: FlightRow) -> None:
    annotations = _annotations(session, flight.id)
    rows = session.scalars(select(FindingRow).filter_by(flight_id=flight.id)).all()
    for row in rows:
        nearest = max(annotations, key=lambda a: _overlap(a, row), default=None)
        row.verdict = nearest.verdict if nearest and _overlap(nearest, row) > 0 else None
    if flight.status != "not_analysed":
        rank(flight, [row for row in rows if row.method == "default"])


def _overlap(annotation: AnnotationRow, finding: FindingRow) -> float:
    """In seconds, of a finding of the same sort. An instant counts as a moment long."""
    if (annotation.kind, annotation.rule) != (finding.kind, finding.rule):
        return 0
    ends = (max(span.end_s, span.start_s + 0.01) for span in (annotation, finding))
    return min(ends) - max(annotation.start_s, finding.start_s)


def _annotations(session: Session, flight_id: int) -> Sequence[AnnotationRow]:
    return session.scalars(select(AnnotationRow).filter_by(flight_id=flight_id)).all()


def _finding_rows(session: Session, flight_id: int, method: Method) -> Sequence[FindingRow]:
    query = select(FindingRow).filter_by(flight_id=flight_id, method=method)
    return session.scalars(query.order_by(FindingRow.start_s, FindingRow.id)).all()


def _finding(row: FindingRow) -> StoredFinding:
    onsets = tuple(Onset(**onset) for onset in row.onsets)
    return view_of(StoredFinding, row, variables=tuple(row.variables), onsets=onsets)
