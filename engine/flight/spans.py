"""The times in the air, corrected with the hindsight that a live tracker lacks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Bools
from forewarn.engine.flight.airborne import AirborneTracker
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.cues import RATE_HZ, Cues, lasted
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.transitions import (
    CLEAR_OF_GROUND_FT,
    ENVELOPES,
    LEVEL_FPM,
    ON_WHEELS_FT,
    TOUCHDOWN_SHARE,
    WHEELS_OFF_FT,
    Envelope,
)

Interval = tuple[float, float]

_BOUNCE_S = 5.0
_HOP_FT = 25.0
_HOP_S = 120.0  # anything longer than this has left the runway behind
_RUNWAY_RISE_FT_S = 1.0  # a slower climb may be the runway's own slope
_UNSEEN_ROLL_S = 6.0  # about how long the wheels are down before the speed alone shows it
_EDGE_S = 100.0  # how far a correction looks


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float
    lifted_off: bool  # False where the recording starts, or resumes, in the air
    touched_down: bool


def find_spans(
    channels: Channels, aircraft_class: AircraftClass, recorded: list[Interval]
) -> list[Span]:
    """Of channels without frozen sensors. No span leaves one of the `recorded` stretches."""
    state = AirborneTracker(aircraft_class).push_believed(channels, math.inf)
    edges = np.flatnonzero(np.diff(state.values, prepend=0, append=0))
    tracked = np.append(state.time_s, math.inf)[edges].reshape(-1, 2).tolist()
    envelope = ENVELOPES[aircraft_class]
    spans: list[Span] = []
    for first_s, last_s in recorded:
        inside = [
            Span(max(up, first_s), min(down, last_s), up > first_s, down <= last_s)
            for up, down in tracked
            if up < last_s and down > first_s
        ]
        inside = [span for span in _joined(channels, inside) if _flew(channels, span, envelope)]
        earliest_s = first_s
        for span in inside:
            span = _with_liftoff(channels, span, earliest_s, earliest_s == first_s, envelope)
            spans.append(_with_touchdown(channels, span, envelope))
            earliest_s = span.end_s
    return spans


def _cues(channels: Channels, start_s: float, end_s: float) -> Cues:
    return Cues(channels, math.ceil(start_s * RATE_HZ), math.floor(end_s * RATE_HZ) + 1)


def _joined(channels: Channels, spans: list[Span]) -> list[Span]:
    """Without landings that cannot have happened, since no climb leads away from them."""
    joined = spans[:1]
    for span in spans[1:]:
        before = joined[-1]
        around = _cues(channels, before.end_s, min(span.start_s + 60, span.end_s))
        after = around.altitude[around.time_s >= span.start_s]
        sank = (after < around.altitude[0] - CLEAR_OF_GROUND_FT).any()
        flicker = span.start_s - before.end_s < 2 and span.end_s - span.start_s > _BOUNCE_S
        if flicker or (sank and span.start_s - before.end_s < _HOP_S):
            joined[-1] = replace(before, end_s=span.end_s, touched_down=span.touched_down)
        else:
            joined.append(span)
    return joined


def _flew(channels: Channels, span: Span, envelope: Envelope) -> bool:
    """False for a bounce, a fast taxi and a rejected take-off."""
    duration_s = span.end_s - span.start_s
    if duration_s > _HOP_S:
        return True
    if not span.lifted_off and duration_s < 2 * _BOUNCE_S and span.touched_down:
        return False  # what the tracker still believed after a gap
    if not span.touched_down:
        return True
    cues = _cues(channels, span.start_s, span.end_s)
    off_wheels = (cues["on_ground"] == 0) | (cues["radio_height"] > WHEELS_OFF_FT) | cues.banked
    if (off_wheels & ~(cues.speed < envelope.flying_kt)).sum() > _BOUNCE_S * RATE_HZ:
        return True
    for heights in (cues.altitude, cues.height):
        if (valid := heights[~np.isnan(heights)]).size:
            return bool(np.ptp(valid) > _HOP_FT and duration_s > _BOUNCE_S)
    return duration_s > _HOP_S / 2


def _with_liftoff(
    channels: Channels, span: Span, earliest_s: float, first: bool, envelope: Envelope
) -> Span:
    """Moved back to where the climb began, or to the start if the ground was never seen."""
    if not span.lifted_off:
        return span
    cues = _cues(channels, max(earliest_s, span.start_s - _EDGE_S), span.start_s)
    measured = (cues["on_ground"] == 1) | (cues["radio_height"] < ON_WHEELS_FT)
    if first and span.start_s - earliest_s < _EDGE_S:
        resting = ~cues.banked & ~(np.abs(cues.climb) > LEVEL_FPM) & ~(cues.height > 100)
        rolling = resting & ~(cues.speed > envelope.rolling_kt)
        if not measured.any() and not lasted(rolling, 3)[3 * RATE_HZ :].any():
            return replace(span, start_s=earliest_s, lifted_off=False)
    if (cues["radio_height"][-5 * RATE_HZ :] < ON_WHEELS_FT).any() and cues["on_ground"][-1] != 0:
        return replace(span, start_s=_after_last(cues, cues["radio_height"] < ON_WHEELS_FT))
    if cues["on_ground"][-1] == 0:
        return span
    # The altimeter dips as the wing takes the weight, so its lowest reading marks the lift-off.
    recent = (cues.time_s > span.start_s - 20) & ~(cues.speed < envelope.flying_kt)
    heights = cues.height if np.isnan(cues.altitude[-1]) else cues.altitude
    if not (recent := recent & ~np.isnan(heights)).any():
        return span
    heights = heights - _RUNWAY_RISE_FT_S * cues.time_s
    lowest = recent & (heights <= heights[recent].min())
    return replace(span, start_s=min(span.start_s, _after_last(cues, lowest)))


def _with_touchdown(channels: Channels, span: Span, envelope: Envelope) -> Span:
    """Moved back to where the aircraft was both at runway level and slow enough to stay there."""
    if not span.touched_down:
        return span
    cues = _cues(channels, max(span.start_s, span.end_s - _EDGE_S), span.end_s)
    if cues["on_ground"][-1] == 1 or cues["radio_height"][-1] < ON_WHEELS_FT:
        return span
    liftoff_kt = _cues(channels, span.start_s + 3, span.start_s + 4).speed[0]
    flying_kt = TOUCHDOWN_SHARE * liftoff_kt if span.lifted_off else 1.3 * envelope.rolling_kt
    heights = cues.height if np.isnan(cues.altitude[-1]) else cues.altitude
    flying = (cues.speed > flying_kt) | (heights > heights[-1] + 5) | cues.banked
    if np.isnan(heights[-1]):
        flying |= cues.time_s < span.end_s - _UNSEEN_ROLL_S
    flying &= ~(cues.speed < envelope.taxi_kt)  # no wing carries it then, whatever else is read
    if not flying.any():
        return span
    return replace(span, end_s=min(span.end_s, _after_last(cues, flying)))


def _after_last(cues: Cues, condition: Bools) -> float:
    return float(cues.time_s[condition][-1]) + 1 / RATE_HZ
