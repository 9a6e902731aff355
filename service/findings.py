"""Stored analyses and their findings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache
from typing import Any, cast

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from forewarn.db.scores import read_scores
from forewarn.db.tables.analyses import AnalysisRow, CoverageRow, FindingRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.episodes import Episode, group_episodes
from forewarn.engine.findings import Coverage, Finding, Onset
from forewarn.engine.flight.phases import Phase, PhaseName, phase_at
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.scores import Scores
from forewarn.service.access import needs
from forewarn.service.annotating import require_finding
from forewarn.service.attaching import Place, attach, fit
from forewarn.service.choice import choose
from forewarn.service.concern import priority
from forewarn.service.models import ModelSummary, summarise_model
from forewarn.service.retrying import again_if_changed
from forewarn.service.verdicts import Verdict
from forewarn.service.views import in_batches, require, view_of
from forewarn.service.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class StoredFinding(Finding):
    id: int  # lasts until the flight is analysed again; the verdict lasts beyond that
    phase: PhaseName | None
    verdict: Verdict | None
    annotation_id: int | None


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
        require(session, FlightRow, flight_id, "flight")
        return _analyses(session, [flight_id], method).get(flight_id)


@needs("flights")
def get_analyses(
    workspace: Workspace, flight_ids: Sequence[int], method: Method = "default"
) -> dict[int, StoredAnalysis]:
    """By flight, without the flights that have not been analysed."""
    analyses: dict[int, StoredAnalysis] = {}
    with workspace.catalog.reading() as session:
        for some in in_batches(flight_ids):
            analyses |= _analyses(session, some, method)
    return analyses


@needs("flights")
def flight_of_finding(workspace: Workspace, finding_id: int) -> tuple[int, Method]:
    with workspace.catalog.reading() as session:
        row = require_finding(session, finding_id)
        return row.flight_id, cast(Method, row.method)


@needs("flights")
def successor(workspace: Workspace, flight_id: int, method: Method, place: Place) -> int | None:
    """The finding that has taken the place of one from before the flight's last analysis."""
    with workspace.catalog.reading() as session:
        rows = session.scalars(select(FindingRow).filter_by(flight_id=flight_id, method=method))
        share, finding_id = max(((fit(place, row), row.id) for row in rows), default=(0, None))
    return finding_id if share else None


@needs("flights")
@again_if_changed
def load_scores(workspace: Workspace, flight_id: int, method: Method = "default") -> Scores | None:
    with workspace.catalog.reading() as session:
        row = session.get(AnalysisRow, (flight_id, method))
        return read_scores(workspace.store.scores(row.scores)) if row and row.scores else None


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
            "priority": priority(episode) if method == "default" else None,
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
    attach(session, flight)


def stored_finding(row: FindingRow) -> StoredFinding:
    onsets = tuple(Onset(**onset) for onset in row.onsets)
    return view_of(StoredFinding, row, variables=tuple(row.variables), onsets=onsets)


def _analyses(session: Session, ids: Sequence[int], method: Method) -> dict[int, StoredAnalysis]:
    def own(table: Any) -> Any:
        return select(table).where(table.flight_id.in_(ids), table.method == method)

    @cache
    def basis(type_id: int, plan: str | None) -> str:
        return choose(session, session.get_one(TypeRow, type_id), plan, method).basis

    @cache
    def model(model_id: int) -> ModelSummary:
        return summarise_model(session, session.get_one(ModelRow, model_id))

    findings: dict[int, list[StoredFinding]] = defaultdict(list)
    for row in session.scalars(own(FindingRow).order_by(FindingRow.start_s, FindingRow.id)):
        findings[row.flight_id].append(stored_finding(row))
    coverage: dict[int, list[Coverage]] = defaultdict(list)
    checks = own(CoverageRow).with_only_columns(*CoverageRow.__table__.columns)
    for row in session.execute(checks.order_by(CoverageRow.flight_id, CoverageRow.position)):
        check = Coverage(row.check, row.label, row.assessed, row.reason, tuple(row.missing))
        coverage[row.flight_id].append(check)
    analysed = own(AnalysisRow).add_columns(FlightRow.type_id, FlightRow.plan).join(FlightRow)
    return {
        row.flight_id: view_of(
            StoredAnalysis,
            row,
            out_of_date=row.basis != basis(type_id, plan),
            model=model(row.model_id) if row.model_id else None,
            findings=tuple(findings[row.flight_id]),
            coverage=tuple(coverage[row.flight_id]),
        )
        for row, type_id, plan in session.execute(analysed).all()
    }
