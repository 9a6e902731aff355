"""A spin as the networks see it: altitude and the paper's eight inputs against time."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError

INPUTS = ("eas_kt", "tas_kt", "alpha_deg", "beta_deg", "gamma_deg", "p_dps", "q_dps", "r_dps")
EAS, TAS, ALPHA, BETA, GAMMA, ROLL_RATE, PITCH_RATE, YAW_RATE = range(8)
COLUMNS = ("time_s", "altitude_ft", *INPUTS)
MAX_BYTES = 64 * 2**20
_ROW = "%.2f,%.2f" + ",%.3f" * len(INPUTS) + "\n"


@dataclass(frozen=True, eq=False)
class Trace:
    source: str
    time_s: Floats  # rising
    altitude_ft: Floats
    inputs: Floats  # a column for each of INPUTS; NaN where a sample is missing
    estimated: bool = False  # the angles were derived from a recorder's channels, not measured
    simulated: bool = False  # known to be; a file does not say

    def at(self, elapsed_s: Floats) -> Floats:
        """Altitude and the inputs at these times from the start, using no later sample."""
        at_s = self.time_s[0] + elapsed_s
        past = self.time_s <= at_s[-1] + 1e-6
        columns = (self.altitude_ft, *self.inputs.T)
        return np.column_stack([np.interp(at_s, self.time_s[past], one[past]) for one in columns])


def parse_trace(name: str, data: bytes) -> Trace:
    try:
        values = _parse(data)
    except ForewarnError as error:
        raise ForewarnError(f"{name}: {error}.") from error
    return Trace(name, values[:, 0], values[:, 1], values[:, 2:])


def _parse(data: bytes) -> Floats:
    # Pages that only draw a trace should not pay for the readers.
    from forewarn.engine.readers.dialect import plain
    from forewarn.engine.readers.text import read_text, to_lines

    if len(data) > MAX_BYTES:
        raise ForewarnError(f"it holds more than the limit of {MAX_BYTES >> 20} MiB for a trace")
    columns = read_text(to_lines(data)).columns
    found = {
        name: [
            column
            for column in columns
            if plain(name) in (plain(column.name), plain(column.name + column.unit))
        ]
        for name in COLUMNS
    }
    if missing := [name for name in COLUMNS if not found[name]]:
        raise ForewarnError(f"it lacks columns that a spin trace needs: {', '.join(missing)}")
    for name, (column, *others) in found.items():
        if others:
            raise ForewarnError(f"it has more than one column {name}")
        if column.decoded.labels or column.is_empty:
            raise ForewarnError(f"its column {name} holds no numbers")
    values = np.column_stack([found[name][0].values for name in COLUMNS])
    values = values[np.isfinite(values[:, 0])]
    values = values[np.argsort(values[:, 0], kind="stable")]
    repeated = np.flatnonzero(np.diff(values[:, 0]) == 0)
    same = np.isclose(values[repeated], values[repeated + 1], equal_nan=True).all(axis=1)
    if not same.all():
        time_s = values[repeated[~same][0], 0]
        raise ForewarnError(f"it has different rows for {time_s:g} s. Keep one spin in a file")
    return np.delete(values, repeated, axis=0)


def write_trace(trace: Trace, path: Path) -> None:
    values = np.column_stack([trace.time_s, trace.altitude_ft, trace.inputs])
    rows = _ROW * len(values) % tuple(values.ravel().tolist())
    path.write_bytes(f"{','.join(COLUMNS)}\n{rows}".encode())
