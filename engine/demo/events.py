"""The three things that go wrong. Each takes one flight from its crew, and hands it back."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from forewarn.engine.demo.airframe import FT, KT, NM, STALL_AOA, G
from forewarn.engine.demo.conditions import Conditions
from forewarn.engine.demo.pilot import Intent, Pilot, State, reference_speed

EventKind = Literal["speed_decay", "spiral", "engine_rollback"]
SICK_ENGINE = 3


@dataclass(frozen=True)
class DemoEvent:
    kind: EventKind
    onset_s: float
    stall_warning_s: float | None = None


class Script:
    kind: EventKind

    def __init__(self, flight: int, conditions: Conditions) -> None:
        self.flight = flight
        self.onset: int | None = None
        self._conditions = conditions
        self._over = False

    def overrule(self, second: int, state: State, intent: Intent, pilot: Pilot) -> None:
        if self.onset is None and self._due(state):
            self.onset = second
        if self.onset is not None and not self._over:
            self._over = self._play(second - self.onset, state, intent, pilot)

    def _due(self, state: State) -> bool:
        return bool(state.to_go[self.flight] < 0.48 * self._conditions.distance[self.flight])

    def _play(self, elapsed: int, state: State, intent: Intent, pilot: Pilot) -> bool:
        """True once the crew has the aircraft back."""
        raise NotImplementedError


class SpeedDecay(Script):
    """Too little thrust on the glide slope, which the autopilot holds until the wing stalls."""

    kind = "speed_decay"
    _stalled_at: int | None = None

    def _due(self, state: State) -> bool:
        return bool(state.to_go[self.flight] < 6.6 * NM)

    def _play(self, elapsed: int, state: State, intent: Intent, pilot: Pilot) -> bool:
        i = self.flight
        if self._stalled_at is None and state.aoa[i] > STALL_AOA:
            self._stalled_at = elapsed
        if self._stalled_at is None or elapsed < self._stalled_at + 3:
            slowing = (0.2 + 0.002 * elapsed) * KT / G
            intent.push[i] = state.climb[i] / state.speed[i] - slowing
            intent.most_aoa[i] = STALL_AOA + 4
            if self._stalled_at is not None:
                intent.roll[i] = -60  # a wing drops
            return False
        intent.push[i], intent.roll[i], intent.load[i] = 1, 0, 1.25
        if state.climb[i] < 2:
            return False
        intent.load[i] = 1
        if state.speed[i] < reference_speed(state.mass)[i] + 12 * KT:
            return False
        route = self._conditions.routes[i]
        pilot.navigator.reroute(i, route.missed_approach(state.position[i]))
        pilot.cleared_altitude[i] = (route.destination.elevation_ft + 3000) * FT
        return True


class Spiral(Script):
    """A roll too slow to feel, in cruise. The nose falls and the speed builds."""

    kind = "spiral"

    def _play(self, elapsed: int, state: State, intent: Intent, pilot: Pilot) -> bool:
        i = self.flight
        if elapsed < 61:
            intent.roll[i] = min(1.2 * elapsed, 60)
            intent.load[i] = 1 + 0.45 * (state.roll[i] / 60) ** 2
            intent.push[i] = 0
            return False
        intent.roll[i], intent.push[i] = 0, -1
        intent.load[i] = min(1.7, 1.1 - state.climb[i] / 30)
        return bool(state.climb[i] > 0)


class EngineRollback(Script):
    """One engine runs down in cruise with its lever untouched, and recovers minutes later."""

    kind = "engine_rollback"

    def _play(self, elapsed: int, state: State, intent: Intent, pilot: Pilot) -> bool:
        share = np.interp(elapsed, (0, 20, 240, 270), (1, 0.5, 0.45, 1))
        intent.sick_engine[self.flight] = share
        return elapsed >= 270


SCRIPTS = (SpeedDecay, Spiral, EngineRollback)
