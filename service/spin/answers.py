"""One question to a spin model, at the aircraft's own size, and what must be said beside it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.forecast import Forecast, NotStalledError, RefusalError
from forewarn.engine.spin.from_flight import Ground, Origin
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.outputs import HORIZONS_S
from forewarn.engine.spin.predict import predict, predict_departure
from forewarn.engine.spin.scaling import Scale
from forewarn.engine.spin.trace import Trace
from forewarn.service.spin.wording import out_of_range

HORIZON_S = float(HORIZONS_S[-1])  # at the model's size
_LEAST_FLYING_KT = 50  # NASA's slowest level trim


@dataclass(frozen=True)
class Forecaster:
    model: SpinModel
    name: str | None = None  # None for the one that Forewarn ships
    wingspan_ft: float | None = None  # None: nothing is scaled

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
        return Scale() if self.wingspan_ft is None else Scale.of(self.wingspan_ft)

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
        return (
            "The model is a scaled transport, not your aircraft: simulated spins of NASA’s GTM, "
            f"{size}."
        )

    def too_slow(self, eas_kt: float) -> str:
        """Why the curve of an aircraft that flies on its flaps drops so soon, where it does."""
        least_kt = _LEAST_FLYING_KT * self.scale.factor("eas_kt")
        if self.wingspan_ft is None or eas_kt >= least_kt:
            return ""
        return (
            f"The model has no flaps and cannot fly below {round(least_kt, -1):.0f} kt. "
            f"From {eas_kt:.0f} kt it falls sooner and further than your aircraft may."
        )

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
                self.model, small, at_s / scale.time, ground_ft=-math.inf, time_scale=scale.time
            ),
            anchor_ft,
            ground_ft,
        )

    def what_if(self, at_s: float, altitude_ft: float, eas_kt: float, ground_ft: float) -> Forecast:
        """If it departed into a spin from that height and speed."""
        small_kt = eas_kt / self.scale.factor("eas_kt")
        forecast = self._enlarged(
            lambda: predict_departure(self.model, altitude_ft, small_kt, ground_ft=-math.inf),
            altitude_ft,
            ground_ft,
        )
        return replace(forecast, time_s=at_s + forecast.time_s)

    def _enlarged(
        self, ask: Callable[[], Forecast], anchor_ft: float, ground_ft: float
    ) -> Forecast:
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


@dataclass(frozen=True)
class Answer:
    """A forecast, or why there is none."""

    forecast: Forecast | None = None
    refusal: str | None = None
    caveat: str = ""
    doubt: str = ""  # about this moment in particular
    what_if: bool = False  # of a departure that did not happen
    stalled: bool = False
    ground: Ground | None = None
    inputs: dict[str, tuple[float, Origin | None]] = field(default_factory=dict)

    def floor_ft(self, above_ground_ft: float) -> float:
        return above_ground_ft + (self.ground.altitude_ft if self.ground else 0)
