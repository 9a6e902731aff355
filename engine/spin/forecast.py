"""What a spin model answers: a forecast, or a refusal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError

Stage = Literal["stall", "incipient", "developed", "recovering"]
STAGES: tuple[Stage, ...] = ("stall", "incipient", "developed", "recovering")
DEFAULT_FLOOR_FT = 2000.0


@dataclass(frozen=True)
class Excess:
    """An input that left the range the model was trained on."""

    name: str
    value: float
    low: float
    high: float


class RefusalError(ForewarnError):
    """The model has nothing trustworthy to say about this moment."""

    def __init__(self, message: str, excesses: tuple[Excess, ...] = ()) -> None:
        super().__init__(message)
        self.excesses = excesses


class NotStalledError(RefusalError):
    """There is no stall or spin to forecast."""


@dataclass(frozen=True, eq=False)
class Recovery:
    """The height lost from starting a recovery to pulling out, for each of the forecast's times.

    The first element is a recovery begun now. The bounds hold 95%, and ignore the ground.
    """

    height_ft: Floats
    lower_ft: Floats
    upper_ft: Floats


@dataclass(frozen=True)
class TimeLeft:
    """Seconds from now. None: it is already too late. Infinite: later than the forecast's end."""

    expected_s: float | None
    cautious_s: float | None  # from the worse end of both intervals


@dataclass(frozen=True, eq=False)
class Forecast:
    """Altitude if the controls stay as they are, with its 95% interval. It starts at now."""

    time_s: Floats
    altitude_ft: Floats
    lower_ft: Floats
    upper_ft: Floats
    stage: Stage
    recovery: Recovery | None  # None from a model that was shown no recoveries
    ground_ft: float  # no curve goes below it

    def time_to(self, floor_ft: float) -> TimeLeft:
        """Until the aircraft itself reaches the floor."""
        floor_ft = max(floor_ft, self.ground_ft)
        return TimeLeft(
            self._time_above(self.altitude_ft - floor_ft),
            self._time_above(self.lower_ft - floor_ft),
        )

    def time_to_recover(self, floor_ft: float = DEFAULT_FLOOR_FT) -> TimeLeft | None:
        """Until the last moment to begin a recovery that ends above the floor.

        None if the model knows no recoveries, or if one is already under way.
        """
        if self.recovery is None or self.stage == "recovering":
            return None
        floor_ft = max(floor_ft, self.ground_ft)
        return TimeLeft(
            self._time_above(self.altitude_ft - self.recovery.height_ft - floor_ft),
            self._time_above(self.lower_ft - self.recovery.upper_ft - floor_ft),
        )

    def _time_above(self, margin_ft: Floats) -> float | None:
        below = np.flatnonzero(margin_ft <= 0)
        if not len(below):
            return np.inf
        if below[0] == 0:
            return None
        crossing = [below[0], below[0] - 1]
        return float(np.interp(0, margin_ft[crossing], self.time_s[crossing]) - self.time_s[0])
