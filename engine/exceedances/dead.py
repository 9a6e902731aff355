"""Sensors that have never moved, which no rule may take for a reading."""

import math

import numpy as np

from forewarn.engine.flight.channel import Channel, Channels
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import per_engine

DEAD = "dead"  # the reason given for the masked samples
# These never hold still for a flight. A radio height may, when it is out of range.
RESTLESS = frozenset(
    (
        *("roll", "pitch", "heading", "aoa", "accel_vert", "accel_lat", "accel_long"),
        *("airspeed", "ground_speed", "mach", "altitude", "altitude_gps", "vertical_speed"),
        *per_engine("n1", "n2", "torque", "rpm", "fuel_flow", "egt"),
        *per_engine("cht", "oil_pressure", "oil_temp"),
        "fuel_quantity",
    )
)
# Left unmoved, these may be dead or may be the very event, so they are doubted but not masked.
_SETTINGS = ("flap", "gear_down")
# A constant one breaks no rule, and masking it would hide what its first fall began from.
_JUDGED_BY_FALL = per_engine("torque", "rpm", "fuel_flow", "egt")
_PARKED_DEG = 5


class DeadSensors:
    """Masks each sensor from the first lift-off until its first change."""

    def __init__(self) -> None:
        self._flew_s = math.inf
        self._waiting = {*RESTLESS, *_SETTINGS}
        self._early: dict[str, Channel] = {}  # sent before it is known whether they were in the air
        self.unmoved: dict[str, float] = {}  # with the one value of each so far

    def push(self, channels: Channels, until_s: float) -> dict[str, Channel]:
        """Needs the `airborne` channel beside the recorded ones."""
        if self._flew_s == math.inf and (state := channels.get(AIRBORNE)):
            self._flew_s = float(state.time_s[state.values == 1].min(initial=math.inf))
        believed = dict(channels)
        while self._early:
            name, early = self._early.popitem()
            believed[name] = _joined(early, channels[name]) if name in channels else early
        for name in self._waiting.intersection(believed):
            channel = believed[name]
            if (channel.time_s[-1:] >= until_s).any():
                self._early[name] = channel.between(until_s, math.inf)
                believed[name] = channel = channel.between(-math.inf, until_s)
            if not (valid := np.isfinite(channel.values)).any():
                continue
            value = self.unmoved.setdefault(name, float(channel.values[valid.argmax()]))
            moved, moved_s = valid & (channel.values != value), math.inf
            if moved.any():
                moved_s = channel.time_s[moved.argmax()]
                self._waiting.remove(name)
                del self.unmoved[name]
            if (from_s := _masked_from_s(name, value, self._flew_s)) < moved_s:
                still = (channel.time_s >= from_s) & (channel.time_s < moved_s)
                believed[name] = channel.mask(still, DEAD)
        return believed


def _joined(first: Channel, second: Channel) -> Channel:
    time_s = np.concatenate((first.time_s, second.time_s))
    return Channel(time_s, np.concatenate((first.values, second.values)), first.rate_hz)


def _masked_from_s(name: str, value: float, flew_s: float) -> float:
    # A fuel gauge rests against its stop until the tanks are part empty.
    if name in (*_SETTINGS, *_JUDGED_BY_FALL) or (name == "fuel_quantity" and value > 0):
        return math.inf
    if name in ("roll", "pitch") and abs(value) > _PARKED_DEG:
        return -math.inf
    # Level wings break no rule, and are what the stall index would have to assume anyway.
    return math.inf if name == "roll" else flew_s


def without_dead(flight: Flight) -> tuple[Channels, dict[str, float]]:
    """Its believed channels, and the one value of each that never moved."""
    sensors, channels = DeadSensors(), flight.believed
    sensors.push(flight.channels, math.inf)
    dead = {
        name: channels[name].mask(np.isfinite(channels[name].values), DEAD)
        for name in RESTLESS.intersection(sensors.unmoved)
    }
    return {**channels, **dead}, sensors.unmoved
