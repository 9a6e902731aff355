"""The clocks that a flight's time can be read on. Charts always run on elapsed seconds."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from forewarn.dashboard.wording import clock

_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600)
_COUNTING_STEPS_S = tuple(digit * 10.0**power for power in range(-1, 5) for digit in (1, 2, 5))
MOST_TICKS = 9
_DAY_S = 86400


@dataclass(frozen=True)
class Clock:
    name: str
    style: Literal["span", "count", "time_of_day"] = "span"
    offset_s: float = 0  # its reading at the file's first sample

    @property
    def title(self) -> str:
        return f"{self.name} ({'s' if self.style == 'count' else 'h:mm:ss'})"

    def read(self, time_s: float, decimals: int = 0) -> str:
        reading = round(time_s + self.offset_s, decimals)
        if self.style == "count":
            return f"{reading:.{decimals}f}"
        return clock(reading % _DAY_S if self.style == "time_of_day" else reading, decimals)

    def ticks(self, start_s: float, end_s: float, most: int = MOST_TICKS) -> dict[float, str]:
        """At round readings."""
        steps = _COUNTING_STEPS_S if self.style == "count" else _STEPS_S
        step = next((s for s in steps if (end_s - start_s) / s <= most), steps[-1])
        first, last = ((edge + self.offset_s) / step for edge in (start_s, end_s))
        times = (n * step - self.offset_s for n in range(math.ceil(first), math.floor(last) + 1))
        return {time_s: self.read(time_s, 1 if step < 1 else 0) for time_s in times}


ELAPSED = Clock("Elapsed")


def clocks_of(started: datetime | None, recorder_start_s: float | None) -> dict[str, Clock]:
    """Only those that the file gives. A time of day is called UTC only if its zone is known."""
    clocks = {"elapsed": ELAPSED}
    if recorder_start_s is not None:
        clocks["recorder"] = Clock("Recorder", "count", recorder_start_s)
    if started:
        when = started.astimezone(UTC) if started.tzinfo else started
        since_midnight = when - when.replace(hour=0, minute=0, second=0, microsecond=0)
        key, name = ("utc", "UTC") if started.tzinfo else ("clock", "File’s clock")
        clocks[key] = Clock(name, "time_of_day", since_midnight.total_seconds())
    return clocks
