"""What flight mechanics says about one variable, given the others.

A few flights cannot teach a network these relations well enough to hold on the next one.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.mechanics import (
    FPM_PER_KT,
    G_KT_PER_S,
    shortest_turn,
    true_per_indicated,
)

# Over twice the length of a fault that should not be mistaken for a change of wind.
WIND_MEMORY_S = 150
_WIND_AGE_S = WIND_MEMORY_S // 2
ALTITUDE_MEMORY_S = 15
ENERGY_MEMORY_S = 60
_STANDARD_INHG, _FT_AN_INHG = 29.92, 925
# Drift comes first, since a recorded track often lags the heading in a turn.
_DIRECTION_PAIRS = (("heading", "drift"), ("heading", "track"))
_SLOWEST_KT = 20


@dataclass(frozen=True, eq=False)
class Derived:
    values: Floats
    sources: tuple[str, ...]  # the variables whose present values it shows


def lagged(values: Floats, seconds: int) -> Floats:
    earlier = np.empty_like(values)
    earlier[:seconds], earlier[seconds:] = np.nan, values[: max(len(values) - seconds, 0)]
    return earlier


def trailing_mean(values: Floats, seconds: int) -> Floats:
    """NaN unless the whole window is recorded."""
    sums = np.empty_like(values)
    sums[: seconds - 1] = np.nan
    if len(values) >= seconds:
        # Sums of 1, 2, 4… seconds make up the window. Unlike a running sum, they forget a NaN.
        total, width, done = sums[seconds - 1 :], 1, 0
        total[:] = 0
        while done < seconds:
            if seconds & width:
                total += values[done : done + len(total)]
                done += width
            values = values[width:] + values[:-width] if done < seconds else values
            width *= 2
        total /= seconds
    return sums


def pressure_altitude(columns: Mapping[str, Floats]) -> Floats:
    """Setting the altimeter moves the altitude that it shows, and not the aircraft."""
    setting = columns.get("altimeter_setting", _STANDARD_INHG)
    return columns["altitude"] - np.nan_to_num(setting - _STANDARD_INHG) * _FT_AN_INHG


def dead_reckoned_altitude(columns: Mapping[str, Floats]) -> Floats:
    climb = trailing_mean(columns["vertical_speed"], ALTITUDE_MEMORY_S)
    climbed = (climb + lagged(climb, 1)) / 2 * ALTITUDE_MEMORY_S / 60
    pressure = pressure_altitude(columns)
    return lagged(pressure, ALTITUDE_MEMORY_S) + climbed + columns["altitude"] - pressure


def derive(columns: Mapping[str, Floats], airborne: Bools) -> dict[str, Derived]:
    """Every relation whose variables are among the columns."""
    # NaN for any variable that the type does not record.
    known = defaultdict(lambda: np.full(len(airborne), np.nan), columns)
    # Thinner air matters too little for a wrong altitude to show through it.
    altitude = np.nan_to_num(known["altitude"]).clip(-2000, 60_000)
    thinness = true_per_indicated(altitude)
    airspeed = np.maximum(known["airspeed"], _SLOWEST_KT)
    true_speed = airspeed * thinness
    ground_speed = np.maximum(known["ground_speed"], _SLOWEST_KT)
    climb_kt = known["vertical_speed"] / FPM_PER_KT
    pitch, bank = np.radians(known["pitch"]), np.radians(known["roll"])
    direction = "heading" if "heading" in columns else "track"
    turn = _turn_rate(known[direction], 2)
    banked_turn = G_KT_PER_S * np.tan(bank.clip(-1.3, 1.3))
    speed_source = "airspeed" if "airspeed" in columns else "ground_speed"
    speed = true_speed if "airspeed" in columns else ground_speed
    relations: dict[str, tuple[Floats, *tuple[str, ...]]] = {
        "climb_rate": (known["altitude"] - lagged(known["altitude"], 3), "altitude"),
        "path_over_ground": (climb_kt / ground_speed, "vertical_speed", "ground_speed"),
        "path_through_air": (climb_kt / true_speed, "vertical_speed", "airspeed"),
        "pitch_to_path": (
            np.sin(pitch) - climb_kt / ground_speed,
            *("pitch", "vertical_speed", "ground_speed"),
        ),
        "climb_from_pitch": (true_speed * np.sin(pitch), "airspeed", "pitch"),
        "sink_from_aoa": (true_speed * known["aoa"] * np.cos(bank), "airspeed", "aoa", "roll"),
        "true_speed": (true_speed, "airspeed"),
        "lift_needed": (1e4 / np.maximum(airspeed, 40) ** 2, "airspeed"),
        "load_from_bank": (1 / np.cos(bank.clip(-1.2, 1.2)), "roll"),
        "turn_from_bank": (banked_turn / speed, "roll", speed_source),
        "bank_from_turn": (
            np.arctan(turn * speed / G_KT_PER_S),
            *(direction, speed_source),
        ),
        # In rough air the nose wanders, and a longer look or the track shows the turn better.
        "steady_turn": (_turn_rate(known[direction], 6) * speed, direction, speed_source),
        "track_turn": (_turn_rate(known["track"], 2) * speed, "track", speed_source),
        "turn_rate": (np.abs(turn), direction),
        # The more it has climbed and turned, the less the remembered wind is worth.
        "climbed": (np.abs(known["altitude"] - lagged(known["altitude"], _WIND_AGE_S)), "altitude"),
        "turned": (np.abs(trailing_mean(bank, _WIND_AGE_S)), "roll"),
    }
    derived = {
        name: Derived(relation[0], relation[1:])
        for name, relation in relations.items()
        if all(source in columns for source in relation[1:])
    }
    if "airspeed" in columns and "ground_speed" in columns:
        derived |= _from_recent_wind(columns, true_speed, thinness, airborne)
    return derived


def _turn_rate(direction: Floats, seconds: int) -> Floats:
    """In radians a second, and positive to the right."""
    return np.radians(shortest_turn(direction - lagged(direction, seconds))) / seconds


def energy_budget(levels: Mapping[str, Derived]) -> dict[str, Derived]:
    """What has added to the airspeed lately, and what has taken from it."""
    before = lagged(levels["airspeed"].values, ENERGY_MEMORY_S)
    slowness = 100 / np.maximum(before, 2 * _SLOWEST_KT)
    terms = {name: levels[name] for name in ("power", "flap", "gear_down") if name in levels}
    for name in ("power", "vertical_speed"):
        if name in levels:
            terms[f"{name}_per_knot"] = levels[name]
    if "accel_long" in levels and "pitch" in levels:
        along_path = levels["accel_long"].values - np.sin(np.radians(levels["pitch"].values))
        terms["acceleration"] = Derived(along_path, ("accel_long", "pitch"))
    budget = {"budget: start": Derived(before, ())}
    for name, term in terms.items():
        mean = trailing_mean(term.values, ENERGY_MEMORY_S)
        budget[f"budget: {name}"] = Derived(
            mean * slowness if "knot" in name else mean, term.sources
        )
    return budget


def _from_recent_wind(
    columns: Mapping[str, Floats], true_speed: Floats, thinness: Floats, airborne: Bools
) -> dict[str, Derived]:
    """Each speed from the other and the wind of the last minutes, which changes slowly."""
    import pandas as pd  # slow to import, and most commands never get here

    # Without both directions the wind is only a headwind, which turns with the aircraft.
    directions = next((pair for pair in _DIRECTION_PAIRS if set(pair) <= set(columns)), ())
    heading = track = np.zeros_like(true_speed)
    if directions:
        heading = columns["heading"]
        track = heading + columns["drift"] if "drift" in directions else columns["track"]
    through_air = true_speed * np.exp(1j * np.radians(heading))
    over_ground = columns["ground_speed"] * np.exp(1j * np.radians(track))
    wind = np.where(airborne, over_ground - through_air, complex(np.nan, np.nan))
    parts = pd.DataFrame(np.column_stack((wind.real, wind.imag)))
    east, north = parts.rolling(WIND_MEMORY_S, min_periods=1).median().to_numpy().T
    recent = east + 1j * north
    return {
        "airspeed_from_wind": Derived(
            np.abs(over_ground - recent) / thinness, ("ground_speed", *directions)
        ),
        "ground_speed_from_wind": Derived(np.abs(through_air + recent), ("airspeed", *directions)),
    }
