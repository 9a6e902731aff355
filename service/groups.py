"""Aircraft types, and the groups that models are trained on: a type, or one plan of it."""

import re
from dataclasses import dataclass

from sqlalchemy import ColumnElement, exists, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.type_names import class_named
from forewarn.service.access import needs
from forewarn.service.flight_filter import FlightFilter, shows_simulated
from forewarn.service.memo import until_changed
from forewarn.service.views import NotFoundError, require, view_of
from forewarn.service.workspace import Workspace

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class AircraftType:
    id: int
    name: str
    aircraft_class: str
    simulated: bool
    provisional: bool  # the name is Forewarn's, since the files give none
    rules_edited: bool


@dataclass(frozen=True)
class Group:
    type_id: int
    plan: str | None = None  # None: all of the type's flights

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        of_plan = [FlightRow.plan == self.plan] if self.plan else []
        return [FlightRow.type_id == self.type_id, *of_plan]

    @property
    def filter(self) -> FlightFilter:
        return FlightFilter(type_id=self.type_id, plan=self.plan)


@dataclass(frozen=True)
class GroupSummary:
    group: Group
    type: AircraftType
    flights: int
    airborne_hours: float

    @property
    def label(self) -> str:
        return group_label(self.type.name, self.group.plan)


def group_label(type_name: str, plan: str | None) -> str:
    return f"{type_name}, {plan}" if plan else type_name


@needs("aggregates")
@until_changed
def list_groups(workspace: Workspace, *, simulated: bool | None = None) -> list[GroupSummary]:
    """Each type that has flights, followed by its plans, the busiest first."""
    with workspace.catalog.reading() as session:
        simulated = shows_simulated(session, FlightFilter(simulated=simulated))
        plans = session.execute(
            select(FlightRow.type_id, FlightRow.plan, func.count(), func.sum(FlightRow.airborne_s))
            .where(FlightRow.simulated == simulated)
            .group_by(FlightRow.type_id, FlightRow.plan)
            .order_by(func.count().desc(), FlightRow.plan)
        ).all()
        rows = session.scalars(select(TypeRow).order_by(TypeRow.folded_name))
        types = [view_of(AircraftType, row) for row in rows]
    groups = []
    for kind in types:
        own = [
            GroupSummary(Group(kind.id, plan), kind, flights, seconds / 3600)
            for type_id, plan, flights, seconds in plans
            if type_id == kind.id
        ]
        if own:
            flights, hours = sum(g.flights for g in own), sum(g.airborne_hours for g in own)
            groups.append(GroupSummary(Group(kind.id), kind, flights, hours))
            groups += [summary for summary in own if summary.group.plan]
    return groups


@needs("aggregates")
def list_types(workspace: Workspace, *, simulated: bool | None = None) -> list[AircraftType]:
    """Those that have flights, by name."""
    query = select(TypeRow).where(exists().where(FlightRow.type_id == TypeRow.id))
    with workspace.catalog.reading() as session:
        simulated = shows_simulated(session, FlightFilter(simulated=simulated))
        rows = session.scalars(query.filter_by(simulated=simulated).order_by(TypeRow.folded_name))
        return [view_of(AircraftType, row) for row in rows]


@needs("aggregates")
def get_type(workspace: Workspace, type_id: int) -> AircraftType:
    with workspace.catalog.reading() as session:
        return view_of(AircraftType, require(session, TypeRow, type_id, "aircraft type"))


@needs("aggregates")
def find_type(workspace: Workspace, name: str) -> AircraftType:
    with workspace.catalog.reading() as session:
        if row := type_called(session, name):
            return view_of(AircraftType, row)
        known = "; ".join(session.scalars(select(TypeRow.name).order_by(TypeRow.folded_name)))
    raise NotFoundError(
        f'There is no type "{name}" in this workspace. '
        + (f"It has: {known}." if known else "Import some flights first.")
    )


@needs("aggregates")
def find_groups(
    workspace: Workspace, type_name: str | None, plan: str | None
) -> list[GroupSummary]:
    """The groups that a user means by a type, a plan or both."""
    kind = None if type_name is None else find_type(workspace, type_name)
    plan = None if plan is None else "-".join(split_plan(plan))
    for simulated in (False, True):
        found = [
            summary
            for summary in list_groups(workspace, simulated=simulated)
            if summary.group.plan == plan and kind in (None, summary.type)
        ]
        if found:
            return found
    wanted = group_label(kind.name, plan) if kind else f"the plan {plan}"
    raise NotFoundError(f"There are no flights of {wanted} in this workspace.")


@needs("aggregates")
def filter_for(workspace: Workspace, type_name: str | None, plan: str | None) -> FlightFilter:
    """From the labels as a user types them."""
    return FlightFilter(
        type_id=None if type_name is None else find_type(workspace, type_name).id,
        plan=None if plan is None else "-".join(split_plan(plan)),
    )


def type_called(session: Session, name: str) -> TypeRow | None:
    return session.scalar(select(TypeRow).where(TypeRow.folded_name == fold(name)))


def type_for(session: Session, name: str, aircraft_class: str, *, simulated: bool) -> TypeRow:
    """The type of that name. A new one is not yet in the session."""
    row = type_called(session, name) or TypeRow(
        name=clean_name(name),
        folded_name=fold(name),
        aircraft_class=class_named(name) or aircraft_class,
        simulated=simulated,
        provisional=False,
    )
    if row.simulated != simulated:
        holds = "simulated" if row.simulated else "real"
        raise ForewarnError(
            f'The type "{row.name}" holds {holds} flights, and real and simulated flights are '
            "never mixed. Choose another name."
        )
    return row


def fold(name: str) -> str:
    """Letter case and spacing do not make another type."""
    return " ".join(name.split()).casefold()


def clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ForewarnError(f"A name needs 1 to {MAX_NAME_LENGTH} characters.")
    return name


def split_plan(plan: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"\s*(\w{2,8})\s*[-–→ ]\s*(\w{2,8})\s*", plan.upper())):
        raise ForewarnError(f'A plan is an origin and a destination, like KMSP-KCLE, not "{plan}".')
    return match[1], match[2]
