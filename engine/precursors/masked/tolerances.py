"""The variables that the default method reads, and the smallest departure worth reporting."""

from forewarn.engine.flight.variables import describe, per_engine

# However tight the model, nobody wants to hear of less than this, in the variable's unit.
_ABSOLUTE = {
    "altitude": 200,
    "pitch": 2,
    "roll": 6,
    "vertical_speed": 500,
    "ground_speed": 20,  # less cannot be told from a change of wind
    "airspeed": 10,
    "aoa": 2,
    "accel_long": 0.05,
    "accel_vert": 0.15,
    "accel_lat": 0.06,
    "n1": 4,
    "n2": 3,
    "egt": 35,
    "oil_temp": 12,
    "epr": 0.05,
    "torque": 6,
    "cht": 20,
}
# These differ too much between types for one number, and are shares of the type's mean.
_RELATIVE = {"fuel_flow": 0.12, "oil_pressure": 0.1, "rpm": 0.06}

_ENGINE_STEMS = (
    *("n1", "n2", "fuel_flow", "egt", "oil_temp", "oil_pressure"),
    *("epr", "torque", "rpm", "cht"),
)
DYNAMICS = (
    *("altitude", "pitch", "roll", "vertical_speed", "ground_speed", "airspeed", "aoa"),
    *("accel_long", "accel_vert", "accel_lat"),
)
SCORED = (*DYNAMICS, "fuel_flow", *per_engine(*_ENGINE_STEMS))
# Commands and surroundings explain the rest, and are not judged: manifold pressure is all that a
# piston aircraft records of its throttle. Directions enter only as rates and differences.
# True airspeed, Mach and wind are left out: they come from the airspeed sensor, so they would
# fail with it and vouch for it.
CONTEXT = (
    *("flap", "gear_down", "radio_height", "altimeter_setting", "heading", "track", "drift"),
    *per_engine("pla", "manifold_pressure"),
)


def tolerance(name: str, mean: float) -> float:
    stem = describe(name).stem or name
    return _ABSOLUTE.get(stem) or max(_RELATIVE[stem] * abs(mean), 1e-3)
