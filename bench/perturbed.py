"""Any number of DASHlink files, made from the five real ones with a new date and small changes.

They are simulated, and good for timing alone.
"""

import io
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
from common import DATA
from scipy.io import loadmat, savemat

PERTURBED = ("PTCH", "ROLL", "CAS", "GS", "LONG", "LATG")
PERTURBED += tuple(f"{s}_{n}" for s in ("N1", "N2", "FF", "EGT", "OIT", "OIP") for n in range(1, 5))
VARIANTS = 6  # of each perturbed parameter, mixed at random
HEADER_BYTES = 128
CRUISE_S = (2300, 4420)  # of the first flight


def write_flights(folder, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    for number in range(count):
        which, day = number % 5, date(2001, 1, 1) + timedelta(number // 5 * 3)
        day += timedelta(which % 3)
        set_to = {"DATE_YEAR": day.year, "DATE_MONTH": day.month, "DATE_DAY": day.day}
        set_to["ACID"] = 652 + which + number // 5 % 7 * 5
        parts = [
            _stored(which, name, set_to.get(name), (name in PERTURBED) * random.integers(VARIANTS))
            for name in _real_flights()[which]
        ]
        data = b"".join([parts[0][:HEADER_BYTES], *(part[HEADER_BYTES:] for part in parts)])
        (folder / f"{set_to['ACID']}{day:%Y%m%d}{number:05}.mat").write_bytes(data)
    return folder


def write_long_flight(path, legs=3, aircraft=666):
    """Part of its cruise is flown forth and back. Three legs make 3 h, and 23 nearly 15 h."""
    longer = {}
    for name, signal in _real_flights()[0].items():
        if name.startswith(("GMT_", "DATE_")):
            continue
        first, last = (int(edge * signal["Rate"]) for edge in CRUISE_S)
        part = signal["data"][first:last]
        middle = np.concatenate([part[:: (-1) ** leg] for leg in range(legs)])
        if name in ("LATP", "LONP"):
            middle = np.interp(np.arange(middle.size) / legs, np.arange(part.size), part)
        data = np.concatenate([signal["data"][:first], middle, signal["data"][last:]])
        longer[name] = signal | {"data": np.full_like(data, aircraft) if name == "ACID" else data}
    savemat(path, longer, oned_as="column")


def write_long_haul(folder, count):
    folder.mkdir()
    for aircraft in range(600, 600 + count):
        write_long_flight(folder / f"{aircraft}.mat", 23, aircraft)


@cache
def _stored(which, name, constant, variant):
    """One parameter as a whole MATLAB file, since compressing is what takes the time."""
    parameter = _real_flights()[which][name]
    values = parameter["data"]
    if constant:
        values = np.full_like(values, constant)
    elif variant:
        gain = np.random.default_rng([which, variant, *name.encode()]).normal(1, 0.01)
        values = (values * gain).astype(values.dtype)
    file = io.BytesIO()
    savemat(file, {name: parameter | {"data": values}}, do_compression=True, oned_as="column")
    return file.getvalue()


@cache
def _real_flights():
    (path,) = (DATA / "dashlink").glob("*.mat")
    first = {k: v for k, v in loadmat(path, simplify_cells=True).items() if k[0] != "_"}
    flights = [first]
    for path in sorted((DATA / "dashlink").glob("*.parquet")):
        table = pd.read_parquet(path).assign(WOW=lambda table: table["WOW"] == "AIR")
        flight = {}
        for name, like in first.items():
            values = table[name].to_numpy(float)[:: round(16 / like["Rate"])]
            narrow = np.nan_to_num(values).astype(like["data"].dtype)
            flight[name] = like | {"data": narrow if np.array_equal(narrow, values) else values}
        flights.append(flight)
    return flights
