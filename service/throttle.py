"""Limits on how often something may be tried. They are counted in this process's memory."""

import math
import time
from functools import cached_property
from typing import TYPE_CHECKING

from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from limits.strategies import RateLimiter


class TooOftenError(ForewarnError):
    def __init__(self, what: str, wait_s: int) -> None:
        wait = f"{wait_s} s" if wait_s < 120 else f"{math.ceil(wait_s / 60)} minutes"
        super().__init__(f"Too many {what}. Try again in {wait}.")
        self.wait_s = wait_s


class Throttle:
    def __init__(self, most: int, within_s: int, what: str) -> None:
        self._rate, self._what = (most, within_s), what

    def count(self, *key: str) -> None:
        """Counts one more, or refuses it."""
        self._admit(key, counted=True)

    def check(self, *key: str) -> None:
        self._admit(key, counted=False)

    def forget(self, *key: str) -> None:
        from limits import RateLimitItemPerSecond

        self._limiter.clear(RateLimitItemPerSecond(*self._rate), *key)

    def _admit(self, key: tuple[str, ...], *, counted: bool) -> None:
        from limits import RateLimitItemPerSecond

        limit = RateLimitItemPerSecond(*self._rate)
        if not (self._limiter.hit if counted else self._limiter.test)(limit, *key):
            free_at = self._limiter.get_window_stats(limit, *key).reset_time
            raise TooOftenError(self._what, max(1, math.ceil(free_at - time.time())))

    @cached_property
    def _limiter(self) -> "RateLimiter":
        from limits.storage import MemoryStorage
        from limits.strategies import MovingWindowRateLimiter

        return MovingWindowRateLimiter(MemoryStorage())
