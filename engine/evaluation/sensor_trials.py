"""One unseen flight against one sensor-fault model: untouched, then with each fault planted."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Bools
from forewarn.engine.faults.differences import WIDEST_SPIKE, wrapped
from forewarn.engine.faults.limits import Limits
from forewarn.engine.faults.model import FaultModel
from forewarn.engine.faults.planting import KINDS, Kind, plant, unit_of
from forewarn.engine.faults.stream import SensorStream
from forewarn.engine.faults.training import airborne_series
from forewarn.engine.findings import Finding
from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.channel import Channel, Channels, between
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.frame import AIRBORNE, prepare
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers.cleaning import clean

SIZES = (3.0, 8.0)  # in units. Noise has a third of that as its standard deviation.
_SECONDS: dict[Kind, tuple[float, float]] = {
    "impulse": (0, 0),
    "drift": (60, 60),
    "cut": (2, 20),
    "stuck": (20, 60),
    "noise": (10, 30),
}
_DRONE_PACE = 3  # a drone's faults are this many times shorter, as its flights are
_LEAD_S, _FOLLOW_S = 300, 20
_SETTLING_S = 45  # after lift-off
_NOTICEABLE = 0.5  # tolerances: a fault that leaves the channel closer to the truth is none


@dataclass(frozen=True, eq=False)
class SensorTrial:
    kind: Kind
    variable: str
    start_s: float
    end_s: float
    noticeable: bool
    finding: Finding | None  # on that channel
    others: tuple[Finding, ...]  # which the untouched flight does not have, and so are false
    planted: Channel  # around the fault
    abnormal: Bools  # for each of its samples


@dataclass(frozen=True, eq=False)
class SensorTrials:
    hours: float
    false_faults: tuple[Finding, ...]
    trials: tuple[SensorTrial, ...]


def sensor_faults(
    model: FaultModel, channels: Channels, aircraft_class: AircraftClass
) -> list[Finding]:
    """What the monitor would find, without its other detectors."""
    channels = {**channels, AIRBORNE: airborne_state(channels, aircraft_class)}
    frame = prepare(channels, SensorStream.frame_variables(model))
    return SensorStream(model).push(channels, frame, math.inf)


def run_sensor_trials(
    flight: Flight,
    model: FaultModel,
    plants: int,
    seed: Sequence[int],
    sizes: tuple[float, float] = SIZES,
) -> SensorTrials:
    """Plants each kind so many times, one at a time, in a sensor and at a moment drawn by lot."""
    alarms = sensor_faults(model, flight.channels, flight.aircraft_class)
    state = airborne_state(flight.channels, flight.aircraft_class)
    alive = airborne_series(flight, state)
    watched = [limits for limits in model.learnt.limits if limits.name in alive]
    pace = _DRONE_PACE if flight.aircraft_class == "uav" else 1
    trials = []
    for kind in KINDS if watched else ():
        random = np.random.default_rng([*seed, *kind.encode()])
        for start_s, end_s in _spans(flight, kind, pace, plants, random):
            limits = watched[random.integers(len(watched))]
            size = unit_of(limits) * random.uniform(*sizes) * random.choice((-1, 1))
            fault = _Fault(kind, limits, start_s, end_s, size)
            if trial := _trial(flight, model, alarms, fault, random):
                trials.append(trial)
    return SensorTrials(flight.airborne_s / 3600, tuple(alarms), tuple(trials))


@dataclass(frozen=True)
class _Fault:
    kind: Kind
    limits: Limits
    start_s: float
    end_s: float
    size: float


def _spans(
    flight: Flight, kind: Kind, pace: int, count: int, random: np.random.Generator
) -> Iterator[tuple[float, float]]:
    first_s, last_s = max(flight.airborne, key=lambda span: span[1] - span[0])
    for length_s in (random.uniform(*_SECONDS[kind], count) / pace).tolist():
        earliest_s, latest_s = first_s + _SETTLING_S / pace, last_s - length_s - _FOLLOW_S / pace
        if earliest_s < latest_s:
            start_s = random.uniform(earliest_s, latest_s)
            yield start_s, start_s + length_s


def _trial(
    flight: Flight,
    model: FaultModel,
    alarms: Sequence[Finding],
    fault: _Fault,
    random: np.random.Generator,
) -> SensorTrial | None:
    name = fault.limits.name
    channels = between(flight.channels, fault.start_s - _LEAD_S, fault.end_s + _FOLLOW_S)
    sound = channels[name]
    first, end = sound.time_s.searchsorted((fault.start_s, fault.end_s))
    if fault.kind == "impulse":
        end = first + random.integers(1, WIDEST_SPIKE + 1)
    during = np.zeros(len(sound.time_s), np.bool_)
    during[first:end] = True
    during &= np.isfinite(sound.values)
    if not during.any():
        return None
    size = fault.size / {"drift": during.sum(), "noise": 3}.get(fault.kind, 1)
    values = plant(fault.kind, sound.values, during, size, random)
    if describe(name).kind == "bearing":
        values %= 360
    errors = np.abs(wrapped(name, values - sound.values))[during]
    planted = replace(sound, values=values)
    start_s, end_s = sound.time_s[during][[0, -1]].tolist()

    # Faults go in before the reader's cleaning, as a real one would.
    found = sensor_faults(model, channels | clean({name: planted})[0], flight.aircraft_class)
    # Seeing only that a drift has ended, as the channel jumps back, is not finding it.
    latest_s = end_s - 2 / sound.rate_hz if fault.kind == "drift" else end_s
    hits = [f for f in found if _overlaps(f, name, start_s, latest_s)]
    others = [
        f
        for f in found
        if f.raised_s >= start_s
        and not _overlaps(f, name, start_s, end_s)
        and not any(_overlaps(f, old.variables[0], old.start_s, old.end_s) for old in alarms)
    ]
    if any(_overlaps(old, name, start_s, end_s) for old in alarms):
        return None
    noticeable = bool(errors.max() > _NOTICEABLE * fault.limits.tolerance)
    hit = min(hits, key=lambda finding: finding.raised_s, default=None)
    return SensorTrial(
        fault.kind, name, start_s, end_s, noticeable, hit, tuple(others), planted, during
    )


def _overlaps(finding: Finding, name: str, start_s: float, end_s: float) -> bool:
    return name in finding.variables and finding.start_s <= end_s and finding.end_s >= start_s
