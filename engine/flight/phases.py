"""Names each part of a flight."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.cues import ALTITUDES, RATE_HZ, Cues
from forewarn.engine.flight.flight import AircraftClass, Flight
from forewarn.engine.flight.transitions import ENVELOPES

# "airborne" stands in for climb, cruise, descent and approach where no altitude tells them apart.
PhaseName = Literal[
    "taxi", "take-off", "climb", "cruise", "descent", "approach", "landing", "airborne"
]
PHASES: tuple[PhaseName, ...] = get_args(PhaseName)
_TAXI, _TAKEOFF, _CLIMB, _CRUISE, _DESCENT, _APPROACH, _LANDING, _AIRBORNE = range(len(PHASES))

_LEVEL_FPM = 250.0
_SCREEN_FT = 50.0
_LONGEST_ROLL_S = 70


@dataclass(frozen=True)
class Phase:
    name: PhaseName
    start_s: float
    end_s: float


@dataclass(frozen=True)
class _Scale:
    approach_ft: float
    shortest_s: int  # a briefer climb, descent or level-off is part of what came before


_SCALES: dict[AircraftClass, _Scale] = {
    "transport": _Scale(3000, 40),
    "light": _Scale(1000, 24),
    "uav": _Scale(100, 10),
}


def find_phases(flight: Flight) -> list[Phase]:
    """Consecutive phases from the flight's start to its end."""
    scale = _SCALES[flight.aircraft_class]
    time_s = np.arange(math.floor(flight.start_s), flight.end_s, dtype=np.float64)
    altitude = _altitude(flight.believed, time_s)
    codes = np.full(len(time_s), _TAXI)
    spans = np.minimum(time_s.searchsorted(np.array(flight.airborne)), len(time_s) - 1).tolist()
    for number, (up, down) in enumerate(spans):
        end = len(codes) if flight.touchdown_s is None and number == len(spans) - 1 else down
        codes[up:end] = _vertical(altitude[up:end], scale.shortest_s)
    if flight.liftoff_s is None:
        codes[: spans[0][0]] = codes[spans[0][0]]

    for number, (up, down) in enumerate(spans):
        before_s = flight.airborne[number - 1][1] if number else flight.start_s
        after_s = flight.airborne[number + 1][0] if number + 1 < len(spans) else flight.end_s
        up_s, down_s = flight.airborne[number]
        last = number + 1 == len(spans)
        if flight.touchdown_s is not None if last else _recorded_between(flight, down_s, after_s):
            height = altitude[up:down] - altitude[down]
            _mark_approaches(codes[up:down], height, scale.approach_ft)
            flare = _run(height[::-1] < _SCREEN_FT, otherwise=8)
            codes[max(up, down - flare) : down + _roll(flight, down_s, after_s)] = _LANDING
        elif not last:
            codes[down : spans[number + 1][0]] = _AIRBORNE
        if _recorded_between(flight, before_s, up_s) if number else flight.liftoff_s is not None:
            rise = _run(altitude[up:down] - altitude[up] < _SCREEN_FT, otherwise=8)
            codes[max(0, up - _roll(flight, up_s, before_s)) : up + rise] = _TAKEOFF

    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    edges = [flight.start_s, *time_s[starts[1:]].tolist(), flight.end_s]
    return [Phase(PHASES[codes[at]], *edges[n : n + 2]) for n, at in enumerate(starts)]


def phase_at(phases: list[Phase], time_s: float) -> PhaseName | None:
    return next((p.name for p in phases if p.start_s <= time_s < p.end_s), None)


def _altitude(channels: Channels, time_s: Floats) -> Floats:
    for name in (*ALTITUDES[:-1], "vertical_speed"):  # radio height has too short a range
        if (channel := channels.get(name)) and (valid := ~np.isnan(channel.values)).any():
            values = np.interp(time_s, channel.time_s[valid], channel.values[valid])
            return values.cumsum() / 60 if name == "vertical_speed" else values
    return np.full(len(time_s), np.nan)


def _vertical(altitude: Floats, shortest_s: int) -> Indices:
    if len(altitude) < 2 or np.isnan(altitude[0]):
        return np.full(len(altitude), _AIRBORNE)
    at = np.arange(len(altitude))
    before, after = np.maximum(at - shortest_s // 2, 0), np.minimum(at + shortest_s // 2, at[-1])
    climb = 60 * (altitude[after] - altitude[before]) / (after - before)
    codes = np.select((climb > _LEVEL_FPM, climb < -_LEVEL_FPM), (_CLIMB, _DESCENT), _CRUISE)
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    lengths = np.diff(starts, append=len(codes))
    kept = np.flatnonzero(lengths >= min(shortest_s, lengths.max()))
    latest_kept = kept[np.maximum(kept.searchsorted(np.arange(len(starts)), "right") - 1, 0)]
    return np.repeat(codes[starts[latest_kept]], lengths)


def _mark_approaches(codes: Indices, height: Floats, approach_ft: float) -> None:
    """Each descent that gets near the runway's level, whether it lands or goes around."""
    low = (height < approach_ft) & ((codes == _DESCENT) | (codes == _CRUISE))
    for start, end in np.flatnonzero(np.diff(low, prepend=False, append=False)).reshape(-1, 2):
        descending = np.flatnonzero(codes[start:end] == _DESCENT)
        if descending.size and height[start:end].min() < approach_ft / 3:
            codes[start + descending[0] : end] = _APPROACH


def _run(condition: Bools, otherwise: int) -> int:
    """For how many seconds it holds from the start, up to half a minute."""
    if not condition[:1].any():
        return min(otherwise, len(condition))
    return int(np.append(condition[:30], False).argmin())


def _roll(flight: Flight, wheels_s: float, limit_s: float) -> int:
    """The seconds from lift-off back, or touch-down on, to taxi speed or the slowest point."""
    reach_s = min(abs(limit_s - wheels_s), _LONGEST_ROLL_S)
    step = 1 if limit_s > wheels_s else -1
    first = round((wheels_s if step > 0 else wheels_s - reach_s) * RATE_HZ)
    cues = Cues(flight.believed, first, first + round(reach_s * RATE_HZ) + 1)
    speed = cues.speed[:: step * RATE_HZ]
    if np.isnan(speed[0]):
        return round(min(reach_s, 20))
    slowest = np.fmax(np.nan_to_num(speed), 0.6 * ENVELOPES[flight.aircraft_class].taxi_kt)
    return int(slowest.argmin()) + (step > 0)


def _recorded_between(flight: Flight, start_s: float, end_s: float) -> bool:
    """False where two spans are parted by a gap in the air, not by a landing."""
    return any(c.between(start_s + 0.1, end_s).time_s.size for c in flight.channels.values())
