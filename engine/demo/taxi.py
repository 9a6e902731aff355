"""Adds the taxi before and after a flight."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.demo.airframe import IDLE_N1, G
from forewarn.engine.demo.conditions import lag
from forewarn.engine.demo.dynamics import TAXI_SPEED, Trace


def with_taxi(trace: Trace, rng: np.random.Generator) -> tuple[Trace, int]:
    """The longer trace, and the seconds that were put before it."""
    out_s, in_s = int(rng.integers(240, 420)), int(rng.integers(150, 260))
    # Down the parallel taxiway, a wait at the holding point, and two turns on to the runway.
    before = _taxi(
        {name: values[0] for name, values in trace.items()},
        speed=np.interp(
            np.arange(-out_s, 0),
            (-out_s + 20, -out_s + 45, -95, -75, -45, -35, -12, -3),
            TAXI_SPEED * np.array((0, 1, 1, 0, 0, 0.6, 0.6, 0)),
        ),
        turn=np.interp(np.arange(-out_s, 0), (-110, -90, -28, -10), (180, 90, 90, 0)),
    )
    before["position"] += trace["position"][0] - before["position"][-1]
    after = _taxi(
        {name: values[-1] for name, values in trace.items()},
        speed=np.interp(np.arange(in_s), (in_s - 45, in_s - 20), (TAXI_SPEED, 0)),
        turn=np.interp(np.arange(in_s), (3, 22, 40, 58), (0, 90, 90, 180)),
    )
    after["flap"] = np.maximum(after["flap"] - 0.9 * np.arange(in_s), 0)
    whole = {name: np.concatenate((before[name], trace[name], after[name])) for name in trace}
    return whole, out_s


def _taxi(runway: Trace, speed: Floats, turn: Floats) -> Trace:
    taxi = {name: np.full(len(speed), value) for name, value in runway.items()}
    wind = runway["velocity"] - runway["speed"] * runway["heading"]
    taxi["heading"] = runway["heading"] * np.exp(1j * np.radians(turn))
    taxi["velocity"] = speed * taxi["heading"]
    taxi["position"] = runway["position"] + taxi["velocity"].cumsum()
    taxi["speed"] = np.maximum(((taxi["velocity"] - wind) / taxi["heading"]).real, 0.5)
    taxi["gusty_speed"] = taxi["speed"]
    taxi["along"] = np.gradient(speed) / G
    taxi["lever"] = IDLE_N1 + 400 * np.maximum(taxi["along"], 0)
    taxi["n1"] = lag(taxi["lever"], 2.5)
    return taxi
