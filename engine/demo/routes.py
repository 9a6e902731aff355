"""Where each flight goes: runways and waypoints, as complex numbers north + i·east in metres.

The angle of such a number is a compass bearing. The origin is the departure airport.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Floats
from forewarn.engine.demo.airframe import NM
from forewarn.engine.flight.airports import KM_PER_DEGREE, Airport, airport

Points = NDArray[np.complex128]

# Shortest first: a small fleet flies only that one.
PLANS = (("KATL", "KMEM"), ("KMSP", "KCLE"), ("KMSP", "KCVG"))
_RUNWAY_BEARING = {"KATL": 270.0, "KMEM": 179.0, "KMSP": 301.0, "KCLE": 230.0, "KCVG": 180.0}
_HALF_RUNWAY_M = 1300.0
_AIM_M = 1000.0  # from the touch-down aiming point to the middle of the runway


@dataclass(frozen=True)
class Route:
    origin: Airport
    destination: Airport
    waypoints: tuple[complex, ...]  # from brake release to the aiming point

    @property
    def departure(self) -> complex:
        return _direction(self.waypoints[1] - self.waypoints[0])

    @property
    def arrival(self) -> complex:
        return _direction(self.waypoints[-1] - self.waypoints[-2])

    def missed_approach(self, here: complex) -> tuple[complex, ...]:
        """Straight ahead, and round a left-hand circuit to the same runway."""
        circuit = (2, 2 - 5j, -13 - 5j, -13, 0)
        return (here, *(self.waypoints[-1] + point * NM * self.arrival for point in circuit))

    def coordinates(self, track: Points) -> tuple[Floats, Floats]:
        """Latitude and longitude along a track that runs from one airport to the other."""
        degrees = track / (1000 * KM_PER_DEGREE)
        latitude = self.origin.latitude + degrees.real
        east = np.cumsum(np.diff(degrees.imag, prepend=0) / np.cos(np.radians(latitude)))
        # A plane is not a globe: spread the small miss at the far end over the distance flown.
        beyond = (track[-1] - _offset(self.origin, self.destination)).imag / (1000 * KM_PER_DEGREE)
        wanted = self.destination.longitude + beyond / math.cos(math.radians(latitude[-1]))
        flown = np.cumsum(np.abs(np.diff(track, prepend=track[0])))
        longitude = self.origin.longitude + east
        return latitude, longitude + (wanted - longitude[-1]) * flown / flown[-1]


def draw_route(plan: tuple[str, str], rng: np.random.Generator) -> Route:
    origin, destination = airport(plan[0]), airport(plan[1])
    assert origin
    assert destination
    departure, arrival = (
        cmath.rect(rng.choice((1, -1), p=(0.7, 0.3)), math.radians(_RUNWAY_BEARING[code]))
        for code in plan
    )
    field = _offset(origin, destination)
    aim = field - _AIM_M * arrival
    inbound = _direction(-field / arrival)  # where it comes from, seen along the runway
    side = math.copysign(1, inbound.imag)
    base = complex(-22, 4 * side) if inbound.real < -0.5 else complex(-14, 6 * side)
    waypoints = (
        -_HALF_RUNWAY_M * departure,
        rng.uniform(4, 7) * NM * departure,
        *(field * complex(share, rng.normal(0, 0.015)) for share in (0.2, 0.5, 0.8)),
        aim + base * NM * arrival,
        aim - 13 * NM * arrival,
        aim,
    )
    return Route(origin, destination, waypoints)


class Navigator:
    """Keeps every flight on its current leg."""

    def __init__(self, routes: Sequence[Route]) -> None:
        self._ahead = [list(route.waypoints) for route in routes]
        self._end = np.zeros(len(routes), dtype=np.complex128)
        self._course = np.ones(len(routes), dtype=np.complex128)
        self._beyond = np.zeros(len(routes))
        self._lead = np.zeros(len(routes))
        for flight, route in enumerate(routes):
            self.reroute(flight, route.waypoints)

    def reroute(self, flight: int, waypoints: Sequence[complex]) -> None:
        self._ahead[flight] = list(waypoints[1:])
        legs = np.diff(waypoints)
        self._end[flight] = waypoints[1]
        self._course[flight] = _direction(legs[0])
        self._beyond[flight] = np.abs(legs[1:]).sum()
        turn = abs(cmath.phase(legs[1] / legs[0])) if len(legs) > 1 else None
        self._lead[flight] = -math.inf if turn is None else math.tan(min(turn, 1.8) / 2)

    def guide(self, position: Points, speed: Floats) -> tuple[Points, Floats]:
        """The track to fly, and the distance to go to the aiming point."""
        from_end = (position - self._end) / self._course
        radius = speed * (speed / 4.2 + 6) + 1  # of a normal turn, with the time to roll in
        to_go = self._beyond - from_end.real
        intercept = np.minimum(np.maximum(from_end.imag / (1.2 * radius), -0.8), 0.8)
        track = self._course * (1 - 1j * intercept)
        for flight in (-from_end.real < self._lead * radius).nonzero()[0].tolist():
            self.reroute(flight, self._ahead[flight])
        return track, to_go


def _offset(origin: Airport, destination: Airport) -> complex:
    middle = math.radians(origin.latitude + destination.latitude) / 2
    east = (destination.longitude - origin.longitude) * math.cos(middle)
    return 1000 * KM_PER_DEGREE * complex(destination.latitude - origin.latitude, east)


def _direction(vector: complex) -> complex:
    return vector / abs(vector)
