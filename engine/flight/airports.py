"""Airports by code and by position, from the `airportsdata` table."""

import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.mechanics import shortest_turn

KM_PER_DEGREE = 111.195
# A large airport's runway ends lie up to about 5 km from its reference point.
AT_AIRPORT_KM = 6.0
# So one with an IATA code counts as this much nearer than the airstrip beside it.
_LARGER_BY_KM = 1.0
_COLUMNS = ("icao", "name", "lat", "lon", "elevation", "iata")


@dataclass(frozen=True)
class Airport:
    code: str  # ICAO, or the national code where it has none
    name: str
    latitude: float
    longitude: float
    elevation_ft: float


def airport(code: str) -> Airport | None:
    table = _table()
    found = np.flatnonzero(table["code"] == code.strip().upper())
    return _airport(table[found[0]]) if found.size else None


def nearest_airport(
    latitude: float, longitude: float, within_km: float = AT_AIRPORT_KM
) -> Airport | None:
    table = _table()
    reach = within_km / KM_PER_DEGREE
    first, last = _latitudes().searchsorted((latitude - reach, latitude + reach))
    band = table[first:last]
    distance = np.hypot(*_offsets(band, latitude, longitude))
    if not band.size or distance.min() > reach:
        return None
    larger = (band["iata"] != "") & (distance <= reach)
    return _airport(band[(distance - larger * _LARGER_BY_KM / KM_PER_DEGREE).argmin()])


def airports_within(
    latitude: float, longitude: float, reach_deg: float, most: int
) -> list[Airport]:
    """In a square that reaches so far north: those with an IATA code first, then the nearest."""
    first, last = _latitudes().searchsorted((latitude - reach_deg, latitude + reach_deg))
    band = _table()[first:last]
    north, east = _offsets(band, latitude, longitude)
    order = np.lexsort((np.hypot(north, east), band["iata"] == ""))
    return [_airport(row) for row in band[order[np.abs(east[order]) <= reach_deg][:most]]]


def _offsets(rows: NDArray[Any], latitude: float, longitude: float) -> tuple[Floats, Floats]:
    """North and east, both in degrees of latitude."""
    east = shortest_turn(rows["longitude"] - longitude) * math.cos(math.radians(latitude))
    return rows["latitude"] - latitude, east


def _airport(row: np.void) -> Airport:
    *facts, _iata = row.item()
    return Airport(*facts)


@cache
def _table() -> NDArray[Any]:
    """Sorted by latitude. NumPy reads it in a quarter of the time of the package's own loader."""
    with files("airportsdata").joinpath("airports.csv").open(encoding="utf-8") as text:
        header = text.readline().strip().replace('"', "").split(",")
        table = np.loadtxt(
            text,
            delimiter=",",
            quotechar='"',
            comments=None,
            usecols=[header.index(name) for name in _COLUMNS],
            dtype=[
                ("code", "U4"),
                ("name", "O"),
                ("latitude", "f8"),
                ("longitude", "f8"),
                ("elevation", "f8"),
                ("iata", "U3"),
            ],
        )
    return table[table["latitude"].argsort()]


@cache
def _latitudes() -> NDArray[np.float64]:
    return np.ascontiguousarray(_table()["latitude"])
