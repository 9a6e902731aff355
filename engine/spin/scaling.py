"""Between the model's size and an aircraft's, at the same Froude number."""

import math
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.reference import TRANSPORT_SPANS_FT
from forewarn.engine.spin.forecast import Excess, Forecast, Recovery
from forewarn.engine.spin.gtm.dynamics import SPAN_FT
from forewarn.engine.spin.stall_speed import MODEL_STALL_KT
from forewarn.engine.spin.trace import INPUTS, Trace

NOT_A_TRANSPORT = (
    "The spin model is a scaled transport, and for anything else its heights would be several "
    "times wrong. The command “forewarn spin train” fits a model to your own spin traces."
)


@dataclass(frozen=True)
class Scale:
    length: float = 1  # the aircraft's over the model's
    # Flap or a light load lets an aircraft fly slower than the enlarged model can. At the same true
    # airspeed, the model has as much lift and drag for its weight in air this many times as dense.
    denser: float = 1

    @classmethod
    def of(cls, wingspan_ft: float, stall_speed_kt: float = math.inf) -> "Scale":
        least, most = TRANSPORT_SPANS_FT
        if not least <= wingspan_ft <= most:
            raise ForewarnError(
                f"A wingspan of {wingspan_ft:g} ft is not a transport’s ({least} to {most} ft). "
                + NOT_A_TRANSPORT
            )
        length = wingspan_ft / SPAN_FT
        return cls(length, max(length * (MODEL_STALL_KT / stall_speed_kt) ** 2, 1))

    @property
    def time(self) -> float:
        return math.sqrt(self.length)

    def factor(self, name: str) -> float:
        """By which an input grows. Altitude stands for the density, and is not scaled."""
        factors = {
            "eas_kt": self.time / math.sqrt(self.denser),
            "tas_kt": self.time,
            "density_ratio": 1 / self.denser,
        }
        return 1 / self.time if name.endswith("_dps") else factors.get(name, 1)

    def shrink(self, trace: Trace, anchor_ft: float) -> Trace:
        """Only changes of altitude are scaled, about `anchor_ft`."""
        return replace(
            trace,
            time_s=trace.time_s / self.time,
            altitude_ft=anchor_ft + (trace.altitude_ft - anchor_ft) / self.length,
            inputs=trace.inputs / np.array([self.factor(name) for name in INPUTS]),
        )

    def enlarge(self, forecast: Forecast, anchor_ft: float, ground_ft: float) -> Forecast:
        """Stops at the ground a forecast that was made without one."""
        given = forecast.altitude_ft, forecast.lower_ft, forecast.upper_ft
        heights = [anchor_ft + (ft - anchor_ft) * self.length - ground_ft for ft in given]
        # The steps are seconds long at full size, so each impact gets a point of its own.
        impacts_s = np.array([_impact_s(forecast.time_s, height) for height in heights])
        time_s = np.union1d(forecast.time_s, impacts_s[np.isfinite(impacts_s)])
        altitude_ft, lower_ft, upper_ft = (
            ground_ft + np.where(time_s < impact_s, np.interp(time_s, forecast.time_s, height), 0)
            for height, impact_s in zip(heights, impacts_s, strict=True)
        )
        recovery = forecast.recovery
        if recovery:
            costs = recovery.height_ft, recovery.lower_ft, recovery.upper_ft
            recovery = Recovery(
                *(self.length * np.interp(time_s, forecast.time_s, ft) for ft in costs)
            )
        return Forecast(
            time_s * self.time, altitude_ft, lower_ft, upper_ft, forecast.stage, recovery, ground_ft
        )

    def enlarge_excess(self, excess: Excess) -> Excess:
        factor = self.factor(excess.name)
        return Excess(excess.name, *(factor * n for n in (excess.value, excess.low, excess.high)))


def _impact_s(time_s: Floats, height_ft: Floats) -> float:
    if not (below := np.flatnonzero(height_ft <= 0)).size:
        return math.inf
    crossing = [below[0], max(below[0] - 1, 0)]
    return float(np.interp(0, height_ft[crossing], time_s[crossing]))
