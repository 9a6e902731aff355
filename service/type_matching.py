"""Finds a flight's type: the one given, the one its file names, or that of files like it."""

import re
from collections.abc import Collection
from itertools import count

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from forewarn.db.tables.flights import FlightRow, ShapeRow, TypeRow
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.variables import lookup
from forewarn.service.groups import MAX_NAME_LENGTH, fold, type_called, type_for

NEAR_MATCH = 0.85  # the share of channels that two files of one type have in common
CLEARLY_FASTER = 1.4  # as a ratio of speeds just after lift-off
_CLASS_NAMES = {"transport": "transport", "light": "light aircraft", "uav": "drone"}


def match_type(
    session: Session, flight: Flight, given_name: str | None
) -> tuple[TypeRow, ShapeRow | None]:
    """The type and, if the file names none, its shape. New ones are not yet in the session."""
    recording, in_file = flight.recording, named_type(flight)
    shape = None if in_file else _match_shape(session, flight)
    if given_name is None and shape:
        return _type_of_shape(session, shape, flight), shape
    name = _present_name(session, in_file) if given_name is None else given_name
    return type_for(session, name, flight.aircraft_class, simulated=recording.simulated), shape


def named_type(flight: Flight) -> str:
    return (flight.recording.type or "").strip()[:MAX_NAME_LENGTH]


def _present_name(session: Session, name: str) -> str:
    """Files go on naming a type as they did after its flights have all been given another."""
    called = type_called(session, name)
    if called and session.scalar(select(exists().where(FlightRow.type_id == called.id))):
        return name
    fellows = select(FlightRow.type_id).filter_by(named_type=fold(name))
    names = session.scalars(select(TypeRow.name).where(TypeRow.id.in_(fellows))).all()
    return names[0] if len(names) == 1 else name


def _match_shape(session: Session, flight: Flight) -> ShapeRow:
    own = ShapeRow(
        format=flight.recording.format,
        aircraft_class=flight.aircraft_class,
        channels=sorted({_plain(name) for name in flight.channels}),
        liftoff_kt=_liftoff_speed(flight),
    )
    alike = select(ShapeRow).filter_by(format=own.format, aircraft_class=own.aircraft_class)
    scored = [(_likeness(own, shape), shape) for shape in session.scalars(alike)]
    likeness, nearest = max(scored, key=lambda pair: pair[0], default=(0.0, own))
    return nearest if likeness >= NEAR_MATCH else own


def _likeness(one: ShapeRow, other: ShapeRow) -> float:
    speeds = [speed for speed in (one.liftoff_kt, other.liftoff_kt) if speed]
    if speeds and max(speeds) > CLEARLY_FASTER * min(speeds):
        return 0
    if _engines(one.channels) != _engines(other.channels):
        return 0
    return len({*one.channels} & {*other.channels}) / len({*one.channels, *other.channels})


def _type_of_shape(session: Session, shape: ShapeRow, flight: Flight) -> TypeRow:
    """Where flights of this shape are now, so that it follows renaming and relabelling."""
    aircraft, simulated = flight.recording.aircraft, flight.recording.simulated
    if shape.id:
        fellows = select(FlightRow.type_id).filter_by(shape_id=shape.id, simulated=simulated)
        for among in (fellows.filter_by(aircraft=aircraft), fellows) if aircraft else (fellows,):
            types = session.scalars(select(TypeRow).where(TypeRow.id.in_(among))).all()
            # Where people have told several types apart in one shape, it could be any of them.
            if unsure := types if len(types) == 1 else [t for t in types if t.provisional]:
                return unsure[0]

    engines = _engines(shape.channels)
    words = f"{engines}-engine " * (engines > 1) + _CLASS_NAMES[shape.aircraft_class]
    names = (f"Unnamed {words} {number} ({shape.format})" for number in count(1))
    name = next(name for name in names if not type_called(session, name))
    row = type_for(session, name, shape.aircraft_class, simulated=simulated)
    row.provisional = True
    return row


def _plain(name: str) -> str:
    return name if lookup(name) else re.sub(r"[\W_]+", "", name.casefold())


def _engines(channels: Collection[str]) -> int:
    return max((known.engine or 0 for name in channels if (known := lookup(name))), default=0)


def _liftoff_speed(flight: Flight) -> float | None:
    """Unlike cruise speed, it tells of the aircraft and not of how much of the flight there is."""
    if flight.liftoff_s is None or "airspeed" not in flight.channels:
        return None
    speeds = flight.channels["airspeed"].between(flight.liftoff_s, flight.liftoff_s + 20).values
    speeds = speeds[speeds > 0]
    return float(np.median(speeds)) if speeds.size else None
