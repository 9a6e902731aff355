"""Findings that overlap in time form an episode, which is what people review."""

from collections.abc import Iterable
from dataclasses import dataclass

from forewarn.engine.findings import SEVERITIES, Finding, Severity

# A precursor often ends just as the stall or upset takes over, and belongs with it all the same.
NEIGHBOUR_S = 10


@dataclass(frozen=True)
class LeadTime:
    """How long before the stall or upset a variable left its baseline."""

    variable: str
    lead_s: float  # from when a live monitor could have raised it; negative is too late
    onset_lead_s: float  # from when it began, which only hindsight knows


@dataclass(frozen=True)
class Episode:
    findings: tuple[Finding, ...]  # by start

    @property
    def start_s(self) -> float:
        return self.findings[0].start_s

    @property
    def end_s(self) -> float:
        return max(finding.end_s for finding in self.findings)

    @property
    def raised_s(self) -> float:
        return min(finding.raised_s for finding in self.findings)

    @property
    def severity(self) -> Severity:
        return max((finding.severity for finding in self.findings), key=SEVERITIES.index)

    @property
    def outcome(self) -> Finding | None:
        """The first stall or upset, which the lead times count down to."""
        return next((found for found in self.findings if found.kind in ("stall", "upset")), None)

    @property
    def lead_times(self) -> tuple[LeadTime, ...]:
        """Earliest first. A variable that left its baseline only afterwards was no precursor."""
        if (outcome := self.outcome) is None:
            return ()
        onsets = (onset for finding in self.findings for onset in finding.onsets)
        leads: dict[str, LeadTime] = {}
        for onset in sorted(onsets, key=lambda onset: onset.raised_s):
            if onset.start_s < outcome.start_s and onset.variable not in leads:
                leads[onset.variable] = LeadTime(
                    onset.variable,
                    outcome.start_s - onset.raised_s,
                    outcome.start_s - onset.start_s,
                )
        return tuple(leads.values())


def group_episodes(findings: Iterable[Finding]) -> list[Episode]:
    """In order of time."""
    groups: list[list[Finding]] = []
    end_s = float("-inf")
    for finding in sorted(findings, key=lambda finding: finding.start_s):
        if finding.start_s > end_s + NEIGHBOUR_S:
            groups.append([])
        groups[-1].append(finding)
        end_s = max(end_s, finding.end_s)
    return [Episode(tuple(group)) for group in groups]
