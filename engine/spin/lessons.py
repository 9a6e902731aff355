"""Cuts spins into what the forecaster learns from: a window, and what followed it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices, Singles
from forewarn.engine.spin.forecast import STAGES
from forewarn.engine.spin.gtm.flying import RATE_HZ, UNSTALLED_DEG
from forewarn.engine.spin.gtm.recipes import Recipe
from forewarn.engine.spin.outputs import CHANGES, HEIGHTS, HORIZONS_S, RECOVERY_DELAYS_S, TARGETS
from forewarn.engine.spin.simulate import SENSOR_NOISE, Spins
from forewarn.engine.spin.trace import ALPHA, BETA, EAS, GAMMA, ROLL_RATE, TAS, YAW_RATE
from forewarn.engine.spin.window import (
    AGES_S,
    MAX_SPACING_S,
    MIN_HISTORY_S,
    PULLED_OUT_DEG,
    STEP_S,
    Windows,
    climb_rate,
    encode,
    extremes,
)

RECOVERING = STAGES.index("recovering")
_ROTATING_DPS, _STEEP_DEG, _GLIDING_DEG = 60.0, -60.0, -6.5
# Recorders and people favour round figures. A rate that fits the grid also leaves a roughness
# that no rate near it does, so drawing evenly would never teach the commonest records.
_ROUND_RATES_HZ = (50, 25, 16, 10, 10, 10, 8, 5, 5, 4, 2, 1)
_ROUND_HISTORIES_S = (0.5, 0.5, 1, 1, 1.5, 2)
_ROUND_MOMENTS_S = (0.5, 1, 1.5, 2, 2, 2, 2, 3, 4)
_ESTIMATE_ERRORS = np.array([0, 0.3, 0.3, 3, 3, 3, 5, 3, 3])


@dataclass(frozen=True, eq=False)
class Lessons:
    rows: Singles  # the features, the targets (NaN where unknown) and the stage
    spin: Indices  # which each row was cut from
    extremes: Singles  # by row, lowest or highest, and range

    @staticmethod
    def join(parts: Sequence["Lessons"]) -> "Lessons":
        firsts = np.cumsum([0, *(part.spin.max() + 1 for part in parts[:-1])])
        return Lessons(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.spin + first for part, first in zip(parts, firsts, strict=True)]),
            np.concatenate([part.extremes for part in parts]),
        )


def make_lessons(windows: Windows, targets: Floats, stage: Indices, spin: Indices) -> Lessons:
    """The targets hold altitudes, which become changes here."""
    features, now_ft = encode(windows)
    targets[:, CHANGES] -= now_ft[:, None]
    rows = np.hstack([features, targets, stage[:, None]], dtype=np.float32)
    return Lessons(rows, spin, extremes(windows))


def spin_stage(inputs: Singles) -> Indices:
    """Stall until it rotates, incipient until it also falls steeply, and then developed."""
    recent = inputs[:, -10:].mean(axis=1)
    rotating = np.hypot(recent[:, ROLL_RATE], recent[:, YAW_RATE]) > _ROTATING_DPS
    steep = recent[:, GAMMA] < _STEEP_DEG
    return np.asarray(np.where(steep, np.where(rotating, 2, 1), rotating), np.intp)


def recovery_spans(spins: Spins) -> tuple[Indices, Indices]:
    """The last sample before each recovery acts, and its pull-out; past the last for never."""
    _, length, _ = spins.samples.shape
    begun = np.minimum(np.floor(spins.recovery_s * RATE_HZ + 1e-6), length).astype(np.intp)
    alpha, gamma = spins.samples[..., 1 + ALPHA], spins.samples[..., 1 + GAMMA]
    # One begun before the nose has dropped still has its dive ahead.
    rise_dps = np.gradient(gamma, axis=1) * RATE_HZ
    later = np.arange(length) > begun[:, None] + 2 * RATE_HZ
    # After so shallow a dive it may settle into the glide, at −5.4°, from below.
    level = (gamma >= PULLED_OUT_DEG) | ((gamma >= _GLIDING_DEG) & (rise_dps < 0.5))
    out = later & (alpha < UNSTALLED_DEG) & (rise_dps > 0) & level
    return begun, np.where(out.any(axis=1), out.argmax(axis=1), length)


def recovery_heights(spins: Spins) -> Floats:
    """Lost from the instant that each recovery begins until it pulls out; NaN for never."""
    begun, ended = recovery_spans(spins)
    done, heights = np.flatnonzero(ended < spins.samples.shape[1]), np.full(len(ended), np.nan)
    before, after, out = spins.samples[done, np.array([begun, begun + 1, ended])[:, done], 0]
    share = spins.recovery_s[done] * RATE_HZ - begun[done]
    heights[done] = before + share * (after - before) - out
    return heights


def cut_spins(recipe: Recipe, spins: Spins, random: np.random.Generator, times: int = 1) -> Lessons:
    begun, ended = recovery_spans(spins)
    spin, now = np.hstack([_choose_moments(recipe, begun, ended, random) for _ in range(times)])
    begun, ended = begun[spin], ended[spin]
    altitude = spins.samples[..., 0]
    last = altitude.shape[1] - 1
    recovering = now > begun

    targets = np.full((len(spin), TARGETS), np.nan)
    ahead = now[:, None] + np.round(HORIZONS_S * RATE_HZ).astype(int)
    # The controls stay as they are, so the truth ends where a recovery begins.
    known = ahead <= np.where(recovering, last, np.minimum(begun, last))[:, None]
    targets[:, CHANGES] = np.where(known, altitude[spin[:, None], ahead.clip(max=last)], np.nan)
    if recipe.recovery_s:
        start = np.maximum(now, begun)
        remaining = altitude[spin, now] - altitude[spin, ended.clip(max=last)]
        height = np.where(recovering, remaining, recovery_heights(spins)[spin])
        miss = np.abs((start - now)[:, None] / RATE_HZ - RECOVERY_DELAYS_S)
        fits = np.flatnonzero(((miss.min(axis=1) == 0) | (now == 0)) & (ended <= last))
        targets[fits, HEIGHTS.start + miss.argmin(axis=1)[fits]] = height[fits].clip(min=0)

    windows = _as_recorded(spins.samples, spin, now, recipe.entry != "spinning", random)
    stage = np.where(recovering, RECOVERING, spin_stage(windows.inputs))
    return make_lessons(windows, targets, stage, spin)


def _choose_moments(
    recipe: Recipe, begun: Indices, ended: Indices, random: np.random.Generator
) -> tuple[Indices, Indices]:
    """Most are in the first seconds, when a warning is worth most. Moment 0 is a departure."""
    count, first = len(begun), round(MIN_HISTORY_S * RATE_HZ)
    last = round(recipe.duration_s * RATE_HZ)

    def between(low: int | Indices, high: int | Indices, times: int) -> list[Indices]:
        return list(random.integers(low, np.maximum(low, high) + 1, (times, count)))

    if recipe.recovery_s:
        delays = np.round(RECOVERY_DELAYS_S[1:] * RATE_HZ).astype(int)
        before = begun - random.choice(delays, (3, count))
        during = between(begun + 2, ended, 2) + between(begun + 2, begun + 40, 1)
        # A few spin against their rudder, so that reversing it is no recovery and never pulls out.
        during = [np.where(ended > last, -1, moment) for moment in during]
        moments = [begun, *np.where(before < first, -1, before), *during]
    else:
        moments = between(first, 5 * RATE_HZ, 1) + between(30, 55, 1)
        moments.append((random.choice(_ROUND_MOMENTS_S, count) * RATE_HZ).astype(np.intp))
        moments += between(first, last - 15 * RATE_HZ, 1 + int(recipe.duration_s // 30))
        moments += between(first, last - RATE_HZ, int(recipe.duration_s // 30))
    if recipe.entry == "upset":
        moments.append(np.zeros(count, np.intp))
    spin, now = np.tile(np.arange(count), len(moments)), np.concatenate(moments)
    return spin[now >= 0], now[now >= 0]


def _as_recorded(
    samples: Singles, spin: Indices, now: Indices, steady_before: bool, random: np.random.Generator
) -> Windows:
    """The windows that recorders of any rate, noise and history would have given."""
    count, now_s = len(spin), now / RATE_HZ

    def sometimes(share: float) -> Bools:
        return np.asarray(random.random(count) < share)

    history_s = random.uniform(MIN_HISTORY_S, AGES_S[0], count)
    history_s = np.where(sometimes(0.5), random.choice(_ROUND_HISTORIES_S, count), history_s)
    history_s = np.where(sometimes(0.2), history_s, np.inf)
    # A real record does not start at the stall: some get steady flight before it.
    lead_in = sometimes(0.12 * steady_before) & (now > 0)
    history_s = np.minimum(history_s, np.where(lead_in, np.inf, now_s))
    spacing_s = np.exp(random.uniform(np.log(STEP_S / 2), np.log(1.1 * MAX_SPACING_S), count))
    spacing_s = np.where(sometimes(0.7), 1 / random.choice(_ROUND_RATES_HZ, count), spacing_s)
    spacing_s = np.where(sometimes(0.4) & (now > 0), np.minimum(spacing_s, history_s), STEP_S)
    history_s = np.minimum(np.floor(history_s / spacing_s + 1e-6) * spacing_s, AGES_S[0])

    # Each point lies between two of the recorder's samples, which are counted back from now.
    place = np.minimum(AGES_S, history_s[:, None]) / spacing_s[:, None]
    newer = np.floor(place + 1e-6).astype(np.intp)
    # A clean record still has its rounding.
    clean = 0.01 * random.random((count, 1), np.float32) ** 2
    level = np.where(sometimes(0.5)[:, None], clean, np.ones(9, np.float32))
    other = sometimes(0.15)
    level[other] = np.exp(random.normal(-0.5, 0.8, (count, 1)) + random.normal(0, 0.7, (count, 9)))[
        other
    ]
    level *= SENSOR_NOISE
    noise = random.standard_normal((count + newer.max() + 2, 9), np.float32)
    offset = random.permutation(count)

    def recorded(rows: Indices, back: Indices) -> Singles:
        at = (now_s[rows, None] - back * spacing_s[rows, None]) * RATE_HZ
        errors = noise[offset[rows, None] + back] * level[rows, None]
        return np.asarray(_between_samples(samples, spin[rows], at, now[rows]) + errors)

    grid = recorded(np.arange(count), newer)
    uneven = np.flatnonzero(spacing_s != STEP_S)
    share = (place - newer)[uneven, :, None]
    grid[uneven] += share * (recorded(uneven, newer[uneven] + 1) - grid[uneven])
    estimated = sometimes(0.08) & (now > 0)
    grid[estimated] = _misjudge(grid[estimated], random)
    speeds = grid[..., 1 + EAS : 2 + TAS]
    np.maximum(speeds, 1, out=speeds)
    return Windows(grid[..., 0], grid[..., 1:], history_s, np.maximum(spacing_s, STEP_S), estimated)


def _misjudge(grid: Singles, random: np.random.Generator) -> Singles:
    """Inputs derived from a recorder's channels are off by a slowly changing amount."""
    offset, trend = random.standard_normal((2, len(grid), 1, 9)) * _ESTIMATE_ERRORS
    grid += offset + trend * AGES_S[:, None] / 2
    grid[..., 1 + EAS : 2 + TAS] *= random.normal(1, 0.03, (len(grid), 1, 1))
    # Few recorders hold sideslip at all.
    grid[random.random(len(grid)) < 0.5, :, 1 + BETA] = 0
    return grid


def _between_samples(samples: Singles, spin: Indices, at: Floats, now: Indices) -> Singles:
    """Cubic interpolation, at positions counted in samples, from none that is after now.

    Before the first sample, flight is steady.
    """
    inside = at.clip(min=0)
    values = samples[spin[:, None], np.round(inside).astype(np.intp)]
    rows, points = np.nonzero(np.abs(inside - np.round(inside)) > 1e-4)
    first = np.clip(inside[rows, points].astype(np.intp) - 1, 0, now[rows] - 3)
    weights = np.vander(inside[rows, points] - first, 4) @ np.linalg.inv(np.vander(np.arange(4)))
    around = samples[spin[rows, None], first[:, None] + np.arange(4)]
    values[rows, points] = np.einsum("nk,nkq->nq", weights, around)
    values[..., 0] += (at - inside) / RATE_HZ * climb_rate(samples[spin, :1, 1:])
    return np.asarray(values)
