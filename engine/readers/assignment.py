"""Turns a file's columns into channels under the names and units of the variables table."""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe, lookup
from forewarn.engine.readers import units
from forewarn.engine.readers.dialect import Rule
from forewarn.engine.readers.names import Match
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

    @classmethod
    def of(cls, variable: str, match: Match, stated_unit: str = "") -> Self:
        rule = match.rule
        unit = stated_unit or match.unit or rule.unit or ""
        return cls(variable, match.columns, unit, rule, rule.sign, rule.offset)

    def convert(self, values: Floats) -> Floats:
        variable = describe(self.variable)
        if variable.kind == "state":
            return np.where(np.isnan(values), np.nan, (values != 0) != (self.sign < 0))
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
    if describe(assignment.variable).kind == "state":  # any one switch saying yes is enough
        parts = [replace(part, values=assignment.convert(part.values)) for part in parts]
        assignment = replace(assignment, sign=1)
    recorded = parts[0] if len(parts) == 1 else _combine(parts, rule.combine if rule else None)
    unit = describe(assignment.variable).unit
    masked = tuple(replace(mask, raw=assignment.convert(mask.raw)) for mask in recorded.masked)
    values = assignment.convert(recorded.values)
    channel = Channel(recorded.time_s, values, recorded.rate_hz, unit, recorded.source, masked)
    if rule is None:
        return channel
    for marker in rule.invalid:
        channel = channel.mask(np.abs(recorded.values - marker) < _MARKER_TOLERANCE, MARKER)
    if rule.dropout is not None:
        channel = channel.mask(_brief(recorded.values == rule.dropout), MARKER)
    return channel


def _combine(parts: Sequence[Channel], how: str | None) -> Channel:
    first = parts[0]
    time_s = first.time_s
    if any(part.time_s is not time_s for part in parts):
        time_s = np.unique(np.concatenate([part.time_s for part in parts]))
    rows = np.array([held(part, time_s) for part in parts])
    values = rows.sum(axis=0) if how == "sum" else np.fmax.reduce(rows)
    source = ", ".join(part.source for part in parts)
    rate_hz = first.rate_hz * round(len(time_s) / max(1, len(first.time_s)))
    return Channel(time_s, values, rate_hz or first.rate_hz, first.unit, source)


def held(channel: Channel, time_s: Floats, longest_s: float = math.inf) -> Floats:
    """The latest sample at each of those times, unless it is older than `longest_s`."""
    if channel.time_s is time_s or np.array_equal(channel.time_s, time_s):
        return channel.values
    latest = channel.time_s.searchsorted(time_s, "right") - 1
    if not channel.values.size:
        return np.full(len(time_s), np.nan)
    fresh = (latest >= 0) & (time_s - channel.time_s[latest] <= longest_s)
    return np.where(fresh, channel.values[latest], np.nan)


def _brief(where: Bools) -> Bools:
    brief = np.zeros_like(where)
    for start, end in zip(*runs(where), strict=True):
        brief[start:end] = start > 0 and end < len(where) and end - start <= _LONGEST_DROPOUT
    return brief


def own_name(name: str, taken: Container[str]) -> str:
    """A name for a column that is no variable, which no detector can take for one."""
    return unique_name(
        f"{name} (as recorded)" if lookup(name) or name == "airborne" else name, taken
    )


def unique_name(name: str, taken: Container[str]) -> str:
    unique, copy = name, 1
    while unique in taken:
        copy += 1
        unique = f"{name} ({copy})"
    return unique
