"""The forecaster's inputs from a flight's recorded channels, and how each was come by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.errors import ForewarnError
from forewarn.engine.exceedances.motion import OVER_THE_FIELD_S
from forewarn.engine.exceedances.reference import Reference
from forewarn.engine.exceedances.signals import FORMULAS
from forewarn.engine.exceedances.signals import INPUTS as RULE_INPUTS
from forewarn.engine.exceedances.table import Table, first_known
from forewarn.engine.flight.airports import airport, nearest_airport
from forewarn.engine.flight.channel import GAP_PERIODS, Channel
from forewarn.engine.flight.flight import Flight
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.frozen import FrozenSensors
from forewarn.engine.spin.gtm.air import standard_air
from forewarn.engine.spin.gtm.dynamics import GRAVITY
from forewarn.engine.spin.stall_speed import slowest_flown
from forewarn.engine.spin.trace import INPUTS, Trace

_CHANNELS = RULE_INPUTS | {"true_airspeed", "track", "roll_rate", "pitch_rate", "yaw_rate"}
_HISTORY_S = 15  # more than the model reads, at the largest scale
_SAME_STALL_S = 10
_VANE_AGREES_DEG = 2
_LEAST_AIRSPEED_KT = 20  # below it, a pitot tube is blocked or has stopped reading
_SEA_LEVEL_SOUND_KT = 661.479
# A transport's normal and side force coefficients, per degree of attack and of sideslip.
_LIFT_SLOPE, _MOST_LIFT, _SIDE_SLOPE = 0.085, 1.3, 0.018
_FALLING_FPM = 3000
_RADIO_RANGE_FT = 2400  # above its range a radio altimeter sticks at its highest reading
_NEARBY_KM = 80
_NEEDS = {
    "altitude_ft": "altitude",
    "eas_kt": "airspeed",
    "tas_kt": "airspeed",
    "alpha_deg": "angle of attack",
    "gamma_deg": "climb rate",
    "p_dps": "attitude",
    "q_dps": "attitude",
    "r_dps": "attitude",
}


@dataclass(frozen=True)
class Origin:
    how: str
    estimated: bool = True


@dataclass(frozen=True)
class Ground:
    altitude_ft: float  # as the flight's own altimeter would read there
    origin: Origin | None = None


Candidates = list[tuple[Floats, Origin]]  # the most trusted first
_RECORDED = Origin("Recorded", estimated=False)


class FlightMotion:
    """Each row holds only what had been recorded by its time, as for the stall rules."""

    def __init__(self, flight: Flight, reference: Reference) -> None:
        self._flight = flight
        self._table = table = Table(reference, _CHANNELS, FORMULAS)
        with np.errstate(invalid="ignore", divide="ignore"):
            believed = FrozenSensors().push(flight.channels, math.inf)
            table.advance({**believed, AIRBORNE: _airborne(flight)}, math.inf)
            self.time_s = table.time_s
            falling = (table["recent_stall_index"] > 1) & (table["descent"] > _FALLING_FPM)
            self._stalled = (table["stall_index"] > 1) | (table["stall_warning"] == 1) | falling
            radio = np.where(table["radio_height"] < _RADIO_RANGE_FT, table["radio_height"], np.nan)
            self._height = first_known(radio, table["height_agl"])
            just_left = table["since_liftoff"] < OVER_THE_FIELD_S
            self._above_field = np.where(just_left, table["above_field"], np.nan)
            self._candidates = _candidates(table)
            loads = [table.earlier("accel_vert", by_s) for by_s in (0, 0.5, 1)]
            self._load_g = np.nan_to_num(np.median(loads, axis=0), nan=1)
        self.altitude_ft = self._candidates["altitude_ft"][0][0]

    def stalled(self, at_s: float) -> bool:
        """By the stall index or the aircraft's own warning, or still falling after a stall."""
        return bool(self._stalled[self._row(at_s)])

    def stall_speed(self, at_s: float) -> float:
        """The slowest that it has just been seen to fly, which in a stall is as that began.

        Deeper in, the wing's drag counts as load and a pitot tube reads low.
        """
        now = self._row(at_s)
        stalled_s = self.time_s[: now + 1][self._stalled[: now + 1]]
        moments_s = np.append(stalled_s, at_s)
        began_s = moments_s[np.diff(moments_s, prepend=-np.inf) > _SAME_STALL_S][-1]
        eas_kt = np.where(self._table[AIRBORNE] == 1, self._candidates["eas_kt"][0][0], np.nan)
        return slowest_flown(self.time_s, eas_kt, self._load_g, began_s)

    def read(self, at_s: float, names: Sequence[str]) -> dict[str, tuple[float, Origin]]:
        """Each at that moment, from the most trusted source that has it."""
        now, found = self._row(at_s), {}
        for name in names:
            for values, origin in reversed(self._candidates[name]):
                if np.isfinite(values[now]):
                    found[name] = float(values[now]), origin
        if lacking := dict.fromkeys(_NEEDS[name] for name in names if name not in found):
            raise ForewarnError(f"Here the recording has no usable {' or '.join(lacking)}.")
        return found

    def trace(self, at_s: float) -> Trace:
        """The unbroken stretch that ends at that moment."""
        now = self._row(at_s)
        rows = slice(int(self.time_s.searchsorted(at_s - _HISTORY_S)), now + 1)
        time_s = self.time_s[rows]
        columns = np.array(
            [
                first_known(*(values[rows] for values, _ in self._candidates[name]))
                for name in ("altitude_ft", *INPUTS)
            ]
        )
        broken = np.isnan(columns).any(axis=0)
        broken[:-1] |= np.diff(time_s) > GAP_PERIODS
        first = int(np.flatnonzero(broken).max(initial=-1)) + 1
        source = self._flight.recording.source
        return Trace(
            source, time_s[first:], columns[0, first:], columns[1:, first:].T, estimated=True
        )

    def ground(self, at_s: float) -> Ground:
        """Level with what lies beneath the aircraft now: no terrain is known beyond that."""
        now, table = self._row(at_s), self._table
        altitude_ft = float(self.altitude_ft[now])
        for heights, origin in (
            (self._height, Origin("From the recorded height above it", estimated=False)),
            (self._above_field, Origin("The runway that it has just left")),
        ):
            if np.isfinite(height_ft := float(heights[now])):
                return Ground(altitude_ft - max(height_ft, 0), origin)
        position = float(table["latitude"][now]), float(table["longitude"][now])
        if np.isfinite(position).all() and (near := nearest_airport(*position, _NEARBY_KM)):
            field, which = near, "the nearest airport"
        else:
            ends = (airport(code or "") for code in (self._flight.origin, self._flight.destination))
            if not (fields := [end for end in ends if end]):
                return Ground(min(0, altitude_ft), Origin("Sea level, for want of anything better"))
            field, which = max(fields, key=lambda end: end.elevation_ft), "an end of the flight"
        how = f"The elevation of {field.code}, {which}"
        return Ground(min(field.elevation_ft, altitude_ft), Origin(how))

    def _row(self, at_s: float) -> int:
        row = int(self.time_s.searchsorted(at_s, "right")) - 1
        if row < 0 or at_s - self.time_s[row] > GAP_PERIODS:
            raise ForewarnError("Nothing was recorded at this moment.")
        if self._table[AIRBORNE][row] != 1 or not _flies(self._flight, np.array([at_s]))[0]:
            raise ForewarnError("The aircraft is on the ground at this moment.")
        return row


def _flies(flight: Flight, time_s: Floats) -> Floats:
    starts, ends = np.array(flight.airborne).T
    span = starts.searchsorted(time_s, "right") - 1
    return np.where((span >= 0) & (time_s <= ends[span]), 1.0, 0.0)


def _airborne(flight: Flight) -> Channel:
    time_s = np.arange(math.floor(flight.start_s), flight.end_s + 1, 0.5)
    return Channel(time_s, _flies(flight, time_s), 2)


def _candidates(table: Table) -> dict[str, Candidates]:
    # One source for the whole flight, since their datums differ.
    has_altitude = np.isfinite(table["altitude"]).any()
    altitude = table["altitude" if has_altitude else "altitude_gps"]
    equivalent, true = _airspeeds(table["airspeed"], altitude)
    recorded_true = table["true_airspeed"]
    alpha = _alpha(table)
    return {
        "altitude_ft": [(altitude, _RECORDED if has_altitude else Origin("From GPS altitude"))],
        "eas_kt": [(equivalent, Origin("From airspeed and altitude"))],
        "tas_kt": [
            (np.where(recorded_true > _LEAST_AIRSPEED_KT, recorded_true, np.nan), _RECORDED),
            (true, Origin("From airspeed, in the standard atmosphere")),
        ],
        "alpha_deg": alpha,
        "beta_deg": _beta(table, first_known(*(values for values, _ in alpha))),
        "gamma_deg": [
            (np.degrees(np.arcsin(table["path_sine"])), Origin("From climb rate and airspeed"))
        ],
        **_rates(table),
    }


def _airspeeds(indicated: Floats, altitude_ft: Floats) -> tuple[Floats, Floats]:
    """Equivalent and true, by way of the Mach number in the standard atmosphere."""
    calibrated = np.where(indicated > _LEAST_AIRSPEED_KT, indicated, np.nan)
    pressure, temperature = standard_air(altitude_ft)
    impact = (1 + 0.2 * (calibrated / _SEA_LEVEL_SOUND_KT) ** 2) ** 3.5 - 1
    speed = _SEA_LEVEL_SOUND_KT * np.sqrt(5 * ((impact / pressure + 1) ** (2 / 7) - 1))
    # Without an altitude only that is reported as missing.
    equivalent, true = (
        first_known(speed * np.sqrt(of), calibrated) for of in (pressure, temperature)
    )
    return equivalent, true


def _alpha(table: Table) -> Candidates:
    """A vane may read twice the fuselage's angle, so the flight path must bear it out."""
    vane, reference = table["aoa"], table.reference
    from_path = np.where(np.isnan(table["believed_pitch"]), np.nan, table["aoa_from_path"])
    apart = np.abs(table.earlier("aoa", 1) - from_path)
    # Only at a high angle does a vane's scale show.
    compared = (table[AIRBORNE] == 1) & np.isfinite(apart) & (from_path > reference.stall_aoa / 2)
    agrees = np.cumsum(compared * np.nan_to_num(apart)) / np.cumsum(compared) < _VANE_AGREES_DEG
    return [
        (np.where(agrees & (apart < 2 * _VANE_AGREES_DEG), vane, np.nan), _RECORDED),
        (from_path, Origin("From pitch, roll and flight path, in still air")),
        (
            vane * reference.stall_aoa / reference.stall_vane,
            Origin("From the vane, by the type’s stall angles"),
        ),
    ]


def _beta(table: Table, alpha: Floats) -> Candidates:
    lift = np.clip(_LIFT_SLOPE * alpha, 0.2, _MOST_LIFT)
    side = lift * table["accel_lat"] / np.fmax(table["accel_vert"], 0.5)
    return [
        (-side / _SIDE_SLOPE, Origin("From lateral acceleration")),
        (np.zeros_like(alpha), Origin("Taken as zero: nothing recorded shows it")),
    ]


def _rates(table: Table) -> dict[str, Candidates]:
    """Body rates from those of the Euler angles."""
    pitch, roll = np.radians(table["believed_pitch"]), np.radians(table["roll"])
    pitching, rolling = table.rate("pitch", 1), table.rate("roll", 1, wraps=True)
    turning = first_known(
        table.rate("heading", 1, wraps=True),
        table.rate("track", 1, wraps=True),
        np.degrees(GRAVITY * np.tan(roll) / table["true_speed"]),
    )
    p = rolling - turning * np.sin(pitch)
    q = pitching * np.cos(roll) + turning * np.cos(pitch) * np.sin(roll)
    r = turning * np.cos(pitch) * np.cos(roll) - pitching * np.sin(roll)

    def choice(channel: str, body: Floats, euler: Floats) -> Candidates:
        """Some recorders give the Euler angle's own rate under the same name."""
        then = (table[channel] + table.earlier(channel, 0.5) + table.earlier(channel, 1)) / 3
        is_euler = np.nancumsum((then - euler) ** 2 - (then - body) ** 2) < 0
        return [
            (np.where(is_euler, np.nan, table[channel]), _RECORDED),
            (body, Origin("From the change in attitude")),
        ]

    return {
        "p_dps": choice("roll_rate", p, rolling),
        "q_dps": choice("pitch_rate", q, pitching),
        "r_dps": choice("yaw_rate", r, turning),
    }
