"""Flies a batch of departures: a ramp to the pro-spin controls, then perhaps a recovery."""

from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.spin.gtm.dynamics import DOWN, Coefficients, advance, observe
from forewarn.engine.spin.gtm.trim import settled_commands

RATE_HZ = 20
STEP_S = 0.01  # which is also the surfaces' delay
UNSTALLED_DEG = 10.0
_LOWEST, _HIGHEST = np.array([[-30, -20, -30, 0], [20, 20, 30, 100]])[:, :, None]


@dataclass(frozen=True, eq=False)
class Plan:
    state: Floats
    pro_spin: Floats  # elevator, aileron, rudder and throttle
    ramp_s: Floats
    recovery_s: Floats  # infinite where the controls are held to the end


def fly(
    coefficients: Coefficients, plan: Plan, duration_s: float, step_s: float = STEP_S
) -> Singles:
    """Altitude and the eight inputs at 20 Hz, indexed by flight, sample and quantity."""
    state = plan.state
    start = previous = settled_commands(state)
    anti_spin = np.zeros_like(start)
    anti_spin[2] = -30 * np.sign(plan.pro_spin[2])
    unstalled = np.zeros(state.shape[1], bool)
    steps_a_sample = round(1 / RATE_HZ / step_s)
    samples = [observe(state).astype(np.float32)]
    for step in range(round(duration_s * RATE_HZ) * steps_a_sample):
        # Commands are held for a step and act a step late. A longer step must not lag more.
        time_s = step * step_s + 1.5 * (step_s - STEP_S)
        commands = start + np.minimum(time_s / plan.ramp_s, 1) * (plan.pro_spin - start)
        if (recovering := time_s >= plan.recovery_s).any():
            _, _, _, alpha, _, gamma, *_ = observe(state)
            unstalled |= recovering & (alpha < UNSTALLED_DEG)
            pull_out = np.zeros_like(start)
            pull_out[0] = np.clip(2 + 0.25 * gamma, -2, 5)
            pull_out[1] = 0.2 * np.degrees(np.arctan2(state[DOWN][1], state[DOWN][2]))
            commands = np.where(unstalled, pull_out, np.where(recovering, anti_spin, commands))
        commands = commands.clip(_LOWEST, _HIGHEST)
        state = advance(coefficients, state, np.vstack([previous[:3], commands[3]]), step_s)
        previous = commands
        if (step + 1) % steps_a_sample == 0:
            samples.append(observe(state).astype(np.float32))
    return np.ascontiguousarray(np.transpose(samples, (2, 0, 1)))
