"""Runs the detectors on catalogued flights, and stores what they find."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.scores import write_scores
from forewarn.db.signals import read_signals
from forewarn.db.tables.analyses import AnalysisRow, MeasurementRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.measurements import Measurement, measure
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.cues import VARIABLES as AIRBORNE_CUES
from forewarn.engine.flight.flight import Flight
from forewarn.engine.monitor import Analysis, analyse
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.stream import CHECK, frame_variables
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.service.access import needs
from forewarn.service.choice import Choice, choose, wanted_basis
from forewarn.service.failures import explain
from forewarn.service.findings import replace_findings
from forewarn.service.flight_filter import FlightFilter, conditions
from forewarn.service.flights import KNOWN, as_flight
from forewarn.service.models import model_at, open_model
from forewarn.service.pool import unclaimed_files, workers
from forewarn.service.views import require
from forewarn.service.workspace import Workspace


@dataclass(frozen=True)
class Batch:
    analysed: list[int]
    failures: list[str]  # each names its file and the cause


def run_detectors(workspace: Workspace, flight: Flight, choice: Choice) -> tuple[Analysis, Choice]:
    """The analysis, and the choice as it turned out once the flight's own variables were seen."""
    model, choice = open_choice(workspace, flight, choice)
    return analyse(flight, model, choice.rules), choice


def open_choice(
    workspace: Workspace, flight: Flight, choice: Choice
) -> tuple[Detector | None, Choice]:
    """The model, ready to score with, unless the flight has too few of its variables."""
    choice = _fitting(flight, choice)
    return open_model(workspace, choice.model.id) if choice.model else None, choice


def _fitting(flight: Flight, choice: Choice) -> Choice:
    if choice.model and choice.model.scope == "shared":
        wanted = choice.model.variables
        if 2 * len(flight.channels.keys() & set(wanted)) < len(wanted):
            why = "Its type has no model yet, and it shares too few variables with other aircraft."
            choice = replace(choice, model=None, why=why)
    if choice.model is None and choice.rules is None:
        raise ForewarnError(f"{choice.why} Run `forewarn train --method paper` first.")
    return choice


@needs("flights")
def outstanding(workspace: Workspace, where: FlightFilter, method: Method = "default") -> list[int]:
    """The flights that are not analysed or out of date, the oldest first."""
    own = (AnalysisRow.flight_id == FlightRow.id) & (AnalysisRow.method == method)
    ids: list[int] = []
    with workspace.catalog.reading() as session:
        query = select(FlightRow.id).outerjoin(AnalysisRow, own).where(*conditions(session, where))
        for kind in session.scalars(select(TypeRow)).all():
            stale = AnalysisRow.basis.is_distinct_from(wanted_basis(session, kind, method))
            ids += session.scalars(query.where(FlightRow.type_id == kind.id, stale))
    return sorted(ids)


@needs("curate")
def analyse_flights(
    workspace: Workspace,
    flight_ids: Sequence[int],
    method: Method = "default",
    on_progress: OnProgress = ignore_progress,
) -> Batch:
    """A flight that fails keeps the analysis it had, and does not stop the others."""
    batch = Batch([], [])
    with unclaimed_files() as unclaimed, workers(workspace) as pool:
        run = _Run(workspace, method, unclaimed)
        for done, (order, outcome) in enumerate(pool.attempt(_detect, map(run.order, flight_ids))):
            message = f"Analysing flight {done + 1:,} of {len(flight_ids):,}"
            on_progress(Progress(done / len(flight_ids), message))
            try:
                run.receive(order, outcome)
                batch.analysed.append(order.flight_id)
            except Exception as error:
                batch.failures.append(explain(workspace.root, error, order.name))
    return batch


@dataclass(frozen=True)
class _Work:
    flight: Flight  # without its samples
    signals: Path
    choice: Choice
    basis: str
    model: Path | None
    scores: Path  # to write


@dataclass(frozen=True)
class _Order:
    flight_id: int
    name: str | None
    work: _Work | ForewarnError


@dataclass(frozen=True)
class _Found:
    findings: list[Finding]
    coverage: list[Coverage]
    measurements: list[Measurement]
    why: str
    model_id: int | None
    scored: bool


def _detect(order: _Order) -> _Found:
    if isinstance(work := order.work, ForewarnError):
        raise work
    wanted = KNOWN
    if work.model and work.choice.rules is None:  # the paper's method reads less
        wanted = frozenset({*frame_variables(model_at(work.model)), *AIRBORNE_CUES})
    recording = replace(work.flight.recording, channels=read_signals(work.signals, wanted))
    flight = replace(work.flight, recording=recording)
    used = _fitting(flight, work.choice)
    model = model_at(work.model) if work.model and used.model else None
    analysis = analyse(flight, model, used.rules)
    if analysis.scores:
        write_scores(work.scores, analysis.scores)
    return _Found(
        analysis.findings,
        analysis.coverage,
        measure(flight, used.rules) if used.rules else [],
        used.why,
        used.model.id if used.model else None,
        analysis.scores is not None,
    )


class _Run:
    """The catalog's side of a batch: what each flight is to be analysed with, and the results."""

    def __init__(self, workspace: Workspace, method: Method, unclaimed: set[Path]) -> None:
        self._workspace = workspace
        self._method = method
        self._unclaimed = unclaimed
        self._choices: dict[tuple[int, str | None], tuple[Choice, str, Path | None]] = {}

    def order(self, flight_id: int) -> _Order:
        files = self._workspace.store
        with self._workspace.catalog.reading() as session:
            try:
                row = require(session, FlightRow, flight_id, "flight")
            except ForewarnError as error:
                return _Order(flight_id, None, error)
            if (group := (row.type_id, row.plan)) not in self._choices:
                choice = choose(session, row.type, row.plan, self._method)
                key = choice.model and session.get_one(ModelRow, choice.model.id).files
                self._choices[group] = choice, choice.basis, files.model(key) if key else None
            self._unclaimed.add(scores := files.scores(store.new_key()))
            signals = files.signals(row.signals)
            work = _Work(as_flight(row, {}), signals, *self._choices[group], scores)
            return _Order(flight_id, f"{row.source} (flight {flight_id})", work)

    def receive(self, order: _Order, outcome: Callable[[], _Found]) -> None:
        try:
            found = outcome()
        except ForewarnError:
            if not isinstance(order.work, _Work) or order.work.signals.exists():
                raise
            found = _detect(order := self.order(order.flight_id))  # a fuller copy may have come
        while not self._store(order, found):
            found = _detect(order := self.order(order.flight_id))

    def _store(self, order: _Order, found: _Found) -> bool:
        """False, with nothing stored, if the flight, its model or its rules changed meanwhile."""
        work, method, files = order.work, self._method, self._workspace.store
        assert isinstance(work, _Work)
        with self._workspace.catalog.writing() as session:
            row = require(session, FlightRow, order.flight_id, "flight")
            basis = choose(session, row.type, row.plan, method).basis
            if (row.signals, row.plan, basis) != (work.signals.stem, work.flight.plan, work.basis):
                self._choices.clear()
                return False
            stored = session.get(AnalysisRow, (row.id, method))
            stored = stored or AnalysisRow(flight_id=row.id, method=method)
            replaced, stored.scores = stored.scores, work.scores.stem if found.scored else None
            stored.basis, stored.why, stored.analysed_at = basis, found.why, now()
            stored.model_id = found.model_id
            session.add(stored)
            if method == "default":
                row.status = "analysed"
                row.precursors_assessed = any(
                    c.assessed for c in found.coverage if c.check == CHECK
                )
                _replace_measurements(session, row.id, found.measurements)
            replace_findings(session, row, method, found.findings, found.coverage)
            self._unclaimed.remove(work.scores)
        if replaced:
            store.remove(files.scores(replaced))
        return True


def _replace_measurements(
    session: Session, flight_id: int, measurements: Sequence[Measurement]
) -> None:
    session.execute(delete(MeasurementRow).filter_by(flight_id=flight_id))
    if rows := [asdict(one) | {"flight_id": flight_id} for one in measurements]:
        session.execute(insert(MeasurementRow).execution_options(render_nulls=True), rows)
