"""The last two seconds on a regular grid, and the features that the forecaster reads from them."""

from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Singles
from forewarn.engine.spin.gtm.air import KT_PER_FPS
from forewarn.engine.spin.gtm.dynamics import INERTIA
from forewarn.engine.spin.trace import ALPHA, EAS, GAMMA, INPUTS, ROLL_RATE, TAS, YAW_RATE

STEP_S = 0.05
POINTS = 42
AGES_S = STEP_S * np.arange(POINTS)[::-1]
MIN_HISTORY_S, MAX_SPACING_S = 0.5, 1.0
PULLED_OUT_DEG = -5.0  # the flight path angle that ends a recovery
# The features are SERIES for each point, then SUMMARIES, whose first KINEMATIC set the prior.
SERIES, SUMMARIES, KINEMATIC = 16, 20, 3
FEATURES = POINTS * SERIES + SUMMARIES
ESTIMATED, HISTORY, LOG_SPACING, PATH_JITTER = (POINTS * SERIES + at for at in (5, 6, 7, 14))
RANGES = (*INPUTS, "altitude_ft", "density_ratio")  # the last is (EAS / TAS)²

_MIRRORED = np.array([False, False, False, True, False, True, False, True])
_SMOOTH = np.array([0.4, 0.01, 0.01, 0.005, 0.005, 0.08, 0.08, 0.08, 0.05], np.float32)
_SMOOTHEST_FT = 0.05


@dataclass(frozen=True, eq=False)
class Windows:
    """Each ends at its own now. Points older than the history repeat the oldest sample."""

    altitude_ft: Singles  # by window and point
    inputs: Singles  # by window, point and input
    history_s: Floats  # zero for a departure, of which only height and speed are known
    spacing_s: Floats  # the longest time between the samples that were interpolated
    estimated: Bools

    @property
    def seen(self) -> Singles:
        return np.asarray(self.history_s[:, None] + 1e-6 >= AGES_S, np.float32)


def resample(time_s: Floats, values: Floats, estimated: bool) -> Windows:
    """From samples of altitude and the inputs, of which the last is now."""
    history_s = min(time_s[-1] - time_s[0], AGES_S[0])
    at = time_s[-1] - np.minimum(AGES_S, history_s)
    grid = np.array([np.interp(at, time_s, column) for column in values.T], np.float32).T[None]
    spacing_s = np.diff(time_s).max(initial=STEP_S)
    facts = (np.array([fact]) for fact in (history_s, spacing_s, estimated))
    return Windows(grid[..., 0], grid[..., 1:], *facts)


def climb_rate(inputs: Singles) -> Singles:
    return np.asarray(inputs[..., TAS] / KT_PER_FPS * np.sin(np.radians(inputs[..., GAMMA])))


def altitude_drift(windows: Windows) -> Singles:
    """The altitude now as each point implies it through the flight path, less the measured one."""
    climb, seen = climb_rate(windows.inputs), windows.seen
    gains = (climb[:, 1:] + climb[:, :-1]) * (STEP_S / 2) * seen[:, :-1]
    drift = windows.altitude_ft - windows.altitude_ft[:, -1:]
    drift[:, :-1] += np.cumsum(gains[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(drift * seen)


def encode(windows: Windows) -> tuple[Singles, Singles]:
    """The features, and the altitude now with the altimeter's noise averaged out."""
    seen, drift = windows.seen, altitude_drift(windows)
    departure = windows.history_s == 0
    # A right spin is shown as a left one, so that each teaches the other.
    right = (windows.inputs[:, -10:, YAW_RATE].sum(axis=1) > 0) & ~departure
    inputs = windows.inputs * np.where(right[:, None] & _MIRRORED, -1, 1).astype("f4")[:, None]
    inputs[departure, :, ALPHA:] = 0

    # Fourth differences hold little but noise, which tells how far to trust the rest.
    jitter = np.abs(np.diff(np.dstack([drift, inputs]), n=4, axis=1))
    jitter = (seen[:, None, :-4] @ jitter)[:, 0] / np.maximum(seen[:, :-4].sum(axis=1), 1)[:, None]
    most = 0.6 * jitter[:, 0] * ((windows.spacing_s < 0.15) & ~windows.estimated)
    correction = np.clip(drift.sum(axis=1) / seen.sum(axis=1), -most, most)

    climb = climb_rate(inputs)
    series = np.empty((len(inputs), POINTS, SERIES), np.float32)
    series[..., 0], series[..., 1:7] = inputs[..., EAS], inputs[..., ALPHA:]
    series[:, 1:, 7:11] = np.diff(series[..., :4], axis=1)
    series[:, 1:, 11:14] = _moments(inputs)
    series[:, 0, 7:14] = 0
    series[:, 1:, 7:14] *= seen[:, :-1, None]
    series[..., 14], series[..., 15] = climb, seen
    summaries = [
        climb[:, -1],
        inputs[:, -1, TAS],
        inputs[..., TAS].sum(axis=1) / inputs[..., EAS].sum(axis=1),
        right,
        departure,
        windows.estimated,
        windows.history_s,
        np.log(windows.spacing_s),
        correction,
        np.log(jitter + _SMOOTH),
        *_at_the_samples(windows, drift),
    ]
    features = np.hstack([series.reshape(len(series), -1), np.column_stack(summaries)], dtype="f4")
    return features, windows.altitude_ft[:, -1] + correction


def _at_the_samples(windows: Windows, drift: Singles) -> tuple[Floats, Floats]:
    """The drift's mean and roughness where the recorder sampled.

    In a sparse record the points between are interpolated, which hides the altimeter's noise.
    """
    ages_s = windows.spacing_s[:, None] * np.arange(POINTS)
    back = np.round(ages_s / STEP_S).astype(np.intp).clip(max=POINTS - 1)
    seen = ages_s <= windows.history_s[:, None] + STEP_S / 2
    sampled, count = np.take_along_axis(drift[:, ::-1], back, axis=1) * seen, seen.sum(axis=1)
    steps = (np.abs(np.diff(sampled)) * seen[:, 1:]).sum(axis=1) / np.maximum(count - 1, 1)
    return sampled.sum(axis=1) / count, np.log(steps + _SMOOTHEST_FT)


def _moments(inputs: Singles) -> Singles:
    """Euler's equations over dynamic pressure, which is where the unseen controls show."""
    rates, inertia = np.radians(inputs[..., ROLL_RATE:]), INERTIA.astype(np.float32)
    middle = (rates[:, 1:] + rates[:, :-1]) / 2
    moments = np.diff(rates, axis=1) / STEP_S @ inertia + np.cross(middle, middle @ inertia)
    return np.asarray(moments * np.square(60 / np.maximum(inputs[:, 1:, EAS, None], 20)))


def extremes(windows: Windows) -> Singles:
    """The lowest and highest of each of RANGES, by window."""
    inputs = windows.inputs
    density = np.square(inputs[..., EAS].sum(axis=1) / np.maximum(inputs[..., TAS].sum(axis=1), 1))
    single = np.column_stack([windows.altitude_ft[:, -1], density])
    return np.stack([np.hstack([end, single]) for end in (inputs.min(1), inputs.max(1))], axis=1)
