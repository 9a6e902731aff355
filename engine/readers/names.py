"""Matches a file's column names to a dialect's variables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import units
from forewarn.engine.readers.dialect import Dialect, Rule, plain

_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2", "": "1"}
_BRACKETED = re.compile(r"(.*\S)\s*[(\[]([^()\[\]]*)[)\]]")
_WORD_BREAK = re.compile(r"[^\w%°/²]+|_|(?<=[a-z])(?=[A-Z])")
_LONGEST_UNIT = 3  # words, as in `accel_m_s_2`


@dataclass(frozen=True)
class Match:
    columns: tuple[int, ...]
    rule: Rule
    unit: str  # where the name ends in one: `alt_m`


@lru_cache(maxsize=16384)
def split_unit(header: str) -> tuple[str, str]:
    """`Airspeed (kt)` as its name and its unit."""
    match = _BRACKETED.fullmatch(header)
    return (match[1], match[2].strip()) if match else (header, "")


@lru_cache(maxsize=16384)
def is_known(dialect: Dialect, name: str) -> bool:
    return any(dialect.any_name.fullmatch(stem) for stem, _, _ in _readings(dialect, name))


@lru_cache(maxsize=64)
def match_columns(dialect: Dialect, names: tuple[str, ...]) -> Mapping[str, Sequence[Match]]:
    """For each variable, the columns that may hold it, the most trusted first."""
    found = sorted(
        (order, dropped, plain(name), column, variable, unit)
        for column, name in enumerate(names)
        for order, dropped, variable, unit in _meanings(dialect, name)
    )
    matches: dict[str, list[Match]] = {}
    for order, _, _, column, variable, unit in found:
        rule, earlier = dialect.rules[order], matches.setdefault(variable, [])
        if rule.combine and earlier and earlier[-1].rule is rule:
            earlier[-1] = Match((*earlier[-1].columns, column), rule, unit)
        else:
            earlier.append(Match((column,), rule, unit))
    return matches


def _meanings(dialect: Dialect, name: str) -> list[tuple[int, int, str, str]]:
    """The rules that fit the fullest reading of a name that any rule fits."""
    for stem, unit, dropped in _readings(dialect, name):
        if not dialect.any_name.fullmatch(stem):
            continue
        meanings = []
        for order, rule in enumerate(dialect.rules):
            if match := rule.pattern.fullmatch(stem):
                engine = match.groupdict().get("engine") or ""
                variable = rule.variable.replace("#", _SIDES.get(engine, engine))
                target = "s" if variable == "time" else describe(variable).unit
                if not unit or units.usual(unit, target):
                    meanings.append((order, dropped, variable, unit))
        if meanings:
            return meanings
    return []


def _readings(dialect: Dialect, name: str) -> Iterator[tuple[str, str, int]]:
    """A name, then what is left without a unit at its end, then without words like `ADS1`."""
    yield plain(name), "", 0
    if not (qualifier := dialect.settings.get("qualifier")):
        return
    words = [word for word in _WORD_BREAK.split(name) if word]
    readings = [
        (words[:-count], unit)
        for count in range(min(_LONGEST_UNIT, len(words) - 1), 0, -1)
        if units.is_unit(unit := "".join(words[-count:]))
    ]
    readings += [(kept[:-1], unit) for kept, unit in readings if kept[-1].casefold() == "in"]
    for kept, unit in readings:
        yield plain("".join(kept)), unit, 0
    for kept, unit in (*readings, (words, "")):
        for dropped in range(1, len(kept)):
            if not re.fullmatch(qualifier, kept[-dropped].casefold()):
                break
            yield plain("".join(kept[:-dropped])), unit, dropped
