"""Units as recorders spell them, and their conversion to those of the variables table."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from forewarn.engine.readers.dialect import read_toml

if TYPE_CHECKING:
    from pint import UnitRegistry


@cache
def _families() -> dict[str, dict[str, tuple[float, float]]]:
    return {
        target: {unit: (entry["scale"], entry.get("offset", 0.0)) for unit, entry in family.items()}
        for target, family in read_toml("units").items()
    }


@cache
def _spellings(target: str) -> dict[str, str]:
    return {
        _squeeze(spelling): unit
        for unit, entry in read_toml("units").get(target, {}).items()
        for spelling in (unit, *entry.get("also", ()))
    }


def _squeeze(unit: str) -> str:
    # Ø and a replacement mark are what other code pages make of a degree sign.
    unit = re.sub(r"â?[°ºø˚\ufffd]|degrees?", "deg", unit.casefold()).replace("²", "2")
    return re.sub(r"[\s_.^*()\[\]#]", "", unit.replace(" per ", "/"))


@cache
def _every_spelling() -> frozenset[str]:
    return frozenset(spelling for target in _families() for spelling in _spellings(target))


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    return _squeeze(text) in _every_spelling()


def choices(target: str) -> list[str]:
    """The usual units of a variable that is kept in `target`."""
    return list(_families().get(target, [target]))


@lru_cache(maxsize=4096)
def usual(unit: str, target: str) -> str | None:
    """The one of `choices` that `unit` spells."""
    return _spellings(target).get(_squeeze(unit))


@lru_cache(maxsize=1024)
def conversion(unit: str, target: str) -> tuple[float, float] | None:
    """The scale and offset from `unit` to `target`, or None where there is none."""
    if unit == target:
        return 1.0, 0.0
    if name := usual(unit, target):
        return _families()[target][name]
    return None if is_unit(unit) or not target else _pint_conversion(unit, target)


def scale(unit: str, target: str) -> float:
    """1 where there is no conversion."""
    return found[0] if (found := conversion(unit, target)) else 1.0


def _pint_conversion(unit: str, target: str) -> tuple[float, float] | None:
    # Pint evaluates arithmetic, and a file's text should get no more than a product of names.
    if not re.fullmatch(r"[^\W\d]{1,20}([ /*][^\W\d]{1,20}(\^\d)?){0,2}", unit):
        return None
    pint_target = {"kt": "knot", "g": "gravity", "°C": "degC"}.get(target, target)
    try:
        zero, one = (_registry().Quantity(x, unit).m_as(pint_target) for x in (0.0, 1.0))
    except (AttributeError, TypeError, ValueError):  # the bases of Pint's errors
        return None
    return float(one - zero), float(zero)


@cache
def _registry() -> "UnitRegistry[float]":
    # Loading Pint takes longer than reading a flight, so it is left for the rare units.
    from pint import UnitRegistry

    return UnitRegistry()
