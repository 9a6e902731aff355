"""Forecasts from the samples up to a moment, or refuses to."""

import math
from dataclasses import replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin import outputs
from forewarn.engine.spin.forecast import (
    STAGES,
    Excess,
    Forecast,
    NotStalledError,
    Recovery,
    RefusalError,
)
from forewarn.engine.spin.gtm.air import KT_PER_FPS, eas_per_tas
from forewarn.engine.spin.gtm.dynamics import GRAVITY
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.outputs import CHANGES, HEIGHTS, HORIZONS_S, RECOVERY_DELAYS_S
from forewarn.engine.spin.trace import ALPHA, COLUMNS, EAS, GAMMA, INPUTS, TAS, Trace
from forewarn.engine.spin.window import (
    AGES_S,
    MAX_SPACING_S,
    MIN_HISTORY_S,
    PULLED_OUT_DEG,
    RANGES,
    Windows,
    altitude_drift,
    encode,
    extremes,
    resample,
)

_ROUNDING_S = 1e-6
_NEAR_STALL, _RISING_DEG = 0.65, 0.2  # a share of the stall's α, and its rise in half a second
_RECOVERY_S = 25.0  # how long after a stall a dive still counts as its recovery


def predict(
    model: SpinModel,
    trace: Trace,
    at_s: float,
    *,
    ground_ft: float = 0.0,
    time_scale: float = 1.0,
    denser: float = 1.0,
) -> Forecast:
    """Now is the last sample at or before `at_s`. Refusals multiply durations by `time_scale`.

    The trace's air has been made `denser` times as dense as the aircraft's own.
    """
    now_s, window = window_at(trace, at_s, time_scale)
    if not _is_stalled(model.stall_deg, trace, now_s, window):
        raise NotStalledError(
            f"The aircraft is not stalled here: alpha_deg is {window.inputs[0, -1, ALPHA]:.1f}, "
            f"and the model knows stalls from {model.stall_deg:.1f}."
        )
    thinnest, densest = model.card.ranges["density_ratio"]
    air = {"density_ratio": (denser * thinnest, denser * densest)}
    _check_ranges(model.card.ranges | air, window)
    _check_altitude(window)
    return _forecast(model, window, now_s, ground_ft)


def predict_departure(
    model: SpinModel,
    altitude_ft: float,
    eas_kt: float,
    *,
    ground_ft: float = 0.0,
    denser: float = 1.0,
) -> Forecast:
    """If it stalled now and pro-spin controls followed, knowing only its height and speed."""
    if not model.card.departure_ranges:
        raise RefusalError("This model was trained on spins alone, not on departures.")
    values = np.zeros((1, len(COLUMNS) - 1))
    tas_kt = eas_kt / eas_per_tas(np.array([altitude_ft]))[0] / math.sqrt(denser)
    values[0, [0, 1 + EAS, 1 + TAS]] = altitude_ft, eas_kt, tas_kt
    window = resample(np.zeros(1), values, estimated=False)
    _check_ranges(model.card.departure_ranges, window)
    return replace(_forecast(model, window, 0.0, ground_ft), stage="stall")


def window_at(trace: Trace, at_s: float, time_scale: float = 1.0) -> tuple[float, Windows]:
    """The time of the last complete sample, and the unbroken history that leads to it."""

    def seconds(duration_s: float) -> str:
        return f"{duration_s * time_scale:.3g} s"

    if not math.isfinite(at_s):
        raise RefusalError(f"The moment must be a number of seconds, not {at_s}.")
    longest_s = MAX_SPACING_S * 1.02  # clocks jitter
    bounds = [at_s - AGES_S[0] - 2 * longest_s, at_s + _ROUNDING_S]
    recent = slice(*np.searchsorted(trace.time_s, bounds, side="right"))
    if recent.stop == 0:
        raise RefusalError("The trace has no sample at or before that moment.")
    values = np.column_stack([trace.altitude_ft[recent], trace.inputs[recent]])
    present = np.isfinite(values)
    time_s, values = trace.time_s[recent][present.all(axis=1)], values[present.all(axis=1)]
    absent = [COLUMNS[1 + column] for column in np.unique(np.nonzero(~present)[1])]
    cause = f" Samples are missing in {', '.join(absent)}." if absent else ""
    if not len(time_s) or at_s - time_s[-1] > longest_s:
        raise RefusalError(
            f"The trace has no complete sample in the {seconds(MAX_SPACING_S)} before that "
            f"moment.{cause}"
        )
    gaps = np.flatnonzero(np.diff(time_s) > longest_s)
    oldest = np.searchsorted(time_s, time_s[-1] - AGES_S[0] + _ROUNDING_S, side="right") - 1
    start = max(oldest, gaps[-1] + 1 if len(gaps) else 0)
    if (history_s := time_s[-1] - time_s[start]) < MIN_HISTORY_S - _ROUNDING_S:
        raise RefusalError(
            f"A forecast needs {seconds(MIN_HISTORY_S)} of history with samples at most "
            f"{seconds(MAX_SPACING_S)} apart, and there is {seconds(history_s)}.{cause}"
        )
    return float(time_s[-1]), resample(time_s[start:], values[start:], trace.estimated)


def _is_stalled(stall_deg: float, trace: Trace, now_s: float, window: Windows) -> bool:
    """Past the stall, about to be, or in the dive that follows one."""
    alpha = window.inputs[0, :, ALPHA]
    if alpha[-10:].max() >= stall_deg:
        return True
    if alpha[-1] >= _NEAR_STALL * stall_deg and alpha[-1] - alpha[-11] > _RISING_DEG:
        return True
    past = slice(*np.searchsorted(trace.time_s, [now_s - _RECOVERY_S, now_s], side="right"))
    diving = window.inputs[0, -1, GAMMA] < PULLED_OUT_DEG
    return bool(diving and (trace.inputs[past, ALPHA] >= stall_deg).any())


def _check_ranges(ranges: dict[str, tuple[float, float]], window: Windows) -> None:
    excesses = tuple(
        Excess(name, float(highest if highest > ranges[name][1] else lowest), *ranges[name])
        for name, lowest, highest in zip(RANGES, *extremes(window)[0], strict=True)
        if name in ranges and not ranges[name][0] <= lowest <= highest <= ranges[name][1]
    )
    # A wild speed makes a wild density, which is no second fault.
    if any(excess.name in (INPUTS[EAS], INPUTS[TAS]) for excess in excesses):
        excesses = tuple(excess for excess in excesses if excess.name != "density_ratio")
    if excesses:
        names = {"density_ratio": "the density ratio (eas_kt / tas_kt)²"}
        listed = "; ".join(
            f"{names.get(excess.name, excess.name)} is {excess.value:.5g}, "
            f"outside {excess.low:.5g} to {excess.high:.5g}"
            for excess in excesses
        )
        raise RefusalError(
            f"The inputs leave the range of the model's training: {listed}.", excesses
        )


def _check_altitude(window: Windows) -> None:
    """The network reads the descent from speed and path, so the altimeter must agree with them."""
    path_ft = window.inputs[0, :, TAS].mean() / KT_PER_FPS * window.history_s[0]
    share = 0.1 + 0.15 * window.spacing_s[0] + 0.15 * window.estimated[0]
    if abs(altitude_drift(window)[0][window.seen[0] > 0][0]) > 25 + share * path_ft:
        raise RefusalError(
            "The change of altitude_ft does not agree with tas_kt and gamma_deg. "
            "Check their units and signs, and that time_s is in seconds."
        )


def _forecast(model: SpinModel, window: Windows, now_s: float, ground_ft: float) -> Forecast:
    if window.altitude_ft[0, -1] <= ground_ft:
        raise RefusalError("The aircraft is at or below the ground here.")
    features, now_ft = encode(window)
    answer = model.answer(features)
    widening = model.widening[outputs.group_of(answer, features)[0]]
    mean = answer[0, outputs.MEAN].astype(float)
    below, above = (widening * answer[0, side] for side in (outputs.BELOW, outputs.ABOVE))
    curves = np.array([mean, mean - below, mean + above])
    learnt = np.isfinite(widening[CHANGES])
    ahead_s, changes = HORIZONS_S[learnt], curves[:, CHANGES][:, learnt]
    # However doubtful the rest, a stalled aircraft cannot climb further than its speed can take it.
    zoom_ft = (window.inputs[0, -1, TAS] / KT_PER_FPS) ** 2 / (2 * GRAVITY)
    changes[2] = np.minimum(changes[2], np.maximum(changes[0], zoom_ft))
    stage = STAGES[outputs.stage_of(answer)[0]]

    recovery = None
    if np.isfinite(widening[HEIGHTS][0]):
        if stage == "recovering":
            heights = curves[:, HEIGHTS][:, :1] + changes[0]
        else:
            heights = _at(ahead_s, curves[:, HEIGHTS])
        recovery = Recovery(*heights.clip(min=0))
    altitudes = now_ft[0] + changes
    # What has reached the ground stays there.
    altitudes[np.logical_or.accumulate(altitudes <= ground_ft, axis=1)] = ground_ft
    altitude, lower, upper = altitudes
    return Forecast(now_s + ahead_s, altitude, lower, upper, stage, recovery, ground_ft)


def _at(ahead_s: Floats, heights: Floats) -> Floats:
    """A recovery's cost swings with each turn, so between delays its bounds span those of both."""
    learnt = np.isfinite(heights[1])
    delays_s, (mean, lower, upper) = RECOVERY_DELAYS_S[learnt], heights[:, learnt]
    around = np.array([delays_s.searchsorted(ahead_s, "right") - 1, delays_s.searchsorted(ahead_s)])
    around = around.clip(max=len(delays_s) - 1)
    return np.array(
        [np.interp(ahead_s, delays_s, mean), lower[around].min(0), upper[around].max(0)]
    )
