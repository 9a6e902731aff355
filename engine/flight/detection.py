"""Cuts a recording into flights."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from forewarn.engine.flight.aircraft import classify
from forewarn.engine.flight.airports import nearest_airport
from forewarn.engine.flight.channel import Channels, between
from forewarn.engine.flight.cues import VARIABLES
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.frozen import without_frozen
from forewarn.engine.flight.recording import Recording
from forewarn.engine.flight.spans import Interval, Span, find_spans

TURNAROUND_S = 300.0
LONGEST_DROPOUT_S = 1800.0  # a longer gap in the air could hide a landing and another take-off
_GAP_S = 20.0
_ROLL_S = 20.0


def find_flights(recording: Recording, aircraft_class: AircraftClass | None = None) -> list[Flight]:
    aircraft_class = aircraft_class or classify(recording)
    recorded = _recorded(recording.channels)
    groups = _grouped(find_spans(without_frozen(recording.channels), aircraft_class, recorded))
    extents = _extents(groups, recorded)
    flights = []
    for spans, (start_s, end_s) in zip(groups, extents, strict=True):
        channels = recording.channels
        if (start_s, end_s) == (-math.inf, math.inf):
            cut = recording
        else:
            cut = replace(recording, channels=between(channels, start_s, end_s))
        times = [channel.time_s for channel in cut.channels.values() if channel.time_s.size]
        liftoff_s = spans[0].start_s if spans[0].lifted_off else None
        touchdown_s = spans[-1].end_s if spans[-1].touched_down else None
        flights.append(
            Flight(
                recording=cut,
                start_s=float(min(time_s[0] for time_s in times)),
                end_s=round(float(max(time_s[-1] for time_s in times)) + 0.001, 3),
                airborne=tuple((span.start_s, span.end_s) for span in spans),
                liftoff_s=liftoff_s,
                touchdown_s=touchdown_s,
                aircraft_class=aircraft_class,
                origin=_airport_at(channels, liftoff_s, -_ROLL_S),
                destination=_airport_at(channels, touchdown_s, _ROLL_S),
            )
        )
    return flights


def _recorded(channels: Channels) -> list[Interval]:
    """The stretches in which the recorder ran, first sample to last."""
    pieces: set[Interval] = set()
    for name in VARIABLES:
        if name in channels and (time_s := channels[name].time_s).size:
            # A channel that holds as many samples as its rate promises has no gap to look for.
            full = time_s[-1] - time_s[0] < len(time_s) / channels[name].rate_hz
            gaps = np.empty(0, np.intp) if full else np.flatnonzero(np.diff(time_s) > _GAP_S)
            starts, ends = time_s[np.append(0, gaps + 1)], time_s[np.append(gaps, -1)]
            pieces.update(zip(starts.tolist(), ends.tolist(), strict=True))
    return _merged(sorted(pieces), _GAP_S)


def _merged(intervals: list[Interval], within_s: float) -> list[Interval]:
    merged = intervals[:1]
    for start_s, end_s in intervals[1:]:
        if start_s - merged[-1][1] > within_s:
            merged.append((start_s, end_s))
        else:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end_s))
    return merged


def _grouped(spans: list[Span]) -> list[list[Span]]:
    groups = [spans[:1]] if spans else []
    for before, span in pairwise(spans):
        stayed_up = not before.touched_down and not span.lifted_off
        if span.start_s - before.end_s <= (LONGEST_DROPOUT_S if stayed_up else TURNAROUND_S):
            groups[-1].append(span)
        else:
            groups.append([span])
    return groups


def _extents(groups: list[list[Span]], recorded: list[Interval]) -> list[Interval]:
    """Each flight's share of the recording: up to a long gap, or else half-way to the next."""
    gaps = [(a[1], b[0]) for a, b in pairwise(recorded)]
    cuts = [sum(gap) / 2 for gap in gaps if gap[1] - gap[0] > TURNAROUND_S]
    for before, after in pairwise(groups):
        down_s, up_s = before[-1].end_s, after[0].start_s
        pauses = [gap for gap in gaps if down_s <= gap[0] and gap[1] <= up_s]
        cuts.append(sum(max(pauses, key=lambda g: g[1] - g[0], default=(down_s, up_s))) / 2)
    return [
        (
            max((cut for cut in cuts if cut < spans[0].start_s), default=-math.inf),
            min((cut for cut in cuts if cut > spans[-1].end_s), default=math.inf),
        )
        for spans in groups
    ]


def _airport_at(channels: Channels, time_s: float | None, roll_s: float) -> str | None:
    """Judged along the roll, which is nearer the middle of the airport than a runway's end."""
    if time_s is None or "latitude" not in channels or "longitude" not in channels:
        return None
    position = []
    for name in ("latitude", "longitude"):
        values = channels[name].between(*sorted((time_s, time_s + roll_s))).values
        if not (values := np.sort(values[~np.isnan(values)])).size:
            return None
        position.append(float(values[len(values) // 2]))
    found = nearest_airport(*position)
    return found.code if found else None
