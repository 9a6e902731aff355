"""Applies what someone typed to a rule set, or says what is wrong with it."""

import math
from collections.abc import Mapping
from functools import reduce
from typing import Any

from pydantic import ValidationError

from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances import reference
from forewarn.engine.exceedances.rules import RuleSet

Place = tuple[str | int, ...]  # ("reference", "vref") or ("rules", 3, "when", 0, "above")
_NAMES = {"seconds": "duration"}
_FAULTS = {
    "greater_than_equal": "It must be at least {ge:,g}.",
    "less_than_equal": "It must be at most {le:,g}.",
    "float_type": "It cannot be left empty.",
    "value_error": "{error}",
}


class InvalidRulesError(ForewarnError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(" ".join(problems))
        self.problems = problems


def edited(ruleset: RuleSet, entries: Mapping[Place, str | bool]) -> RuleSet:
    """Empty text clears a limit or a figure."""
    data = ruleset.model_dump(mode="json")
    problems = []
    for place, entry in entries.items():
        *path, last = place
        parent: Any = reduce(lambda part, step: part[step], path, data)  # type: ignore[index]
        try:
            parent[last] = entry if isinstance(entry, bool) else _number(entry)
        except ValueError:
            problems.append(
                f"{_named(ruleset, place)}: “{entry}” is not a number. "
                "Write it like 1500 or 2.5, with no comma or unit."
            )
    try:
        result = RuleSet.model_validate(data)
    except ValidationError as error:
        for fault in error.errors():
            text = _FAULTS.get(fault["type"], fault["msg"]).format(**fault.get("ctx", {}))
            problems.append(f"{_named(ruleset, fault['loc'])}: {text}")
    if problems:
        raise InvalidRulesError(problems)
    return result


def value_at(ruleset: RuleSet, place: Place) -> Any:
    def inside(part: Any, step: str | int) -> Any:
        return part[step] if isinstance(step, int) else getattr(part, step)

    return reduce(inside, place, ruleset)


def _number(text: str) -> float | None:
    if not text.strip():
        return None
    if not math.isfinite(number := float(text.replace("−", "-"))):
        raise ValueError(text)
    return number


def _named(ruleset: RuleSet, place: Place) -> str:
    if place[0] == "reference":
        return reference.title(str(place[1]))
    label = ruleset.rules[int(place[1])].label
    if len(place) == 2:
        return label
    field = "condition" if len(place) > 3 else _NAMES.get(str(place[2]), f"{place[2]} limit")
    return f"{label}, {field}"
