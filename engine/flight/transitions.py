"""What lift-off and touch-down look like. No one sensor is needed, and none is trusted alone."""

from dataclasses import dataclass
from functools import reduce
from math import nan

import numpy as np

from forewarn.engine.arrays import Bools
from forewarn.engine.flight.cues import Cues, change, lasted, seen
from forewarn.engine.flight.flight import AircraftClass
from forewarn.engine.flight.mechanics import FPM_PER_KT

MEMORY_S = 110  # no test below looks further back
LOST_AFTER_S = 60  # with nothing recorded for this long, the aircraft may be anywhere
LEVEL_FPM = 150.0
WHEELS_OFF_FT = 8.0  # of radio height, which rotation alone raises a little
ON_WHEELS_FT = 3.0
CLEAR_OF_GROUND_FT = 60.0  # beyond the usual error of a terrain table or an altimeter setting
TOUCHDOWN_SHARE = 0.85  # of the speed at lift-off


@dataclass(frozen=True)
class Envelope:
    """What holds for a whole class of fixed-wing aircraft."""

    taxi_kt: float  # too slow to fly
    flying_kt: float  # the slowest of the class lifts off here
    rolling_kt: float  # the fastest of the class is firmly on its wheels here
    tyre_kt: float  # none is on the ground above this
    rotation_deg: float


ENVELOPES: dict[AircraftClass, Envelope] = {
    "transport": Envelope(taxi_kt=55, flying_kt=80, rolling_kt=100, tyre_kt=210, rotation_deg=7),
    "light": Envelope(taxi_kt=28, flying_kt=45, rolling_kt=70, tyre_kt=120, rotation_deg=4),
    "uav": Envelope(taxi_kt=6, flying_kt=14, rolling_kt=14, tyre_kt=50, rotation_deg=6),
}


@dataclass(frozen=True)
class Departure:
    """What the last take-off taught about this aircraft and its airfield."""

    speed: float = nan
    pitch: float = 0.0  # on its wheels
    altitude: float = nan

    def updated(self, cues: Cues, envelope: Envelope) -> "Departure":
        """By a lift-off at the last of those ticks, if its take-off run was recorded."""
        airspeed = cues["airspeed"][-1]
        speed = airspeed if airspeed > envelope.taxi_kt else cues.speed[-1]
        run = np.flatnonzero(cues.speed < min(0.8 * speed, envelope.rolling_kt))[-20:]
        if not run.size:
            return self
        pitch = float(np.sort(cues["pitch"][run])[len(run) // 2])
        return Departure(speed, 0.0 if np.isnan(pitch) else pitch, cues.altitude[run[-1]])


def may_lift_off(cues: Cues, envelope: Envelope) -> Bools:
    """A cheap first test, which passes over most of the taxi."""
    return ~(cues["ground_speed"] < envelope.taxi_kt) | (cues["airspeed"] > envelope.taxi_kt)


def lifts_off(cues: Cues, envelope: Envelope) -> Bools:
    speed, switch, radio = cues.speed, cues["on_ground"], cues["radio_height"]
    no_speed = np.isnan(speed)
    moving = lasted(speed > envelope.taxi_kt, 2)
    fast = lasted(speed > envelope.flying_kt, 1)
    # A bounce, or a wreck sliding on, loses speed; a take-off does not.
    holding = ~(change(speed, 3) < -2)
    gaining = holding & ~(change(speed, 8) < -2)
    steep = np.fmax(0.035 * FPM_PER_KT * speed, 220)  # steeper than a runway slopes
    nose_up = fast & gaining & (change(cues["pitch"], 10) > envelope.rotation_deg)

    switched = (switch == 0) & seen(switch == 1, 10)  # one that is stuck says nothing
    unloaded = switched & fast & gaining | no_speed & lasted(switch == 0, 3)
    risen = fast & gaining & lasted(radio > WHEELS_OFF_FT, 0.5) & seen(radio < WHEELS_OFF_FT, 5)
    # A propeller's wash can move the altimeter as the throttle opens, so speed must agree.
    into_wind = moving & np.isnan(cues["airspeed"])
    climbing = (fast | into_wind) & holding & lasted(cues.climb > steep, 1)
    rotated = nose_up & ~(cues.climb < 100)
    blind = np.isnan(cues.climb) & np.isnan(cues["pitch"])
    outran = blind & gaining & lasted(speed > 1.6 * envelope.flying_kt, 2)
    # No runway is long enough for a minute of this, and a recording may start in the air.
    just_begun = seen(~cues.recorded, 30) & ~seen(speed < envelope.flying_kt, 30)
    steady = fast & (np.abs(change(speed, 4)) < 4)
    cruising = steady & (just_begun | lasted(speed > envelope.rolling_kt, 60))
    clear = lasted(cues.banked | (cues.height > 2 * CLEAR_OF_GROUND_FT), 2)
    aloft = clear & (moving & gaining | no_speed)
    # These overrule a stuck switch, a failed radio altimeter and a dead pitot.
    certain = lasted(speed > envelope.tyre_kt, 5) | (
        (moving | np.isnan(cues.ground_speed)) & lasted(np.abs(cues.climb) > 1.3 * steep, 10)
    )
    # What was taken for a landing was only a level-off.
    sinking = fast & lasted((cues.climb < -steep) & (change(speed, 4) < 4), 4)
    inferred = climbing | sinking | rotated | outran | cruising | aloft
    on_runway = (switch == 1) | (radio < ON_WHEELS_FT)
    return _any(unloaded, risen, inferred & ~on_runway, certain)


def may_touch_down(cues: Cues, envelope: Envelope) -> Bools:
    """A cheap first test, which passes over most of the flight."""
    clearly_flying = np.fmax(cues["airspeed"], cues["ground_speed"]) > envelope.rolling_kt
    return _any(~clearly_flying, cues["on_ground"] == 1, cues["radio_height"] < ON_WHEELS_FT)


def touches_down(cues: Cues, envelope: Envelope, departure: Departure) -> Bools:
    speed, switch, radio = cues.speed, cues["on_ground"], cues["radio_height"]
    high = cues.height > CLEAR_OF_GROUND_FT
    possible = ~high & ~(speed > envelope.tyre_kt) & ~(cues.climb > 2 * LEVEL_FPM)
    loaded = (switch == 1) & (seen(switch == 0, 10) | ~(speed > envelope.rolling_kt))
    # A radio altimeter that fails jumps to the ground; one that works passes through the flare.
    came_down = (radio < 1.5) & seen((radio > WHEELS_OFF_FT) & (radio < 50), 20) & (switch != 0)

    flat = ~(np.abs(cues.climb) > LEVEL_FPM)
    level = lasted(flat & ~cues.banked, 1)
    at_field = (cues.height < CLEAR_OF_GROUND_FT) | (
        np.abs(cues.altitude - departure.altitude) < CLEAR_OF_GROUND_FT
    )
    descended = _descended(cues, envelope, departure)
    landing_attitude = descended & _nose_down(cues, departure)
    rolling_kt = np.clip(
        np.nan_to_num(TOUCHDOWN_SHARE * departure.speed), envelope.flying_kt, envelope.rolling_kt
    )
    airspeed_alone = np.isnan(cues.ground_speed)
    believed = ~(airspeed_alone & (_pitot_failed(cues, rolling_kt) | (switch == 0)))
    braking = landing_attitude & lasted(flat, 3) & (change(speed, 6) < -6)
    rolling = believed & (speed < rolling_kt) & (at_field & (change(speed, 3) < 0) | braking)
    # In level flight high up, no airspeed is more likely a blocked pitot.
    unexplained = airspeed_alone & ~at_field & ~descended & ~np.isnan(cues.climb)
    stopped = believed & (speed < envelope.taxi_kt) & ~unexplained
    # With no speed at all, only a spell at an airfield's height tells.
    idle = np.isnan(speed) & (switch != 0) & at_field & ~np.isnan(cues.climb)
    return _any(
        possible & (loaded | came_down | level & rolling),
        lasted(stopped & level & ~high & (at_field | landing_attitude), 4),
        lasted(stopped & flat & ~(cues.ground_speed > envelope.taxi_kt / 2), 25),  # a wreck too
        lasted(idle & level, 10),
        lasted(~cues.recorded, LOST_AFTER_S),
    )


def _descended(cues: Cues, envelope: Envelope, departure: Departure) -> Bools:
    """With no altitude to show it, the aircraft must sit as still as it did on its wheels."""
    tilted = (np.abs(cues["pitch"] - departure.pitch) > 3) | (np.abs(cues["roll"]) > 3)
    settled = np.isnan(cues.climb) & lasted(~tilted, 3) & (cues.speed < 1.25 * envelope.flying_kt)
    return _any(seen(lasted(cues.climb < -LEVEL_FPM, 8), 45), settled)


def _nose_down(cues: Cues, departure: Departure) -> Bools:
    """Slow flight needs the nose well up. Where pitch is not recorded, hard braking tells."""
    pitch = cues["pitch"]
    return np.where(np.isnan(pitch), change(cues.speed, 6) < -10, pitch < departure.pitch + 4)


def _pitot_failed(cues: Cues, flying_kt: float) -> Bools:
    """No aircraft loses 20 kt in a second."""
    step = change(cues["airspeed"], 1)
    return seen((step < -20) & (cues["airspeed"] - step > flying_kt), 80)


def _any(*conditions: Bools) -> Bools:
    return reduce(np.logical_or, conditions)
