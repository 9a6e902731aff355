"""What every detector reports."""

from dataclasses import dataclass
from typing import Literal

FindingKind = Literal["precursor", "sensor_fault", "exceedance", "stall", "upset"]
Severity = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")


def at_least(severity: Severity) -> tuple[Severity, ...]:
    return SEVERITIES[SEVERITIES.index(severity) :]


@dataclass(frozen=True)
class Onset:
    """When one variable of a finding left its baseline, and when that could be known."""

    variable: str
    start_s: float
    raised_s: float


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    start_s: float
    end_s: float
    raised_s: float  # when a live monitor could have raised it, delay and persistence included
    severity: Severity
    variables: tuple[str, ...]  # worst first
    summary: str
    rule: str | None = None  # the id of the rule behind it, if any
    intentional: bool = False  # a suggestion: it looks like a training manoeuvre
    onsets: tuple[Onset, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """Whether one detector or rule ran on a flight, so that silence is never taken for safety."""

    check: str  # "precursors", or a rule's id
    label: str
    assessed: bool
    reason: str = ""  # why not, or what limits the result
    missing: tuple[str, ...] = ()  # the variables it lacked
