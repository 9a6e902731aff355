"""How slowly an aircraft's wing can carry its weight, by what it has been seen to do."""

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.spin.gtm.air import KT_PER_FPS
from forewarn.engine.spin.gtm.dynamics import GRAVITY
from forewarn.engine.spin.trace import ALPHA, EAS, GAMMA, TAS, Trace

# The angle at which the GTM's lift curve bends, and the speed at which it trims level there.
MODEL_STALL_DEG, MODEL_STALL_KT = 12.0, 55.0
_SEEN_S = 10
# A trace has no accelerometer, and a noisy flight path can flatter a wing by this much.
_CLEARLY_SLOWER = 0.9
_BENDING_S = 0.5  # at the model's size


def slowest_flown(time_s: Floats, eas_kt: Floats, load_g: Floats, until_s: float) -> float:
    """The least speed for 1 g that the last seconds bear out, since lift goes with speed squared.

    The true stall speed is no higher. It is infinite if they show nothing.
    """
    recent = slice(*time_s.searchsorted([until_s - _SEEN_S, until_s], "right"))
    speeds = eas_kt[recent] / np.sqrt(np.maximum(load_g[recent], 0.01))
    return float(np.fmin.reduce(speeds, initial=np.inf))


def stall_speed_in(trace: Trace, at_s: float, time_scale: float) -> float:
    """From the bend of the path before the first stall. Infinite unless clearly below the GTM's."""
    seen = (trace.time_s <= at_s) & np.isfinite(trace.inputs).all(axis=1)
    time_s, inputs = trace.time_s[seen], trace.inputs[seen]
    flying = ~np.logical_or.accumulate(inputs[:, ALPHA] >= MODEL_STALL_DEG)
    time_s, inputs, span_s = time_s[flying], inputs[flying], _BENDING_S * time_scale
    if not len(time_s):
        return np.inf

    def before(column: int, by_s: float) -> Floats:
        return np.interp(time_s - by_s, time_s, inputs[:, column], left=np.nan)

    bending = np.radians(inputs[:, GAMMA] - before(GAMMA, span_s)) / span_s
    load_g = np.cos(np.radians(before(GAMMA, span_s / 2)))
    load_g += before(TAS, span_s / 2) / KT_PER_FPS * bending / GRAVITY
    speed_kt = slowest_flown(time_s, before(EAS, span_s / 2), load_g, time_s[-1])
    return speed_kt if speed_kt < _CLEARLY_SLOWER * MODEL_STALL_KT * time_scale else np.inf
