"""The peer of `reading.py`: pandas' own readers, then Forewarn's clean-up in vectorised pandas."""

import io
import re
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd

from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import units
from forewarn.engine.readers.assignment import Assignment
from forewarn.engine.readers.dialect import Dialect, load_dialect
from forewarn.engine.readers.jumps import plausible
from forewarn.engine.readers.names import match_columns


@dataclass
class Recipe:
    function: str
    options: dict
    time_columns: tuple[str, ...]
    assignments: list[Assignment]
    dialect: Dialect


def read_in_pandas(data: bytes, recipe: Recipe) -> dict[str, pd.Series]:
    file = io.BytesIO(data)
    if recipe.function == "csv":
        table = pd.read_csv(file, on_bad_lines="skip", **recipe.options)
    elif recipe.function == "excel":
        table = pd.read_excel(file, **recipe.options)
    else:
        table = pd.read_json(file, compression="gzip", convert_dates=False)
        table["timestamp"] = table["timestamp"] / 1000
    table.columns = table.columns.str.strip()
    table.index = elapsed(table, recipe.time_columns)
    for name in table.select_dtypes(exclude="number").columns.difference(recipe.time_columns):
        codes = pd.factorize(table[name], sort=True)[0]
        table[name] = np.where(codes < 0, np.nan, codes)
    known = clean(convert(table, recipe.assignments))
    used = {table.columns[a.columns[0]] for a in recipe.assignments if len(a.columns) == 1}
    others = table.drop(columns=[*used, *recipe.time_columns]).dropna(axis=1, how="all")
    channels = dict(known.items()) | dict(others.items())
    if table.iloc[:100].isna().to_numpy().mean() > 0.8:  # sparse: each channel has its own rows
        channels = {name: series.dropna() for name, series in channels.items()}
    return channels


def elapsed(table: pd.DataFrame, columns: tuple[str, ...]) -> pd.Index:
    if not columns:
        return pd.Index(np.arange(len(table), dtype=float))
    clock = table[columns[0]]
    if len(columns) == 2:
        stamps = pd.to_datetime(
            clock + " " + table[columns[1]], format="%Y-%m-%d %H:%M:%S", errors="coerce"
        )
        clock = (stamps - stamps.min()).dt.total_seconds()
    clock = clock.mask(clock.diff() == 0).interpolate(limit_direction="both")
    steps = clock.diff()
    return pd.Index(steps.mask(steps <= 0, steps.median()).fillna(0).cumsum())


def convert(table: pd.DataFrame, assignments: list[Assignment]) -> pd.DataFrame:
    known = {}
    for assignment in assignments:
        variable = describe(assignment.variable)
        if len(assignment.columns) == 1:
            series = table.iloc[:, assignment.columns[0]]
        else:
            series = table.iloc[:, list(assignment.columns)].agg(assignment.rule.combine, axis=1)
        scale, offset = units.conversion(assignment.unit, variable.unit) or (1, 0)
        if (scale * assignment.sign, offset + assignment.offset) != (1, 0):
            series = series * (scale * assignment.sign) + (offset + assignment.offset)
        known[assignment.variable] = series % 360 if variable.kind == "bearing" else series
    return pd.DataFrame(known)


def clean(known: pd.DataFrame) -> pd.DataFrame:
    """Fill words, spikes and impossible values, on all variables at once."""
    limits = {name: found for name in known if (found := plausible(name))}
    low, high, jump = (
        pd.Series({name: getattr(found, part) for name, found in limits.items()})
        for part in ("low", "high", "jump")
    )
    values = known[list(limits)]
    out, back = values - values.ffill().shift(), values.bfill().shift(-1) - values
    leaves, returns = out.abs() > jump, back.abs() > jump
    spike = leaves & returns & (out * back < 0)
    bad = spike | (values < low) | (values > high)
    if (together := leaves.sum(axis=1) >= 3).any():
        held = (out == 0).sum(axis=1) >= values.count(axis=1) * 0.8
        bad[together & held.shift(-1, fill_value=False)] = True
    return pd.concat([values.mask(bad), known.drop(columns=list(limits))], axis=1)


def read_sequence_in_pandas(data: bytes) -> dict[str, pd.Series]:
    dialect = load_dialect("alfa")
    channels = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        tables = {
            name.partition("-mavros-")[2].removesuffix(".csv"): pd.read_csv(archive.open(name))
            for name in archive.namelist()
            if "-mavros-" in name
        }
    start = min(table["%time"].iloc[0] for table in tables.values())
    for topic, table in tables.items():
        table.index = (table.pop("%time") - start) / 1e9
        kept = [name for name in table if not re.search(dialect.settings["ignored"], name)]
        table = table.loc[table.index.to_series().diff().fillna(1) > 0, kept]
        table.columns = [name.replace("field", topic) for name in kept]
        matches = match_columns(dialect, tuple(table.columns))
        channels |= dict(table.items())
        if matches:
            assignments = [Assignment.of(name, match) for name, (match, *_) in matches.items()]
            known = clean(convert(table, assignments))
            channels = dict(known.items()) | channels
    return channels
