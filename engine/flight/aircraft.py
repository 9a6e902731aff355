"""Which class of aircraft made a recording."""

import numpy as np

from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.recording import Recording


def classify(recording: Recording) -> AircraftClass:
    channels = recording.channels
    if "n1_2" in channels or "epr_2" in channels:
        return "transport"
    speed = _top(channels, "airspeed") or _top(channels, "ground_speed")
    if speed > 230:
        return "transport"
    return "uav" if "ALFA" in recording.format else "light"


def _top(channels: Channels, name: str) -> float:
    values = channels[name].values if name in channels else np.empty(0)
    values = values[np.isfinite(values)]
    return float(np.quantile(values, 0.95)) if values.size else 0.0
