"""Whether each rule had what it needs, so that its silence means something."""

from collections.abc import Iterable, Iterator, Mapping, Set

from forewarn.engine.exceedances import reference
from forewarn.engine.exceedances.dead import RESTLESS
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.rules import RECOVERY_S, Condition, Rule
from forewarn.engine.exceedances.signals import NO_TAKEOFF, SIGNALS, Sources
from forewarn.engine.exceedances.tally import HEIGHTS, Need, Scope, Supply, Tally
from forewarn.engine.exceedances.wording import listed
from forewarn.engine.findings import Coverage
from forewarn.engine.flight.variables import describe, in_sentence, lookup, quantity, uncapitalised

Part = Rule | Condition
MIN_SHARE = 0.5  # of the time that a rule applies; with less, it is not assessed
_WHOLE = 0.95
_LONGEST_BLANK_S = 10  # a longer one is mentioned, however small a share it is


def switched_off(rule: Rule) -> Coverage:
    return Coverage(rule.id, rule.label, False, "The rule is switched off for this type.")


def lacking(rule: Rule, missing: list[Sources]) -> Coverage:
    names = tuple(sources[0] for sources in missing)
    return Coverage(rule.id, rule.label, False, f"Missing: {_named(missing)}.", names)


def never_moved(rule: Rule, names: Iterable[str], unmoved: Mapping[str, float]) -> Coverage:
    names = tuple(names)
    reason = f"{_stayed(names, unmoved)}, as from a dead sensor."
    return Coverage(rule.id, rule.label, False, reason, names)


class Assessor:
    """Turns a tally into each rule's coverage. `unmoved` and `frozen` are channels in doubt."""

    def __init__(
        self, tally: Tally, figures: Reference, unmoved: Mapping[str, float], frozen: Set[str]
    ) -> None:
        tally.settle()
        self._tally, self._figures, self._unmoved, self._frozen = tally, figures, unmoved, frozen

    def coverage(self, rule: Rule) -> Coverage:
        if not self._tally.rows:
            return Coverage(rule.id, rule.label, False, "The aircraft has not been in the air.")
        required: list[Part] = [rule, *(c for c in rule.when if not c.optional)]
        failed = [part for part in required if not self._usable(rule, part)]
        unusable = [cause for cause in rule.any_of if not self._usable(rule, cause)]
        if len(unusable) == len(rule.any_of):
            failed += unusable
        if dead := self._dead(failed):
            return never_moved(rule, dead, self._unmoved)
        if missing := self._missing(failed):
            return lacking(rule, missing)
        if reason := self._why_unknown(rule, failed[0]) if failed else self._never_there(rule):
            return Coverage(
                rule.id, rule.label, False, " ".join([reason, *self._frozen_note(rule)])
            )

        causes = [cause for cause in rule.any_of if not self._missing([cause])]
        limits = [limit for part in (*required, *causes) for limit in self._patchy(rule, part)]
        interrupted = bool(limits)
        lesser = [part for part in required if part.signal == "height"]
        if missing := self._missing([*lesser, *unusable]):
            extent = "Judged only around take-off" if lesser else "Judged in part"
            limits.append(f"{extent}, for lack of {_named(missing)}.")
        elif self._flew_blind(rule):
            limits.append("The height is unknown for part of the time when the rule may apply.")
            interrupted = True
        if unmoved := [name for name in _variables(rule) if name in self._unmoved]:
            limits.append(f"{_stayed(unmoved, self._unmoved)}.")
        names = tuple(sources[0] for sources in missing)
        limits += self._frozen_note(rule) if interrupted else []
        return Coverage(rule.id, rule.label, True, " ".join(dict.fromkeys(limits)), names)

    def _frozen_note(self, rule: Rule) -> list[str]:
        frozen = self._frozen - self._unmoved.keys()
        labels = [in_sentence(name) for name in _variables(rule) if name in frozen]
        return [f"Not believed while frozen: {listed(labels)}."] if labels else []

    def _share(self, name: str) -> float:
        """Of the whole flight's rows."""
        return self._tally.known[name] / self._tally.rows

    def _supplies(self, rule: Rule, part: Part) -> list[tuple[Need, Supply]]:
        """A height is known only at times, so `_flew_blind` looks after it."""
        needs = self._tally.needs[rule.id].of_part[part.signal, part.reference]
        needs = [need for need in needs if need.name != "height"]
        return [(need, s) for need in needs if (s := self._tally.supplies[need]).needed_ms]

    def _usable(self, rule: Rule, part: Part) -> bool:
        if not self._tally.known[part.signal] or self._lacks_figure(part) or self._dead([part]):
            return False
        if supplies := self._supplies(rule, part):
            return all(supply.share > MIN_SHARE for _, supply in supplies)
        return SIGNALS[part.signal].intermittent or self._share(part.signal) > MIN_SHARE

    def _dead(self, parts: Iterable[Part]) -> list[str]:
        """The dead sensors that nothing stands in for."""
        dead = []
        for part in parts:
            signal = SIGNALS[part.signal]
            for sources in signal.needs:
                still = [name for name in sources if name in self._unmoved and name in RESTLESS]
                if any(self._tally.known[name] for name in sources if name not in still):
                    continue
                # A vane still gives a stall index when the pitch is masked.
                if self._share(part.signal) < MIN_SHARE + max(map(self._share, still), default=0):
                    dead += still
        return list(dict.fromkeys(dead))

    def _lacks_figure(self, part: Part) -> bool:
        if part.reference is None or self._tally.known[part.reference]:
            return False
        return getattr(self._figures, part.reference) is None

    def _missing(self, parts: Iterable[Part]) -> list[Sources]:
        missing: list[Sources] = []
        known = self._tally.known
        for part in parts:
            if part.signal == "height" or not known[part.signal]:
                needs = SIGNALS[part.signal].needs
                missing += [
                    names
                    for names in needs
                    if not any(known[name] or name in self._frozen for name in names)
                ]
            if part.reference and self._lacks_figure(part):
                missing.append((part.reference,))
        return list(dict.fromkeys(missing))

    def _why_unknown(self, rule: Rule, part: Part) -> str:
        signal = SIGNALS[part.signal]
        short = [pair for pair in self._supplies(rule, part) if pair[1].share <= MIN_SHARE]
        if any(supply.sparse_rows > MIN_SHARE * supply.rows for _, supply in short):
            return "The samples are too far apart to show a breach."
        recorded = all(max(map(self._share, names)) > _WHOLE for names in signal.needs)
        seldom = self._share(part.signal) <= MIN_SHARE and not (short and signal.intermittent)
        if signal.doubt and recorded and seldom:
            return signal.doubt
        if short:
            return _part_known(short[0][0], short[0][1].share)
        return _part_known(Need(part.signal, Scope()), self._share(part.signal))

    def _never_there(self, rule: Rule) -> str:
        """Why the recording holds nothing of a place that the aircraft must have passed."""
        scope = self._tally.needs[rule.id].scope
        if self._tally.scope_ms[scope]:
            return ""
        if scope.takeoff_s is not None:
            return NO_TAKEOFF
        bands = [c for c in scope.conditions if c.signal in HEIGHTS and c.below is not None]
        if any(c.above is None or self._tally.highest_ft[c.signal] > c.above for c in bands):
            return "Nothing was recorded at the heights where the rule applies."
        return ""

    def _flew_blind(self, rule: Rule) -> bool:
        # Just after take-off, the runway left behind stands in for a height.
        if "since_liftoff" in rule.signals or SIGNALS[rule.signal].takeoff_s is not None:
            return False
        tops = (
            c.below
            for c in self._tally.needs[rule.id].scope.conditions
            if c.signal == "height" and not c.optional
        )
        return any(top is not None and self._tally.lowest_blind_ft <= top for top in tops)

    def _patchy(self, rule: Rule, part: Part) -> Iterator[str]:
        for need, supply in self._supplies(rule, part):
            if supply.share < _WHOLE:
                yield _part_known(need, supply.share)
            elif (blank_s := supply.longest_blank_ms / 1000) > _LONGEST_BLANK_S:
                yield f"{SIGNALS[need.name].label} is unknown for {blank_s:,.0f} s at a stretch."
            if supply.coarse_rows > MIN_SHARE * supply.rows and rule.seconds < RECOVERY_S:
                yield "The samples are several seconds apart, so a brief breach is missed."


def _part_known(need: Need, share: float) -> str:
    where = " when the rule applies" * (need.scope != Scope())
    return f"{SIGNALS[need.name].label} is known for only {share:.0%} of the time{where}."


def _variables(rule: Rule) -> list[str]:
    parts = (rule, *(c for c in rule.when if not c.optional), *rule.any_of)
    needs = (sources for part in parts for sources in SIGNALS[part.signal].needs)
    return list(dict.fromkeys(name for sources in needs for name in sources))


def _stayed(names: Iterable[str], unmoved: Mapping[str, float]) -> str:
    held = [f"{in_sentence(name)} ({quantity(name, unmoved[name])})" for name in names]
    return f"The recorded {listed(held)} never changed"


def _named(missing: list[Sources]) -> str:
    return listed([" or ".join(list(dict.fromkeys(map(_label, names)))[:2]) for names in missing])


def _label(name: str) -> str:
    if name in reference.UNITS:
        where = "recorded or set for the type" if lookup(name) else "set for the type"
        return f"the {uncapitalised(reference.title(name))} ({where})"
    variable = describe(name)
    return uncapitalised(variable.label.replace(f"Engine {variable.engine}", "Engine"))
