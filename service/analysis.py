"""Runs the detectors on catalogued flights, and stores what they find."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from forewarn.db import store
from forewarn.db.scores import write_scores
from forewarn.db.tables.analyses import AnalysisRow, MeasurementRow
from forewarn.db.tables.base import now
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.measurements import Measurement, measure
from forewarn.engine.flight.flight import Flight
from forewarn.engine.monitor import Analysis, analyse
from forewarn.engine.precursors.card import Method
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.stream import CHECK
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.service.access import needs
from forewarn.service.choice import Choice, choose
from forewarn.service.failures import explain
from forewarn.service.findings import replace_findings
from forewarn.service.fleet import FlightFilter, conditions
from forewarn.service.flights import KNOWN, read_flight
from forewarn.service.models import open_model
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
    if choice.model and choice.model.scope == "shared":
        wanted = choice.model.variables
        if 2 * len(flight.channels.keys() & set(wanted)) < len(wanted):
            why = "Its type has no model yet, and it shares too few variables with other aircraft."
            choice = replace(choice, model=None, why=why)
    if choice.model is None and choice.rules is None:
        raise ForewarnError(f"{choice.why} Run `forewarn train --method paper` first.")
    return open_model(workspace, choice.model.id) if choice.model else None, choice


@needs("flights")
def outstanding(workspace: Workspace, where: FlightFilter, method: Method = "default") -> list[int]:
    """The flights that are not analysed or out of date, the oldest first."""
    own = (AnalysisRow.flight_id == FlightRow.id) & (AnalysisRow.method == method)
    query = select(FlightRow.id, FlightRow.type_id, FlightRow.plan, AnalysisRow.basis)
    with workspace.catalog.reading() as session:
        query = query.outerjoin(AnalysisRow, own).where(*conditions(session, where))
        rows = session.execute(query.order_by(FlightRow.id)).all()
        wanted = {
            (type_id, plan): choose(session, session.get_one(TypeRow, type_id), plan, method).basis
            for type_id, plan in {(row.type_id, row.plan) for row in rows}
        }
    return [row.id for row in rows if row.basis != wanted[row.type_id, row.plan]]


@needs("curate")
def analyse_flights(
    workspace: Workspace,
    flight_ids: Sequence[int],
    method: Method = "default",
    on_progress: OnProgress = ignore_progress,
) -> Batch:
    """A flight that fails keeps the analysis it had, and does not stop the others."""
    batch = Batch([], [])
    for done, flight_id in enumerate(flight_ids):
        message = f"Analysing flight {done + 1:,} of {len(flight_ids):,}"
        on_progress(Progress(done / len(flight_ids), message))
        name = None
        try:
            stored = False
            while not stored:
                with workspace.catalog.reading() as session:
                    row = require(session, FlightRow, flight_id, "flight")
                    name = f"{row.source} (flight {flight_id})"
                    choice = choose(session, row.type, row.plan, method)
                    flight = read_flight(workspace, row, KNOWN)
                stored = _analyse(workspace, row, flight, choice, method)
            batch.analysed.append(flight_id)
        except Exception as error:
            batch.failures.append(explain(workspace.root, error, name))
    return batch


def _analyse(
    workspace: Workspace, seen: FlightRow, flight: Flight, choice: Choice, method: Method
) -> bool:
    """False, with nothing stored, if the flight, its model or its rules changed meanwhile."""
    analysis, used = run_detectors(workspace, flight, choice)
    measurements = measure(flight, choice.rules) if choice.rules else []
    key = store.new_key() if analysis.scores else None
    with store.removed_on_failure() as written:
        if key and analysis.scores:
            written.append(workspace.store.scores(key))
            write_scores(written[0], analysis.scores)
        with workspace.catalog.writing() as session:
            row = require(session, FlightRow, seen.id, "flight")
            basis = choose(session, row.type, row.plan, method).basis
            if (row.signals, row.plan, basis) != (seen.signals, seen.plan, choice.basis):
                store.remove(*written)
                return False
            stored = session.get(AnalysisRow, (row.id, method))
            stored = stored or AnalysisRow(flight_id=row.id, method=method)
            replaced, stored.scores = stored.scores, key
            stored.basis, stored.why, stored.analysed_at = basis, used.why, now()
            stored.model_id = used.model.id if used.model else None
            session.add(stored)
            if method == "default":
                row.status = "analysed"
                row.precursors_assessed = any(
                    c.assessed for c in analysis.coverage if c.check == CHECK
                )
                _replace_measurements(session, row.id, measurements)
            replace_findings(session, row, method, analysis.findings, analysis.coverage)
    if replaced:
        store.remove(workspace.store.scores(replaced))
    return True


def _replace_measurements(
    session: Session, flight_id: int, measurements: Sequence[Measurement]
) -> None:
    session.execute(delete(MeasurementRow).filter_by(flight_id=flight_id))
    if rows := [asdict(one) | {"flight_id": flight_id} for one in measurements]:
        session.execute(insert(MeasurementRow).execution_options(render_nulls=True), rows)
