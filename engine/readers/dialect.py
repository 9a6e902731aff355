"""What a format calls each variable, as its file under `formats/` declares."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

from forewarn.engine.flight.variables import MAX_ENGINES


@dataclass(frozen=True)
class Rule:
    """One way of recording a variable."""

    variable: str  # `n1_#` stands for any engine's
    name: str  # a pattern for `plain` names: spaces do not count, `#` is an engine's number or side
    unit: str | None = None  # where the file states none
    likely: str = ""  # the unit that the name suggests, which physics may overrule
    offset: float = 0.0  # added after conversion
    sign: float = 1.0  # -1 also for a state that is 0 when it holds
    invalid: tuple[float, ...] = ()  # the recorder's markers, before any conversion
    dropout: float | None = None  # a marker only where it interrupts other values briefly
    curve: tuple[tuple[float, float], ...] = ()  # recorded counts against the variable's unit
    combine: str | None = None  # `max` or `sum` of every column that matches

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return compile_name(self.name)


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    rules: tuple[Rule, ...]  # for each variable, the most trusted first
    settings: dict[str, Any]

    @cached_property
    def any_name(self) -> re.Pattern[str]:
        names = "|".join(rule.name for rule in self.rules)
        return compile_name(names.replace("#", f"(?:{_ENGINE})"))


_ENGINE = f"[1-{MAX_ENGINES}]|left|right|l|r"


@lru_cache(maxsize=1024)
def compile_name(name: str) -> re.Pattern[str]:
    return re.compile(name.replace(" ", "").replace("#", f"(?P<engine>{_ENGINE})"))


@lru_cache(maxsize=16384)
def plain(name: str) -> str:
    """A name without its case and punctuation: `E1_RPM` and ` E1 RPM` are both `e1rpm`."""
    return re.sub(r"[^\w%]|_", "", name.casefold())


@cache
def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def load_dialect(name: str) -> Dialect:
    settings = read_toml(f"formats/{name}")
    rules = tuple(
        _rule(variable, entry)
        for variable, entries in settings.get("columns", {}).items()
        for entry in (entries if isinstance(entries, list) else [entries])
    )
    if parent := settings.get("extends"):
        rules += load_dialect(parent).rules
        settings = load_dialect(parent).settings | settings
    return Dialect(settings["name"], rules, settings)


def _rule(variable: str, entry: str | dict[str, Any]) -> Rule:
    fields: dict[str, Any] = {"name": entry} if isinstance(entry, str) else dict(entry)
    fields["invalid"] = tuple(fields.get("invalid", ()))
    fields["curve"] = tuple(map(tuple, fields.get("curve", ())))
    return Rule(variable, **fields)
