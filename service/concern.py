"""How much of an analyst's morning a flight deserves, from 0 to 100."""

from collections import defaultdict
from collections.abc import Sequence

from forewarn.db.tables.analyses import FindingRow
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.episodes import Episode
from forewarn.engine.findings import Severity
from forewarn.service.verdicts import DISMISSED

# The worst finding sets the band, and nothing lesser can lift a flight into the band above.
_OF_SEVERITY = {"low": 10.0, "medium": 40.0, "high": 70.0}
_OF_KIND = {"stall": 15.0, "upset": 15.0, "precursor": 5.0}
_INTENTIONAL = 5.0
_OTHER_EPISODES = 10.0
# The review queue goes by severity first, so that each level is one range of an index.
LEAST_PRIORITY: dict[Severity, int] = {"low": 100, "medium": 200, "high": 300}
_UNPLANNED = 50


def rank(flight: FlightRow, findings: Sequence[FindingRow]) -> None:
    """Writes the flight's concern, severity, headline and counts."""
    flight.finding_count = len(findings)
    flight.episode_count = len({finding.episode for finding in findings})
    open_ones = {f.episode for f in findings if f.verdict in (None, "follow_up")}
    confirmed = {f.episode for f in findings if f.verdict == "confirmed"}
    flight.awaiting_count = len(open_ones - confirmed)
    standing = [finding for finding in findings if finding.verdict not in DISMISSED]
    worst = max(standing, key=_weight, default=None)
    flight.severity = worst.severity if worst else None
    flight.headline = worst.summary if worst else None

    episodes: dict[int, float] = defaultdict(float)
    for finding in standing:
        episodes[finding.episode] = max(episodes[finding.episode], _weight(finding))
    first, *others = sorted(episodes.values(), reverse=True) or [0.0]
    more = min(_OTHER_EPISODES, first / 2) * sum(others) / (sum(others) + 100)
    flight.concern = round(first + more, 1)


def priority(episode: Episode) -> int:
    """Its place in the review queue: the higher, the sooner."""
    return max(
        LEAST_PRIORITY[f.severity] + _UNPLANNED * (not f.intentional) + int(_OF_KIND.get(f.kind, 0))
        for f in episode.findings
    )


def _weight(finding: FindingRow) -> float:
    if finding.intentional and finding.verdict != "confirmed":
        return _INTENTIONAL
    return _OF_SEVERITY[finding.severity] + _OF_KIND.get(finding.kind, 0)
