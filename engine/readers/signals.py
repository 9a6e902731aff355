"""A table's columns as channels, each at its own rate."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.recording import Note
from forewarn.engine.readers.assignment import MARKER, Assignment, assemble, own_name
from forewarn.engine.readers.cells import Column
from forewarn.engine.readers.cleaning import IMPOSSIBLE
from forewarn.engine.readers.dialect import compile_name, plain
from forewarn.engine.readers.origin import Origin
from forewarn.engine.readers.plan import Plan, numbers
from forewarn.engine.readers.wording import count, listing

_SLOWEST_HZ = 1 / 64  # once in a recorder's superframe


def nominal_rate(time_s: Floats) -> float:
    if len(time_s) < 2:
        return 1.0
    return max(_SLOWEST_HZ, float(f"{1 / np.median(np.diff(time_s)):.3g}"))


@dataclass(eq=False)
class Signals:
    origin: Origin
    time_s: Floats
    rate_hz: float  # of the rows
    _shared_times: dict[bytes, tuple[Floats, float]] = field(default_factory=dict)

    def recorded(self, assignment: Assignment, at: int | None = None) -> Channel:
        """One of a variable's columns, before any conversion."""
        column = self.origin.table.columns[assignment.columns[0] if at is None else at]
        return self._channel(column, numbers(column, assignment.variable))

    def channels(self, plan: Plan, wanted: Collection[str] | None) -> dict[str, Channel]:
        channels = {
            name: assemble(assignment, partial(self.recorded, assignment))
            for name, assignment in plan.assignments.items()
            if wanted is None or name in wanted
        }
        taken = set(plan.assignments)
        for column in self._others(plan):
            taken.add(name := own_name(column.header, taken))
            if (wanted is None or name in wanted) and _is_signal(column):
                channels[name] = self._channel(column, column.values)
        return channels

    def notes(self, plan: Plan) -> Iterator[Note]:
        columns = self.origin.table.columns
        if prose := [column.header for column in self._others(plan) if _is_prose(column)]:
            yield Note("assumed", f"Left out as text, not signals: {listing(prose)}.")
        for name, assignment in plan.assignments.items():
            if unreadable := sum(columns[at].decoded.unreadable for at in assignment.columns):
                header = columns[assignment.columns[0]].header
                text = f"'{header}' holds no number in {count(unreadable, 'cell')}, now empty."
                yield Note("masked", text, name)

    def _others(self, plan: Plan) -> list[Column]:
        timing = plan.timing
        used = {timing.time, timing.date, timing.utc_offset}
        used |= {a.columns[0] for a in plan.assignments.values() if len(a.columns) == 1}
        columns = enumerate(self.origin.table.columns)
        return [column for at, column in columns if at not in used and not column.is_empty]

    def _channel(self, column: Column, values: Floats) -> Channel:
        settings = self.origin.dialect.settings
        time_s, rate_hz = self.time_s, self.rate_hz
        if not settings.get("dense") and (missing := np.isnan(values)).any():
            rows = np.flatnonzero(~missing)
            # An empty cell is a gap in a column of every row, but not in one that is slower.
            if len(rows) > 2 and np.mean(np.diff(rows) == 1) < 0.6:
                if (key := rows.tobytes()) not in self._shared_times:
                    self._shared_times[key] = time_s[rows], nominal_rate(time_s[rows])
                (time_s, rate_hz), values = self._shared_times[key], values[rows]
        channel = Channel(time_s, values, rate_hz, _unit(column), column.header)
        for junk in settings.get("junk", ()):
            if compile_name(junk["name"]).fullmatch(plain(column.name)):
                outside = (values < junk.get("below", -np.inf)) | (
                    values > junk.get("above", np.inf)
                )
                channel = channel.mask(outside, IMPOSSIBLE)
                channel = channel.mask(values == junk.get("marker", np.nan), MARKER)
        return channel


def _is_signal(column: Column) -> bool:
    return not column.is_text or not (_is_prose(column) or np.isnan(column.values).all())


def _is_prose(column: Column) -> bool:
    return (
        column.is_text
        and column.decoded.unreadable > (len(column.cells) - column.cells.null_count) / 2
    )


def _unit(column: Column) -> str:
    labels: Mapping[float, str] = column.decoded.labels
    legend = ", ".join(f"{code:g} = {label}" for code, label in labels.items())
    return legend or column.unit or column.decoded.unit
