"""Cuts a recording into flights."""

import math
from dataclasses import replace

import numpy as np

from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.aircraft import classify
from forewarn.engine.flight.airports import nearest_airport
from forewarn.engine.flight.channel import Channels, between
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.recording import Recording

TURNAROUND_S = 300.0


def find_flights(recording: Recording) -> list[Flight]:
    aircraft_class = classify(recording)
    state = AirborneTracker(aircraft_class).push(recording.channels, math.inf)
    time_s = state.time_s
    edges = np.flatnonzero(np.diff(state.values, prepend=0, append=0))
    groups: list[list[tuple[float, float]]] = []
    for up, down in time_s[np.minimum(edges, len(time_s) - 1)].reshape(-1, 2).tolist():
        if down - up < 5:
            continue
        if not groups or up - groups[-1][-1][1] >= TURNAROUND_S:
            groups.append([])
        groups[-1].append((up, down))
    flights = []
    for n, spans in enumerate(groups):
        start_s = (groups[n - 1][-1][1] + spans[0][0]) / 2 if n else 0.0
        last = n == len(groups) - 1
        end_s = float(time_s[-1]) + 1 if last else (spans[-1][1] + groups[n + 1][0][0]) / 2
        liftoff_s = spans[0][0] if spans[0][0] > time_s[0] + 2 else None
        touchdown_s = spans[-1][1] if spans[-1][1] < time_s[-1] else None
        channels = recording.channels
        cut = replace(recording, channels=between(channels, start_s, end_s))
        flights.append(
            Flight(
                cut if len(groups) > 1 else recording,
                start_s,
                end_s,
                tuple(spans),
                liftoff_s,
                touchdown_s,
                aircraft_class,
                _airport_at(channels, liftoff_s),
                _airport_at(channels, touchdown_s),
            )
        )
    return flights


def _airport_at(channels: Channels, time_s: float | None) -> str | None:
    if time_s is None or "latitude" not in channels or "longitude" not in channels:
        return None
    near = [channels[n].between(time_s - 5, time_s + 5).values for n in ("latitude", "longitude")]
    if not all(np.isfinite(values).any() for values in near):
        return None
    found = nearest_airport(float(np.nanmedian(near[0])), float(np.nanmedian(near[1])))
    return found.code if found else None
