"""Names each part of a flight."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from forewarn.engine.flight.flight import Flight

PhaseName = Literal[
    "taxi", "take-off", "climb", "cruise", "descent", "approach", "landing", "airborne"
]
PHASES: tuple[PhaseName, ...] = get_args(PhaseName)


@dataclass(frozen=True)
class Phase:
    name: PhaseName
    start_s: float
    end_s: float


def find_phases(flight: Flight) -> list[Phase]:
    """Consecutive phases from the flight's start to its end."""
    time_s = np.arange(flight.start_s, flight.end_s)
    code = np.zeros(len(time_s), dtype=int)
    channel = flight.channels.get("altitude")
    for up, down in flight.airborne:
        air = (time_s >= up) & (time_s < down)
        code[air] = PHASES.index("airborne")
        if channel is not None and (valid := np.isfinite(channel.values)).any():
            before, now, after = (
                np.interp(time_s + shift, channel.time_s[valid], channel.values[valid])
                for shift in (-30, 0, 30)
            )
            code[air] = np.select([after - before > 300, after - before < -300], [2, 4], 3)[air]
            code[air & (time_s > down - 300) & (now < now[air][-1] + 3000) & (code > 2)] = 5
        code[(time_s >= up - 30) & (time_s < up + 10)] = 1
        if down == flight.touchdown_s:
            code[(time_s >= down - 8) & (time_s < down + 25)] = 6
    starts = np.flatnonzero(np.diff(code, prepend=-1))
    ends = [*time_s[starts[1:]].tolist(), flight.end_s]
    return [Phase(PHASES[code[i]], float(time_s[i]), e) for i, e in zip(starts, ends, strict=True)]


def phase_at(phases: list[Phase], time_s: float) -> PhaseName | None:
    return next((p.name for p in phases if p.start_s <= time_s < p.end_s), None)
