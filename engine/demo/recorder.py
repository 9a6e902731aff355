"""Turns a flight's true motion into what one aircraft's recorder would hold."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.demo import airframe
from forewarn.engine.demo.airframe import FT, KT, Air, G
from forewarn.engine.demo.conditions import lag, wander
from forewarn.engine.demo.dynamics import Trace
from forewarn.engine.demo.events import SICK_ENGINE
from forewarn.engine.demo.pilot import reference_speed
from forewarn.engine.demo.routes import Route
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe

_RADIO_RANGE_FT = 5000.0
_LB = 0.45359237

# Samples a second, noise, the spread of each aircraft's own offset, and resolution.
_SENSORS = {
    "altitude": (1, 1.5, 8, 1),
    "latitude": (1, 0, 0, 1e-5),
    "longitude": (1, 0, 0, 1e-5),
    "pitch": (4, 0.03, 0.12, 0.01),
    "roll": (2, 0.05, 0.15, 0.01),
    "heading": (1, 0.05, 0.3, 0.01),
    "drift": (1, 0.08, 0.15, 0.01),
    "vertical_speed": (1, 12, 0, 1),
    "ground_speed": (1, 0, 0, 0.125),
    "airspeed": (2, 0.25, 0.4, 0.0625),
    "true_airspeed": (1, 0.3, 0.4, 0.0625),
    "accel_long": (1, 0.002, 0.003, 0.0005),
    "accel_vert": (4, 0.008, 0.004, 0.002),
    "accel_lat": (1, 0.003, 0.003, 0.0005),
    "aoa": (2, 0.08, 0.12, 0.04),
    "radio_height": (2, 0.2, 0, 0.125),
    "flap": (1, 0, 0, 0.1),
    "vref": (1, 0, 0, 1),
    "v2": (1, 0, 0, 1),
    "weight": (1, 0, 0, 20),
    "pla": (1, 0.06, 0.5, 0.04),
    "n1": (1, 0.06, 0.2, 0.03),
    "n2": (1, 0.05, 0.25, 0.03),
    "fuel_flow": (1, 7, 12, 8),
    "egt": (1, 0.7, 6, 0.5),
    "oil_temp": (1, 0.25, 2, 0.25),
    "oil_pressure": (1, 0.5, 1.5, 0.25),
}


def record(
    trace: Trace,
    route: Route,
    v2: float,
    aircraft: str,
    warmth: float,
    rng: np.random.Generator,
) -> dict[str, Channel]:
    """`warmth` is the day's temperature above standard, which the engines feel."""
    air = airframe.air_at(trace["altitude"], np.maximum(trace["gusty_speed"], 0))
    truth = _motion(trace, air, route, rng) | dict(_engines(trace, air, warmth, rng))
    truth["v2"] = np.full(len(air.mach), v2 / KT)
    seconds = np.arange(len(air.mach), dtype=np.float64)
    channels = {name: _sense(name, values, aircraft, rng) for name, values in truth.items()}
    _add_touchdown(channels["accel_vert"], trace)
    states = {
        "on_ground": ~trace["flying"],
        "gear_down": trace["gear"] == 1,
        "stall_warning": trace["aoa"] > airframe.WARNING_AOA,
    }
    return channels | {name: Channel(seconds, 1.0 * on, 1) for name, on in states.items()}


def _motion(trace: Trace, air: Air, route: Route, rng: np.random.Generator) -> dict[str, Floats]:
    flying, count = trace["flying"], len(air.mach)
    aoa, roll = np.radians(trace["aoa"]), np.radians(trace["roll"])
    path = np.arcsin(trace["climb"] / trace["speed"])
    # A gust changes the angle of attack at once, and the attitude hardly at all.
    steady = np.radians(trace["steady_aoa"])
    pitch = np.arcsin(np.sin(path) * np.cos(steady) + np.cos(path) * np.sin(steady) * np.cos(roll))
    heading = trace["heading"] * np.exp(1j * steady * np.sin(roll))
    ground_speed = np.abs(trace["velocity"])
    lift = np.where(flying, trace["lift"], 1)
    buffet = 0.1 * (trace["aoa"] > airframe.STALL_AOA - 1) + ~flying * ground_speed / 2500
    cornering = ~flying * ground_speed * np.gradient(np.unwrap(np.angle(heading))) / G
    lopsided = 0.04 * (1 - airframe.thrust_share(97 * trace["sick_engine"]))
    hills = np.minimum(trace["height"] / FT / 30, 50) * lag(wander(rng, count, 30), 5)
    latitude, longitude = route.coordinates(trace["position"])
    return {
        "altitude": trace["altitude"] / FT,
        "latitude": latitude,
        "longitude": longitude,
        "pitch": np.degrees(pitch),
        "roll": trace["roll"],
        "heading": np.degrees(np.unwrap(np.angle(heading))),
        "drift": flying * np.angle(trace["velocity"] / heading, deg=True),
        "vertical_speed": trace["climb"] * 60 / FT,
        "ground_speed": ground_speed / KT,
        "airspeed": air.calibrated / KT,
        "true_airspeed": trace["gusty_speed"] / KT,
        "accel_long": trace["along"] * np.cos(aoa) + lift * np.sin(aoa),
        "accel_vert": lift * np.cos(aoa)
        - trace["along"] * np.sin(aoa)
        + buffet * rng.standard_normal(count),
        "accel_lat": cornering + lopsided + 0.005 * flying * wander(rng, count, 2),
        "aoa": trace["aoa"],
        "radio_height": trace["height"] / FT + hills,
        "flap": trace["flap"],
        "vref": reference_speed(trace["mass"]) / KT,
        "weight": trace["mass"] / _LB,
    }


def _engines(
    trace: Trace, air: Air, warmth: float, rng: np.random.Generator
) -> Iterator[tuple[str, Floats]]:
    inlet = 288.15 * air.temperature_ratio * (1 + 0.2 * air.mach**2) - 273.15 + warmth
    pressure = air.density_ratio * air.temperature_ratio * (1 + 0.2 * air.mach**2) ** 3.5
    for engine in range(1, 5):
        trim = 0.25 * wander(rng, len(inlet), 150)  # four levers never sit quite together
        n1 = trace["n1"] * (trace["sick_engine"] if engine == SICK_ENGINE else 1) + trim
        n2 = np.interp(n1, (20, 26, 35, 50, 68, 80, 95), (46, 50.5, 61, 74, 82, 86.5, 94))
        egt = np.interp(n1, (20, 35, 50, 68, 80, 95), (420, 400, 430, 470, 515, 600))
        yield f"pla_{engine}", 0.82 * (lag(trace["lever"], 1) + trim) + 4
        yield f"n1_{engine}", n1
        yield f"n2_{engine}", n2 + 0.03 * (inlet - 15)
        yield f"fuel_flow_{engine}", 200 + pressure**0.85 * (60 + 2950 * airframe.thrust_share(n1))
        yield f"egt_{engine}", lag(egt, 3) + 0.7 * (inlet - 15)
        yield f"oil_temp_{engine}", lag(32 + 0.75 * n2 + 0.15 * warmth, 120, start=45 + warmth)
        yield f"oil_pressure_{engine}", 1.15 * n2 - 12


def _sense(name: str, truth: Floats, aircraft: str, rng: np.random.Generator) -> Channel:
    variable = describe(name)
    rate, noise, spread, resolution = _SENSORS[variable.stem or name]
    time_s = np.arange((len(truth) - 1) * rate + 1) / rate
    values = np.interp(time_s, np.arange(len(truth)), truth)
    values += np.random.default_rng(crc32(f"{aircraft} {name}".encode())).normal(0, spread)
    values += noise * rng.standard_normal(len(values))
    values = np.rint(values / resolution) * resolution
    if variable.kind == "bearing":
        values %= 360
    elif name.endswith("airspeed"):
        np.maximum(values, 0, out=values)
    elif name == "radio_height":
        values[values > _RADIO_RANGE_FT] = np.nan
    return Channel(time_s, values, rate, variable.unit)


def _add_touchdown(load: Channel, trace: Trace) -> None:
    second = int(trace["landed"].argmax())
    at = int(load.time_s.searchsorted(second))
    load.values[at : at + 4] += (0.1 - 0.15 * trace["climb"][second - 1]) * np.array(
        (1, 0.5, -0.3, -0.1)
    )
