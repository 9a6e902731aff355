"""How a flight is normally flown, for all flights at once."""

from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.demo import airframe
from forewarn.engine.demo.airframe import FT, KT, NM, Air, G
from forewarn.engine.demo.conditions import Conditions
from forewarn.engine.demo.routes import Navigator, Points

_GLIDE_SLOPE = 0.0524
_LOOK_AHEAD_S = 12.0
# Against the distance to go: the speed above the approach speed, and the flap.
_SLOWING = (NM * np.array([8.2, 11, 14, 18, 26, 45]), KT * np.array([0, 25, 45, 70, 100, 190]))
_FLAP_BY_M = NM * np.array([9.0, 11.5, 15.0])
_FLAP = np.array([airframe.LANDING_FLAP, 24, airframe.TAKEOFF_FLAP, 0])


@dataclass
class State:
    """One element a flight, in SI units with angles in degrees."""

    position: Points
    velocity: Points  # over the ground
    heading: Points  # of length 1
    altitude: Floats
    height: Floats  # above the nearer airport
    climb: Floats
    speed: Floats  # true airspeed, gusts aside
    mass: Floats
    aoa: Floats
    roll: Floats
    n1: Floats
    flap: Floats
    gear: Floats
    drag: Floats  # without the air brake
    to_go: Floats
    flying: Bools
    landed: Bools


@dataclass
class Intent:
    """What the crew is after. An event overrules parts of it."""

    roll: Floats
    load: Floats  # lift over weight
    most_aoa: Floats
    push: Floats  # thrust less drag, over weight
    flap: Floats
    gear: Floats
    sick_engine: Floats  # one engine's fan speed as a share of the others'


class Pilot:
    def __init__(self, conditions: Conditions) -> None:
        self.navigator = Navigator(conditions.routes)
        self.cleared_altitude = conditions.cruise_altitude.copy()
        self._conditions = conditions
        self._top_share = airframe.thrust_share(conditions.top_n1)

    def intend(self, second: int, state: State, air: Air) -> Intent:
        ground_speed = np.abs(state.velocity)
        track, state.to_go = self.navigator.guide(state.position, ground_speed)
        off_track = np.angle(track * state.velocity.conj(), deg=True)
        most_roll = np.minimum(2 + state.height / 12, 24)
        roll = clip(off_track * state.speed / 75, -most_roll, most_roll)

        to_go = state.to_go * self._conditions.haste
        speed_error = self._speed(second, state, to_go) - air.calibrated
        acceleration = clip(speed_error / (10 * G), -0.06, 0.07)
        climb = self._climb(state, ground_speed)
        push = climb / state.speed + acceleration
        # Short of thrust, the climb gives way to the speed.
        spare = (air.rated_thrust * self._top_share - state.drag) / (state.mass * G)
        climb = np.minimum(climb, np.maximum(state.speed * (spare - acceleration), 2))
        low = state.height < 25
        pull = (climb - state.climb) / np.where(low, 1.5 * G, 4 * G)
        firmest = np.where(state.height < 100, 0.17, 0.08)

        slow = air.calibrated < 172 * KT
        return Intent(
            roll=roll,
            load=(1 + clip(pull, -firmest, firmest)) / np.cos(np.radians(state.roll)),
            most_aoa=np.full(len(roll), airframe.WARNING_AOA - 1.5),
            push=np.where(low & (to_go < NM), np.minimum(push, -0.1 + state.height / 200), push),
            flap=np.maximum(_FLAP[_FLAP_BY_M.searchsorted(to_go)], slow * airframe.TAKEOFF_FLAP),
            gear=((to_go < 10.5 * NM) | (state.height < 25)).astype(np.float64),
            sick_engine=np.ones(len(roll)),
        )

    def _speed(self, second: int, state: State, to_go: Floats) -> Floats:
        conditions = self._conditions
        arriving = reference_speed(state.mass) + 5 * KT + np.interp(to_go, *_SLOWING)
        limit = (243 * KT) + np.maximum(state.altitude - 10_300 * FT, 0) / 45
        leaving = conditions.v2 + 15 * KT + np.maximum(state.height - 1100 * FT, 0) / 4
        target = np.minimum(
            np.minimum(arriving, leaving), np.minimum(limit, conditions.cruise_speed)
        )
        wander: Floats = conditions.speed_wander[second]
        return np.asarray(target + wander)

    def _climb(self, state: State, ground_speed: Floats) -> Floats:
        conditions = self._conditions
        ahead = state.to_go - ground_speed * _LOOK_AHEAD_S
        descent = np.maximum(ahead - 17 * NM, 0) * conditions.descent_slope
        height = np.minimum(ahead * _GLIDE_SLOPE, conditions.intercept_height + descent)
        wanted = np.minimum(height + conditions.destination_elevation, self.cleared_altitude)
        climb = clip((wanted - state.altitude) / _LOOK_AHEAD_S, -0.075 * state.speed, 15)
        flare = -conditions.flare_sink - np.maximum(state.height + state.climb, 0) / 4
        return np.where(ahead < 0, np.maximum(np.minimum(climb, -2.5), flare), climb)


def reference_speed(mass: Floats) -> Floats:
    return _VREF_OF_1_KG * np.sqrt(mass)


_VREF_OF_1_KG: float = 1.3 * airframe.stall_speed(np.ones(1), airframe.LANDING_FLAP).item()


def clip(values: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """On a few dozen values `np.clip` takes three times as long."""
    return np.minimum(np.maximum(values, low), high)
