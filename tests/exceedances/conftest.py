"""Scripted flights, whose every number is known, and the real recordings."""

from functools import cache

import numpy as np
import pytest

from forewarn.engine.exceedances.measurements import measure
from forewarn.engine.exceedances.rules import default_rules
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.detection import find_flights
from forewarn.engine.flight.recording import Recording
from forewarn.engine.monitor import analyse

from ..recordings import recording_of, sources_under

# Seconds, feet above the runway, knots.
JET = [
    (0, 0, 0), (30, 0, 0), (70, 0, 140), (100, 1000, 160), (400, 10000, 250), (700, 10000, 250),
    (1000, 2500, 160), (1100, 1400, 135), (1215, 20, 135), (1220, 0, 128), (1260, 0, 10),
    (1280, 0, 0),
]  # fmt: skip
TRAINER = [
    (0, 0, 0), (30, 0, 0), (50, 0, 60), (60, 100, 75), (350, 3500, 75), (380, 3500, 100),
    (700, 3500, 100), (1000, 700, 80), (1080, 10, 64), (1085, 0, 52), (1110, 0, 10), (1130, 0, 0),
]  # fmt: skip


class Script:
    """A flight through waypoints, in still air. Tests change its `values`, then judge it."""

    def __init__(self, waypoints, *, jet, rate_hz, elevation=500):
        times, heights, speeds = np.array(waypoints, float).T
        self.rate_hz = rate_hz
        self.time_s = t = np.arange(0, times[-1], 1 / rate_hz)
        height, speed = np.interp(t, times, heights), np.interp(t, times, speeds)
        climb = np.gradient(height, t) * 60
        path = np.degrees(np.arcsin(climb / 101.27 / np.maximum(speed, 30)))
        aoa = 6 * ((135 if jet else 65) / np.maximum(speed, 40)) ** 2
        in_air = height > 0
        liftoff_s = t[in_air.argmax()]
        rotation = np.clip((t - liftoff_s + 5.5) * 2.5, 0, 14) * (t < liftoff_s) * jet
        self.values = {
            "altitude": height + elevation,
            "radio_height": height.copy(),
            "airspeed": speed,
            "ground_speed": speed.copy(),
            "vertical_speed": climb,
            "pitch": np.where(in_air, aoa + path, rotation),
            "roll": 0 * t,
            "heading": 0 * t + 90,
            "accel_vert": 0 * t + 1,
            "on_ground": 1.0 * ~in_air,
        }
        if jet:
            for n in (1, 2):
                running = {"pla": 60, "n1": 85, "n2": 90, "fuel_flow": 2400}
                self.values |= {f"{stem}_{n}": 0 * t + value for stem, value in running.items()}
        # A sensor that never stirs is dead.
        for name in self.values.keys() - {"on_ground"}:
            self.values[name] = self.values[name] + 1e-6 * (np.arange(len(t)) % 2)
        self.rules = default_rules("transport" if jet else "light")

    def set(self, name, start_s, end_s, value):
        self.values.setdefault(name, 0 * self.time_s)
        self.values[name][(self.time_s >= start_s) & (self.time_s < end_s)] = value
        return self

    def add(self, name, *points):
        self.values[name] = self.values[name] + np.interp(self.time_s, *zip(*points, strict=True))
        return self

    def scale(self, name, *points):
        self.values[name] = self.values[name] * np.interp(self.time_s, *zip(*points, strict=True))
        return self

    def drop(self, *stems):
        self.values = {n: v for n, v in self.values.items() if not n.startswith(stems)}
        return self

    def knows(self, **figures):
        reference = self.rules.reference.model_copy(update=figures)
        self.rules = self.rules.model_copy(update={"reference": reference})
        return self

    def flight(self, kept=slice(None)):
        time_s = self.time_s[kept]
        channels = {n: Channel(time_s, v[kept], self.rate_hz) for n, v in self.values.items()}
        (flight,) = find_flights(Recording("scripted.csv", "Scripted", channels))
        return flight

    def findings(self, kept=slice(None)):
        return analyse(self.flight(kept), None, self.rules).findings

    def found(self):
        """By rule, of which each must have one finding at most."""
        findings = self.findings()
        assert len({finding.rule for finding in findings}) == len(findings), findings
        return {finding.rule: finding for finding in findings}

    def coverage(self):
        return {entry.check: entry for entry in analyse(self.flight(), None, self.rules).coverage}

    def measurements(self):
        return measure(self.flight(), self.rules)


@pytest.fixture(scope="session")
def jet():
    return lambda waypoints=JET, rate_hz=4: Script(waypoints, jet=True, rate_hz=rate_hz)


@pytest.fixture(scope="session")
def trainer():
    return lambda waypoints=TRAINER: Script(waypoints, jet=False, rate_hz=1)


@pytest.fixture(scope="session")
def real(data):
    """The flights under a path of the real recordings, read once."""

    @cache
    def flights(path):
        recordings = map(recording_of, sources_under(data / path).values())
        return [flight for recording in recordings for flight in find_flights(recording)]

    return flights


@pytest.fixture(scope="session")
def judge():
    """As in an empty workspace: no model, and the type's default rules."""
    return lambda flight: analyse(
        flight, None, default_rules(flight.aircraft_class, flight.recording.type)
    )
