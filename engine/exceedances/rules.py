"""Rules as data, and the defaults for each class and type of aircraft.

Each file of `defaults/` holds rules under their ids. A rule applies to the classes under its `for`,
which also override its fields. The limits are typical starting values, and come from no regulator.
"""

import math
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.exceedances.reference import UNITS, Reference
from forewarn.engine.exceedances.signals import INPUTS, SIGNALS
from forewarn.engine.findings import SEVERITIES, Severity
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.type_names import name_words

MAX_PERSISTENCE_S = 30
_DEFAULTS = Path(__file__).with_name("defaults")
RECOVERY_S = 10  # this long after a manoeuvre still counts towards how low it went
# A live monitor can tell the first two. The others are known only once the flight has landed.
Phase = Literal["air", "any", "approach", "touchdown", "go_around"]
_ONLY_SIGNAL = {"touchdown": "accel_vert", "go_around": "runway_height"}


def _known_signal(name: str) -> str:
    if name not in SIGNALS:
        raise ValueError(f"There is no signal called {name!r}.")
    return name


def _known_figure(name: str) -> str:
    if name not in UNITS:
        raise ValueError(f"There is no reference figure called {name!r}.")
    return name


class _Comparison(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    signal: Annotated[str, AfterValidator(_known_signal)]
    # Limits are then offsets from this figure of the type, or from the channel of the same name.
    reference: Annotated[str, AfterValidator(_known_figure)] | None = None


class Condition(_Comparison):
    """Holds while above < signal <= below."""

    above: float | None = None
    below: float | None = None
    optional: bool = False  # it also holds where the signal is unknown

    def holds(self, values: Floats) -> Bools:
        """Of the signal, less any reference."""
        holds = values <= (math.inf if self.below is None else self.below)
        if self.above is not None:
            holds &= values > self.above
        return holds | np.isnan(values) if self.optional else holds

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("A condition needs a limit.")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("A condition's lower limit must be under its upper limit.")
        return self


class Rule(_Comparison):
    id: str
    label: str
    group: str
    kind: Literal["exceedance", "stall", "upset"] = "exceedance"
    enabled: bool = True
    phase: Phase = "air"
    direction: Literal["above", "below"] = "above"
    low: float | None = None
    medium: float | None = None
    high: float | None = None
    seconds: float = Field(2, ge=0, le=MAX_PERSISTENCE_S)  # and never under two samples
    merge_s: float = Field(RECOVERY_S, ge=RECOVERY_S, le=3600)  # closer breaches are one event
    when: tuple[Condition, ...] = ()  # all must hold
    any_of: tuple[Condition, ...] = ()  # one must hold, of those that can be judged
    practised: bool = False  # trainers do it on purpose

    @property
    def live(self) -> bool:
        return self.phase in ("air", "any")

    @property
    def sign(self) -> int:
        return 1 if self.direction == "above" else -1

    @property
    def levels(self) -> dict[Severity, float]:
        """The limits that are set, mildest first."""
        limits = zip(SEVERITIES, (self.low, self.medium, self.high), strict=True)
        return {severity: limit for severity, limit in limits if limit is not None}

    @property
    def signals(self) -> set[str]:
        return {part.signal for part in (self, *self.when, *self.any_of)}

    def severity_of(self, value: float) -> Severity | None:
        passed = [name for name, limit in self.levels.items() if self.sign * (value - limit) > 0]
        return passed[-1] if passed else None

    @model_validator(mode="after")
    def _phase_has_its_signal(self) -> Self:
        if self.signal != (only := _ONLY_SIGNAL.get(self.phase, self.signal)):
            raise ValueError(f"A rule of the phase {self.phase} can judge only {only}.")
        return self

    @model_validator(mode="after")
    def _levels_in_order(self) -> Self:
        if not self.levels:
            raise ValueError("Give at least one limit, or switch the rule off.")
        if any(self.sign * (b - a) <= 0 for a, b in pairwise(self.levels.values())):
            way = "rise" if self.sign > 0 else "fall"
            raise ValueError(f"The limits must {way} from low to high severity.")
        return self


class RuleSet(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    aircraft_class: AircraftClass
    reference: Reference
    rules: tuple[Rule, ...]

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({rule.id for rule in self.rules}) < len(self.rules):
            raise ValueError("Two rules have the same id.")
        return self


@cache
def default_rules(aircraft_class: AircraftClass, type_name: str | None = None) -> RuleSet:
    known = _known_type(aircraft_class, type_name)
    changes = known.get("rules", {})
    rules = [
        Rule(id=rule_id, **entry | classes[aircraft_class] | changes.get(rule_id, {}))
        for rule_id, classes, entry in _entries()
        if aircraft_class in classes
    ]
    reference = _types()["class"][aircraft_class] | known.get("reference", {})
    return RuleSet.model_validate(
        {"aircraft_class": aircraft_class, "reference": reference, "rules": _by_group(rules)}
    )


def completed(stored: RuleSet, type_name: str | None) -> RuleSet:
    """An edited set, with any default rule that has been added since."""
    held = {rule.id for rule in stored.rules}
    defaults = default_rules(stored.aircraft_class, type_name).rules
    if added := [rule for rule in defaults if rule.id not in held]:
        return stored.model_copy(update={"rules": _by_group([*stored.rules, *added])})
    return stored


def inputs_of(rules: Iterable[Rule]) -> frozenset[str]:
    """The channels that judging them may read."""
    needs = (SIGNALS[signal].needs for rule in rules for signal in rule.signals)
    return INPUTS.union(*(sources for need in needs for sources in need))


def known_type(aircraft_class: AircraftClass, type_name: str | None) -> str | None:
    """The entry of the type table from which the defaults come, if the name matches one."""
    return _known_type(aircraft_class, type_name).get("name")


def _known_type(aircraft_class: AircraftClass, type_name: str | None) -> dict[str, Any]:
    words = name_words(type_name)
    entries = _types()[aircraft_class]
    return next((entry for entry in entries if re.search(rf"\b({entry['match']})", words)), {})


def _by_group(rules: list[Rule]) -> tuple[Rule, ...]:
    groups = [rule.group for rule in rules]
    return tuple(sorted(rules, key=lambda rule: groups.index(rule.group)))


@cache
def _entries() -> list[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each rule's id, its `for` and its other fields, in the order of the files' names."""
    files = (tomllib.loads(path.read_text("utf-8")) for path in sorted(_DEFAULTS.glob("*.toml")))
    return [(name, entry.pop("for"), entry) for file in files for name, entry in file.items()]


@cache
def _types() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("types.toml").read_text("utf-8"))
