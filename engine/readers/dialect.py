"""What a format calls each variable, as its file under `formats/` declares."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from forewarn.engine.flight.variables import MAX_ENGINES

_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2", "": "1"}


@dataclass(frozen=True)
class Rule:
    """One way of recording a variable."""

    variable: str  # `n1_#` stands for any engine's
    name: re.Pattern[str]
    unit: str | None = None  # where the file states none
    invalid: tuple[float, ...] = ()  # the recorder's markers, before any conversion
    dropout: float | None = None  # a marker only where it interrupts other values briefly
    inverted: bool = False  # a state that is 0 when it holds
    curve: tuple[tuple[float, float], ...] = ()  # recorded counts against the variable's unit
    combine: str | None = None  # `max` or `sum` of every column that matches


@dataclass(frozen=True, eq=False)
class Dialect:
    name: str
    rules: tuple[Rule, ...]  # for each variable, the most trusted first
    settings: dict[str, Any]


@dataclass(frozen=True)
class Match:
    columns: tuple[int, ...]
    rule: Rule


def read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def load_dialect(name: str) -> Dialect:
    settings = read_toml(f"formats/{name}")
    rules = tuple(
        _rule(variable, entry)
        for variable, entries in settings.pop("columns").items()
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
    return Rule(variable, **fields | {"name": pattern(fields["name"])})


def pattern(text: str) -> re.Pattern[str]:
    """A pattern for `plain` names: a space is optional, and `#` is an engine's number or side."""
    engine = f"(?P<engine>[1-{MAX_ENGINES}]|left|right|l|r)"
    return re.compile(text.replace(" ", " ?").replace("#", engine))


def plain(name: str) -> str:
    """A name without its case and punctuation: `E1_RPM` and ` E1 RPM` are both `e1 rpm`."""
    return " ".join(re.findall(r"[^\W_]+|%", name.casefold()))


@lru_cache(maxsize=64)
def match_columns(dialect: Dialect, names: tuple[str, ...]) -> dict[str, Sequence[Match]]:
    """For each variable, the columns that may hold it, the most trusted first."""
    plain_names = [plain(name) for name in names]
    matches: dict[str, list[Match]] = {}
    for rule in dialect.rules:
        found: dict[str, list[int]] = {}
        for column, match in enumerate(map(rule.name.fullmatch, plain_names)):
            if match:
                engine = match.groupdict().get("engine") or ""
                variable = rule.variable.replace("#", _SIDES.get(engine, engine))
                found.setdefault(variable, []).append(column)
        for variable, columns in found.items():
            groups = [tuple(columns)] if rule.combine else [(column,) for column in columns]
            matches.setdefault(variable, []).extend(Match(group, rule) for group in groups)
    return dict(matches)
