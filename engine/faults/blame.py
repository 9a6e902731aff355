"""Says so where a failed sensor explains a precursor, which stays: it is a hazard all the same."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from forewarn.engine.faults.marks import Mark
from forewarn.engine.faults.response import history
from forewarn.engine.faults.response.axes import CHECK as RESPONSE
from forewarn.engine.findings import Finding
from forewarn.engine.flight.variables import in_sentence
from forewarn.engine.precursors.explanation import UNFAMILIAR

_BEFORE_S, _AFTER_S = 8.0, 30.0  # around a precursor's start
_KNOWN_WITHIN_S = 25.0  # of its end: a live monitor closes it soon after that
_MEMORY_S = 600.0


class Blame:
    def __init__(self) -> None:
        self._marks: list[Mark] = []

    def note(self, marks: Iterable[Mark]) -> None:
        # A sensor at the end of its range understates what happened, and is no cause of it.
        self._marks += [mark for mark in marks if not mark.at_stop]

    def forget(self, until_s: float, still_open: Sequence[Finding]) -> None:
        self._marks = [
            mark
            for mark in self._marks
            if mark.end_s > until_s - _MEMORY_S or any(_bears_on(mark, f) for f in still_open)
        ]

    def explain(self, finding: Finding) -> Finding:
        marks = [mark for mark in self._marks if _bears_on(mark, finding)]
        if not marks:
            return finding
        name = marks[0].variable
        certain = finding.variables == (name,) and not all(mark.may_be_real for mark in marks)
        verb = "explains" if certain else "may explain"
        summary = f"{finding.summary} A failed {in_sentence(name)} sensor {verb} this."
        return replace(finding, summary=summary)


def _bears_on(mark: Mark, finding: Finding) -> bool:
    if finding.rule == UNFAMILIAR or mark.raised_s > finding.end_s + _KNOWN_WITHIN_S:
        return False
    if finding.rule == RESPONSE:
        # What a sensor does once the aircraft has failed is no cause of that.
        concerned = mark.variable in history.VARIABLES and mark.start_s <= finding.raised_s
    else:
        concerned = mark.variable == finding.variables[0] and mark.sign != "impulse"
    last_s = min(finding.end_s, finding.start_s + _AFTER_S)
    return concerned and mark.start_s <= last_s and mark.end_s >= finding.start_s - _BEFORE_S
