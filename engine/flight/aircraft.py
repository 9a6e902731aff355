"""Which class of aircraft made a recording."""

import numpy as np

from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.recording import Recording
from forewarn.engine.flight.type_names import class_named

_LIGHT_LIMIT_LB = 12_500


def classify(recording: Recording) -> AircraftClass:
    """By its engines, name or weight, known before it moves; failing that, by how it flies."""
    channels = recording.channels
    if "manifold_pressure_1" in channels or "cht_1" in channels:
        return "light"
    turbines = channels.keys() & {"n1_2", "n2_2", "epr_2", "torque_2"}
    if turbines or class_named(recording.type) or _top(channels, "weight") > _LIGHT_LIMIT_LB:
        return "transport"
    airspeed, ground_speed = _top(channels, "airspeed"), _top(channels, "ground_speed")
    if airspeed > 230 or (not airspeed and ground_speed > 280):
        return "transport"
    # Only something very small turns or climbs without ever passing a trainer's approach speed.
    manoeuvres = _top(channels, "roll") > 10 or _top(channels, "vertical_speed") > 300
    return "uav" if 12 < max(airspeed, ground_speed) < 60 and manoeuvres else "light"


def _top(channels: Channels, name: str) -> float:
    """The size that a channel reaches for ten seconds or more, so that spikes do not count."""
    if name not in channels:
        return 0.0
    channel = channels[name]
    values = np.abs(channel.values[:: max(1, round(channel.rate_hz))])
    values = np.sort(values[~np.isnan(values)])
    return float(values[-1 - min(10, len(values) // 8)]) if values.size else 0.0
