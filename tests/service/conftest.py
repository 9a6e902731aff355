"""Simulated flights stand in for real ones here, to try the catalog's logic on any machine."""

import shutil
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from forewarn.db.catalog import Catalog
from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.frame import prepare
from forewarn.engine.precursors.training import train
from forewarn.service.cataloguing import add_unless_known, stage
from forewarn.service.workspace import Workspace

HEADINGS = {
    "altitude": "Altitude (ft)",
    "airspeed": "Airspeed (kt)",
    "pitch": "Pitch (deg)",
    "roll": "Roll (deg)",
}


# What these try is mostly SQL, so they run on both databases.
ON_POSTGRESQL_TOO = ("test_fleet", "test_types")


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        both = metafunc.config.getoption("postgresql")
        if both or metafunc.definition.path.stem in ON_POSTGRESQL_TOO:
            metafunc.parametrize("database", ["sqlite", "postgresql"])


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="session")
def empty_catalog(tmp_path_factory):
    """A copy spares each test the migrations."""
    Catalog(path := tmp_path_factory.mktemp("empty") / "catalog.sqlite").close()
    return path


@pytest.fixture(scope="session")
def copy_empty_database(postgresql_server):
    import psycopg

    def create(name, template):
        with psycopg.connect(f"{postgresql_server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{postgresql_server}/{name}"

    Catalog(create("migrated", "template1")).close()
    return lambda: create(f"catalog_{uuid.uuid4().hex}", "migrated")


@pytest.fixture
def workspace(tmp_path, database, empty_catalog, request):
    settings = ["workers = 1"]  # the pool has its own tests
    (tmp_path / "workspace").mkdir()
    if database == "postgresql":
        settings.append(f'catalog = "{request.getfixturevalue("copy_empty_database")()}"')
    else:
        shutil.copy(empty_catalog, tmp_path / "workspace")
    (tmp_path / "workspace" / "settings.toml").write_text("\n".join(settings))
    opened = Workspace(tmp_path / "workspace")
    yield opened
    opened.catalog.close()


@pytest.fixture(scope="session")
def simulated():
    """Three routine flights, then three with an event each."""
    return simulate_fleet(size=6)


@pytest.fixture(scope="session")
def recordings(simulated):
    return [
        replace(one.recording, source=f"flight{n}.csv", type="Jet", simulated=False, aircraft="A")
        for n, one in enumerate(simulated)
    ]


@pytest.fixture(scope="session")
def stalling(simulated, recordings):
    kinds = [one.event and one.event.kind for one in simulated]
    return recordings[kinds.index("speed_decay")]


@pytest.fixture
def add(workspace):
    """Catalogues a recording, with any of its fields changed, and gives its flight's id."""

    def catalogue(recording, type_name=None, *, span=None, plan=None, **changes):
        if span:
            changes["channels"] = between(recording.channels, *span)
        (flight,) = find_flights(replace(recording, **changes))
        if plan:
            flight = replace(flight, origin=plan[:4], destination=plan[5:])
        (staged,) = stage(workspace.store, [flight], uuid.uuid4().hex)
        with workspace.catalog.writing() as session:
            original = uuid.uuid4().hex
            return add_unless_known(workspace, session, staged, original, type_name, []).flight_id

    return catalogue


@pytest.fixture
def add_many(add, recordings):
    """Routine flights, each on a day of its own."""
    days = iter(range(1000))

    def catalogue(count, type_name=None, **changes):
        first = datetime(2020, 1, 1, tzinfo=UTC)
        return [
            add(recordings[n % 3], type_name, started=first + timedelta(next(days)), **changes)
            for n in range(count)
        ]

    return catalogue


@pytest.fixture(scope="session")
def write_csv(recordings):
    def write(path, number=0, *, rows=slice(None), headings=HEADINGS, separator=","):
        frame = prepare(recordings[number].channels, list(headings))
        table = np.column_stack([frame.time_s, frame.values])
        table = table[np.isfinite(table).all(axis=1)][rows]
        header = separator.join(["Time (s)", *headings.values()])
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, table, "%.2f", separator, header=header, comments="")
        return path

    return write


@pytest.fixture(scope="session")
def good_and_bad_models(recordings):
    """Both are really trained: one on these flights, one on flights 60 kt and 8° away."""
    flights = [find_flights(recording)[0] for recording in recordings[:3]]

    def shifted(flight):
        channels = dict(flight.channels)
        for name, shift in (("airspeed", 60), ("pitch", 8), ("altitude", 9000)):
            channels[name] = replace(channels[name], values=channels[name].values + shift)
        return replace(flight, recording=replace(flight.recording, channels=channels))

    variables = ["altitude", "airspeed", "ground_speed", "pitch", "vertical_speed"]
    return [
        train(some, method="paper", variables=variables)
        for some in (flights, [shifted(flight) for flight in flights])
    ]


@pytest.fixture
def trainer(monkeypatch, good_and_bad_models):
    """Hands out one of those two models at once, and records what it was asked for."""

    class Trainer:
        good, bad = good_and_bad_models
        model, calls = good, None

        def __call__(self, flights, *, variables, **_):
            self.calls = [*(self.calls or []), (len(flights), variables)]
            split = {"training_flights": tuple(range(len(flights))), "validation_flights": ()}
            return replace(self.model, card=replace(self.model.card, **split))

    monkeypatch.setattr("forewarn.service.training.train", made := Trainer())
    return made
