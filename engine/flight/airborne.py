"""Whether the aircraft is in the air, from what has been recorded so far."""

import math

import numpy as np

from forewarn.engine.flight import transitions
from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.cues import RATE_HZ, VARIABLES, Cues
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.frozen import FrozenSensors
from forewarn.engine.flight.tails import Tails
from forewarn.engine.flight.transitions import ENVELOPES, MEMORY_S, Departure

_MEMORY = MEMORY_S * RATE_HZ
_SKIMMED = 1500 * RATE_HZ
_EXAMINED = 200 * RATE_HZ


class AirborneTracker:
    """Gives 1 or 0 twice a second, each from the samples at or before its own time."""

    def __init__(self, aircraft_class: AircraftClass) -> None:
        self._envelope = ENVELOPES[aircraft_class]
        self._frozen = FrozenSensors()
        self._tails = Tails(VARIABLES)
        self._kept = self._tails.channels
        self._next_tick: int | None = None
        self._latest_s = -math.inf
        self._airborne = False
        self._departure = Departure()

    def push(self, channels: Channels, until_s: float) -> Channel:
        """The states before `until_s`; infinity ends the stream."""
        return self.push_believed(self._frozen.push(channels, until_s), until_s)

    def push_believed(self, channels: Channels, until_s: float) -> Channel:
        """In place of `push`, for a caller that has already masked the frozen sensors."""
        ends = [time_s[-1] for channel in channels.values() if len(time_s := channel.time_s)]
        self._latest_s = max([self._latest_s, *ends])
        judged_s = -math.inf if self._next_tick is None else self._next_tick / RATE_HZ
        self._tails.append(channels, judged_s - MEMORY_S)
        if self._next_tick is None:
            if (first_s := self._tails.earliest_s) >= until_s:
                return Channel(np.empty(0), np.empty(0), RATE_HZ)
            self._next_tick = math.ceil(first_s * RATE_HZ)
        first = tick = self._next_tick
        if until_s == math.inf:
            end = max(first, math.floor(self._latest_s * RATE_HZ) + 1)
        else:
            end = max(first, math.ceil(until_s * RATE_HZ))
        states = np.empty(end - first)
        while tick < end:
            state, reached = self._airborne, self._advance(tick, end)
            states[tick - first : reached - first] = state
            states[reached - first - 1] = self._airborne
            tick = reached
        self._next_tick = end
        return Channel(np.arange(first, end) / RATE_HZ, states, RATE_HZ)

    def _advance(self, tick: int, end: int) -> int:
        """Judges some ticks, stopping after one that changes the state. Gives the next one."""
        may_change = transitions.may_touch_down if self._airborne else transitions.may_lift_off
        skimmed = may_change(Cues(self._kept, tick, min(tick + _SKIMMED, end)), self._envelope)
        if not skimmed.any():
            return tick + len(skimmed)
        skipped = int(skimmed.argmax())
        tick, candidates = tick + skipped, skimmed[skipped : skipped + _EXAMINED]
        cues = Cues(self._kept, tick - _MEMORY, tick + len(candidates))
        if self._airborne:
            changes = transitions.touches_down(cues, self._envelope, self._departure)
        else:
            changes = transitions.lifts_off(cues, self._envelope)
        changes = changes[_MEMORY:] & candidates
        if not changes.any():
            return tick + len(candidates)
        tick += int(changes.argmax())
        self._airborne = not self._airborne
        if self._airborne:
            run = Cues(self._kept, tick - _MEMORY, tick + 1)
            self._departure = self._departure.updated(run, self._envelope)
        return tick + 1


def airborne_state(channels: Channels, aircraft_class: AircraftClass) -> Channel:
    """Of a whole recording."""
    return AirborneTracker(aircraft_class).push(channels, math.inf)
