"""A point mass with lift, drag and lagging engines, stepped a second at a time for all flights."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Floats
from forewarn.engine.demo import airframe
from forewarn.engine.demo.airframe import FT, IDLE_N1, KT, Air, G
from forewarn.engine.demo.conditions import LONGEST_FLIGHT_S, Conditions
from forewarn.engine.demo.events import Script
from forewarn.engine.demo.pilot import Intent, Pilot, State, clip
from forewarn.engine.demo.routes import Points

TAXI_SPEED = 14 * KT
_FUEL_PER_NEWTON = 1.9e-5  # kg/s
_AIR_BRAKE = 0.035  # its drag coefficient

# One flight's true motion from brake release to the end of its roll-out, a value a second.
Trace = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class _Forces:
    aoa: Floats  # gust included
    lift: Floats  # this and the next are shares of the weight
    along: Floats
    lever: Floats  # the fan speed asked for


def fly(conditions: Conditions, scripts: Sequence[Script]) -> list[Trace]:
    state, pilot = _lined_up(conditions), Pilot(conditions)
    log: dict[str, list[NDArray[Any]]] = defaultdict(list)
    for second in range(LONGEST_FLIGHT_S):
        # The air is roughest near the ground...
        roughness = 0.45 + 600 / (state.height + 800)
        gusty_speed = state.speed + roughness * conditions.gust_along[second]
        air = airframe.air_at(state.altitude, np.maximum(gusty_speed, 0.5))
        intent = pilot.intend(second, state, air)
        for script in scripts:
            script.overrule(second, state, intent, pilot)
        # ...but cannot blow up out of it.
        gust_up = roughness * conditions.gust_up[second] * state.height / (state.height + 40)
        forces = _forces(state, intent, air, conditions, gust_up)
        extra = {
            "gusty_speed": gusty_speed,
            "steady_aoa": state.aoa,
            "sick_engine": intent.sick_engine,
        }
        for name, values in (vars(state) | vars(forces) | extra).items():
            log[name].append(values)
        if state.landed.all() and np.abs(state.velocity).max() < TAXI_SPEED + 0.1:
            break
        _move(state, intent, forces, conditions, second)
    columns = {name: np.array(rows).T for name, rows in log.items()}
    ends = (columns["landed"] & (np.abs(columns["velocity"]) < TAXI_SPEED + 0.1)).argmax(axis=1)
    return [
        {name: values[flight, : end + 1] for name, values in columns.items()}
        for flight, end in enumerate(ends)
    ]


def _lined_up(conditions: Conditions) -> State:
    zero = np.zeros(len(conditions.routes))
    return State(
        position=np.array([route.waypoints[0] for route in conditions.routes]),
        velocity=zero.astype(np.complex128),
        heading=np.array([route.departure for route in conditions.routes]),
        altitude=conditions.origin_elevation,
        height=zero,
        climb=zero,
        speed=np.abs(conditions.origin_wind),
        mass=conditions.takeoff_mass,
        aoa=zero,
        roll=zero,
        n1=zero + IDLE_N1,
        flap=zero + airframe.TAKEOFF_FLAP,
        gear=zero + 1,
        drag=zero,
        to_go=conditions.distance,
        flying=zero > 0,
        landed=zero > 0,
    )


def _forces(
    state: State, intent: Intent, air: Air, conditions: Conditions, gust_up: Floats
) -> _Forces:
    weight = state.mass * G
    wanted = airframe.aoa_for(intent.load * weight / air.force, state.flap)
    rotating = ~state.landed & (air.calibrated > conditions.v2 - 3 * KT)
    wanted = np.where(state.flying, np.minimum(wanted, intent.most_aoa), 9.0 * rotating)
    fastest = np.where(state.aoa > airframe.STALL_AOA, 4.0, 2.3)
    # Neither pilot nor autopilot cancels a gust within the second.
    state.aoa = state.aoa + clip(0.8 * (wanted - state.aoa), -fastest, fastest)
    aoa = state.aoa + state.flying * 57.3 * gust_up / state.speed
    lift = airframe.lift_coefficient(aoa, state.flap) * ~state.landed  # spoilers dump it
    state.drag = air.force * airframe.drag_coefficient(lift, aoa, state.flap, state.gear)

    needed = state.drag + intent.push * weight
    engines = air.rated_thrust * (3 + intent.sick_engine**2.6) / 4
    idle = IDLE_N1 + state.flying * (7 + state.altitude / 400)
    lever = clip(airframe.n1_for(needed / engines), idle, conditions.top_n1)
    lever = np.where(state.flying, lever, np.where(state.landed, idle, conditions.top_n1))
    thrust = engines * airframe.thrust_share(state.n1)
    brake = clip(thrust - needed, 0, (lever <= idle) * _AIR_BRAKE * air.force)
    wheels = np.where(state.landed, clip((np.abs(state.velocity) - TAXI_SPEED) / 25, 0, 0.15), 0)
    along = (thrust - state.drag - brake) / weight
    along = np.where(state.landed, np.minimum(along, 0) * (wheels > 0.1) - wheels, along)
    return _Forces(aoa, lift * air.force / weight, along, lever)


def _move(
    state: State, intent: Intent, forces: _Forces, conditions: Conditions, second: int
) -> None:
    """Arrays are replaced, never changed, because the log holds them."""
    bank = np.radians(state.roll)
    sin_path = state.climb / state.speed
    cos_path = np.sqrt(1 - sin_path * sin_path)
    acceleration = G * (forces.along - sin_path)
    rise = G * cos_path * (forces.lift * np.cos(bank) - cos_path) + acceleration * sin_path
    flying = state.flying | (rise > 0)
    climb = flying * (state.climb + rise)
    state.speed = state.speed + acceleration
    turn = flying * G * forces.lift * np.sin(bank) / (state.speed * cos_path)
    state.heading = state.heading * np.exp(1j * turn)

    arriving = state.to_go < conditions.distance / 2
    field = np.where(arriving, conditions.destination_elevation, conditions.origin_elevation)
    state.altitude = np.maximum(state.altitude + (state.climb + climb) / 2, field)
    state.height = state.altitude - field
    state.flying = flying & (state.height > 0)
    state.landed = arriving & ~state.flying
    state.climb = climb * state.flying

    velocity = state.speed * cos_path * state.heading + _wind(state, conditions, second)
    state.position = state.position + (state.velocity + velocity) / 2
    state.velocity = velocity

    gust = conditions.gust_roll[second] * 50 / (state.speed + 10)
    rolling = clip(0.35 * (intent.roll - state.roll), -3.5, 3.5) + gust
    stalled = forces.aoa > airframe.STALL_AOA
    state.roll = state.flying * (state.roll + rolling * (1 + 1.5 * stalled))
    state.n1 = state.n1 + clip(0.35 * (forces.lever - state.n1), -8, 11)
    state.flap = state.flap + clip(intent.flap - state.flap, -0.9, 0.9)
    state.gear = state.gear + clip(intent.gear - state.gear, -0.125, 0.125)
    state.mass = state.mass - _FUEL_PER_NEWTON * np.maximum(state.drag, 0)


def _wind(state: State, conditions: Conditions, second: int) -> Points:
    progress = clip(1.4 - 1.8 * state.to_go / conditions.distance, 0, 1)
    surface = conditions.origin_wind + progress * (
        conditions.destination_wind - conditions.origin_wind
    )
    aloft = np.sqrt(state.height / (28_000 * FT))
    wind: Points = surface + aloft * (conditions.wind_aloft[second] - surface)
    return wind
