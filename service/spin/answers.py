"""One question to a spin model, at the aircraft's own size, and what must be said beside it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.forecast import Forecast, NotStalledError, RefusalError
from forewarn.engine.spin.from_flight import Ground, Origin
from forewarn.engine.spin.gtm.air import eas_per_tas
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.outputs import HORIZONS_S
from forewarn.engine.spin.predict import predict, predict_departure
from forewarn.engine.spin.scaling import Scale
from forewarn.engine.spin.stall_speed import stall_speed_in
from forewarn.engine.spin.trace import Trace
from forewarn.service.spin.wording import out_of_range, premise

HORIZON_S = float(HORIZONS_S[-1])  # at the model's size


@dataclass(frozen=True)
class Forecaster:
    model: SpinModel
    name: str | None = None  # None for the one that Forewarn ships
    wingspan_ft: float | None = None  # None: nothing is scaled
    stall_speed_kt: float = math.inf  # the aircraft's, which counts if the enlarged model's is more

    def __post_init__(self) -> None:
        if self.wingspan_ft is None:
            return
        if not self.model.card.simulated:
            raise ForewarnError(
                f"The model “{self.name}” was fitted to your own traces, at their own size, so it "
                "takes no wingspan."
            )
        Scale.of(self.wingspan_ft)  # refuses what is not a transport's

    @property
    def scale(self) -> Scale:
        return (
            Scale() if self.wingspan_ft is None else Scale.of(self.wingspan_ft, self.stall_speed_kt)
        )

    @property
    def caveat(self) -> str:
        """Stands beside every figure."""
        if not self.model.card.simulated:
            return (
                f"From “{self.name}”, a model fitted to {self.model.card.spins:,} of your own "
                "traces. It holds only for the aircraft that flew them."
            )
        size = (
            "unscaled (6.8 ft span)"
            if self.wingspan_ft is None
            else f"enlarged to a span of {self.wingspan_ft:g} ft"
        )
        matched = (
            f", and given the lift to fly at {self.stall_speed_kt:.0f} kt, as yours did"
            if self.scale.denser > 1
            else ""
        )
        return (
            "The model is a scaled transport, not your aircraft: simulated spins of NASA’s GTM, "
            f"{size}{matched}."
        )

    def matched_to(self, trace: Trace, at_s: float) -> "Forecaster":
        """With the stall speed that a full-size trace has shown by then."""
        if self.wingspan_ft is None:
            return self
        return replace(self, stall_speed_kt=stall_speed_in(trace, at_s, self.scale.time))

    def forecast(self, trace: Trace, at_s: float, ground_ft: float = 0) -> Forecast:
        """From the samples up to that time. Raises `RefusalError`."""
        scale = self.scale
        seen_ft = trace.altitude_ft[(trace.time_s <= at_s) & np.isfinite(trace.altitude_ft)]
        anchor_ft = float(seen_ft[-1]) if seen_ft.size else ground_ft
        if seen_ft.size and anchor_ft <= ground_ft:
            raise RefusalError(
                f"At {anchor_ft:,.0f} ft it is not above the ground, at {ground_ft:,.0f} ft."
            )
        small = scale.shrink(trace, anchor_ft)
        return self._enlarged(
            lambda: predict(
                self.model,
                small,
                at_s / scale.time,
                ground_ft=-math.inf,
                time_scale=scale.time,
                denser=scale.denser,
            ),
            anchor_ft,
            ground_ft,
        )

    def what_if(self, at_s: float, altitude_ft: float, eas_kt: float, ground_ft: float) -> Forecast:
        """If it departed into a spin from that height and speed."""
        small_kt = eas_kt / self.scale.factor("eas_kt")
        forecast = self._enlarged(
            lambda: predict_departure(
                self.model, altitude_ft, small_kt, ground_ft=-math.inf, denser=self.scale.denser
            ),
            altitude_ft,
            ground_ft,
        )
        return replace(forecast, time_s=at_s + forecast.time_s)

    def _enlarged(
        self, ask: Callable[[], Forecast], anchor_ft: float, ground_ft: float
    ) -> Forecast:
        self._check_slowness(anchor_ft)
        try:
            return self.scale.enlarge(ask(), anchor_ft, ground_ft)
        except NotStalledError:
            raise
        except RefusalError as error:
            if excesses := tuple(map(self.scale.enlarge_excess, error.excesses)):
                unscaled = self.model.card.simulated and self.wingspan_ft is None
                fast = any(one.name == "eas_kt" and one.value > one.high for one in excesses)
                hint = (
                    " If a full-size transport flew it, give its wingspan."
                    if unscaled and fast
                    else ""
                )
                raise RefusalError(out_of_range(excesses) + hint, excesses) from error
            raise

    def _check_slowness(self, altitude_ft: float) -> None:
        denser, densest = self.scale.denser, self.model.card.densest
        density = denser * float(eas_per_tas(np.array([altitude_ft]))[0]) ** 2
        if denser > 1 and density > densest:
            least_kt = self.stall_speed_kt * math.sqrt(density / densest)
            raise RefusalError(
                f"The aircraft flies at {self.stall_speed_kt:.0f} kt here. The model has no flaps, "
                f"and at a span of {self.wingspan_ft:g} ft it cannot stand for one that flies "
                f"slower than {least_kt:.0f} kt."
            )


@dataclass(frozen=True)
class Answer:
    """A forecast, or why there is none."""

    forecast: Forecast | None = None
    refusal: str | None = None
    caveat: str = ""
    what_if: bool = False  # of a departure that did not happen
    stalled: bool = False
    ground: Ground | None = None
    inputs: dict[str, tuple[float, Origin | None]] = field(default_factory=dict)

    @property
    def premise(self) -> str:
        if self.what_if:
            state = "" if self.stalled else "The aircraft is not stalled here. "
            return f"{state}This is if it departed into a spin from this height and speed."
        return premise(self.forecast) if self.forecast else ""

    def floor_ft(self, above_ground_ft: float) -> float:
        return above_ground_ft + (self.ground.altitude_ft if self.ground else 0)
