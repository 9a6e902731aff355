"""Whether a flight is in the catalog already, under whatever name and in whatever form.

A flight is its aircraft and time span. Recorders are often left with a placeholder for a tail
number, so the samples must bear that out. Without an aircraft or date, the samples decide.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import chain, compress
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Row, Select, or_, select, true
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
_LANDING_S = 30.0  # how far a touch-down can move in a copy that lacks the take-off
_DRIFTS_S = np.array(sorted(range(-30, 31), key=abs), float)  # in a tie the clock is right
_MOVEMENT_S, _SHORTEST_S = 10, 30
_MIN_SAMPLES, _MOMENTS = 5, 200
_JET_OVER_AVGAS = units.scale("gal jet", "lb") / units.scale("gal avgas", "lb")
_PLACING = (
    *(FlightRow.id, FlightRow.signals, FlightRow.flown_at, FlightRow.date_doubtful),
    *(FlightRow.first_airborne_s, FlightRow.airborne, FlightRow.touchdown_s, FlightRow.end_s),
    FlightRow.recorder_start_s,
)

_Placed = Row[*tuple[Any, ...]]
_Query = Select[*tuple[Any, ...]]


@dataclass(frozen=True)
class Twin:
    """A stored flight that agrees with the new one while both are in the air, however briefly."""

    row: FlightRow
    shift_s: float  # added to a time of the new flight, it gives the twin's
    equal: bool = True  # but for rounding. A second recorder's samples are only alike


def is_export(flight: Flight) -> bool:
    return flight.recording.format == load_dialect("export").name


def flown_at(flight: Flight) -> datetime | None:
    if (started := flight.recording.started) is None:
        return None
    if started.tzinfo:
        started = started.astimezone(UTC).replace(tzinfo=None)
    return started + timedelta(seconds=flight.airborne[0][0])


def find_twins(
    workspace: Workspace, session: Session, flight: Flight, original: str | None
) -> list[Twin]:
    """The oldest first. There are several where the flight was imported in parts."""
    first_s = flight.airborne[0][0]
    same_kind = select(FlightRow).filter_by(simulated=flight.recording.simulated)
    for row in session.scalars(same_kind.filter_by(original=original)):
        if abs(row.first_airborne_s - first_s) <= _DETECTION_S:
            return [Twin(row, 0.0)]
    others = same_kind.where(FlightRow.original != original)
    twins: dict[int, Twin] = {}

    aircraft, when = flight.recording.aircraft, flown_at(flight)
    if aircraft and when:
        last = when + timedelta(seconds=flight.airborne[-1][1] - first_s)
        during = FlightRow.flown_at.between(when - _LONGEST, last)
        for row in session.scalars(others.filter_by(aircraft=aircraft).where(during)):
            by_clock_s = _shift_by_clock(row, when, first_s)
            overlaps = first_s + by_clock_s < row.airborne[-1][1]
            if overlaps and (twin := _twin_near(workspace, row, flight, by_clock_s)):
                twins[row.id] = twin

    for row_id, shift_s in _possible_copies(workspace, session, flight, others):
        row = session.get_one(FlightRow, row_id)
        if row_id not in twins and _is_copy(workspace, row, flight, shift_s):
            twins[row_id] = Twin(row, shift_s)
    return [twins[row_id] for row_id in sorted(twins)]


def _twin_near(
    workspace: Workspace, row: FlightRow, flight: Flight, by_clock_s: float
) -> Twin | None:
    """Repairs of a clock add up along a file, so a part's can be seconds from the whole's."""
    stored = _stored(workspace, row, flight, TELLING)
    start_s, end_s = _both_aloft(row, flight, by_clock_s)
    moments_s = np.linspace(start_s, end_s, _MOMENTS)
    shifts_s = by_clock_s + _DRIFTS_S
    misfit = np.zeros(len(shifts_s))
    for name, old in stored.items():
        theirs = _values_at(old, moments_s + shifts_s[:, None])
        apart = np.std(theirs - _values_at(flight.channels[name], moments_s), axis=1)
        misfit += apart / (apart.mean() or 1)
    for shift_s in dict.fromkeys((float(shifts_s[misfit.argmin()]), by_clock_s)):
        if _tracks(workspace, row, flight, shift_s):
            return Twin(row, shift_s, _is_copy(workspace, row, flight, shift_s))
    return None


def _values_at(channel: Channel, time_s: Floats) -> Floats:
    valid = np.isfinite(channel.values)
    if not valid.any():
        return np.zeros_like(time_s)
    return np.interp(time_s, channel.time_s[valid], channel.values[valid])


def _possible_copies(
    workspace: Workspace, session: Session, flight: Flight, among: Select[Any]
) -> list[tuple[int, float]]:
    """Stored flights, each with the shifts at which its samples could be this one's."""
    if aircraft := flight.recording.aircraft:
        among = among.where(FlightRow.aircraft.is_(None) | (FlightRow.aircraft == aircraft))
    query = among.with_only_columns(*_PLACING)
    found = chain(_alike(session, flight, query), _parts(session, flight, query))
    possible = {(row.id, shift_s): row for row, shift_s in found}
    # An export's samples are filtered, and so unlike the stored ones.
    if is_export(flight) or not possible:
        return list(possible)
    sketches = [
        sketch(workspace.store, row.signals, row.first_airborne_s, row.airborne[-1][1])
        for row in possible.values()
    ]
    shifts = [shift_s for _, shift_s in possible]
    return list(compress(possible, ~plainly_differ(flight, sketches, shifts)))


def _alike(session: Session, flight: Flight, query: _Query) -> Iterator[tuple[_Placed, float]]:
    """Those that are as long, or lift off at the same point."""
    when, first_s, last_s = flown_at(flight), flight.airborne[0][0], flight.airborne[-1][1]
    as_long = FlightRow.airborne_s.between(*_around(flight.airborne_s))
    query = query.where(as_long | FlightRow.first_airborne_s.between(*_around(first_s)))
    for row in session.execute(query.where(_flown_within(flight, _CLOCK_ERROR))):
        shifts = [0.0, row.first_airborne_s - first_s, row.airborne[-1][1] - last_s]
        if when and row.flown_at:
            shifts.append(_shift_by_clock(row, when, first_s))
        yield from ((row, shift_s) for shift_s in shifts)


def _parts(session: Session, flight: Flight, query: _Query) -> Iterator[tuple[_Placed, float]]:
    """Where either begins in the air, only a clock or the end of the file can line them up."""
    first_s, last_s = flight.airborne[0][0], flight.airborne[-1][1]
    if flight.liftoff_s is not None:
        at_once = FlightRow.first_airborne_s <= _LANDING_S  # which has an index
        query = query.where(at_once, FlightRow.liftoff_s.is_(None))
    for row in session.execute(query.where(_flown_within(flight, _LONGEST))):
        for shift_s in _shifts_of_a_part(flight, row):
            if row.first_airborne_s < last_s + shift_s and first_s + shift_s < row.airborne[-1][1]:
                yield row, shift_s


def _shifts_of_a_part(flight: Flight, row: _Placed) -> Iterator[float]:
    recording = flight.recording
    if (when := flown_at(flight)) and row.flown_at:
        yield _shift_by_clock(row, when, flight.airborne[0][0])
        if not (recording.date_doubtful or row.date_doubtful):
            return
    ours_s, theirs_s = recording.recorder_start_s, row.recorder_start_s
    if ours_s is not None and theirs_s is not None and ours_s != theirs_s:
        yield ours_s - theirs_s
    if flight.touchdown_s is not None and row.touchdown_s is not None:
        by_landing_s, by_end_s = row.touchdown_s - flight.touchdown_s, row.end_s - flight.end_s
        if abs(by_landing_s - by_end_s) <= _LANDING_S:
            yield by_end_s


def _shift_by_clock(row: FlightRow | _Placed, when: datetime, first_s: float) -> float:
    assert row.flown_at
    return (when - row.flown_at).total_seconds() + row.first_airborne_s - first_s


def _flown_within(flight: Flight, reach: timedelta) -> ColumnElement[bool]:
    """True also where either date is unknown or doubtful."""
    when, started = flown_at(flight), flight.recording.started
    if not (when and started) or flight.recording.date_doubtful:
        return true()
    same_time = FlightRow.flown_at.between(when - reach, when + reach)
    # Where only one of the two knows its time zone, their clocks differ by that.
    zoned = FlightRow.started.regexp_match(r"[+-]\d\d:\d\d$")
    same_day = FlightRow.flown_at.between(when - _FURTHEST_ZONE, when + _FURTHEST_ZONE)
    lost_zone = same_day & (~zoned if started.tzinfo else zoned)
    return or_(FlightRow.flown_at.is_(None), FlightRow.date_doubtful, same_time, lost_zone)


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


def _is_copy(workspace: Workspace, row: FlightRow, flight: Flight, shift_s: float) -> bool:
    return _equal(workspace, row, flight, shift_s) or (
        is_export(flight) and _equal(workspace, row, flight, shift_s, framed=True)
    )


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
    start_s, end_s = _both_aloft(row, flight, shift_s)
    stored = _stored(workspace, row, flight, names)
    if framed and stored:
        frame = prepare(stored)
        stored = {name: Channel(frame.time_s, frame.column(name), 1) for name in frame.variables}
    common = []
    for name, old in stored.items():
        ours, theirs = _aligned(flight.channels[name].between(start_s, end_s), old, shift_s)
        if ours.size >= _MIN_SAMPLES and (np.ptp(ours) or np.ptp(theirs)):
            common.append((name, ours, theirs))
    return common


def _both_aloft(row: FlightRow, flight: Flight, shift_s: float) -> tuple[float, float]:
    """On the new flight's clock. A log that ends just after lift-off is known by its roll."""
    start_s = max(flight.airborne[0][0], row.first_airborne_s - shift_s)
    end_s = min(flight.airborne[-1][1], row.airborne[-1][1] - shift_s)
    return (min(start_s, end_s - _SHORTEST_S) if start_s < end_s else start_s), end_s


def _stored(
    workspace: Workspace, row: FlightRow, flight: Flight, names: Iterable[str]
) -> dict[str, Channel]:
    """Those of the variables that the new flight has too."""
    try:
        return read_signals(workspace.store.signals(row.signals), flight.channels.keys() & {*names})
    except ForewarnError:
        return {}  # another flight's damaged file must not keep this one out


def _aligned(new: Channel, old: Channel, shift_s: float) -> tuple[Floats, Floats]:
    """The valid samples that the two took at the same moment."""
    if not old.time_s.size:
        return np.empty(0), np.empty(0)
    reach_s = 0.5 / max(new.rate_hz, old.rate_hz)
    time_s = new.time_s + shift_s
    # The nearest, since an uneven clock can have several within reach.
    at = ((old.time_s[1:] + old.time_s[:-1]) / 2).searchsorted(time_s)
    both = (np.abs(old.time_s[at] - time_s) <= reach_s) & np.isfinite(new.values + old.values[at])
    return new.values[both], old.values[at[both]]
