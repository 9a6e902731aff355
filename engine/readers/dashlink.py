"""NASA's DASHlink sample flights: the original MATLAB files and their Parquet form."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.recording import Note, Recording
from forewarn.engine.flight.variables import lookup
from forewarn.engine.readers import limits
from forewarn.engine.readers.assignment import Assignment, assemble, held, own_name
from forewarn.engine.readers.dialect import load_dialect
from forewarn.engine.readers.matlab import MatFile
from forewarn.engine.readers.names import match_columns

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_CLOCK = ("DATE_YEAR", "DATE_MONTH", "DATE_DAY", "GMT_HOUR", "GMT_MINUTE", "GMT_SEC")
_GROUND_EVIDENCE = ("MSQT_1", "RALT")
_GRID_HZ = 16
_WHEEL_HEIGHT_FT = 20
_WOW_DELAY_S = 6


def recognises(names: Collection[str]) -> bool:
    settings, given = load_dialect("dashlink").settings, set(names)
    return given.issuperset(settings["signature"]) or given.issuperset(settings["own_names"])


def is_conversion(file: "ParquetFile") -> bool:
    """Whether a Parquet file has DASHlink's parameters on a grid of 16 rows a second."""
    names = file.schema_arrow.names
    if not recognises(names) or "time" not in names:
        return False
    time_s = file.read(["time"], use_threads=False).column(0).to_numpy()
    return bool(np.array_equal(time_s, np.arange(len(time_s)) / _GRID_HZ))


def read_mat(name: str, data: bytes, variables: Collection[str] | None) -> Recording:
    file = MatFile(data)
    if not recognises(file.names):
        raise ForewarnError("it is a MATLAB file, but not in DASHlink's layout. Export it as CSV")
    times = cache(_sample_times)

    def parameter(mnemonic: str) -> Channel:
        fields = file.fields(mnemonic, ("data", "Rate", "Units"))
        values, rate, unit = fields.get("data", ""), fields.get("Rate", ""), fields.get("Units")
        if isinstance(values, str) or isinstance(rate, str) or rate.size != 1 or not rate[0] > 0:
            raise ForewarnError(f"its parameter {mnemonic} has no samples or no rate")
        rate_hz = float(rate[0])
        unit = unit if isinstance(unit, str) and unit != "<units>" else ""
        samples = values.astype(np.float64, copy=False)
        return Channel(times(len(samples), rate_hz), samples, rate_hz, unit, mnemonic)

    return _recording(name, file.names, parameter, variables)


def read_parquet(name: str, file: "ParquetFile", variables: Collection[str] | None) -> Recording:
    import pyarrow.compute as pc

    times = cache(_sample_times)

    def parameter(mnemonic: str) -> Channel:
        column = file.read([mnemonic], use_threads=False).column(0)
        if mnemonic == "WOW" and "string" in str(column.type):
            column = pc.equal(column, "AIR")
        grid = column.cast("float64").to_numpy()
        present = np.flatnonzero(~np.isnan(grid))
        step = int(np.gcd.reduce(present)) or _GRID_HZ
        values = grid[::step].copy()
        return Channel(times(len(values), _GRID_HZ / step), values, _GRID_HZ / step, "", mnemonic)

    ignored = load_dialect("dashlink").settings["ignored"]
    mnemonics = [column for column in file.schema_arrow.names if column not in ignored]
    return _recording(name, mnemonics, parameter, variables)


def _sample_times(count: int, rate_hz: float) -> Floats:
    limits.check_duration(count / rate_hz)
    return np.arange(count, dtype=np.float64) / rate_hz


def _recording(
    name: str,
    mnemonics: Sequence[str],
    decode: Callable[[str], Channel],
    variables: Collection[str] | None,
) -> Recording:
    dialect, parameter = load_dialect("dashlink"), cache(decode)
    channels: dict[str, Channel] = {}
    notes = []
    used: set[str] = set()
    for variable, (match, *_) in match_columns(dialect, tuple(mnemonics)).items():
        if not lookup(variable):
            continue
        if len(match.columns) == 1 and not match.rule.curve and variable != "on_ground":
            used.add(mnemonics[match.columns[0]])
        if variables is None or variable in variables:
            assignment = Assignment.of(variable, match)
            channels[variable] = assemble(assignment, lambda at: parameter(mnemonics[at]))
    if "on_ground" in channels and set(_GROUND_EVIDENCE) <= set(mnemonics):
        channels["on_ground"] = _on_ground(channels["on_ground"], *map(parameter, _GROUND_EVIDENCE))
    if "flap" in channels:
        text = "Flap angle is estimated from recorded counts, for gates of 18, 24, 30 and 33°."
        notes.append(Note("assumed", text, "flap"))
    for mnemonic in mnemonics:
        if mnemonic not in used and (variables is None or mnemonic in variables):
            channels[own_name(mnemonic, channels)] = parameter(mnemonic)
    has_clock = set(_CLOCK) <= set(mnemonics)
    return Recording(
        name,
        dialect.name,
        channels,
        tuple(notes),
        type=dialect.settings["type"],
        aircraft=_tail(parameter("ACID")) if "ACID" in mnemonics else None,
        started=_started([parameter(part) for part in _CLOCK]) if has_clock else None,
    )


def _on_ground(wow: Channel, squat: Channel, radio: Channel) -> Channel:
    """WOW is seconds late. The squat switch is on time, but also reads 0 with the gear up."""
    time_s = squat.time_s
    compressed = (squat.values == 0) & (held(radio, time_s) < _WHEEL_HEIGHT_FT)
    staying = (held(wow, time_s) == 1) & (held(wow, time_s + _WOW_DELAY_S) == 1)
    values = (compressed | staying).astype(np.float64)
    return replace(squat, values=values, unit="", source="MSQT_1, WOW, RALT")


def _tail(number: Channel) -> str | None:
    known = number.values[(number.values > 0) & np.isfinite(number.values)]
    return str(int(np.median(known))) if known.size else None


def _started(clock: Sequence[Channel]) -> datetime | None:
    """The clock ticks every 6 s and is garbage at times, so many readings vote."""
    time_s = clock[0].time_s[:: max(1, len(clock[0].time_s) // 30)]
    readings = np.transpose([held(part, time_s) for part in clock]).tolist()
    starts = []
    for at_s, parts in zip(time_s, readings, strict=True):
        try:
            year, month, day, hour, minute, second = map(int, parts)
            reading = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
            starts.append(reading - timedelta(seconds=round(at_s)))
        except (ValueError, OverflowError):
            continue
    return sorted(starts)[len(starts) // 2] if starts else None
