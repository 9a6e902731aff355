"""Writes a flight's frame or its recorded samples as CSV, Parquet, Excel or JSON."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.channel import Channels
from forewarn.engine.flight.filters import DEFAULT
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import prepare
from forewarn.engine.precursors.card import Method
from forewarn.service.access import needs
from forewarn.service.choice import choice_for
from forewarn.service.fleet import get_summary
from forewarn.service.flights import KNOWN, load_flight
from forewarn.service.groups import Group
from forewarn.service.models import open_model
from forewarn.service.sheets import EXCEL_ROWS, inert, writing_output
from forewarn.service.workspace import Workspace

if TYPE_CHECKING:
    from forewarn.engine.precursors.model import Model

Columns = dict[str, NDArray[Any]]

MAX_NATIVE_CELLS = 200_000_000


@needs("flights")
def export_flight(
    workspace: Workspace,
    flight_id: int,
    output: Path,
    *,
    native: bool = False,
    method: Method | None = None,
) -> int:
    """In the format of the file's extension. Gives the number of rows.

    The frame has the reconstructions of the model that would score the flight: of `method`, or
    else of the default method, or else of the paper's.
    """
    if (write := _WRITERS.get(output.suffix.lower())) is None:
        raise ForewarnError(f"{output}: its extension must be one of {', '.join(FORMATS)}.")
    flight = load_flight(workspace, flight_id, None if native else KNOWN)
    if native:
        columns = _recorded(flight.channels)
    else:
        columns = _frame(flight, _model(workspace, flight_id, method))
    rows = len(columns["time_s"])
    if flight.recording.simulated:
        columns["simulated"] = np.ones(rows)
    if write is _write_excel and rows > EXCEL_ROWS:
        raise ForewarnError(f"{output}: a sheet cannot hold {rows:,} rows. Choose CSV or Parquet.")
    with writing_output(output) as partial:
        write(columns, partial)
    return rows


def _model(workspace: Workspace, flight_id: int, method: Method | None) -> "Model | None":
    flight = get_summary(workspace, flight_id)
    methods: tuple[Method, ...] = (method,) if method else ("default", "paper")
    for one in methods:
        choice = choice_for(workspace, Group(flight.type_id, flight.plan), one)
        if choice.model:
            return open_model(workspace, choice.model.id)
    if method:
        raise ForewarnError(f"{flight.source}: no model of the {method} method is trained for it.")
    return None


def _frame(flight: Flight, model: "Model | None") -> Columns:
    from forewarn.engine.monitor import analyse  # the dashboard starts sooner without it

    frame = prepare(flight.channels, preparation=model.preparation if model else DEFAULT)
    columns: Columns = {"time_s": frame.time_s}
    columns |= {name: frame.column(name) for name in frame.variables}
    if model and (scores := analyse(flight, model, None).scores):
        _, rows, scored = np.intersect1d(frame.time_s, scores.time_s, return_indices=True)
        for name, expected in zip(scores.variables, scores.expected.T, strict=True):
            if name in frame.variables:
                column = np.full(len(frame.time_s), np.nan, np.float32)
                column[rows] = expected[scored]
                columns[f"{name}_reconstructed"] = column
    return columns


def _recorded(channels: Channels) -> Columns:
    """A row for each moment at which anything was sampled, empty where a channel was not.

    What was masked is in a column of its own, `<channel>_masked`.
    """
    clocks = {id(channel.time_s): channel.time_s for channel in channels.values()}
    time_s = np.unique(np.concatenate(list(clocks.values())))
    if time_s.size * len(channels) > MAX_NATIVE_CELLS:
        raise ForewarnError(
            f"The recorded samples make a table of more than {MAX_NATIVE_CELLS:,} cells. "
            "Export the frame instead."
        )
    rows = {key: time_s.searchsorted(clock) for key, clock in clocks.items()}
    columns: Columns = {"time_s": time_s}

    def add(name: str) -> NDArray[np.float64]:
        while name in columns:
            name += "_"
        return columns.setdefault(name, np.full(time_s.size, np.nan))

    for name, channel in channels.items():
        add(name)[rows[id(channel.time_s)]] = channel.values
    for name, channel in channels.items():
        if channel.masked:
            raw = add(f"{name}_masked")
            for mask in channel.masked:
                raw[np.minimum(time_s.searchsorted(mask.time_s), time_s.size - 1)] = mask.raw
    return columns


def _table(columns: Columns) -> Any:
    return pa.table({name: pa.array(v, mask=np.isnan(v)) for name, v in columns.items()})


def _write_csv(columns: Columns, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(map(inert, columns))
    with path.open("ab") as file:
        pyarrow.csv.write_csv(_table(columns), file, pyarrow.csv.WriteOptions(include_header=False))


def _write_parquet(columns: Columns, path: Path) -> None:
    pyarrow.parquet.write_table(_table(columns), path, compression="zstd")


def _write_json(columns: Columns, path: Path) -> None:
    """One object for each row, with null for what is missing."""
    with path.open("wb") as file:
        file.write(b"[")
        for number, row in enumerate(zip(*columns.values(), strict=True)):
            record = dict(zip(columns, row, strict=True))
            file.write(b",\n" if number else b"")
            file.write(orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY))
        file.write(b"]\n")


def _write_excel(columns: Columns, path: Path) -> None:
    import xlsxwriter

    with path.open("wb") as file, xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("Flight")
        sheet.freeze_panes(1, 1)
        for column, name in enumerate(columns):
            sheet.write_string(0, column, name)
        for number, row in enumerate(np.column_stack(list(columns.values())), start=1):
            for column in np.flatnonzero(np.isfinite(row)).tolist():
                sheet.write_number(number, column, row[column])


_WRITERS: dict[str, Callable[[Columns, Path], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
    ".json": _write_json,
}
FORMATS = tuple(_WRITERS)
