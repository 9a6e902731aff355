"""Every rule that a live monitor can judge, a chunk at a time."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from forewarn.engine.exceedances.coverage import Assessor, switched_off
from forewarn.engine.exceedances.dead import DeadSensors
from forewarn.engine.exceedances.events import Event, RuleTracker
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.rules import Rule, RuleSet, inputs_of
from forewarn.engine.exceedances.signals import FORMULAS
from forewarn.engine.exceedances.table import Table
from forewarn.engine.exceedances.tally import Tally
from forewarn.engine.exceedances.wording import finding_of
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.frozen import was_frozen

# Whatever the rules, findings say where they happened.
_FOR_WORDING = ("height", "level", "above_field")


class Judge:
    """Runs some rules over chunks. `during` is the state channel in which they apply."""

    def __init__(self, rules: Iterable[Rule], reference: Reference, during: str) -> None:
        enabled = [rule for rule in rules if rule.enabled]
        self.inputs = inputs_of(enabled)
        self._table = Table(reference, self.inputs, FORMULAS)
        self._trackers = [RuleTracker(rule) for rule in enabled]
        self._tally = Tally(self._table, enabled, during, _FOR_WORDING)
        self._frozen: set[str] = set()

    def push(self, channels: Channels, until_s: float) -> list[Event]:
        table = self._table
        self._frozen.update(name for name, c in channels.items() if c.masked and was_frozen(c))
        # Unknown values are NaN throughout, and whatever they touch is unknown too.
        with np.errstate(invalid="ignore", divide="ignore"):
            table.advance(channels, until_s)
            self._tally.add()
            return [event for rule in self._trackers for event in rule.advance(table, until_s)]

    def open(self) -> list[Event]:
        return [tracker.event for tracker in self._trackers if tracker.event]

    def coverage(self, rule: Rule, unmoved: Mapping[str, float]) -> Coverage:
        if not rule.enabled:
            return switched_off(rule)
        return Assessor(self._tally, self._table.reference, unmoved, self._frozen).coverage(rule)


class RuleStream:
    """Needs the `airborne` channel beside the recorded ones, which the Monitor adds."""

    def __init__(self, ruleset: RuleSet) -> None:
        self._reference = ruleset.reference
        self._rules = [rule for rule in ruleset.rules if rule.live]
        self._judge = Judge(self._rules, ruleset.reference, AIRBORNE)
        self._dead = DeadSensors()

    def push(self, channels: Channels, until_s: float) -> list[Finding]:
        """The findings that have ended."""
        return self._findings(self._judge.push(self._dead.push(channels, until_s), until_s))

    def open(self) -> list[Finding]:
        return self._findings(self._judge.open())

    def close(self) -> list[Finding]:
        return self.push({}, math.inf)

    def coverage(self) -> list[Coverage]:
        return [self._judge.coverage(rule, self._dead.unmoved) for rule in self._rules]

    def _findings(self, events: list[Event]) -> list[Finding]:
        events.sort(key=lambda event: event.start_s)
        return [finding_of(event, self._reference) for event in events]
