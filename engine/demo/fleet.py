"""The demo fleet: seeded, simulated flights, three of which go wrong."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from forewarn.engine.demo.conditions import draw_conditions
from forewarn.engine.demo.dynamics import fly
from forewarn.engine.demo.events import SCRIPTS, DemoEvent, Script
from forewarn.engine.demo.recorder import record
from forewarn.engine.demo.routes import PLANS, draw_route
from forewarn.engine.demo.taxi import with_taxi
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.recording import Note, Recording

TYPE = "Simulated four-engine jet"
FULL_SIZE = 36
_AIRCRAFT = tuple(f"Simulated {letter}" for letter in "ABCDE")
_FIRST_DAY = datetime(2025, 1, 6, tzinfo=UTC)
_DAYS = 174
_NOTE = Note("assumed", "Every value is simulated: no aircraft flew this flight.")


@dataclass(frozen=True, eq=False)
class DemoFlight:
    recording: Recording
    event: DemoEvent | None


def simulate_fleet(seed: int = 0, size: int = FULL_SIZE) -> list[DemoFlight]:
    """Flights in date order. A fleet of under 12 flies only the shortest plan."""
    if size < len(SCRIPTS):
        raise ValueError(f"A fleet needs {len(SCRIPTS)} flights or more, one for each event.")
    rng = np.random.default_rng(seed)
    plans = PLANS if size >= 12 else PLANS[:1]
    routes = [draw_route(plans[n % len(plans)], rng) for n in range(size)]
    conditions = draw_conditions(routes, rng)
    # Spread over the later months and, in a full fleet, over the three plans.
    stride = 3 * (size // 18) + 1
    scripts = {
        (flight := size - 1 - n * stride): script(flight, conditions)
        for n, script in enumerate(SCRIPTS)
    }
    fleet = []
    for n, flown in enumerate(fly(conditions, list(scripts.values()))):
        trace, taxi_s = with_taxi(flown, rng)
        route, aircraft, day = routes[n], _AIRCRAFT[n % len(_AIRCRAFT)], n * _DAYS // size
        warmth = rng.normal(-8 * math.cos(2 * math.pi * day / 365), 3)
        channels = record(trace, route, conditions.v2[n], aircraft, warmth, rng)
        recording = Recording(
            source=f"simulated-{n + 1:02}-{route.origin.code}-{route.destination.code}",
            format="Simulated",
            channels=channels,
            notes=(_NOTE,),
            aircraft=aircraft,
            type=TYPE,
            started=_FIRST_DAY + timedelta(days=day, minutes=int(rng.integers(12 * 60, 22 * 60))),
            simulated=True,
        )
        event = _event(scripts[n], taxi_s, channels) if n in scripts else None
        fleet.append(DemoFlight(recording, event))
    return fleet


def _event(script: Script, taxi_s: int, channels: Channels) -> DemoEvent:
    assert script.onset is not None
    warning = channels["stall_warning"]
    warned_s = warning.time_s[warning.values == 1]
    return DemoEvent(
        script.kind, float(script.onset + taxi_s), float(warned_s[0]) if warned_s.size else None
    )
