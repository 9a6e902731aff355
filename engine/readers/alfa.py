"""ALFA's sequences: one CSV for each ROS topic, each with its own times."""

import re
import zipfile
from collections.abc import Collection
from datetime import UTC, datetime

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.readers import limits
from forewarn.engine.readers.assignment import Assignment, assemble, own_name
from forewarn.engine.readers.cells import Table
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.names import match_columns
from forewarn.engine.readers.signals import nominal_rate
from forewarn.engine.readers.sources import TOPIC_FILE
from forewarn.engine.readers.text import read_text, to_lines

_DEAD = "dead sensor, 0 throughout"


def read_sequence(
    name: str, archive: zipfile.ZipFile, variables: Collection[str] | None
) -> Recording:
    dialect = load_dialect("alfa")
    tables = {
        match["topic"].removeprefix("mavros-"): _read_topic(archive, member)
        for member in archive.namelist()
        if (match := TOPIC_FILE.fullmatch(member))
        and not re.match(dialect.settings["labels"], match["topic"])
    }
    if not tables:
        raise ForewarnError("it holds no topic of an ALFA sequence but its labels")
    start_ns = min(np.nanmin(_time_ns(table)) for table in tables.values())
    fields = [
        channel
        for topic, table in tables.items()
        for channel in _fields(topic, table, start_ns, dialect.settings["ignored"])
    ]
    matches = match_columns(dialect, tuple(channel.source for channel in fields))
    assignments = [Assignment.of(variable, match) for variable, (match, *_) in matches.items()]
    channels = {a.variable: assemble(a, fields.__getitem__) for a in assignments}
    if (airspeed := channels.get("airspeed")) and not airspeed.values.any():
        channels["airspeed"] = airspeed.mask(airspeed.values == 0, _DEAD)
    used = {assignment.columns[0] for assignment in assignments}
    for at, channel in enumerate(fields):
        if at not in used:
            channels[own_name(channel.source, channels)] = channel
    return Recording(
        name,
        dialect.name,
        {key: value for key, value in channels.items() if variables is None or key in variables},
        tuple(
            Note(note.kind, f"{topic}: {note.text}")
            for topic, table in tables.items()
            for note in table.notes
        ),
        type=dialect.settings["type"],
        started=datetime.fromtimestamp(round(start_ns / 1e9, 3), UTC),
    )


def _read_topic(archive: zipfile.ZipFile, member: str) -> Table:
    try:
        table = read_text(to_lines(archive.read(member)))
    except ForewarnError as error:
        raise ForewarnError(f"its topic {member} is unreadable, as {error}") from error
    if not table.rows or not 1e17 < np.nanmedian(_time_ns(table)) < 1e19:
        raise ForewarnError(f"its topic {member} has no %time in nanoseconds")
    return table


def _time_ns(table: Table) -> Floats:
    times = (column.values for column in table.columns if column.header.lower() == "%time")
    return next(times, np.zeros(table.rows))


def _fields(topic: str, table: Table, start_ns: float, ignored: str) -> list[Channel]:
    time_s = np.round((_time_ns(table) - start_ns) / 1e9, 6)
    rows = np.flatnonzero(np.diff(np.fmax.accumulate(time_s), prepend=-1) > 0)
    time_s = time_s[rows]
    limits.check_duration(time_s.max(initial=0))
    rate_hz = nominal_rate(time_s)
    return [
        Channel(time_s, column.values[rows], rate_hz, "", f"{topic}.{field}")
        for column in table.columns
        if not re.search(ignored, field := column.header.lower().removeprefix("field."))
        and not (column.decoded.labels or np.isnan(column.values).all())
    ]
