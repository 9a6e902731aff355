"""Follows each variable's violations of the baselines, and gathers them into precursors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from forewarn.engine.precursors.scores import AlarmRule, Scores

PERSISTENCE_S = 5  # the paper's rule: anything shorter is taken for a recording error
MERGE_GAP_S = 30
# A variable that leaves its baseline later than this starts a precursor of its own, so that one
# failed sensor does not swallow everything that happens for the rest of the flight.
JOIN_WITHIN_S = 120


@dataclass(eq=False)
class Violation:
    """One variable beyond both baselines, with short returns to normal merged."""

    variable: str
    start_s: float
    last_s: float
    confirmed_s: float | None = None  # the row that completed the persistence
    seconds: int = 0
    evidence: float = 0.0  # the sum of its excess, in bands
    first_side_seconds: int = 0
    first_side_error: float = 0.0

    @property
    def typical_error(self) -> float:
        """The mean error on the side where it began: a recovery often overshoots to the other."""
        return self.first_side_error / self.first_side_seconds

    def add(self, time_s: float, excess: float, error: float) -> None:
        self.last_s = time_s
        self.seconds += 1
        self.evidence += abs(excess)
        if error * self.first_side_error >= 0:
            self.first_side_seconds += 1
            self.first_side_error += error


@dataclass(eq=False)
class Precursor:
    violations: list[Violation]
    confirmed_s: float
    situation: str  # "on approach"
    unfamiliar: bool = False  # it stands for a flight outside the model's experience

    @property
    def start_s(self) -> float:
        return min(violation.start_s for violation in self.violations)

    @property
    def last_s(self) -> float:
        return max(violation.last_s for violation in self.violations)


class Experience:
    """Decides that a flight is so unlike the training flights that single findings mean nothing."""

    MIN_SECONDS = 300
    MAX_SHARE = 0.4  # of seconds with two variables or more in violation: one may be a sensor
    MAX_PRECURSORS, MAX_AN_HOUR = 12, 15

    def __init__(self) -> None:
        self.precursors = 0
        self.strange_seconds = 0
        self.scored_seconds = 0

    @property
    def in_doubt(self) -> bool:
        return self.strange_seconds > self.MAX_SHARE * self.scored_seconds

    @property
    def exceeded(self) -> bool:
        allowed = max(self.MAX_PRECURSORS, self.MAX_AN_HOUR * self.scored_seconds / 3600)
        long_enough = self.scored_seconds >= self.MIN_SECONDS
        return long_enough and (self.in_doubt or self.precursors >= allowed)


def _violating_rows(scores: Scores) -> Iterator[tuple[int, float, list[tuple[int, float, float]]]]:
    """Each row past the global baseline, its time, and each local violation's column and size."""
    rows = np.flatnonzero(scores.global_score > 1)
    if not rows.size:
        return
    beyond = np.abs(scores.excess[rows]) > 1
    among, columns = np.nonzero(beyond)
    at = rows[among], columns
    errors = scores.observed[at] - scores.expected[at]
    cells = zip(columns.tolist(), scores.excess[at].tolist(), errors.tolist(), strict=True)
    counts = beyond.sum(axis=1).tolist()
    for row, time_s, count in zip(rows.tolist(), scores.time_s[rows].tolist(), counts, strict=True):
        yield row, time_s, list(islice(cells, count))


class ViolationTracker:
    def __init__(self, rule: AlarmRule) -> None:
        self.open: list[Precursor] = []
        self.unfamiliar: Precursor | None = None
        self._rule = rule
        self._experience = Experience()
        self._latest: dict[str, Violation] = {}
        self._none_ends_by_s = -np.inf

    @property
    def scored_seconds(self) -> int:
        return self._experience.scored_seconds

    @property
    def _holding_together(self) -> bool:
        """While the whole flight may be unfamiliar, no precursor ends and no second one begins."""
        in_doubt = self._rule.knows_its_limits and self._experience.in_doubt
        return in_doubt or self.unfamiliar is not None

    def push(self, scores: Scores, situation_at: Callable[[int], str]) -> list[Precursor]:
        """The precursors that have ended."""
        scored = self.scored_seconds + np.isfinite(scores.global_score).cumsum()
        ended = []
        for row, time_s, beyond in _violating_rows(scores):
            self._experience.scored_seconds = int(scored[row])
            ended += self._end_before(time_s)
            for column, excess, error in beyond:
                violation = self._violation_of(scores.variables[column], time_s)
                violation.add(time_s, excess, error)
                if violation.confirmed_s is None and self._is_enough(violation):
                    self._confirm(violation, time_s, situation_at(row))
            self._experience.strange_seconds += len(beyond) >= 2
            if self._rule.knows_its_limits and self.open and self._experience.exceeded:
                self.unfamiliar = self.open[0]
                self.unfamiliar.unfamiliar = True
        if len(scores.time_s):
            self._experience.scored_seconds = int(scored[-1])
            ended += self._end_before(float(scores.time_s[-1]) + 1)
        return ended

    def close(self) -> list[Precursor]:
        ended, self.open = self.open, []
        return ended

    def _violation_of(self, variable: str, time_s: float) -> Violation:
        if latest := self._latest.get(variable):
            if latest.confirmed_s is None:
                goes_on = self._may_yet_be_confirmed(latest, time_s)
            else:
                # An unfamiliar flight's violations never end, which keeps their number bounded.
                goes_on = time_s - latest.last_s <= MERGE_GAP_S or self.unfamiliar is not None
            if goes_on:
                return latest
        self._latest[variable] = Violation(variable, time_s, time_s)
        return self._latest[variable]

    def _may_yet_be_confirmed(self, violation: Violation, time_s: float) -> bool:
        unbroken = time_s - violation.last_s <= 1 + self._rule.longest_dip_s
        return unbroken and violation.confirmed_s is None

    def _is_enough(self, violation: Violation) -> bool:
        lasting = violation.seconds >= PERSISTENCE_S
        return lasting and violation.evidence >= self._rule.least_evidence

    def _confirm(self, violation: Violation, time_s: float, situation: str) -> None:
        violation.confirmed_s = time_s
        for precursor in self.open:
            if self._holding_together or time_s - precursor.confirmed_s <= JOIN_WITHIN_S:
                precursor.violations.append(violation)
                return
        self.open.append(Precursor([violation], time_s, situation))
        self._experience.precursors += 1

    def _end_before(self, time_s: float) -> list[Precursor]:
        if not self.open or time_s <= self._none_ends_by_s or self._holding_together:
            return []
        # The gap runs to a violation's start, so one that is not yet confirmed is waited for.
        pending = (
            v.start_s for v in self._latest.values() if self._may_yet_be_confirmed(v, time_s)
        )
        next_s = min(pending, default=time_s)
        ended = [found for found in self.open if next_s - found.last_s > MERGE_GAP_S]
        self.open = [found for found in self.open if found not in ended]
        self._none_ends_by_s = MERGE_GAP_S + min((f.last_s for f in self.open), default=time_s)
        for violation in (violation for found in ended for violation in found.violations):
            if self._latest.get(violation.variable) is violation:
                del self._latest[violation.variable]
        return ended
