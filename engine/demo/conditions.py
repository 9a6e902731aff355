"""What differs from one flight to the next: load, weather and the crew's habits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.demo.airframe import FT, KT, NM, TAKEOFF_FLAP, stall_speed
from forewarn.engine.demo.routes import Points, Route

LONGEST_FLIGHT_S = 8000


@dataclass(frozen=True)
class Conditions:
    """One element a flight, in SI units; what changes with time has a row a second."""

    routes: Sequence[Route]
    origin_elevation: Floats
    destination_elevation: Floats
    distance: Floats
    takeoff_mass: Floats
    v2: Floats
    cruise_altitude: Floats
    cruise_speed: Floats
    top_n1: Floats
    descent_slope: Floats
    intercept_height: Floats
    haste: Floats  # above 1, the crew slows down and configures later
    flare_sink: Floats
    origin_wind: Points  # where the air is going
    destination_wind: Points
    wind_aloft: Points
    gust_along: Floats
    gust_up: Floats
    gust_roll: Floats
    speed_wander: Floats


def draw_conditions(routes: Sequence[Route], rng: np.random.Generator) -> Conditions:
    def between(low: float, high: float) -> Floats:
        return rng.uniform(low, high, len(routes))

    def varying(memory_s: float) -> Floats:
        return np.column_stack([wander(rng, LONGEST_FLIGHT_S, memory_s) for _ in routes])

    distance = np.array([abs(route.waypoints[-1]) for route in routes])
    mass = between(32_000, 36_500) + 3.5 * distance / NM
    level = np.where(distance > 400 * NM, 25, 22) + 2 * rng.integers(0, 3, len(routes))
    roughness = between(0.6, 1.3) * np.exp(0.25 * varying(200))
    westerly = between(15, 55) * KT * np.exp(1j * np.radians(between(50, 140)))
    return Conditions(
        routes=routes,
        origin_elevation=FT * np.array([route.origin.elevation_ft for route in routes]),
        destination_elevation=FT * np.array([route.destination.elevation_ft for route in routes]),
        distance=distance,
        takeoff_mass=mass,
        v2=1.2 * stall_speed(mass, TAKEOFF_FLAP),
        cruise_altitude=1000 * FT * level.astype(np.float64),
        cruise_speed=between(262, 278) * KT,
        top_n1=between(91.5, 94),
        descent_slope=between(0.044, 0.052),
        intercept_height=between(2700, 3300) * FT,
        haste=between(0.95, 1.15),
        flare_sink=between(0.3, 0.7),
        origin_wind=-between(2, 12) * KT * np.array([route.departure for route in routes]),
        destination_wind=-between(2, 12) * KT * np.array([route.arrival for route in routes]),
        wind_aloft=(westerly + 1.5 * (varying(400) + 1j * varying(400))).astype(complex),
        gust_along=0.5 * roughness * varying(5),
        gust_up=0.4 * roughness * varying(2),
        gust_roll=0.35 * roughness * varying(2),
        speed_wander=0.6 * varying(90),
    )


def wander(rng: np.random.Generator, count: int, memory: float) -> Floats:
    """Noise of unit variance that forgets its past over `memory` samples."""
    kernel = _fading(memory)
    noise = rng.standard_normal(count + len(kernel) - 1)
    return np.convolve(noise, kernel / np.linalg.norm(kernel), "valid")


def lag(values: Floats, memory: float, start: float | None = None) -> Floats:
    """What a slow sensor or a heavy part makes of `values`."""
    kernel = _fading(memory)
    before = np.full(len(kernel) - 1, values[0] if start is None else start)
    return np.convolve(np.concatenate((before, values)), kernel / kernel.sum(), "valid")


def _fading(memory: float) -> Floats:
    return np.exp(-np.arange(round(4 * memory) + 1) / memory)
