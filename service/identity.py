"""Whether a flight is in the catalog already, under whatever name and in whatever form.

A flight is its aircraft and time span. Recorders are often left with a placeholder for a tail
number, so the samples must bear that out. Without an aircraft or date, the samples decide.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, or_, select
from sqlalchemy.orm import Session

from forewarn.db.signals import read_signals
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import prepare
from forewarn.engine.flight.mechanics import shortest_turn
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import units
from forewarn.engine.readers.dialect import load_dialect
from forewarn.service.flights import KNOWN
from forewarn.service.sketches import TELLING, plainly_differ, rounding, sketch
from forewarn.service.workspace import Workspace

_LONGEST = timedelta(hours=48)
_CLOCK_ERROR, _FURTHEST_ZONE = timedelta(minutes=1), timedelta(hours=14)
_DETECTION_S = 2.0  # how far rounding can move a lift-off or touch-down
_MOVEMENT_S = 10
_MIN_SAMPLES = 5
_JET_OVER_AVGAS = units.scale("gal jet", "lb") / units.scale("gal avgas", "lb")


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

    exported = flight.recording.format == load_dialect("export").name
    for row_id, shift_s in _possible_copies(workspace, session, flight, others, exported):
        row = session.get_one(FlightRow, row_id)
        if _equal(workspace, row, flight, shift_s):
            return Twin(row, shift_s)
        if exported and _equal(workspace, row, flight, shift_s, framed=True):
            return Twin(row, shift_s)
    return None


def _possible_copies(
    workspace: Workspace, session: Session, flight: Flight, among: Select[Any], exported: bool
) -> list[tuple[int, float]]:
    """Stored flights, each with the shifts at which its samples could be this one's."""
    when, first_s, last_s = flown_at(flight), flight.airborne[0][0], flight.airborne[-1][1]
    columns = (FlightRow.first_airborne_s, FlightRow.airborne, FlightRow.flown_at)
    query = among.with_only_columns(FlightRow.id, FlightRow.signals, *columns)
    possible, sketches = [], []
    for row in session.execute(query.where(*_could_be(flight, when))):
        span = row.first_airborne_s, row.airborne[-1][1]
        shifts = [0.0, span[0] - first_s, span[1] - last_s]
        if when and row.flown_at:
            shifts.append(_shift_by_clock(row, when, first_s))
        possible += [(row.id, shift_s) for shift_s in dict.fromkeys(shifts)]
        sketches += [sketch(workspace.store, row.signals, *span)] * len(set(shifts))
    if exported or not possible:  # an export's samples are filtered, and so unlike the stored ones
        return possible
    shifts = [shift_s for _, shift_s in possible]
    return list(compress(possible, ~plainly_differ(flight, sketches, shifts)))


def _shift_by_clock(
    row: FlightRow | Row[*tuple[Any, ...]], when: datetime, first_s: float
) -> float:
    assert row.flown_at
    return (when - row.flown_at).total_seconds() + row.first_airborne_s - first_s


def _could_be(flight: Flight, when: datetime | None) -> list[ColumnElement[bool]]:
    """They are as long or lift off at the same point, and nothing known about them differs."""
    found: list[ColumnElement[bool]] = [
        FlightRow.airborne_s.between(*_around(flight.airborne_s))
        | FlightRow.first_airborne_s.between(*_around(flight.airborne[0][0]))
    ]
    if aircraft := flight.recording.aircraft:
        found.append(FlightRow.aircraft.is_(None) | (FlightRow.aircraft == aircraft))
    if when and (started := flight.recording.started) and not flight.recording.date_doubtful:
        same_time = FlightRow.flown_at.between(when - _CLOCK_ERROR, when + _CLOCK_ERROR)
        # Where only one of the two knows its time zone, their clocks differ by that.
        zoned = FlightRow.started.regexp_match(r"[+-]\d\d:\d\d$")
        same_day = FlightRow.flown_at.between(when - _FURTHEST_ZONE, when + _FURTHEST_ZONE)
        lost_zone = same_day & (~zoned if started.tzinfo else zoned)
        found.append(
            or_(FlightRow.flown_at.is_(None), FlightRow.date_doubtful, same_time, lost_zone)
        )
    return found


def _around(seconds: float) -> tuple[float, float]:
    return seconds - _DETECTION_S, seconds + _DETECTION_S


def _tracks(workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float) -> bool:
    """Loosely the same, as two recorders of one aircraft would be, or a copy with an edit.

    Two flights of one route have the same outline, so it is their small movements that must agree.
    """
    agreeing = []
    for name, ours, theirs in _in_common(workspace, row, flight, shift_s, TELLING):
        lag = min(math.ceil(_MOVEMENT_S * flight.channels[name].rate_hz), len(ours) // 2)
        ours, theirs = ours[lag:] - ours[:-lag], theirs[lag:] - theirs[:-lag]
        agreeing.append(np.abs(ours - theirs).sum() <= 0.3 * np.abs(ours + theirs).sum() / 2)
    return bool(sum(agreeing) > len(agreeing) / 2)


def _equal(
    workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float, *, framed: bool = False
) -> bool:
    """The same but for rounding, in the few telling variables first since most pairs differ."""
    return all(
        (common := _in_common(workspace, row, flight, shift_s, names, framed=framed))
        and all(_same_but_for_rounding(*one) for one in common)
        for names in (TELLING, KNOWN)
    )


def _same_but_for_rounding(name: str, ours: Floats, theirs: Floats) -> bool:
    # Fuel by volume is weighed by what the file shows of its engines, and a copy may show less.
    weights = (1, _JET_OVER_AVGAS, 1 / _JET_OVER_AVGAS) if name.startswith("fuel") else (1,)
    apart = ours - np.multiply.outer(weights, theirs)
    if describe(name).kind in ("bearing", "signed_angle"):
        apart = shortest_turn(apart)
    return bool(np.mean(np.abs(apart) > rounding(name, ours), axis=1).min() <= 0.001)


def _in_common(
    workspace: Workspace,
    row: FlightRow,
    flight: Flight,
    shift_s: float,
    names: Iterable[str],
    *,
    framed: bool = False,
) -> list[tuple[str, Floats, Floats]]:
    """The new and the stored samples of each variable that moves while both are in the air.

    `framed` filters the stored ones as an export of their frame does.
    """
    start_s = max(flight.airborne[0][0], row.first_airborne_s - shift_s)
    end_s = min(flight.airborne[-1][1], row.airborne[-1][1] - shift_s)
    try:
        stored = read_signals(
            workspace.store.signals(row.signals), flight.channels.keys() & {*names}
        )
    except ForewarnError:
        return []  # another flight's damaged file must not keep this one out
    if framed:
        frame = prepare(stored)
        stored = {name: Channel(frame.time_s, frame.column(name), 1) for name in frame.variables}
    common = []
    for name, old in stored.items():
        ours, theirs = _aligned(flight.channels[name].between(start_s, end_s), old, shift_s)
        if ours.size >= _MIN_SAMPLES and (np.ptp(ours) or np.ptp(theirs)):
            common.append((name, ours, theirs))
    return common


def _aligned(new: Channel, old: Channel, shift_s: float) -> tuple[Floats, Floats]:
    """The valid samples that the two took at the same moment."""
    if not old.time_s.size:
        return np.empty(0), np.empty(0)
    reach_s = 0.5 / max(new.rate_hz, old.rate_hz)
    time_s = new.time_s + shift_s
    at = np.minimum(old.time_s.searchsorted(time_s - reach_s), old.time_s.size - 1)
    both = (np.abs(old.time_s[at] - time_s) <= reach_s) & np.isfinite(new.values + old.values[at])
    return new.values[both], old.values[at[both]]
