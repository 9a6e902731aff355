"""What each axis should do, given what the autopilot asks and what the aircraft has just done.

No throttle or surface position is read: a part that has failed may still be commanded, or be
reported, as if it had not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.response.history import History
from forewarn.engine.findings import Finding
from forewarn.engine.flight.mechanics import shortest_turn

CHECK = "control_response"  # also the `rule` of its findings
Terms = dict[str, Floats]
DEMAND = "demand"  # how the names of the terms begin that stand for a surface's deflection
_LARGEST_ERROR_DEG = 50  # beyond it an autopilot asks for no more


@dataclass(frozen=True)
class Axis:
    name: str
    part: str  # that fails in this way
    variable: str  # what is measured, and whose readings are the ticks
    command: str  # without which the axis cannot be judged
    terms: Callable[[History, int], tuple[Floats, Terms]]  # the response over so many steps
    limits: dict[int, float]  # by steps: the departure that is a failure, in standard deviations
    least: float  # the smallest departure worth reporting, in the variable's unit
    only_shortfall: bool = False
    has_authority: bool = False  # whether a response that is merely weak is looked for too


def _mean(table: Floats, first: int, end: int) -> Floats:
    """From so many steps back to so many."""
    return np.asarray(table[:, 2 * first : 2 * end : 2].mean(axis=1))


def _speed(history: History) -> Floats:
    """An autopilot's own estimate holds even where no pitot is fitted."""
    speed = history["airspeed_command"] - history["airspeed_error"]
    for name in ("airspeed", "ground_speed"):
        speed = np.where(np.isnan(speed), history[name], speed)
    return speed


def _has_pitot(history: History) -> Floats:
    """Autopilots fly by another law without one."""
    return np.isfinite(history["airspeed"][:, 0]).astype(np.float64)


def _thrust(history: History, steps: int) -> tuple[Floats, Terms]:
    """The specific force along the body is thrust less drag, whatever the attitude or the wind."""
    force, pitot = history["accel_long"], _has_pitot(history)
    terms = {
        "last": _mean(force, steps, steps + 1),
        "last but one": _mean(force, steps + 1, steps + 2),
        "earlier": _mean(force, steps + 2, steps + 6),
    }
    tables = {
        # Lift leans forward along the body as the angle of attack grows.
        "load": history["accel_vert"],
        "pitch rate": history["pitch_rate"],
        "turn": np.cos(np.radians(history["roll"].clip(-60, 60))) ** -2,
        "climb asked": history["pitch_command"],
        "speed": _speed(history),
        "climb": history["vertical_speed"],
    }
    spans = {"now": (0, steps), "before": (steps, steps + 2), "earlier": (steps + 2, steps + 6)}
    for when, span in spans.items():
        terms |= {f"{name} {when}": _mean(table, *span) for name, table in tables.items()}
    with_pitot = {f"{name}, with a pitot": term * pitot for name, term in terms.items()}
    return _mean(force, 0, steps), terms | with_pitot | {"pitot": pitot}


def _side_force(history: History, steps: int) -> tuple[Floats, Terms]:
    force = history["accel_lat"]
    terms = {"last": _mean(force, steps, steps + 1), "earlier": _mean(force, steps + 1, steps + 6)}
    for name in ("roll", "roll_command", "roll_rate", "accel_vert"):
        terms[f"{name} now"] = _mean(history[name], 0, steps)
        terms[f"{name} before"] = _mean(history[name], steps, steps + 2)
    return _mean(force, 0, steps), terms


def _attitude(name: str) -> Callable[[History, int], tuple[Floats, Terms]]:
    def terms_of(history: History, steps: int) -> tuple[Floats, Terms]:
        """The change of attitude, from the error that there was to remove."""
        angle, rate, start = history[name], history[f"{name}_rate"], 2 * steps
        asked, speed, pitot = history[f"{name}_command"], _speed(history)[:, 0], _has_pitot(history)
        errors = [
            (asked[:, back] - angle[:, max(back, start)]).clip(
                -_LARGEST_ERROR_DEG, _LARGEST_ERROR_DEG
            )
            for back in sorted({1, steps, start, start + 1, start + 2, start + 4})
        ]
        error = (errors[0] + errors[1]) / 2
        terms = {f"{DEMAND} {number}": one for number, one in enumerate(errors)}
        terms |= {
            f"{DEMAND} at speed": error * speed,
            f"{DEMAND} with a pitot": error * pitot,
            f"{DEMAND} saturating": error * np.abs(error),
            "rate": rate[:, start],
            "rate before": rate[:, start + 2],
            "change before": angle[:, start] - angle[:, start + 2],
            "standing error": _mean(asked - angle, steps + 2, steps + 9),
            "attitude": angle[:, start],
            "bank": np.abs(history["roll"][:, start]),
            "speed": speed,
            "pitot": pitot,
        }
        return shortest_turn(angle[:, 0] - angle[:, start]), terms

    return terms_of


AXES = (
    Axis(
        *("thrust", "an engine", "accel_long", "pitch_command", _thrust),
        limits={1: 5.2, 2: 4.7, 3: 5.9, 5: 4.8, 8: 4.5},
        least=0.04,
        only_shortfall=True,
    ),
    Axis(
        *("yaw", "a rudder", "accel_lat", "roll_command", _side_force),
        limits={1: 9.0, 3: 8.0},
        least=0.12,
    ),
    Axis(
        *("pitch", "an elevator", "pitch", "pitch_command", _attitude("pitch")),
        limits={2: 8.5, 4: 9.5},
        least=5.0,
    ),
    Axis(
        *("roll", "an aileron", "roll", "roll_command", _attitude("roll")),
        limits={1: 9.5, 4: 10.0},
        least=10.0,
        has_authority=True,
    ),
)


def with_commands(finding: Finding) -> list[str]:
    """Its variables, each followed by the command that it was judged against, if any."""
    commands = {axis.variable: axis.command for axis in AXES if finding.rule == CHECK}
    names = (name for own in finding.variables for name in (own, commands.get(own, own)))
    return list(dict.fromkeys(names))
