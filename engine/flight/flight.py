"""One flight of a recording."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.frozen import without_frozen
from forewarn.engine.flight.recording import Recording

AircraftClass = Literal["transport", "light", "uav"]


@dataclass(frozen=True, eq=False)
class Flight:
    """One lift-off to its last touch-down, with its taxi.

    Times are seconds from the file's first sample.
    """

    recording: Recording  # cut to start_s <= time < end_s
    start_s: float
    end_s: float
    airborne: tuple[tuple[float, float], ...]  # one span for each time it left the ground
    liftoff_s: float | None  # None where the recording starts in the air
    touchdown_s: float | None  # None where it ends in the air
    aircraft_class: AircraftClass
    origin: str | None = None
    destination: str | None = None

    @property
    def channels(self) -> Channels:
        return self.recording.channels

    @cached_property
    def believed(self) -> Channels:
        """The channels, with each frozen sensor masked from the moment that it froze."""
        return without_frozen(self.channels)

    @property
    def airborne_s(self) -> float:
        return round(sum(end - start for start, end in self.airborne), 3)

    @property
    def plan(self) -> str | None:
        return f"{self.origin}-{self.destination}" if self.origin and self.destination else None
