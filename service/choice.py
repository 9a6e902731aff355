"""Which model and rules a flight is judged by, and whether its stored analysis still used them."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, literal, select, update
from sqlalchemy.orm import Session

from forewarn.db.tables.analyses import AnalysisRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.models import ComparisonRow, ModelRow
from forewarn.engine.exceedances.rules import RuleSet, completed, default_rules
from forewarn.engine.precursors.card import Method
from forewarn.service.access import needs
from forewarn.service.groups import Group
from forewarn.service.models import ModelSummary, newest_model, summarise_model
from forewarn.service.views import counted, require
from forewarn.service.workspace import Workspace

# Raise it when a change to the detectors should put stored analyses out of date.
ALGORITHMS = 3


@dataclass(frozen=True)
class Choice:
    model: ModelSummary | None
    why: str  # a sentence or two for the analyst
    rules: RuleSet | None  # None with the paper's method, which is its autoencoder alone

    @property
    def basis(self) -> str:
        unused = {"reference": {"wingspan"}}  # by any detector
        rules = self.rules.model_dump_json(exclude=unused) if self.rules else None
        model = self.model.id if self.model else None
        return hashlib.sha256(f"{ALGORITHMS} {model} {rules}".encode()).hexdigest()


@needs("flights")
def choice_for(workspace: Workspace, group: Group, method: Method = "default") -> Choice:
    """What the group's flights would be analysed with now."""
    with workspace.catalog.reading() as session:
        kind = require(session, TypeRow, group.type_id, "aircraft type")
        return choose(session, kind, group.plan, method)


def choose(session: Session, kind: TypeRow, plan: str | None, method: Method) -> Choice:
    """`kind` may be a type that is not in the catalog, for a file that is only passing through."""
    row, why = _choose_model(session, kind, plan, method)
    model = summarise_model(session, row) if row else None
    return Choice(model, why, rules_of(kind) if method == "default" else None)


def rules_of(kind: TypeRow) -> RuleSet:
    if kind.rules is not None:
        return completed(RuleSet.model_validate(kind.rules), kind.name)
    return default_rules(kind.aircraft_class, kind.name)


def refresh_status(session: Session, type_id: int | None = None) -> None:
    """To be called whenever models, rules or labels change."""
    stored = (
        select(AnalysisRow.basis)
        .where(AnalysisRow.flight_id == FlightRow.id, AnalysisRow.method == "default")
        .scalar_subquery()
    )
    for kind in session.scalars(select(TypeRow)).all():
        if type_id in (None, kind.id):
            current = stored == wanted_basis(session, kind, "default")
            status = case((current, "analysed"), else_="out_of_date")
            wrong = select(FlightRow.id).filter_by(simulated=kind.simulated, type_id=kind.id)
            wrong = wrong.where(FlightRow.status != "not_analysed", FlightRow.status != status)
            session.execute(
                update(FlightRow)
                .where(FlightRow.id.in_(wrong.correlate(None)))
                .values(status=status),
                execution_options={"synchronize_session": "fetch"},
            )


def wanted_basis(session: Session, kind: TypeRow, method: Method) -> ColumnElement[str]:
    """For a query of the type's flights: the basis that each would be analysed on now."""
    plans = select(ModelRow.plan).filter_by(type_id=kind.id, method=method, scope="plan").distinct()
    usual = literal(choose(session, kind, None, method).basis)
    own = {plan: choose(session, kind, plan, method).basis for plan in session.scalars(plans).all()}
    return case(own, value=FlightRow.plan, else_=usual) if own else usual


def _choose_model(
    session: Session, kind: TypeRow, plan: str | None, method: Method
) -> tuple[ModelRow | None, str]:
    def newest(type_id: int | None, plan: str | None) -> ModelRow | None:
        return newest_model(session, method, kind.aircraft_class, type_id, plan)

    of_type = newest(kind.id, None) if kind.id else None
    of_plan = newest(kind.id, plan) if kind.id and plan else None
    if of_plan and of_type:
        return _better(session, of_plan, of_type)
    if of_plan:
        return of_plan, "Scored by its plan's model, since its type has none."
    if of_type:
        return of_type, "Scored by its type's model."
    # Shared models learn from real flights alone.
    if not kind.simulated and (shared := newest(None, None)):
        return shared, (
            "Its type has no model yet, so it was scored on flight dynamics alone, by the model "
            "that aircraft of its class share. Engines were not scored."
        )
    if method == "paper":
        return None, "No model of the paper's method has been trained for its type."
    return None, "No model has been trained for its type yet, so it was checked by rules alone."


def _better(session: Session, of_plan: ModelRow, of_type: ModelRow) -> tuple[ModelRow, str]:
    compared = session.get(ComparisonRow, (of_plan.id, of_type.id))
    if compared is None:
        return of_type, (
            "Scored by its type's model. Its plan has one too, but no flight that neither has "
            "seen to compare them on."
        )
    held_out = counted(compared.flights, "held-out flight")
    if compared.error_ratio < 1:
        return of_plan, (
            f"Scored by its plan's model, whose errors were {1 - compared.error_ratio:.0%} smaller "
            f"than those of its type's on {held_out}."
        )
    return of_type, (
        f"Scored by its type's model. Its plan's had errors {compared.error_ratio - 1:.0%} larger "
        f"on {held_out}."
    )
