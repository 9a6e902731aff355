"""The faults that are planted in real flights, and how."""

from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.variables import ENGINE_VARIABLES, MAX_ENGINES

DURATION_S = 60


@dataclass(frozen=True)
class Change:
    variable: str  # or the stem of one engine's variable
    add: float = 0
    scale: float = 1


@dataclass(frozen=True)
class Fault:
    name: str
    description: str
    changes: tuple[Change, ...]
    ramp_s: float = 0  # to its full size; 0 is a step
    period_s: float | None = None  # if it oscillates

    def changes_in(self, channels: Channels, engine: int) -> dict[str, Change]:
        """By variable. A flight can take the fault if it records any of them."""
        named = {
            f"{c.variable}_{engine}" if c.variable in ENGINE_VARIABLES else c.variable: c
            for c in self.changes
        }
        return {name: change for name, change in named.items() if name in channels}

    def engines_in(self, channels: Channels) -> list[int]:
        return [n for n in range(1, MAX_ENGINES + 1) if self.changes_in(channels, n)]

    def plant(self, channels: Channels, start_s: float, engine: int) -> dict[str, Channel]:
        """The channels that it changes, sample by sample at their own rates."""
        planted = {}
        for name, change in self.changes_in(channels, engine).items():
            channel = channels[name]
            elapsed_s = channel.time_s - start_s
            size = ((elapsed_s >= 0) & (elapsed_s < DURATION_S)).astype(np.float64)
            if self.ramp_s:
                size *= np.minimum(elapsed_s / self.ramp_s, 1)
            if self.period_s:
                size *= np.sin(2 * np.pi * elapsed_s / self.period_s)
            values = channel.values * (1 + size * (change.scale - 1)) + size * change.add
            planted[name] = replace(channel, values=values)
        return planted


STANDARD_FAULTS = (
    Fault("Airspeed error", "airspeed −40 kt", (Change("airspeed", -40),)),
    Fault(
        "Speed decay",
        "over 60 s: airspeed and ground speed −60 kt, pitch +8°",
        (Change("airspeed", -60), Change("ground_speed", -60), Change("pitch", 8)),
        ramp_s=60,
    ),
    Fault("Fan speed split", "one engine's N1 −12 points", (Change("n1", -12),)),
    Fault("EGT drift", "over 60 s: one engine's EGT +120 °C", (Change("egt", 120),), ramp_s=60),
    Fault("Pitch error", "pitch +6°", (Change("pitch", 6),)),
    Fault(
        "Engine rollback",
        "over 15 s: one engine's N1 to 50%, N2 to 75%, fuel flow to 30%, EGT to 80%",
        (
            Change("n1", scale=0.5),
            Change("n2", scale=0.75),
            Change("fuel_flow", scale=0.3),
            Change("egt", scale=0.8),
        ),
        ramp_s=15,
    ),
    Fault(
        "Spiral",
        "over 60 s: roll +50°, vertical speed −4,000 ft/min, pitch −8°, load +0.4 g",
        (
            Change("roll", 50),
            Change("vertical_speed", -4000),
            Change("pitch", -8),
            Change("accel_vert", 0.4),
        ),
        ramp_s=60,
    ),
    Fault("Airspeed over-read", "airspeed +30 kt", (Change("airspeed", 30),)),
    Fault("Roll error", "roll −15°", (Change("roll", -15),)),
    Fault(
        "Oil pressure loss",
        "over 20 s: one engine's oil pressure to 50%",
        (Change("oil_pressure", scale=0.5),),
        ramp_s=20,
    ),
)

# The default method's design and settings were chosen without looking at these.
UNSEEN_FAULTS = (
    Fault("Fuel leak", "one engine's fuel flow +50%", (Change("fuel_flow", scale=1.5),)),
    Fault("Core speed drop", "one engine's N2 −10 points", (Change("n2", -10),)),
    Fault(
        "Oil overheat",
        "over 60 s: one engine's oil +45 °C",
        (Change("oil_temp", 45),),
        ramp_s=60,
    ),
    Fault("Climb rate error", "vertical speed +1,500 ft/min", (Change("vertical_speed", 1500),)),
    Fault("Altimeter error", "altitude −500 ft", (Change("altitude", -500),)),
    Fault("Vane error", "angle of attack +6°", (Change("aoa", 6),)),
    Fault("Sideslip", "over 10 s: lateral load +0.2 g", (Change("accel_lat", 0.2),), ramp_s=10),
    Fault("Pitch oscillation", "pitch ±7°, every 30 s", (Change("pitch", 7),), period_s=30),
)

FAULTS = STANDARD_FAULTS + UNSEEN_FAULTS
