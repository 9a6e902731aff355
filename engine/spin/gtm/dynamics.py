"""The equations of motion. A state has a row for each quantity and a column for each flight."""

from collections.abc import Callable

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.gtm.air import KT_PER_FPS, atmosphere, eas_per_tas

# `DOWN` is the downward unit vector in body axes, which unlike Euler angles survives a dive.
VELOCITY, RATES, DOWN, SURFACES = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12)
ALTITUDE, THROTTLE_LAG, THROTTLE_LAG_RATE = 12, 13, 14

Coefficients = Callable[[Floats], Floats]

GRAVITY = 32.17405
_MASS = 57.75 / GRAVITY
_AREA, _CHORD, SPAN_FT = 5.9018, 0.9153, 6.8488
_LENGTHS = np.array([[SPAN_FT], [_CHORD], [SPAN_FT]])
INERTIA = np.array([[1.221, -0.006, -0.274], [-0.006, 4.655, 0], [-0.274, 0, 5.587]])
_INVERSE_INERTIA = np.linalg.inv(INERTIA)
# Coefficients to forces, and to moments about the centre of gravity.
_TRANSFER = np.diag([1, 1, 1, *_LENGTHS[:, 0]])
_TRANSFER[3:, :3] = np.cross([-0.02755, 0.0118, 0.036], np.eye(3)).T

_TILT, _TOE = np.radians([[1.98, 1.95], [2.22, -1.18]])
_THRUST_LINES = np.column_stack(
    [np.cos(_TILT) * np.cos(_TOE), np.sin(_TOE), -np.sin(_TILT) * np.cos(_TOE)]
)
_ENGINE_ARMS = np.array([[0.42222, -1.17153, 0.3336], [0.42222, 1.19513, 0.3336]])
_PER_THRUST = np.hstack([_THRUST_LINES, np.cross(_ENGINE_ARMS, _THRUST_LINES)]).sum(0)[:, None]
_SPOOL_MOMENTUM = 1.52752e-3 * _THRUST_LINES.sum(0)[:, None]


def make_state(
    altitude_ft: Floats,
    eas_kt: Floats,
    flow_deg: Floats,
    rates_dps: Floats,
    attitude_deg: Floats,
    controls: Floats,
) -> Floats:
    """With the surfaces and engines settled.

    The rows are α and β; p, q and r; roll and pitch; elevator, aileron, rudder and throttle.
    """
    (alpha, beta), (roll, pitch) = np.radians(flow_deg), np.radians(attitude_deg)
    speed = eas_kt / KT_PER_FPS / eas_per_tas(altitude_ft)
    along = [np.cos(alpha) * np.cos(beta), np.sin(beta), np.sin(alpha) * np.cos(beta)]
    down = [-np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)]
    engines = [controls[3], np.zeros_like(speed)]
    return np.vstack(
        [speed * along, np.radians(rates_dps), down, controls[:3], altitude_ft, engines]
    )


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("in,in->n", a, b))


def _cross(a: Floats, b: Floats) -> Floats:
    result = np.empty_like(a)
    for row, (i, j) in enumerate([(1, 2), (2, 0), (0, 1)]):
        np.subtract(a[i] * b[j], a[j] * b[i], out=result[row])
    return result


def _speed(state: Floats) -> Floats:
    return np.sqrt(_dot(state[VELOCITY], state[VELOCITY]))


def observe(state: Floats) -> Floats:
    """Altitude and the eight inputs, in the order and units of a trace."""
    speed = _speed(state)
    climb = np.clip(-_dot(state[DOWN], state[VELOCITY]) / speed, -1, 1)
    angles = [np.arctan2(state[2], state[0]), np.arcsin(state[1] / speed), np.arcsin(climb)]
    tas = speed * KT_PER_FPS
    eas = tas * eas_per_tas(state[ALTITUDE])
    return np.vstack([state[ALTITUDE], eas, tas, np.degrees(angles), np.degrees(state[RATES])])


def table_point(state: Floats, speed: Floats) -> Floats:
    """Where to read the tables, with the rotation split by the hybrid Kalviste method."""
    along, rates = state[VELOCITY] / speed, state[RATES]
    with np.errstate(divide="ignore", invalid="ignore"):
        from_roll, from_yaw = rates[0] / along[0], rates[2] / along[2]
    # The median of the two and zero: the smaller if their signs agree, and otherwise zero.
    steady = np.minimum(from_roll, from_yaw)
    steady = np.maximum(steady, np.minimum(np.maximum(from_roll, from_yaw), 0))
    steady[np.isnan(steady) | (along[0] * along[2] == 0)] = 0
    per_speed = 1 / (2 * 1.689) / np.maximum(speed * KT_PER_FPS, 1)
    point = np.empty((9, len(speed)))
    point[0] = np.arctan2(state[2], state[0]) * (180 / np.pi)
    point[1] = np.arcsin(along[1]) * (180 / np.pi)
    point[2:5] = state[SURFACES]
    point[5] = np.minimum(np.maximum(steady * per_speed * SPAN_FT, -0.5), 0.5)
    point[6:] = (rates - steady * along) * per_speed * _LENGTHS
    return point


def derivative(coefficients: Coefficients, state: Floats, commands: Floats) -> Floats:
    velocity, rates, down = state[VELOCITY], state[RATES], state[DOWN]
    speed = _speed(state)
    pressure, density = atmosphere(state[ALTITUDE])
    dynamic_force = _AREA / 2 * density * speed * speed

    lag, lag_rate = state[THROTTLE_LAG], state[THROTTLE_LAG_RATE]
    throttle = lag - 0.1474 / 0.7314 * lag_rate
    spool = ((3.3035538e-5 * throttle - 8.3543853e-3) * throttle + 1.1911267) * throttle + 31.51896
    # Air denser than at sea level stands for a lighter aircraft, which has no more thrust.
    gross = np.minimum(pressure, 1) * (1.4847593e-5 * spool * spool * spool + 0.41266236)
    thrust = np.maximum(gross - 0.01 * dynamic_force, 0)

    loads = _TRANSFER @ coefficients(table_point(state, speed))
    loads *= dynamic_force
    loads += _PER_THRUST * thrust
    # The engines' momentum has NASA's sign.
    momentum = INERTIA @ rates - _SPOOL_MOMENTUM * spool

    change = np.empty_like(state)
    change[VELOCITY] = loads[:3] * (1 / _MASS) + GRAVITY * down - _cross(rates, velocity)
    change[RATES] = _INVERSE_INERTIA @ (loads[3:] - _cross(rates, momentum))
    change[DOWN] = _cross(down, rates)
    change[SURFACES] = (10 * np.pi * (commands[:3] - state[SURFACES])).clip(-300, 300)
    change[ALTITUDE] = -_dot(down, velocity)
    change[THROTTLE_LAG] = lag_rate
    change[THROTTLE_LAG_RATE] = 0.7314 * (commands[3] - lag) - 1.336 * lag_rate
    return change


def advance(coefficients: Coefficients, state: Floats, commands: Floats, step_s: float) -> Floats:
    """One step of fourth-order Runge-Kutta, with the commands held."""
    first = derivative(coefficients, state, commands)
    second = derivative(coefficients, state + step_s / 2 * first, commands)
    third = derivative(coefficients, state + step_s / 2 * second, commands)
    fourth = derivative(coefficients, state + step_s * third, commands)
    state = state + step_s / 6 * (first + fourth + 2 * (second + third))
    state[DOWN] /= np.sqrt(_dot(state[DOWN], state[DOWN]))
    return state
