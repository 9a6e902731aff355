"""Signs of a fault in one channel, and how they are gathered into findings."""

import math
from dataclasses import dataclass, field
from typing import Literal

from forewarn.engine.faults.attributes import is_prompt, is_unwitnessed
from forewarn.engine.findings import Finding, Severity
from forewarn.engine.flight.variables import describe, quantity

# An offset is a jump that came back. Where a fault leaves several signs, the first here names it.
Sign = Literal["cut", "stuck", "noise", "drift", "offset", "impulse", "jump"]
SIGNS: tuple[Sign, ...] = ("cut", "stuck", "noise", "drift", "offset", "impulse", "jump")

WAIT_S = 10.0  # for the rest of the aircraft to show whether a change was real
RETURN_S = 120.0  # for a jump to come back
_GAPS_S: dict[Sign, float] = {"drift": 30.0}
_GAP_S = 10.0
# Crews and autopilots fly by these.
_FLOWN_BY = ("airspeed", "aoa", "altitude", "pitch", "roll")


@dataclass(eq=False)
class Mark:
    variable: str
    sign: Sign
    start_s: float
    end_s: float  # moves on while a value is held
    raised_s: float
    size: float  # for a held value, that value where it is known
    leap: float = 0.0  # where it rests on one step alone, that step
    waited_s: float = 0.0
    at_stop: bool = False  # it moved out of its usual range, and then held still

    @property
    def may_be_real(self) -> bool:
        possible = self.sign == "drift" or (self.sign == "cut" and is_prompt(self.variable))
        return possible and is_unwitnessed(self.variable)


_NEVER = Mark("", "impulse", -math.inf, -math.inf, -math.inf, 0)


@dataclass(eq=False)
class SensorFault:
    """The marks of one channel that follow closely on each other."""

    variable: str
    raised_s: float
    start_s: float = math.inf
    impulses: int = 0
    latest: dict[Sign, Mark] = field(default_factory=dict)
    largest: dict[Sign, Mark] = field(default_factory=dict)
    _awaited_s: float = -math.inf

    @property
    def end_s(self) -> float:
        return max(mark.end_s for mark in self.latest.values())

    @property
    def open_until_s(self) -> float:
        """A mark that is seen by then still belongs to it."""
        ends_s = (mark.end_s + _GAPS_S.get(sign, _GAP_S) for sign, mark in self.latest.items())
        return max(self._awaited_s, *ends_s)

    @property
    def is_at_stop(self) -> bool:
        return all(mark.at_stop for mark in self.largest.values())

    def holds_at(self, time_s: float) -> bool:
        """Whether it has only just been seen to hold one value."""
        held = (self.latest[sign] for sign in ("cut", "stuck") if sign in self.latest)
        return any(m.end_s > time_s - _GAP_S and (m.size or m.sign == "cut") for m in held)

    def add(self, mark: Mark) -> None:
        if mark.sign == "jump" and not self.latest:
            self._awaited_s = mark.start_s + RETURN_S
        elif mark.sign != "jump":
            self._awaited_s = -math.inf
        self.start_s = min(self.start_s, mark.start_s)
        if mark.sign == "impulse":
            # Its height and its two jumps may each have marked one impulse.
            self.impulses += mark.start_s >= self.latest.get("impulse", _NEVER).end_s
        self.latest[mark.sign] = mark
        if abs(mark.size) >= abs(self.largest.get(mark.sign, mark).size):
            self.largest[mark.sign] = mark

    def finding(self) -> Finding:
        mark = self.largest[next(sign for sign in SIGNS if sign in self.largest)]
        severity: Severity = "low"
        if mark.sign != "impulse":
            flown_by = self.variable in _FLOWN_BY and self.end_s - self.start_s >= 10
            severity = "high" if flown_by and not mark.at_stop else "medium"
        doubt = " No second sensor measures it, so that may be real." if mark.may_be_real else ""
        return Finding(
            kind="sensor_fault",
            start_s=self.start_s,
            end_s=self.end_s,
            raised_s=self.raised_s,
            severity=severity,
            variables=(self.variable,),
            summary=f"{describe(self.variable).label} sensor {self._what(mark)}.{doubt}",
            rule=f"sensor_{mark.sign}",
        )

    def _what(self, mark: Mark) -> str:
        size, lasting = quantity(self.variable, abs(mark.size)), _lasting(self.end_s - self.start_s)
        way, side = ("up", "high") if mark.size > 0 else ("down", "low")
        match mark.sign:
            case "cut":
                return f"cut out, and read zero for {lasting}"
            case "stuck" if mark.at_stop:
                value = quantity(self.variable, mark.size) if mark.size else "one value"
                return (
                    f"may be at the end of its range: it went beyond its usual readings and held "
                    f"{value} for {lasting}, so that may be real"
                )
            case "stuck":
                value = f" at {quantity(self.variable, mark.size)}" if mark.size else ""
                return f"stuck{value} for {lasting}"
            case "noise":
                return f"noisy for {lasting}, by up to {size} from one sample to the next"
            case "drift":
                return f"drifted {way} by about {size} in {lasting}, and no other sensor followed"
            case "offset":
                return f"jumped, read {size} too {side} for {lasting}, and jumped back"
            case "impulse" if self.impulses > 1:
                return f"gave repeated impulses of up to {size} in {lasting}"
            case "impulse":
                return f"gave an impulse: it read {size} too {side}, and came straight back"
            case "jump":
                return f"jumped {way} by {size} between two samples, and nothing else moved"


def _lasting(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 180 else f"{seconds / 60:.0f} min"
