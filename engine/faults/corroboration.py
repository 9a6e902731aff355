"""Was that the aircraft? A real jolt, upset or engine failure shows in more than one sensor."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from forewarn.engine.faults.attributes import ENVELOPE, JOLTED, family, is_prompt
from forewarn.engine.faults.marks import WAIT_S, Mark
from forewarn.engine.faults.shapes import Shapes
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers.jumps import plausible

_NEAR_S = 3.0
_BLANK_WHEN_SLOW = ("true_airspeed", "mach")  # which may begin in the flare
_NEED_AIRFLOW = (*_BLANK_WHEN_SLOW, "aoa")
_THROWN = (*JOLTED, "pitch", "roll", "heading", "track", "drift", "vertical_speed")
_POSSIBLE_S = 1.5  # for an aircraft or an engine to go out and come back
_STIRRED = 0.6  # of a channel's step limit: about the most that it did on the training flights
_ENGINE_MOVED = 1.5  # tolerances


def wait_for(mark: Mark) -> float:
    """How long the other sensors are given to show that it was real."""
    if mark.variable in JOLTED and mark.sign in ("impulse", "noise"):
        return WAIT_S  # long enough to learn that it was a touch-down
    if mark.sign == "cut" and (is_prompt(mark.variable) or mark.variable in _BLANK_WHEN_SLOW):
        return WAIT_S
    slow = mark.sign in ("impulse", "offset") and mark.end_s - mark.start_s >= _POSSIBLE_S
    return _NEAR_S if mark.leap or slow else 0.0


def lacks_airflow(mark: Mark, sensors: Mapping[str, Shapes]) -> bool:
    """Air data computers blank these by the airspeed, whatever they were reading."""
    if mark.variable not in _NEED_AIRFLOW or "airspeed" not in sensors:
        return False
    return mark.sign in ("cut", "jump") and sensors["airspeed"].has_run_down(
        mark.raised_s - mark.waited_s
    )


def is_stalling(mark: Mark, sensors: Mapping[str, Shapes]) -> bool:
    """Far below its usual speeds, an aircraft may buffet, or drop its nose or a wing at once."""
    if mark.sign in ("cut", "stuck") or mark.variable not in _THROWN or "airspeed" not in sensors:
        return False
    return sensors["airspeed"].has_strayed(mark.raised_s)


def is_upset(mark: Mark, sensors: Mapping[str, Shapes], failed: set[str]) -> bool:
    """Another sensor shows flight beyond the training, where the learnt relations do not hold."""
    sound = sensors.keys() - failed - {mark.variable}
    others = [sensors[name] for name in ENVELOPE if name in sound]
    if any(one.has_strayed(mark.raised_s) for one in others):
        return True
    # The recovery from an upset looks like a drift too, though not in one engine beside its peers.
    of_airframe = not describe(mark.variable).engine
    return of_airframe and any(one.strayed_between(mark.start_s, mark.end_s) for one in others)


def of_stopped_engines(sensors: Mapping[str, Shapes], failed: set[str], time_s: float) -> set[str]:
    """The sensors of each engine that two of its own show to have run down."""
    low = Counter(
        engine
        for name, shapes in sensors.items()
        if (engine := describe(name).engine) and name not in failed and shapes.has_strayed(time_s)
    )
    return {name for name in sensors if low[describe(name).engine or 0] > 1}


def was_real(mark: Mark, sensors: Mapping[str, Shapes], setting: Channel | None) -> bool:
    """`setting` is the altimeter's, which moves the altitude that it shows."""
    name, seen_s = mark.variable, mark.raised_s - mark.waited_s
    first_s, last_s = seen_s - _NEAR_S, seen_s + _NEAR_S
    if name == "altitude" and setting:
        values = setting.between(first_s, last_s).values
        if values.size and np.fmax.reduce(values) > np.fmin.reduce(values):
            return True
    if mark.leap:
        # An aircraft that moves so fast does not stop within one sample.
        shares = sensors[name].between(first_s, last_s).steps / mark.leap
        if np.count_nonzero((shares > 1 / 3) | ((shares < -0.6) & (mark.sign != "jump"))) > 1:
            return True
    if mark.sign == "cut" and name in _BLANK_WHEN_SLOW:
        return False
    if describe(name).engine or name == "fuel_flow":
        return _engine_moved(mark, sensors, first_s)
    return any(
        _stirred(shapes, first_s, last_s)
        for other, shapes in sensors.items()
        if other != name and not describe(other).engine
        if name in JOLTED or not _one_box(name, other)
    )


def _stirred(shapes: Shapes, first_s: float, last_s: float) -> bool:
    series = shapes.between(first_s, last_s)
    sizes = np.abs(series.sizes(np.arange(len(series.steps))))
    return bool(sizes.max(initial=0) > _STIRRED * shapes.limits.step)


def _engine_moved(mark: Mark, sensors: Mapping[str, Shapes], first_s: float) -> bool:
    """For a cut, whether it ran down more than the others: a crew moves all the levers at once."""
    engine, moves = describe(mark.variable).engine, {}
    for name, shapes in sensors.items():
        if describe(name).engine and (values := shapes.between(first_s, mark.raised_s).values).size:
            move = values[0] - values.min() if mark.sign == "cut" else np.ptp(values)
            moves[name] = move / shapes.limits.tolerance
            if name != mark.variable and family(name) == family(mark.variable) and not values.all():
                return True  # no one sensor stops two engines
    for name, move in moves.items():
        if name != mark.variable and engine in (None, describe(name).engine):
            peers = [moves[one] for one in moves if one != name and family(one) == family(name)]
            shared = min(peers) if peers and engine and mark.sign == "cut" else 0
            if move - shared > _ENGINE_MOVED:
                return True
    return False


def _one_box(one: str, other: str) -> bool:
    """Variables of one sensor fail together, so neither can vouch for the other."""
    first, second = plausible(one), plausible(other)
    return bool(first and second and first.sensor == second.sensor)
