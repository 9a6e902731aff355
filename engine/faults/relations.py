"""What ties each sensor to the others, second by second. The weights are learnt, not given."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.attributes import ATTRIBUTES, family
from forewarn.engine.faults.differences import wrapped
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.mechanics import (
    FPM_PER_KT,
    G_KT_PER_S,
    temperature_ratio,
    true_per_indicated,
)
from forewarn.engine.flight.variables import describe
from forewarn.engine.precursors.masked.physics import pressure_altitude

CONTEXT = ("flap", "altimeter_setting")
_KT_A_DEGREE = 216_000
_SLOWEST_KT = 15

# By term: the variables that it shows. "Gained" terms are rates, which add up to their sensor.
SOURCES: dict[str, tuple[str, ...]] = {
    "time": (),
    "height gained": ("vertical_speed",),
    "climb": ("altitude",),
    "climb by GPS": ("altitude_gps",),
    "climb from pitch": ("pitch", "ground_speed"),
    "path": ("vertical_speed", "ground_speed"),
    "path through air": ("vertical_speed", "airspeed"),
    "lift needed": ("airspeed",),
    "load from bank": ("roll",),
    "pull-up": ("vertical_speed",),
    "speeding up": ("ground_speed",),
    "speed gained by force": ("accel_long",),
    "speed gained by gravity": ("pitch",),
    "speed by position": ("latitude", "longitude"),
    "airspeed by ground speed": ("ground_speed",),
    "airspeed by true": ("true_airspeed",),
    "airspeed by Mach": ("mach",),
    "true by airspeed": ("airspeed",),
    "Mach by airspeed": ("airspeed",),
    "north gained": ("ground_speed", "track"),
    "east gained": ("ground_speed", "track"),
    "north gained on heading": ("ground_speed", "heading"),
    "east gained on heading": ("ground_speed", "heading"),
    "bank from turn": ("heading", "ground_speed"),
    "bank from track": ("track", "ground_speed"),
    "bank from yaw": ("yaw_rate", "ground_speed"),
    "turn gained by bank": ("roll", "ground_speed"),
    "turn gained by gyros": ("pitch_rate", "yaw_rate", "roll"),
    "roll gained": ("roll_rate",),
    "pitch gained": ("pitch_rate", "yaw_rate", "roll"),
    "rolling": ("roll",),
    "pitching": ("pitch", "heading", "roll"),
    "yawing": ("pitch", "heading", "roll"),
}
# A difference of two seconds is half a second old, which its own change makes up for.
_LAGGING = (
    *("climb", "climb by GPS", "pull-up", "speeding up", "speed by position"),
    *("bank from turn", "bank from track", "rolling", "pitching", "yawing"),
)
_CHANGE = ", changing"
SOURCES |= {term + _CHANGE: SOURCES[term] for term in _LAGGING}
# An error in one of these grows ever faster in the sensor that it adds up to.
RATES = ("vertical_speed", "roll_rate", "pitch_rate", "yaw_rate", "accel_long")

_SET_BY_HAND = ("pla", "manifold_pressure", "rpm", "fuel_flow", "egt")
_TRAVEL = ("north gained", "east gained", "north gained on heading", "east gained on heading")
_SPEED_GAINED = ("speed gained by force", "speed gained by gravity")
_WITNESSES = (
    ("altitude", ("height gained", "altitude_gps")),
    ("altitude_gps", ("height gained", "altitude")),
    ("vertical_speed", ("climb", "climb by GPS", "climb from pitch")),
    ("latitude", _TRAVEL),
    ("longitude", _TRAVEL),
    (
        "pitch",
        (
            *("aoa", "path", "path through air", "lift needed", "load from bank", "flap"),
            *("accel_long", "speeding up", "pitch gained", "vertical_speed", "accel_vert"),
        ),
    ),
    (
        "roll",
        (
            "bank from turn",
            "bank from track",
            "bank from yaw",
            "roll gained",
            "accel_lat",
            "yaw_rate",
        ),
    ),
    ("heading", ("track", "drift", "turn gained by bank", "turn gained by gyros")),
    ("track", ("heading", "drift", "turn gained by bank")),
    ("drift", ("heading", "track")),
    ("ground_speed", ("speed by position", "true by airspeed", *_SPEED_GAINED)),
    # The air data share a pitot, so they are held against the inertial sensors apart.
    ("airspeed", ("airspeed by true", "airspeed by Mach")),
    ("airspeed", ("airspeed by ground speed", "aoa", "flap", "altitude", *_SPEED_GAINED)),
    ("true_airspeed", ("true by airspeed", "mach", "altitude")),
    ("mach", ("Mach by airspeed", "true_airspeed", "altitude")),
    ("aoa", ("pitch", "path through air", "lift needed", "load from bank", "flap")),
    (
        "accel_long",
        ("pitch", "speeding up", "load from bank", "path", "accel_vert", "ground_speed"),
    ),
    ("accel_vert", ("load from bank", "pull-up", "pitch_rate")),
    ("accel_lat", ("roll", "bank from turn", "load from bank")),
    ("roll_rate", ("rolling",)),
    ("pitch_rate", ("pitching", "load from bank", "accel_vert")),
    ("yaw_rate", ("yawing", "roll")),
)


@dataclass(frozen=True)
class Candidate:
    variable: str
    witnesses: tuple[str, ...]


def sources(term: str) -> tuple[str, ...]:
    return SOURCES.get(term, (term,))


def candidates(recorded: Sequence[str], aircraft_class: AircraftClass) -> Iterator[Candidate]:
    """The relations that these variables allow."""
    views = list(_WITNESSES)
    for name in ATTRIBUTES:
        # A piston's mixture and propeller levers are not recorded, and move these at will.
        at_will = aircraft_class != "transport" and family(name) in _SET_BY_HAND
        if (engine := describe(name).engine) and not at_will:
            others = [other for other in recorded if other != name and describe(other).engine]
            own = [other for other in others if describe(other).engine == engine]
            peers = [other for other in others if family(other) == family(name)]
            views += [(name, tuple(peers))]
            views += [(name, (*own, "airspeed", "altitude"))] if len(peers) < 2 else []
    for name, witnesses in views:
        known = tuple(term for term in witnesses if set(sources(term)) <= set(recorded))
        if name in recorded and known:
            catching_up = (term + _CHANGE for term in known if term in _LAGGING)
            yield Candidate(name, (*known, *catching_up, "time"))


def changes(columns: Mapping[str, Floats], terms: Sequence[str]) -> Floats:
    """By term and second: how much it has grown since the second before."""
    count = len(next(iter(columns.values())))
    known = defaultdict(lambda: np.full(count, np.nan), columns)
    known["altitude"] = pressure_altitude(known)
    levels, rates = _derive(known)
    grown = np.full((len(terms), count), np.nan)
    for row, term in zip(grown, terms, strict=True):
        if term in rates:
            row[1:] = (rates[term][1:] + rates[term][:-1]) / 2
        else:
            level = levels[term] if term in levels else known[term]
            row[1:] = wrapped(term, level[1:] - level[:-1])
    return grown


def _derive(known: Mapping[str, Floats]) -> tuple[dict[str, Floats], dict[str, Floats]]:
    def rate(name: str) -> Floats:
        return np.concatenate(([np.nan], wrapped(name, known[name][1:] - known[name][:-1])))

    # Thinner air matters too little for a wrong altitude to show through it.
    altitude = np.fmax(known["altitude"], -2000).clip(max=60_000)
    thinness, lightness = true_per_indicated(altitude), temperature_ratio(altitude) ** -2.628
    speed = np.maximum(known["ground_speed"], _SLOWEST_KT)
    airspeed = np.maximum(known["airspeed"], _SLOWEST_KT)
    climb_kt, pitch = known["vertical_speed"] / FPM_PER_KT, np.radians(known["pitch"])
    bank = np.radians(known["roll"].clip(-70, 70))
    level, tilt = np.cos(bank), np.sin(bank)
    turn, nodding = rate("heading"), rate("pitch")
    narrowing = np.cos(np.radians(np.nan_to_num(known["latitude"]).clip(-85, 85)))
    track, heading = np.radians(known["track"]), np.radians(known["heading"])
    travelled = np.hypot(rate("latitude"), rate("longitude") * narrowing)
    levels = {
        "climb": rate("altitude"),
        "climb by GPS": rate("altitude_gps"),
        "climb from pitch": speed * pitch,
        "path": climb_kt / speed,
        "path through air": climb_kt / (airspeed * thinness),
        "lift needed": 1e4 / airspeed**2,
        "load from bank": 1 / level,
        "pull-up": rate("vertical_speed"),
        "speeding up": rate("ground_speed"),
        "speed by position": travelled * _KT_A_DEGREE,
        "airspeed by ground speed": speed / thinness,
        "airspeed by true": known["true_airspeed"] / thinness,
        "airspeed by Mach": known["mach"] / lightness,
        "true by airspeed": airspeed * thinness,
        "Mach by airspeed": airspeed * lightness,
        "bank from turn": np.arctan(np.radians(turn) * speed / G_KT_PER_S),
        "bank from track": np.arctan(np.radians(rate("track")) * speed / G_KT_PER_S),
        "bank from yaw": np.arctan(np.radians(known["yaw_rate"]) * speed / G_KT_PER_S),
        "rolling": rate("roll"),
        "pitching": nodding * level + turn * tilt,
        "yawing": turn * level - nodding * tilt,
    }
    levels |= {term + _CHANGE: np.diff(levels[term], prepend=np.nan) for term in _LAGGING}
    rates = {
        "time": np.ones(len(speed)),
        "height gained": known["vertical_speed"],
        "speed gained by force": known["accel_long"],
        "speed gained by gravity": pitch,
        "north gained": speed * np.cos(track),
        "east gained": speed * np.sin(track) / narrowing,
        "north gained on heading": speed * np.cos(heading),
        "east gained on heading": speed * np.sin(heading) / narrowing,
        "turn gained by bank": tilt / level / speed,
        "turn gained by gyros": known["pitch_rate"] * tilt + known["yaw_rate"] * level,
        "roll gained": known["roll_rate"],
        "pitch gained": known["pitch_rate"] * level - known["yaw_rate"] * tilt,
    }
    return levels, rates
