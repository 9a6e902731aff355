"""Settles each variable's unit from what the file states and what physics allows."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.flight.recording import Note
from forewarn.engine.flight.variables import describe
from forewarn.engine.readers import physics, units
from forewarn.engine.readers.assignment import Assignment

_METRIC = {"m", "m/s", "km/h"}
# Where a file states no unit for these, they are in that of the first that it has.
_FOLLOWS = {
    **dict.fromkeys(("altitude_gps", "radio_height", "height_agl"), ("altitude", "altitude_gps")),
    **dict.fromkeys(("true_airspeed", "wind_speed", "vref", "v2"), ("airspeed", "ground_speed")),
    **dict.fromkeys(("track", "drift", "wind_direction"), ("heading", "pitch", "roll")),
    **dict.fromkeys(("aoa", "roll_rate", "pitch_rate", "yaw_rate"), ("pitch", "roll")),
    **dict.fromkeys(("accel_lat", "accel_long"), ("accel_vert",)),
}
_EXACT, _IN_WIND = 1.12, 1.6  # how far evidence may be from the truth
_HIGHER_THAN_ANY_IN_METRES = 20_000
_PITCH_GAIN_LIMITS = (0.5, 1.6)

_Evidence = tuple[Floats, float, str]  # a speed, how far it may be off, and where it comes from


class Inquiry:
    """`recorded` gives a variable's numbers as the file has them, one a second."""

    def __init__(
        self, assignments: dict[str, Assignment], recorded: Callable[[str], Floats]
    ) -> None:
        self.assignments = dict(assignments)
        self.notes: list[Note] = []
        self.doubts: dict[str, str] = {}
        self.unchecked: set[str] = set()  # whose unit is only the usual one
        self._recorded = recorded

    @property
    def _metric(self) -> bool:
        return any(self._unit(name) in _METRIC for name in self.assignments)

    @property
    def _any_speed(self) -> str | None:
        return next((n for n in ("ground_speed", "airspeed") if n in self.assignments), None)

    def run(self, *, check_stated: bool) -> None:
        self.check_gravity()
        if check_stated or any(map(self._is_open, self.assignments)):
            self._angles()
            self._position()
            speeds = self._speeds_shown()
            self._speed("ground_speed", speeds, self._unit("airspeed"))
            self._heights()
            self._airspeed(speeds)
            self._followers()
            self._pitch_scale()
        self._switches()

    def _is_open(self, name: str) -> bool:
        has = name in self.assignments and name not in self.doubts
        return has and not self.assignments[name].unit and bool(describe(name).unit)

    def _unit(self, name: str) -> str:
        unit = self.assignments[name].unit if name in self.assignments else ""
        return units.usual(unit, describe(name).unit) or unit

    def _known(self, *names: str) -> Floats | None:
        """The first of these whose unit is settled, converted."""
        for name in names:
            if name in self.assignments and name not in self.doubts and not self._is_open(name):
                return self.assignments[name].convert(self._recorded(name))
        return None

    def _take(self, name: str, unit: str, why: str, sign: float = 1, offset: float = 0) -> None:
        self.assignments[name] = replace(
            self.assignments[name], unit=unit, sign=sign, offset=offset
        )
        text = f"{describe(name).label} is taken to be in {unit}: {why}."
        self.notes.append(Note("assumed", text, name))

    def _decide(
        self, name: str, factor: float | None, slack: float, by: str, usual: str = ""
    ) -> None:
        """Accepts, finds or doubts a unit, given the factor that the evidence `by` asks for."""
        target, stated = describe(name).unit, self._unit(name)

        def misfit(unit: str) -> float:
            scale = units.scale(unit, target)
            return abs(math.log(scale / abs(factor or 1))) / math.log(slack)

        likely = stated or usual or target
        if not factor:
            if not stated and self._metric and not usual:
                self.doubts[name] = "it states no unit, and other columns are metric"
            elif not stated:
                self.unchecked.add(name)
                self._take(
                    name, likely, "the file states no unit, and nothing in it can check this"
                )
            return
        # Wind hides the small differences, so then only the common units are candidates.
        best = min(units.choices(target)[: None if slack == _EXACT else 3], key=misfit)
        unit = likely if misfit(likely) < 1 else best if misfit(best) < 1 else None
        if unit and not stated:
            self._take(name, unit, f"the file states no unit, and this agrees with {by}")
        elif not stated:
            self.doubts[name] = f"it states no unit, and no usual one agrees with {by}"
        elif unit and unit != stated:
            self.doubts[name] = f"it is given in {stated}, but {by} says {unit}"
            self.assignments[name] = replace(self.assignments[name], unit=unit)

    def check_gravity(self) -> None:
        """Most of any flight is at 1 g."""
        name = "accel_vert"
        if name not in self.assignments or (rest := physics.level(self._recorded(name))) is None:
            return
        assignment = self.assignments[name]
        if assignment.unit and abs(assignment.convert(np.array([rest]))[0] - 1) < 0.5:
            return
        for unit in filter(None, (assignment.unit, *units.choices("g"))):
            scaled = rest * units.scale(unit, "g")
            if abs(abs(scaled) - 1) < 0.5:
                why = f"it reads {rest:.3g} in level flight"
                self._take(name, unit, why, sign=math.copysign(1, scaled))
                return
        if abs(rest) < 0.2 and (assignment.unit or physics.reach(self._recorded(name)) < 1):
            why = "it reads 0 in level flight, so 1 g is added"
            self._take(name, assignment.unit or "g", why, offset=1)
        elif not assignment.unit:
            self.doubts[name] = f"it reads {rest:.3g} in level flight, and states no unit"

    def _heights(self) -> None:
        height = next((n for n in ("altitude", "altitude_gps") if n in self.assignments), None)
        climb = "vertical_speed"
        factor = None  # from the climb's numbers to the height's numbers per minute
        if height and climb in self.assignments:
            expected = physics.rate(self._recorded(height)) * 60
            telling = np.abs(expected) > max(0.3 * physics.reach(expected), 60)
            factor = physics.ratio(expected, self._recorded(climb), telling)
        if height and self._is_open(height):
            self._open_height(height, factor)
        if climb not in self.assignments or height in self.doubts:
            return
        if factor and height:
            factor *= units.scale(self._unit(height), "ft")
        self._decide(climb, factor, 1.3 if self._is_open(climb) else _IN_WIND, "the altitude")
        if factor and factor < 0 and climb not in self.doubts:
            self._take(climb, self._unit(climb), "positive down, as the altitude shows", sign=-1)

    def _open_height(self, name: str, factor: float | None) -> None:
        recorded = self._recorded(name)
        other = self._known("altitude_gps")
        if physics.reach(recorded) > _HIGHER_THAN_ANY_IN_METRES:
            self._take(
                name, "ft", "the file states no unit, and no aircraft flies so high in metres"
            )
        elif other is not None and (scale := physics.ratio(other, recorded, other > 1000)):
            self._decide(name, scale, _IN_WIND, "the GPS altitude")
        elif not factor:
            self._decide(name, None, _EXACT, "")
        elif climb := self._unit("vertical_speed"):
            scale = units.scale(climb, "ft/min") / factor
            self._decide(name, scale, _IN_WIND, "the vertical speed")
        elif not 40 < abs(factor) < 90:
            self._decide(name, 3.28 if abs(factor) < 0.5 else 1, _EXACT, "the vertical speed")
        elif self._metric:
            self._decide(name, 3.28, _EXACT, "the vertical speed and the other metric columns")
        else:
            self.doubts[name] = "it states no unit, and climbs fit metres as well as feet"

    def _angles(self) -> None:
        limits = {"heading": 6.4, "roll": 3.2, "pitch": 1.6}
        reach = {n: physics.reach(self._recorded(n)) for n in limits if n in self.assignments}
        for name in filter(self._is_open, reach):
            if reach[name] > limits[name]:
                self._take(name, "deg", "the file states no unit, and it is too large for radians")
        speed = self._any_speed
        for name in filter(self._is_open, ("roll", "pitch", "heading")):
            if unit := self._unit("pitch") or self._unit("roll"):
                self._take(name, unit, "the file states no unit, and has its attitude in this one")
            elif speed and reach[name] and np.count_nonzero(self._recorded(speed) > 15) > 60:
                self._small_angle(name, self._recorded(speed))
            else:
                self._decide(name, None, _EXACT, "", "deg")

    def _small_angle(self, name: str, speed: Floats) -> None:
        """A whole flight within a degree or two is more likely to be in radians."""
        if name == "roll" and "heading" in self.assignments:
            heading = self._known("heading")
            heading = np.degrees(self._recorded("heading")) if heading is None else heading
            bank = physics.bank_from_turns(speed, heading)
            factor = physics.ratio(bank, self._recorded(name), np.abs(bank) > 5)
            if physics.reach(bank) < 0.2 * np.degrees(physics.reach(self._recorded(name))):
                self._take(name, "deg", "the file states no unit, and radians would turn it more")
                return
            if factor and factor > 15:
                self._take(name, "rad", "the file states no unit, and its turns show this")
                return
        self.doubts[name] = "it states no unit, and is small enough to be in radians"

    def _position(self) -> None:
        """Radians pass for degrees off West Africa, but there the aircraft would hardly move."""
        names = ("latitude", "longitude")
        speed = self._any_speed
        if not speed or any(self._unit(name) != "deg" for name in names):
            return
        latitude, longitude = map(self._recorded, names)
        if physics.reach(latitude) > np.pi / 2 or physics.reach(longitude) > 2 * np.pi:
            return
        moved = physics.speed_from_position(np.degrees(latitude), np.degrees(longitude))
        factor = physics.ratio(moved, self._recorded(speed), moved > 20)
        for name in names if factor and 0.3 < factor < 4 else ():  # whatever the speed's unit
            self._take(name, "rad", "only then does it move at the recorded speed")

    def _speeds_shown(self) -> list[_Evidence]:
        latitude, longitude = self._known("latitude"), self._known("longitude")
        roll, heading = self._known("roll"), self._known("heading", "track")
        shown = []
        if latitude is not None and longitude is not None:
            shown.append((physics.speed_from_position(latitude, longitude), _EXACT, "the position"))
        if roll is not None and heading is not None:
            shown.append((physics.speed_from_turns(roll, heading), _IN_WIND, "the rate of turn"))
        return shown

    def _airspeed(self, shown: list[_Evidence]) -> None:
        if "airspeed" not in self.assignments:
            return
        if (over_ground := self._known("ground_speed")) is not None:
            shown = [*shown, (over_ground, _IN_WIND, "the ground speed")]
        altitude = self._known("altitude", "altitude_gps")
        thinning = 1.0 if altitude is None else physics.indicated_share(altitude)
        indicated = [(speed * thinning, _IN_WIND, by) for speed, _, by in shown]
        rule = self.assignments["airspeed"].rule
        # Below a trainer's cruise, the numbers could as well be metres a second.
        by_name = rule.likely if rule and physics.reach(self._recorded("airspeed")) > 65 else ""
        self._speed("airspeed", indicated, self._unit("ground_speed") or by_name)

    def _speed(self, name: str, evidence: list[_Evidence], usual: str) -> None:
        if name not in self.assignments:
            return
        for expected, slack, by in evidence:
            fast = expected > max(20, 0.4 * physics.reach(expected))
            if factor := physics.ratio(expected, self._recorded(name), fast):
                self._decide(name, factor, slack, by, usual)
                return
        self._decide(name, None, _EXACT, "", usual)

    def _followers(self) -> None:
        for name in list(filter(self._is_open, self.assignments)):
            leader = next((n for n in _FOLLOWS.get(name, ()) if self._unit(n)), None)
            # An angle of attack or a flap setting without a unit may be an index or a percentage.
            reach = physics.reach(self._recorded(name))
            if name == "flap" and 9 < reach <= 60:
                self._take(name, "deg", "the file states no unit, and its range suits this")
            elif leader and (name != "aoa" or self._unit(leader) == "rad" or 2 < reach < 45):
                unit = self._unit(leader) + ("/s" if name.endswith("_rate") else "")
                self._take(name, unit, f"the file states no unit, and {leader} is in this one")

    def _pitch_scale(self) -> None:
        pitch, airspeed = self._known("pitch"), self._known("airspeed")
        altitude = self._known("altitude", "altitude_gps")
        if pitch is None or airspeed is None or altitude is None:
            return
        gain = physics.pitch_gain(pitch, altitude, airspeed)
        if gain is not None and not _PITCH_GAIN_LIMITS[0] < gain < _PITCH_GAIN_LIMITS[1]:
            text = (
                f"Pitch changes {gain:.1f} times as much as the flight path does, so its scale is "
                "probably wrong. It is shown as recorded."
            )
            self.notes.append(Note("doubtful", text, "pitch"))

    def _switches(self) -> None:
        """Recorders differ in which of 0 and 1 means yes."""
        states = [name for name in self.assignments if describe(name).kind == "state"]
        speed = self._known("airspeed", "ground_speed") if states else None
        if speed is None:
            return
        top = physics.reach(speed)
        for name in states:
            holds = self.assignments[name].convert(self._recorded(name))
            fast, slow = holds[speed > max(0.9 * top, 50)], holds[speed < 0.2 * top]
            on_wheels = name in ("on_ground", "gear_down")
            opposite_when_slow = physics.level(slow) == 0 if on_wheels else len(fast) > 60
            if physics.level(fast) == 1 and opposite_when_slow:
                assignment = self.assignments[name]
                self.assignments[name] = replace(assignment, sign=-assignment.sign)
                text = f"{describe(name).label} is taken the other way round, as the speed shows."
                self.notes.append(Note("assumed", text, name))
