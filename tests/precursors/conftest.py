from dataclasses import replace

import pytest

from forewarn.engine.demo.fleet import simulate_fleet
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.precursors.training import train, train_precursors
from forewarn.engine.readers import read


@pytest.fixture(scope="package")
def changed():
    """A copy of a flight with some channels replaced, or dropped where they are None."""

    def change(flight, **channels):
        kept = {k: v for k, v in {**flight.channels, **channels}.items() if v is not None}
        return replace(flight, recording=replace(flight.recording, channels=kept))

    return change


@pytest.fixture(scope="package")
def simulated():
    """Each flight of the demo fleet, with its event or None."""
    return [(find_flights(demo.recording)[0], demo.event) for demo in simulate_fleet()]


@pytest.fixture(scope="package")
def routine(simulated):
    return [flight for flight, event in simulated if event is None]


@pytest.fixture(scope="package")
def simulated_model(simulated):
    """Trained on the whole fleet, events and all, as a user's would be."""
    return train([flight for flight, _ in simulated])


@pytest.fixture(scope="package")
def airline(data):
    """Four flights of one airframe, and then one of another."""
    paths = sorted((data / "dashlink").glob("6*"))
    return [find_flights(read(path))[0] for path in paths]


@pytest.fixture(scope="package")
def airline_model(airline):
    return train_precursors(airline[:4])
