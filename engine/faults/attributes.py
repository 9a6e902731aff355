"""The channels whose sensors are watched, and what each can really do."""

import math
from functools import cache

from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.variables import describe, per_engine
from forewarn.engine.precursors.masked import tolerances

# In the variable's unit, for those that the precursors do not judge.
_TOLERANCES = {
    "altitude_gps": 200,
    **dict.fromkeys(("latitude", "longitude"), 0.02),
    **dict.fromkeys(("heading", "track"), 10),
    "drift": 5,
    "true_airspeed": 12,
    "mach": 0.02,
    **dict.fromkeys(("roll_rate", "pitch_rate", "yaw_rate"), 5),
    "pla": 6,
    "manifold_pressure": 2,
}
_OF_A_DRONE = {
    **dict.fromkeys(("altitude", "altitude_gps"), 20),
    **dict.fromkeys(("latitude", "longitude"), 0.0003),
    **dict.fromkeys(("airspeed", "true_airspeed", "ground_speed"), 3),
    "vertical_speed": 200,
}
ATTRIBUTES = (
    *tolerances.SCORED,
    *(name for name in _TOLERANCES if name not in ("pla", "manifold_pressure")),
    *per_engine("pla", "manifold_pressure"),
)

# A gust or a touch-down moves these within one sample, and several of them together.
JOLTED = ("accel_long", "accel_vert", "accel_lat", "roll_rate", "pitch_rate", "yaw_rate", "aoa")
# An upset shows in these.
ENVELOPE = ("airspeed", "ground_speed", "aoa", "pitch", "roll")
# These follow a lever, or a failing engine, at once. The rest have too much inertia to jump.
_PROMPT = ("fuel_flow", "oil_pressure", "rpm", "torque", "epr", "manifold_pressure", "pla")
_NEVER_NEGATIVE = ("airspeed", "true_airspeed", "ground_speed", "mach", "fuel_flow")
# Nothing else on board measures these, so a real change looks just like a sensor's.
_UNWITNESSED = ("oil_temp", "oil_pressure", "fuel_flow", "egt", "cht")
# In knots. Air data computers give up at 30 to 60, and a sample or two may lie between.
_HIGHEST_FLOORS = {"airspeed": 70.0, "ground_speed": 70.0}


def tolerance(name: str, mean: float, aircraft_class: AircraftClass) -> float:
    """The smallest error that matters to an analyst."""
    if aircraft_class == "uav" and name in _OF_A_DRONE:
        return _OF_A_DRONE[name]
    return _TOLERANCES.get(family(name)) or tolerances.tolerance(name, mean)


@cache
def family(name: str) -> str:
    """The same for every engine's sensor of one kind."""
    return describe(name).stem or name


def is_prompt(name: str) -> bool:
    return family(name) in _PROMPT


def can_jump(name: str) -> bool:
    return name in JOLTED or is_prompt(name)


def rests_at_zero(name: str) -> bool:
    return name in _NEVER_NEGATIVE or describe(name).engine is not None


def highest_floor(name: str) -> float:
    """No instrument's range ends above this, however fast its aircraft usually flies."""
    return _HIGHEST_FLOORS.get(name, math.inf)


def has_stops(name: str) -> bool:
    """A position or a bearing has no end to its range."""
    return describe(name).kind != "bearing" and name not in ("latitude", "longitude")


def is_unwitnessed(name: str) -> bool:
    return family(name) in _UNWITNESSED
