"""Which models to train, and which flights each may learn from."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from forewarn.db.tables.annotations import AnnotationRow
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.errors import ForewarnError
from forewarn.service.access import needs
from forewarn.service.attaching import OF_A_MODEL
from forewarn.service.flight_filter import shows_simulated
from forewarn.service.groups import Group, find_groups, group_label
from forewarn.service.models import newest_model, shared_label
from forewarn.service.verdicts import Verdict
from forewarn.service.views import require
from forewarn.service.workspace import Workspace

ENOUGH_FLIGHTS = 3
MIN_AIRBORNE_S = 30  # for a flight to count towards that
ENOUGH_FOR_A_PLAN = 10  # for the server to try a plan's own model unasked
MAX_FLIGHTS = 500
MAX_SHARED_OF_A_TYPE = 30
# A shared model must know every phase, which a test take-off or a fragment does not teach.
MIN_SHARED_AIRBORNE_S = 600
_JUDGE_EVERY, _MAX_JUDGES = 5, 10

_TOO_FEW = (
    f"No group has the {ENOUGH_FLIGHTS} flights that training needs. Import more of one type; "
    "until then `forewarn analyze` checks each flight by rules alone."
)
# A model takes what it learns from for normal, which these flights are not, or may not be.
_NOT_NORMAL: tuple[Verdict, ...] = ("confirmed", "sensor_fault", "follow_up")
_OWN = AnnotationRow.flight_id == FlightRow.id
_TRAINABLE = ~exists().where(_OWN, AnnotationRow.verdict.in_(_NOT_NORMAL))
_MISJUDGED = exists().where(
    _OWN, AnnotationRow.verdict == "false_alarm", AnnotationRow.kind.in_(OF_A_MODEL)
)


@dataclass(frozen=True)
class Shared:
    """The real flights of every type in an aircraft class, on their flight dynamics alone."""

    aircraft_class: str


Target = Group | Shared


def label_of(session: Session, target: Target) -> str:
    if isinstance(target, Shared):
        return shared_label(target.aircraft_class)
    return group_label(require(session, TypeRow, target.type_id, "aircraft type").name, target.plan)


def trainable(session: Session, group: Group) -> list[int]:
    """All but those that a verdict keeps out, the oldest first."""
    query = select(FlightRow.id).where(*group.conditions, _TRAINABLE)
    return list(session.scalars(query.order_by(FlightRow.id)))


def training_set(session: Session, target: Target) -> list[int]:
    if isinstance(target, Shared):
        return _shared_set(session, target.aircraft_class)
    judges = _judges(session, target.type_id)
    ids = [one for one in trainable(session, target) if one not in judges]
    if len(ids) <= MAX_FLIGHTS:
        return ids
    # A flight on which a model raised a false alarm is what the next one has most to learn from.
    misjudged = set(session.scalars(select(FlightRow.id).where(*target.conditions, _MISJUDGED)))
    first = spread([one for one in ids if one in misjudged], MAX_FLIGHTS // 2)
    others = sorted(set(ids).difference(first))
    return sorted([*first, *spread(others, MAX_FLIGHTS - len(first))])


def spread(ids: Sequence[int], most: int) -> list[int]:
    return list(ids) if len(ids) <= most else [ids[n * len(ids) // most] for n in range(most)]


@needs("flights")
def asked_groups(workspace: Workspace, type_name: str | None, plan: str | None) -> list[Group]:
    """The group that is named; with none, every type of three flights or more."""
    if type_name or plan:
        return [summary.group for summary in find_groups(workspace, type_name, plan)]
    with workspace.catalog.reading() as session:
        sizes = _sizes(session, shows_simulated(session))
    if groups := [g for g, size in sizes.items() if g.plan is None and size >= ENOUGH_FLIGHTS]:
        return groups
    raise ForewarnError(_TOO_FEW)


@needs("flights")
def asked_targets(workspace: Workspace, type_name: str | None, plan: str | None) -> list[Target]:
    """The group that is named; with none, every group of three flights or more.

    That includes each class's shared model, so that a file of any other type can be scored.
    """
    if type_name or plan:
        return [*asked_groups(workspace, type_name, plan)]
    with workspace.catalog.reading() as session:
        sizes = _sizes(session, shows_simulated(session))
        groups = [group for group in sizes if _worth_training(group, sizes, ENOUGH_FLIGHTS)]
        targets: list[Target] = [*groups, *_shared_targets(session, covered=set())]
    if not targets:
        raise ForewarnError(_TOO_FEW)
    return targets


@needs("flights")
def describe_target(workspace: Workspace, target: Target) -> str:
    with workspace.catalog.reading() as session:
        return label_of(session, target)


def due_targets(session: Session) -> list[tuple[Target, int]]:
    """What the server should train unasked, with the number of flights that it has for each.

    That is a group with enough flights for its first model, or with twice those of a model that
    the server made. A model that someone asked for is theirs to replace.
    """
    sizes = _sizes(session, simulated=False)
    candidates: list[tuple[Target, int]] = [
        (group, size)
        for group, size in sizes.items()
        if _worth_training(group, sizes, ENOUGH_FOR_A_PLAN)
    ]
    covered = {g.type_id for g, size in sizes.items() if not g.plan and size >= ENOUGH_FLIGHTS}
    covered |= {
        *session.scalars(select(ModelRow.type_id).filter_by(scope="type", method="default"))
    }
    for target in _shared_targets(session, covered):
        candidates.append((target, len(training_set(session, target))))

    def due(target: Target, size: int) -> bool:
        if isinstance(target, Shared):
            model = newest_model(session, "default", target.aircraft_class, None, None)
        else:
            model = newest_model(session, "default", "", target.type_id, target.plan)
        if model is None:
            return True
        enough = 2 * model.flight_count
        # The size rules most groups out, and listing a large one's flights takes long.
        could_be = model.automatic and min(size, MAX_FLIGHTS) >= enough
        return could_be and len(training_set(session, target)) >= enough

    return [(target, size) for target, size in candidates if due(target, size)]


def _sizes(session: Session, simulated: bool) -> dict[Group, int]:
    """Types come before their plans, so that a plan's model has its type's to be compared with."""
    by = (FlightRow.type_id, FlightRow.plan)
    query = select(*by, func.count()).where(FlightRow.simulated == simulated, _TRAINABLE)
    query = query.where(FlightRow.airborne_s >= MIN_AIRBORNE_S)
    sizes: dict[Group, int] = defaultdict(int)
    for type_id, plan, size in session.execute(query.group_by(*by).order_by(*by)):
        sizes[Group(type_id)] += size
        if plan:
            sizes[Group(type_id, plan)] = size
    return dict(sizes)


def _worth_training(group: Group, sizes: dict[Group, int], enough_for_a_plan: int) -> bool:
    if group.plan is None:
        return sizes[group] >= ENOUGH_FLIGHTS
    # A plan that is all of its type is the same group over again.
    return enough_for_a_plan <= sizes[group] < sizes[Group(group.type_id)]


def _judges(session: Session, type_id: int) -> set[int]:
    """Every fifth flight of a plan, kept from its model and its type's so as to compare the two."""
    query = select(FlightRow.id, FlightRow.plan).filter_by(type_id=type_id).where(_TRAINABLE)
    plans: dict[str | None, list[int]] = defaultdict(list)
    for flight_id, plan in session.execute(query.order_by(FlightRow.id)):
        plans[plan].append(flight_id)
    compared = (ids for plan, ids in plans.items() if plan and len(plans) > 1)
    return {one for ids in compared for one in ids[_JUDGE_EVERY - 1 :: _JUDGE_EVERY][:_MAX_JUDGES]}


def _shared_targets(session: Session, covered: Container[int | None]) -> list[Shared]:
    """For the classes with a type that is not `covered`, and with enough flights to learn from."""
    types = select(TypeRow.id, TypeRow.aircraft_class).filter_by(simulated=False)
    rows = session.execute(types.where(exists().where(FlightRow.type_id == TypeRow.id)))
    classes = sorted({aircraft_class for type_id, aircraft_class in rows if type_id not in covered})
    return [Shared(name) for name in classes if len(_shared_set(session, name)) >= ENOUGH_FLIGHTS]


def _shared_set(session: Session, aircraft_class: str) -> list[int]:
    query = (
        select(FlightRow.id, FlightRow.type_id)
        .filter_by(simulated=False, aircraft_class=aircraft_class)
        .where(_TRAINABLE, FlightRow.airborne_s >= MIN_SHARED_AIRBORNE_S)
    )
    types: dict[int, list[int]] = defaultdict(list)
    for flight_id, type_id in session.execute(query.order_by(FlightRow.id)):
        types[type_id].append(flight_id)
    ids = [one for ids in types.values() for one in spread(ids, MAX_SHARED_OF_A_TYPE)]
    return spread(ids, MAX_FLIGHTS)
