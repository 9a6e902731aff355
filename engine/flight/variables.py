"""The one table of variable names and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

# A bearing wraps, and runs from 0 to 360; a signed angle wraps too, from -180 to 180.
# A state is 1 or 0, and is never interpolated.
Kind = Literal["linear", "bearing", "signed_angle", "state"]


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    unit: str
    decimals: int = 0
    kind: Kind = "linear"
    stem: str | None = None  # `n1` for `n1_3`; None unless it belongs to one engine
    engine: int | None = None


_AIRCRAFT = (
    Variable("altitude", "Altitude", "ft"),
    Variable("latitude", "Latitude", "deg", 4),
    Variable("longitude", "Longitude", "deg", 4, "signed_angle"),
    Variable("pitch", "Pitch", "deg", 1),
    Variable("roll", "Roll", "deg", 1, "signed_angle"),
    Variable("heading", "Heading", "deg", 0, "bearing"),
    Variable("drift", "Drift angle", "deg", 1),
    Variable("vertical_speed", "Vertical speed", "ft/min"),
    Variable("ground_speed", "Ground speed", "kt"),
    Variable("airspeed", "Airspeed", "kt"),
    Variable("accel_long", "Longitudinal acceleration", "g", 2),
    Variable("accel_vert", "Vertical acceleration", "g", 2),
    Variable("accel_lat", "Lateral acceleration", "g", 2),
    # Only where `altitude` moves with it.
    Variable("altimeter_setting", "Altimeter setting", "inHg", 2),
    Variable("altitude_gps", "GPS altitude", "ft"),
    Variable("radio_height", "Radio height", "ft"),
    Variable("height_agl", "Height above ground", "ft"),
    Variable("track", "Track", "deg", 0, "bearing"),
    Variable("true_airspeed", "True airspeed", "kt"),
    Variable("mach", "Mach number", "", 3),
    Variable("aoa", "Angle of attack", "deg", 1),
    Variable("roll_rate", "Roll rate", "deg/s", 1),
    Variable("pitch_rate", "Pitch rate", "deg/s", 1),
    Variable("yaw_rate", "Yaw rate", "deg/s", 1),
    Variable("flap", "Flap", "deg"),
    Variable("air_temp", "Outside air temperature", "°C"),
    Variable("wind_speed", "Wind speed", "kt"),
    Variable("wind_direction", "Wind direction", "deg", 0, "bearing"),
    Variable("weight", "Weight", "lb"),
    Variable("fuel_flow", "Total fuel flow", "lb/h"),
    Variable("fuel_quantity", "Fuel on board", "lb"),
    Variable("glideslope", "Glideslope deviation", "dots", 1),
    Variable("localizer", "Localiser deviation", "dots", 1),
    Variable("vref", "Landing reference speed", "kt"),
    Variable("v2", "Take-off safety speed", "kt"),
    # What an autopilot asks for. The error is its target less the airspeed that it believes.
    Variable("roll_command", "Commanded roll", "deg", 1),
    Variable("pitch_command", "Commanded pitch", "deg", 1),
    Variable("airspeed_command", "Commanded airspeed", "kt"),
    Variable("airspeed_error", "Autopilot's airspeed error", "kt", 1),
    Variable("on_ground", "Weight on wheels", "", kind="state"),
    Variable("gear_down", "Gear down", "", kind="state"),
    Variable("stall_warning", "Stall warning", "", kind="state"),
    Variable("terrain_warning", "Terrain warning", "", kind="state"),
    Variable("windshear_warning", "Windshear warning", "", kind="state"),
)

_PER_ENGINE = (
    Variable("pla", "power lever", "deg", 1),
    Variable("n1", "N1", "%", 1),
    Variable("n2", "N2", "%", 1),
    Variable("fuel_flow", "fuel flow", "lb/h"),
    Variable("egt", "EGT", "°C"),
    Variable("oil_temp", "oil temperature", "°C"),
    Variable("oil_pressure", "oil pressure", "psi"),
    Variable("epr", "EPR", "", 2),
    Variable("torque", "torque", "%"),
    Variable("rpm", "speed", "rpm"),
    Variable("manifold_pressure", "manifold pressure", "inHg", 1),
    Variable("cht", "cylinder head temperature", "°C"),
)

AIRCRAFT_VARIABLES = {variable.name: variable for variable in _AIRCRAFT}
ENGINE_VARIABLES = {variable.name: variable for variable in _PER_ENGINE}
MAX_ENGINES = 4


@lru_cache(maxsize=8192)
def lookup(name: str) -> Variable | None:
    """The table's entry, or None for a channel that Forewarn keeps without knowing it."""
    match = re.fullmatch(rf"(\w+)_([1-{MAX_ENGINES}])", name)
    if match and (generic := ENGINE_VARIABLES.get(match[1])):
        label = f"Engine {match[2]} {generic.label}"
        return replace(generic, name=name, label=label, stem=match[1], engine=int(match[2]))
    return AIRCRAFT_VARIABLES.get(name)


def describe(name: str) -> Variable:
    """Like `lookup`, with a neutral entry for an unknown channel."""
    return lookup(name) or Variable(name, name, "", 2)


def per_engine(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}_{n}" for stem in stems for n in range(1, MAX_ENGINES + 1))


ALL_VARIABLES = (*AIRCRAFT_VARIABLES, *per_engine(*ENGINE_VARIABLES))


def in_sentence(name: str) -> str:
    """Its label, as it stands in the middle of a sentence."""
    return uncapitalised(describe(name).label)


def uncapitalised(label: str) -> str:
    proper = label.startswith("Mach") or not label[1:2].islower()
    return label if proper else label[0].lower() + label[1:]


def listed(names: Sequence[str], most: int = 6) -> str:
    labels = ", ".join(describe(name).label for name in names[:most])
    return labels + (f" and {len(names) - most} more" if len(names) > most else "")


def quantity(name: str, value: float) -> str:
    """A value as a sentence gives it: `31 kt`, `6.0°`, `1,200 ft/min`."""
    variable = describe(name)
    return with_unit(f"{value:,.{variable.decimals}f}", variable.unit)


def with_unit(number: str, unit: str) -> str:
    return number + {"deg": "°", "deg/s": "°/s", "%": "%", "": ""}.get(unit, f" {unit}")
