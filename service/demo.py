"""The simulated fleet that a new workspace can be explored with."""

from sqlalchemy import delete, select

from forewarn.db import store
from forewarn.db.tables.flights import FlightRow, TypeRow
from forewarn.db.tables.jobs import JobRow
from forewarn.db.tables.models import ModelRow
from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.progress import OnProgress, Progress, ignore_progress, part_of
from forewarn.service.access import needs
from forewarn.service.analysis import analyse_flights, outstanding
from forewarn.service.cataloguing import add_flight, stage
from forewarn.service.choice import choice_for
from forewarn.service.editing import erase, refuse_annotated, release_originals
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.groups import Group
from forewarn.service.risk.demo import remove_demo_register, store_demo_register
from forewarn.service.training import train_model
from forewarn.service.workspace import Workspace

SIZE = 36
_STORED = select(FlightRow.type_id).filter_by(original=None).limit(1)


@needs("curate")
def create_demo(
    workspace: Workspace, *, size: int = SIZE, on_progress: OnProgress = ignore_progress
) -> None:
    """Stores, trains and analyses, leaving out any step that is done already."""
    store_demo(workspace, size=size, on_progress=part_of(on_progress, 0, 0.2))
    with workspace.catalog.reading() as session:
        group = Group(session.execute(_STORED).scalar_one())
    if choice_for(workspace, group).model is None:
        train_model(workspace, group, on_progress=part_of(on_progress, 0.2, 0.8))
    ids = outstanding(workspace, FlightFilter(simulated=True))
    batch = analyse_flights(workspace, ids, on_progress=part_of(on_progress, 0.8, 0.9))
    if batch.failures:
        raise ForewarnError(batch.failures[0])
    store_demo_register(workspace, part_of(on_progress, 0.9, 1))


@needs("curate")
def store_demo(
    workspace: Workspace, *, size: int = SIZE, on_progress: OnProgress = ignore_progress
) -> None:
    with workspace.catalog.reading() as session:
        if session.scalar(_STORED):
            return
    on_progress(Progress(0, "Simulating the fleet"))
    staged = []
    with store.removed_on_failure() as written:
        for done, simulated in enumerate(simulate_fleet(size=size)):
            on_progress(Progress(0.5 + done / size / 2, "Storing the simulated flights"))
            staged += stage(workspace.store, find_flights(simulated.recording), store.new_key())
            written[:] = (one.path for one in staged)
        with workspace.catalog.writing() as session:
            if session.scalar(_STORED):
                raise ForewarnError("The demo fleet is being made by another process.")
            for one in staged:
                add_flight(session, one, None, None)


@needs("curate")
def remove_demo(
    workspace: Workspace, *, with_annotations: bool = False, seen: int | None = None
) -> None:
    """Every simulated flight, model, assessment and job. Nothing real is touched."""
    with workspace.catalog.writing() as session:
        refuse_annotated(session, [FlightRow.simulated.is_(True)], with_annotations, seen)
        originals = {*session.scalars(select(FlightRow.original).filter_by(simulated=True))}
        files = erase(workspace, session, [FlightRow.simulated.is_(True)])
        keys = session.scalars(select(ModelRow.files).filter_by(simulated=True))
        files += map(workspace.store.model, keys)
        session.execute(delete(TypeRow).filter_by(simulated=True))
        remove_demo_register(session)
        session.execute(delete(JobRow).filter_by(kind="demo"))
    store.remove(*files)
    release_originals(workspace, {original for original in originals if original})
