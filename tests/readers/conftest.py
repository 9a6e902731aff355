import numpy as np
import pandas as pd
import pytest

from forewarn.engine.flight.variables import lookup
from forewarn.engine.readers import read_source
from forewarn.engine.readers.sources import Source

from ..recordings import recording_of, sources_under


@pytest.fixture(scope="session")
def sources(data):
    """The real files of one data set, by name."""
    return lambda folder: sources_under(data / folder)


@pytest.fixture(scope="session")
def real(sources):
    return lambda folder, name: recording_of(sources(folder)[name])


@pytest.fixture
def flight():
    """Ten simulated minutes that obey physics: a climb and a descent, with a turn each way."""
    time = np.arange(600.0)
    noise = np.random.default_rng(0).normal(size=(4, len(time)))
    airspeed = 140 + 6 * np.sin(time / 40) + 0.2 * noise[0]
    climb = 900 * np.sin(2 * np.pi * time / 600)
    altitude = 3000 + np.cumsum(climb) / 60
    speed = airspeed * (1 + altitude * 1.5e-5)
    roll = np.interp(time, [100, 110, 170, 180, 380, 390, 450, 460], [0, 20, 20, 0, 0, -20, -20, 0])
    heading = (300 + np.cumsum(np.degrees(19.06 * np.tan(np.radians(roll)) / speed))) % 360
    north, east = (np.cumsum(speed * f(np.radians(heading))) / 216_000 for f in (np.cos, np.sin))
    table = {
        "Time (s)": time,
        "Altitude (ft)": altitude,
        "Airspeed (kt)": airspeed,
        "Ground speed (kt)": speed,
        "Vertical speed (ft/min)": climb,
        "Pitch (deg)": 2.5 + np.degrees(climb / 101.27 / speed) + 0.1 * noise[1],
        "Roll (deg)": roll + 0.2 * noise[2],
        "Heading (deg)": heading,
        "Vertical acceleration (g)": 1 / np.cos(np.radians(roll)) + 0.01 * noise[3],
        "Oil temp (°C)": 80 + time / 100,
    }
    position = {"Latitude": 45 + north, "Longitude": 7 + east / np.cos(np.radians(45))}
    return pd.DataFrame(table).round(2).assign(**position).round(6)


@pytest.fixture(scope="session")
def load():
    """Reads a data frame (saved as CSV), text or bytes."""

    def read(content, name="log.csv", **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, lineterminator="\n")
        data = content.encode() if isinstance(content, str) else content
        return read_source(Source(name, name, data), **options)

    return read


@pytest.fixture(scope="session")
def assert_same():
    def check(recording, expected, rtol=1e-7, atol=0.0):
        names = {name for name in expected.channels if lookup(name)}
        assert {name for name in recording.channels if lookup(name)} == names
        for name in names:
            ours, theirs = recording.channels[name], expected.channels[name]
            np.testing.assert_allclose(ours.time_s, theirs.time_s, atol=1e-3, err_msg=name)
            np.testing.assert_allclose(ours.values, theirs.values, rtol, atol, err_msg=name)

    return check


@pytest.fixture(scope="session")
def notes():
    return lambda recording, kind: " ".join(n.text for n in recording.notes if n.kind == kind)
