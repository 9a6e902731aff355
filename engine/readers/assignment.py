"""Turns a file's columns into channels under the names and units of the variables table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe, lookup
from forewarn.engine.readers import units
from forewarn.engine.readers.dialect import Rule
from forewarn.engine.readers.runs import runs

MARKER = "the recorder's invalid marker"
_MARKER_TOLERANCE = 1e-3
_LONGEST_DROPOUT = 4  # samples


@dataclass(frozen=True)
class Assignment:
    """Which columns hold a variable, and how to convert them."""

    variable: str
    columns: tuple[int, ...]
    unit: str
    rule: Rule | None = None
    sign: float = 1.0
    offset: float = 0.0  # in the variable's unit

    def convert(self, values: Floats) -> Floats:
        variable = describe(self.variable)
        if variable.kind == "state":
            inverted = bool(self.rule and self.rule.inverted) != (self.sign < 0)
            return np.where(np.isnan(values), np.nan, (values != 0) != inverted)
        if self.rule and self.rule.curve:
            return np.asarray(np.interp(values, *np.transpose(self.rule.curve)))
        scale, offset = units.conversion(self.unit, variable.unit) or (1.0, 0.0)
        if (scale * self.sign, offset + self.offset) != (1, 0):
            values = values * (scale * self.sign) + (offset + self.offset)
        if variable.kind == "bearing":
            return values + 360.0 * ((values < 0) & (values >= -360))
        if variable.kind == "signed_angle" and (over := (values > 180) & (values <= 360)).any():
            return values - 360.0 * over
        return values


def assemble(assignment: Assignment, column: Callable[[int], Channel]) -> Channel:
    """The variable's channel, with the recorder's markers masked."""
    rule = assignment.rule
    parts = [column(index) for index in assignment.columns]
    recorded = parts[0] if len(parts) == 1 else _combine(parts, rule.combine if rule else None)
    unit = describe(assignment.variable).unit
    channel = replace(recorded, values=assignment.convert(recorded.values), unit=unit)
    if rule is None:
        return channel
    for marker in rule.invalid:
        channel = channel.mask(np.abs(recorded.values - marker) < _MARKER_TOLERANCE, MARKER)
    if rule.dropout is not None:
        channel = channel.mask(_brief(recorded.values == rule.dropout), MARKER)
    return channel


def _combine(parts: Sequence[Channel], how: str | None) -> Channel:
    first = parts[0]
    rows = np.array([held(part, first.time_s) for part in parts])
    values = rows.sum(axis=0) if how == "sum" else np.fmax.reduce(rows)
    return replace(first, values=values, source=", ".join(part.source for part in parts))


def held(channel: Channel, time_s: Floats) -> Floats:
    """The latest sample at each of those times."""
    if channel.time_s is time_s:
        return channel.values
    latest = channel.time_s.searchsorted(time_s, "right")
    return np.concatenate(([np.nan], channel.values))[latest]


def _brief(where: Bools) -> Bools:
    brief = np.zeros_like(where)
    for start, end in zip(*runs(where), strict=True):
        brief[start:end] = start > 0 and end < len(where) and end - start <= _LONGEST_DROPOUT
    return brief


def own_name(name: str, taken: set[str]) -> str:
    """A name for a column that is no variable, which no detector can take for one."""
    unique = base = f"{name} (as recorded)" if lookup(name) or name == "airborne" else name
    copy = 1
    while unique in taken:
        copy += 1
        unique = f"{base} ({copy})"
    return unique
