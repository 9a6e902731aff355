"""Which variables a model takes, and the airborne rows that it learns from."""

from collections.abc import Sequence

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.flight.airborne import airborne_state
from forewarn.engine.flight.filters import Preparation
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import AIRBORNE, Frame, prepare
from forewarn.engine.flight.variables import per_engine

PAPER_VARIABLES = (
    *("altitude", "latitude", "longitude", "pitch", "roll", "heading", "drift", "vertical_speed"),
    *("ground_speed", "airspeed", "accel_long", "accel_vert", "accel_lat"),
    *per_engine("pla", "n1", "n2", "fuel_flow", "egt", "oil_temp", "oil_pressure"),
)

# What aircraft of different types have in common.
FLIGHT_DYNAMICS = (
    *("altitude", "pitch", "roll", "heading", "track", "drift", "vertical_speed"),
    *("ground_speed", "airspeed", "accel_long", "accel_vert", "accel_lat"),
    "altimeter_setting",
)

MIN_VARIABLES = 3
MIN_ROWS_A_FLIGHT = 20


def airborne_frame(flight: Flight, variables: Sequence[str], preparation: Preparation) -> Frame:
    """The frame as a monitor would see it, with its `airborne` column last."""
    airborne = airborne_state(flight.channels, flight.aircraft_class)
    return prepare({**flight.channels, AIRBORNE: airborne}, (*variables, AIRBORNE), preparation)


def usable_variables(
    frames: Sequence[Frame], share_of_flights: float, among: Sequence[str]
) -> tuple[str, ...]:
    """The variables that enough of the flights record in the air, and that are not constant."""
    recorded = np.zeros(len(frames[0].variables))
    highest, lowest = recorded - np.inf, recorded + np.inf
    for frame in frames:
        if len(rows := frame.values[frame.column(AIRBORNE) == 1]):
            recorded += np.isfinite(rows).mean(axis=0) >= 0.5
            highest = np.fmax(highest, np.fmax.reduce(rows))
            lowest = np.fmin(lowest, np.fmin.reduce(rows))
    enough = (recorded >= share_of_flights * len(frames)) & (highest > lowest + 1e-6)
    names = tuple(name for name in among if enough[frames[0].variables.index(name)])
    if len(names) < MIN_VARIABLES:
        raise ForewarnError(
            f"These flights share {len(names)} of the variables that this method reads, "
            f"and it needs {MIN_VARIABLES}."
        )
    return names


def usable_flights(row_counts: Sequence[int]) -> list[int]:
    usable = [index for index, rows in enumerate(row_counts) if rows >= MIN_ROWS_A_FLIGHT]
    if len(usable) < 2:
        raise ForewarnError(
            "Training needs two flights with the same variables in the air, so that one can be "
            f"held out. Of these {len(row_counts)}, {'only one has' if usable else 'none has'} "
            f"{MIN_ROWS_A_FLIGHT} s of them. Import longer flights."
        )
    return usable
