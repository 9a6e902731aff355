import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from forewarn.engine.faults.training import train_faults
from forewarn.engine.flight.channel import between
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.variables import lookup
from forewarn.engine.monitor import Monitor, in_order
from forewarn.engine.precursors.training import train
from forewarn.engine.readers import read
from forewarn.engine.readers.cleaning import clean


def known(path):
    (flight,) = find_flights(read(path))
    channels = {name: channel for name, channel in flight.channels.items() if lookup(name)}
    return replace(flight, recording=replace(flight.recording, channels=channels))


@pytest.fixture(scope="package")
def airline(data):
    return [known(path) for path in sorted((data / "dashlink").glob("6*"))]


@pytest.fixture(scope="package")
def unseen(airline):
    """In the air from 531 to 2357 s."""
    return airline[1]


@pytest.fixture(scope="package")
def sensors(airline, unseen):
    return train_faults([flight for flight in airline if flight is not unseen])


@pytest.fixture(scope="package")
def sequences(data):
    """ALFA's, by the time in their names, each with the onset of its failure."""
    rows = [row.split("\t") for row in (data / "alfa" / "SEQUENCES.tsv").read_text().splitlines()]
    return {
        name[13:]: (known(data / "alfa" / f"{name}.zip"), float(onset_s or math.inf))
        for name, _, onset_s, *_ in rows[1:]
    }


@pytest.fixture(scope="package")
def held_out():
    return (
        *("07-30-16-39-00", "09-11-14-41-51", "09-11-15-06-34"),
        *("10-05-14-37-22", "10-18-11-03-57"),
    )


@pytest.fixture(scope="package")
def drone_model(sequences, held_out):
    """Trained as a user's would be: failures and all, with no word of where they are."""
    return train([flight for name, (flight, _) in sequences.items() if name[:14] not in held_out])


@pytest.fixture(scope="package")
def altered():
    """The channels, with some changed from one time to another and then cleaned as on import."""

    def alter(channels, start_s, end_s, **changes):
        planted = {}
        for name, change in changes.items():
            channel = channels[name]
            during = (channel.time_s >= start_s) & (channel.time_s < end_s)
            values = channel.values.copy()
            values[during] = change(values[during], channel.time_s[during] - start_s)
            planted[name] = replace(channel, values=values)
        return {**channels, **clean(planted)[0]}

    return alter


@pytest.fixture(scope="package")
def monitored():
    def monitor(model, channels, cuts=()):
        watching, findings = Monitor("uav", model, None), []
        for start_s, until_s in pairwise([-np.inf, *sorted(cuts), np.inf]):
            findings += watching.push(between(channels, start_s, until_s), until_s).ended
        return sorted(findings, key=in_order), watching.coverage()

    return monitor
