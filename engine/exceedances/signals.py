"""Everything that a rule can compare with a limit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.exceedances import engines, motion, stall
from forewarn.engine.exceedances.table import Table
from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.flight.variables import ALL_VARIABLES, MAX_ENGINES, describe, per_engine

Formula = Callable[[Table], Floats]
Sources = tuple[str, ...]  # any one of them will do
ON_APPROACH = "on_approach"  # like `runway_height` and `flap_to_go`, a channel made in hindsight


@dataclass(frozen=True)
class Signal:
    label: str
    unit: str
    decimals: int
    needs: tuple[Sources, ...]
    formula: Formula | None = None  # None: it is the channel of the same name
    native: str | None = None  # the channel whose every sample is judged
    unsigned: bool = False
    intermittent: bool = False  # it is normal for it to be known for only part of a flight
    takeoff_s: float | None = None  # it matters only in a take-off run, and this long after
    lag_s: float = 0  # how long ago it was so
    doubt: str = ""  # why it may be unknown although its variables are recorded
    blame: Callable[[Table, int], tuple[str, ...]] | None = None

    @property
    def is_state(self) -> bool:
        return self.native is not None and describe(self.native).kind == "state"


def _recorded(name: str) -> Signal:
    variable = describe(name)
    return Signal(variable.label, variable.unit, variable.decimals, ((name,),), native=name)


def _size_of(name: str, label: str) -> Signal:
    variable = describe(name)
    signal = partial(Signal, label, variable.unit, variable.decimals, ((name,),))
    return signal(lambda table: np.abs(table[name]), name, unsigned=True)


def _of_engines(stem: str, label: str, formula: Formula, sign: int) -> Signal:
    def blame(table: Table, row: int) -> tuple[str, ...]:
        known = [name for name in per_engine(stem) if not np.isnan(table[name][row])]
        return tuple(sorted(known, key=lambda name: -sign * table[name][row]))

    variable = describe(f"{stem}_1")
    return Signal(label, variable.unit, 0, (per_engine(stem),), formula, blame=blame)


def _stall_blame(table: Table, row: int) -> tuple[str, ...]:
    names = ("aoa", "airspeed", "pitch", "vertical_speed")
    return tuple(name for name in names if not np.isnan(table[name][row]))


def _n1_split(table: Table) -> Floats:
    known = sum(~np.isnan(table[name]) for name in per_engine("n1"))
    split = engines.across(table, "n1", np.fmax) - engines.across(table, "n1", np.fmin)
    return np.where(known > 1, split, np.nan)


_PITCH, _SPEED, _LEVEL = ("pitch",), ("airspeed", "ground_speed"), motion.LEVELS
_CLIMB = ("vertical_speed", *_LEVEL)
_WRONG_PITCH = (
    "The recorded pitch disagrees with the flight path: it changes far more than the path does, "
    "or puts the wing past its stall in a steady climb."
)
NO_TAKEOFF = "No take-off was recorded."

_DERIVED: dict[str, Signal] = {
    "bank": _size_of("roll", "Bank"),
    "side_load": _size_of("accel_lat", "Lateral acceleration"),
    "off_glideslope": Signal(
        "Glideslope deviation",
        "dots",
        1,
        (("glideslope",),),
        motion.off_glideslope,
        intermittent=True,
        doubt="The aircraft was never established on a glideslope.",
    ),
    "believed_pitch": Signal(
        "Pitch", "deg", 1, (_PITCH,), stall.believed_pitch, "pitch", doubt=_WRONG_PITCH
    ),
    "climb": Signal("Climb rate", "ft/min", 0, (_CLIMB,), motion.climb),
    "descent": Signal("Descent rate", "ft/min", 0, (_CLIMB,), lambda table: -table["climb"]),
    "mean_descent": Signal("Mean descent rate", "ft/min", 0, (_CLIMB,), motion.mean_descent),
    "height": Signal(
        "Height", "ft", 0, (("radio_height", "height_agl"),), motion.height, intermittent=True
    ),
    "since_liftoff": Signal(
        "Time since lift-off", "s", 0, (), motion.since_liftoff, doubt=NO_TAKEOFF
    ),
    "height_lost": Signal(
        "Height lost",
        "ft",
        0,
        (_LEVEL,),
        motion.height_lost,
        intermittent=True,
        takeoff_s=60,
        doubt=NO_TAKEOFF,
    ),
    **{
        name: Signal(
            label,
            "deg/s",
            1,
            (_PITCH, ("airspeed",)),
            formula,
            intermittent=True,
            takeoff_s=4,
            doubt=NO_TAKEOFF,
        )
        for name, label, formula in (
            ("rotation_rate", "Pitch rate", motion.rotation_rate),
            ("best_rotation_rate", "Highest pitch rate", motion.best_rotation_rate),
        )
    },
    "rejected_speed": Signal(
        "Top speed of the run", "kt", 0, (("airspeed",),), motion.rejected_speed, takeoff_s=0
    ),
    **{
        name: Signal(
            label,
            "",
            2,
            (_PITCH, _SPEED, _CLIMB, *more),
            formula,
            lag_s=stall.LAG_S,
            doubt=_WRONG_PITCH,
            blame=_stall_blame,
        )
        for name, label, formula, more in (
            ("stall_index", "Stall index", stall.stall_index, ()),
            ("recent_stall_index", "Stall index in the last 10 s", stall.recent_stall_index, ()),
            (
                "control_loss_index",
                "Loss-of-control index",
                stall.control_loss_index,
                (("accel_lat", "heading"),),
            ),
        )
    },
    "engines_down": Signal(
        "Share of engines running down",
        "%",
        0,
        (per_engine(*engines.POWER_STEMS),),
        engines.share_running_down,
        blame=engines.blame,
    ),
    "cruise_power_lost": Signal(
        "N1 lost in level cruise",
        "points",
        0,
        (per_engine("n1"), _LEVEL),
        engines.cruise_power_lost,
        blame=lambda table, row: tuple(n for n in per_engine("n1") if table[n][row] >= 0),
    ),
    "n1_split": _of_engines("n1", "N1 split", _n1_split, -1),
    "highest_n1": _of_engines("n1", "Highest N1", lambda t: engines.across(t, "n1", np.fmax), 1),
    "highest_cht": _of_engines(
        "cht", "Cylinder head temperature", lambda t: engines.across(t, "cht", np.fmax), 1
    ),
    "lowest_oil_pressure": _of_engines(
        "oil_pressure", "Oil pressure", engines.lowest_oil_pressure, -1
    ),
    "runway_height": Signal("Height above the runway", "ft", 0, ((*_LEVEL, "radio_height"),)),
    "flap_to_go": Signal("Flap still to be lowered", "deg", 0, (("flap",),)),
}

SIGNALS: dict[str, Signal] = {name: _recorded(name) for name in ALL_VARIABLES} | _DERIVED

FORMULAS: dict[str, Formula] = {
    **{name: signal.formula for name, signal in SIGNALS.items() if signal.formula},
    **{
        step.__name__: step
        for step in (
            motion.level,
            motion.grounded,
            motion.above_field,
            motion.since_flight,
            stall.liftoff_speed,
            stall.lift_share,
            stall.true_speed,
            stall.path_sine,
            stall.aoa_from_path,
            stall.estimated_stall_index,
            stall.side_force,
            engines.idle_n2,
            engines.levers_move,
        )
    },
    **{
        f"running_down_{n}": partial(engines.running_down, engine=n)
        for n in range(1, MAX_ENGINES + 1)
    },
}

# What is read whatever the rules: by formulas, for findings' sentences and for spin prediction.
INPUTS = frozenset(
    (
        *(name for signal in _DERIVED.values() for sources in signal.needs for name in sources),
        *(AIRBORNE, ON_APPROACH, "runway_height", "flap_to_go"),
        *(
            "aoa",
            "accel_vert",
            "gear_down",
            "on_ground",
            "stall_warning",
            "localizer",
            "vref",
            "v2",
        ),
        *("latitude", "longitude", *per_engine("pla", "egt")),
    )
)
