"""Between the model's size and an aircraft's, at the same Froude number."""

import math
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.reference import TRANSPORT_SPANS_FT
from forewarn.engine.spin.forecast import Excess, Forecast, Recovery
from forewarn.engine.spin.trace import INPUTS, Trace

MODEL_SPAN_FT = 6.8488
NOT_A_TRANSPORT = (
    "The spin model is a scaled transport, and for anything else its heights would be several "
    "times wrong. `forewarn spin train` fits a model to your own spin traces."
)


@dataclass(frozen=True)
class Scale:
    length: float = 1  # the aircraft's over the model's

    @classmethod
    def of(cls, wingspan_ft: float) -> "Scale":
        least, most = TRANSPORT_SPANS_FT
        if not least <= wingspan_ft <= most:
            raise ForewarnError(
                f"A wingspan of {wingspan_ft:g} ft is not a transport’s ({least} to {most} ft). "
                + NOT_A_TRANSPORT
            )
        return cls(wingspan_ft / MODEL_SPAN_FT)

    @property
    def time(self) -> float:
        return math.sqrt(self.length)

    def factor(self, name: str) -> float:
        """By which an input grows, from the unit in its name. Altitude stands for the density."""
        return {"kt": self.time, "dps": 1 / self.time}.get(name.rpartition("_")[2], 1)

    def shrink(self, trace: Trace, anchor_ft: float) -> Trace:
        """Only changes of altitude are scaled, about `anchor_ft`."""
        return Trace(
            trace.source,
            trace.time_s / self.time,
            anchor_ft + (trace.altitude_ft - anchor_ft) / self.length,
            trace.inputs / np.array([self.factor(name) for name in INPUTS]),
        )

    def enlarge(self, forecast: Forecast, anchor_ft: float, ground_ft: float) -> Forecast:
        """For a forecast that has not been stopped at any ground yet."""

        def altitude(model_ft: Floats) -> Floats:
            scaled = anchor_ft + (model_ft - anchor_ft) * self.length
            # What has met the ground does not climb away again.
            return np.where(np.logical_or.accumulate(scaled <= ground_ft), ground_ft, scaled)

        cost = forecast.recovery
        return replace(
            forecast,
            time_s=forecast.time_s * self.time,
            altitude_ft=altitude(forecast.altitude_ft),
            lower_ft=altitude(forecast.lower_ft),
            upper_ft=altitude(forecast.upper_ft),
            recovery=cost
            and Recovery(
                *(self.length * ft for ft in (cost.height_ft, cost.lower_ft, cost.upper_ft))
            ),
            ground_ft=ground_ft,
        )

    def enlarge_excess(self, excess: Excess) -> Excess:
        factor = self.factor(excess.name)
        return Excess(excess.name, *(factor * n for n in (excess.value, excess.low, excess.high)))
