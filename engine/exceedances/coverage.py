"""Whether each rule had what it needs, so that its silence means something."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from forewarn.engine.arrays import Bools
from forewarn.engine.exceedances import reference
from forewarn.engine.exceedances.rules import Condition, Rule
from forewarn.engine.exceedances.signals import SIGNALS, Sources
from forewarn.engine.exceedances.table import Table
from forewarn.engine.exceedances.wording import listed
from forewarn.engine.findings import Coverage
from forewarn.engine.flight.variables import describe, lookup, uncapitalised

MIN_SHARE = 0.5  # of the time that a rule applies; with less, it is not assessed
_WHOLE = 0.95


def switched_off(rule: Rule) -> Coverage:
    return Coverage(rule.id, rule.label, False, "The rule is switched off for this type.")


def lacking(rule: Rule, missing: list[Sources]) -> Coverage:
    names = tuple(sources[0] for sources in missing)
    return Coverage(rule.id, rule.label, False, f"Missing: {_named(missing)}.", names)


class Tally:
    """Counts the rows in which each signal and channel was known."""

    def __init__(self, table: Table, signals: Iterable[str]) -> None:
        self._table = table
        self._signals = tuple(signals)
        self._rows = 0
        self._known: Counter[str] = Counter()

    def add(self, counted: Bools) -> None:
        """Also works out every signal, which each chunk must do to keep their histories whole."""
        table = self._table
        names = list({*self._signals, *table.samples})
        unknown = np.isnan([table[name][table.fresh :] for name in names])
        known = np.count_nonzero(~unknown & counted, axis=1)
        self._known.update(dict(zip(names, known.tolist(), strict=True)))
        self._rows += int(np.count_nonzero(counted))

    def coverage(self, rule: Rule) -> Coverage:
        if not self._rows:
            return Coverage(rule.id, rule.label, False, "The aircraft has not been in the air.")
        required: list[Rule | Condition] = [rule, *(c for c in rule.when if not c.optional)]
        failed = [part for part in required if not self._usable(part)]
        if rule.any_of and not any(map(self._usable, rule.any_of)):
            failed += rule.any_of
        if missing := self._missing(failed):
            return lacking(rule, missing)
        if failed:
            return Coverage(rule.id, rule.label, False, self._why_unknown(failed[0].signal))

        limits = [self._part_known(part.signal) for part in required if self._patchy(part.signal)]
        lesser = [part for part in required if part.signal == "height"]
        if missing := self._missing([*lesser, *(c for c in rule.any_of if not self._usable(c))]):
            extent = "Judged only around take-off" if lesser else "Judged in part"
            limits.append(f"{extent}, for lack of {_named(missing)}.")
        names = tuple(sources[0] for sources in missing)
        return Coverage(rule.id, rule.label, True, " ".join(limits), names)

    def _share(self, name: str) -> float:
        return self._known[name] / self._rows

    def _usable(self, part: Rule | Condition) -> bool:
        enough = 0 if SIGNALS[part.signal].intermittent else MIN_SHARE
        return self._share(part.signal) > enough and not self._lacks_figure(part)

    def _patchy(self, name: str) -> bool:
        return not SIGNALS[name].intermittent and self._share(name) < _WHOLE

    def _lacks_figure(self, part: Rule | Condition) -> bool:
        if part.reference is None or self._known[part.reference]:
            return False
        return getattr(self._table.reference, part.reference) is None

    def _missing(self, parts: Iterable[Rule | Condition]) -> list[Sources]:
        missing: list[Sources] = []
        for part in parts:
            if part.signal == "height" or not self._known[part.signal]:
                needs = SIGNALS[part.signal].needs
                missing += [names for names in needs if not any(self._known[n] for n in names)]
            if part.reference and self._lacks_figure(part):
                missing.append((part.reference,))
        return list(dict.fromkeys(missing))

    def _why_unknown(self, name: str) -> str:
        signal = SIGNALS[name]
        recorded = all(max(map(self._share, names)) > MIN_SHARE for names in signal.needs)
        return signal.doubt if recorded and signal.doubt else self._part_known(name)

    def _part_known(self, name: str) -> str:
        return f"{SIGNALS[name].label} is known for only {self._share(name):.0%} of the time."


def _named(missing: list[Sources]) -> str:
    return listed([" or ".join(list(dict.fromkeys(map(_label, names)))[:2]) for names in missing])


def _label(name: str) -> str:
    if name in reference.UNITS:
        where = "recorded or set for the type" if lookup(name) else "set for the type"
        return f"the {uncapitalised(reference.title(name))} ({where})"
    variable = describe(name)
    return uncapitalised(variable.label.replace(f"Engine {variable.engine}", "Engine"))
