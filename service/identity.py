"""Whether a flight is in the catalog already, under whatever name and in whatever form.

A flight is its aircraft and time span. Recorders are often left with a placeholder for a tail
number, so the samples must bear that out. Without an aircraft or date, the samples decide.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from forewarn.db.signals import read_signals
from forewarn.db.tables import FlightRow
from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.variables import describe
from forewarn.service.flights import KNOWN
from forewarn.service.workspace import Workspace

_TELLING = ("altitude", "height_agl", "airspeed", "ground_speed", "pitch", "roll", "vertical_speed")
_LONGEST = timedelta(hours=48)
_DETECTION_S = 2.0  # how far rounding can move a lift-off or touch-down
_MIN_SAMPLES = 5


@dataclass(frozen=True)
class Twin:
    row: FlightRow
    shift_s: float  # added to a time of the new flight, it gives the twin's


def flown_at(flight: Flight) -> datetime | None:
    if (started := flight.recording.started) is None:
        return None
    if started.tzinfo:
        started = started.astimezone(UTC).replace(tzinfo=None)
    return started + timedelta(seconds=flight.airborne[0][0])


def find_twin(
    workspace: Workspace, session: Session, flight: Flight, original: str | None
) -> Twin | None:
    first_s = flight.airborne[0][0]
    same_kind = select(FlightRow).filter_by(simulated=flight.recording.simulated)
    for row in session.scalars(same_kind.filter_by(original=original)):
        if abs(row.first_airborne_s - first_s) <= _DETECTION_S:
            return Twin(row, 0.0)
    others = same_kind.where(FlightRow.original != original)

    aircraft, when = flight.recording.aircraft, flown_at(flight)
    if aircraft and when:
        last = when + timedelta(seconds=flight.airborne[-1][1] - first_s)
        during = FlightRow.flown_at.between(when - _LONGEST, last)
        for row in session.scalars(others.filter_by(aircraft=aircraft).where(during)):
            shift_s = _shift_by_clock(row, when, first_s)
            overlaps = first_s + shift_s < row.airborne[-1][1]
            if overlaps and _tracks(workspace, row, flight, shift_s):
                return Twin(row, shift_s)

    for row in session.scalars(others.where(*_could_be(flight, when))):
        shifts = [0.0, row.first_airborne_s - first_s, row.airborne[-1][1] - flight.airborne[-1][1]]
        if when and row.flown_at:
            shifts.append(_shift_by_clock(row, when, first_s))
        for shift_s in dict.fromkeys(shifts):
            if _equal(workspace, row, flight, shift_s):
                return Twin(row, shift_s)
    return None


def _shift_by_clock(row: FlightRow, when: datetime, first_s: float) -> float:
    assert row.flown_at
    return (when - row.flown_at).total_seconds() + row.first_airborne_s - first_s


def _could_be(flight: Flight, when: datetime | None) -> list[ColumnElement[bool]]:
    """Nothing known about the two differs, and they are as long or lift off at the same point."""
    first_s, margin = flight.airborne[0][0], timedelta(seconds=flight.airborne_s + 60)
    timing = [
        FlightRow.airborne_s.between(*_around(flight.airborne_s)),
        FlightRow.first_airborne_s.between(*_around(first_s)),
    ]
    found = []
    if aircraft := flight.recording.aircraft:
        found.append(or_(FlightRow.aircraft.is_(None), FlightRow.aircraft == aircraft))
    if when:
        # A copy that has lost its time zone is up to 14 h out.
        margin += timedelta(hours=14)
        near = FlightRow.flown_at.between(when - margin, when + margin)
        zoned = FlightRow.started.regexp_match(r"[+-]\d\d:\d\d$")
        other_zone = ~zoned if flight.recording.started.tzinfo else zoned
        same_time = FlightRow.flown_at.between(
            when - timedelta(seconds=60), when + timedelta(seconds=60)
        )
        found.append(or_(FlightRow.flown_at.is_(None), same_time, near & other_zone))
    return [or_(*timing), *found]


def _around(seconds: float) -> tuple[float, float]:
    return seconds - _DETECTION_S, seconds + _DETECTION_S


def _tracks(workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float) -> bool:
    """Loosely the same, as two recorders of one aircraft would be, or a copy with an edit."""
    pairs = _differences(workspace, row, flight, shift_s, _TELLING)
    close = [np.median(apart) <= 0.05 * spread for apart, spread, _ in pairs]
    return bool(close) and sum(close) > len(close) / 2


def _equal(workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float) -> bool:
    """The same but for rounding, in the few telling variables first since most pairs differ."""
    for names in (_TELLING, KNOWN):
        pairs = _differences(workspace, row, flight, shift_s, names)
        if not pairs or any(
            np.mean(apart > max(0.01 * spread, step)) > 0.001 for apart, spread, step in pairs
        ):
            return False
    return True


def _differences(
    workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float, names: Iterable[str]
) -> list[tuple[Floats, float, float]]:
    """For each variable that moves while both fly: how far apart, its spread and its rounding."""
    start_s = max(flight.airborne[0][0], row.first_airborne_s - shift_s)
    end_s = min(flight.airborne[-1][1], row.airborne[-1][1] - shift_s)
    shared = flight.channels.keys() & set(names)
    pairs = []
    for name, old in read_signals(workspace.store.signals(row.signals), shared).items():
        ours, theirs = _aligned(flight.channels[name].between(start_s, end_s), old, shift_s)
        variable = describe(name)
        if ours.size >= _MIN_SAMPLES and (spread := float(max(np.ptp(ours), np.ptp(theirs)))):
            apart = ours - theirs
            if variable.kind in ("bearing", "signed_angle"):
                apart = (apart + 180) % 360 - 180
            pairs.append((np.abs(apart), spread, 0.6 * 10.0**-variable.decimals))
    return pairs


def _aligned(new: Channel, old: Channel, shift_s: float) -> tuple[Floats, Floats]:
    """The valid samples that the two took at the same moment."""
    if not old.time_s.size:
        return np.empty(0), np.empty(0)
    reach_s = 0.5 / max(new.rate_hz, old.rate_hz)
    time_s = new.time_s + shift_s
    at = np.minimum(old.time_s.searchsorted(time_s - reach_s), old.time_s.size - 1)
    both = (np.abs(old.time_s[at] - time_s) <= reach_s) & np.isfinite(new.values + old.values[at])
    return new.values[both], old.values[at[both]]
