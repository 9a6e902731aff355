"""Sensors that hold exactly one value while the rest of the aircraft shows that it cannot be so.

Constancy alone proves nothing: recorders round coarsely, and autopilots hold speed and height.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.flight.channel import GAP_PERIODS, Channel, Channels
from forewarn.engine.flight.cues import RATE_HZ, VARIABLES, Cues
from forewarn.engine.flight.tails import Tails

FROZEN = "frozen"  # the reason given for the masked samples
_CUES_LOOK_BACK_S = 5
_PITOT_ALIVE_KT = 70  # below it, an airspeed may rest on its floor
_TAXIING_KT = 20
_RADIO_CEILING_FT = 2000  # from here up, a steady radio height may only be out of range
_COARSEST = 5  # times the usual resolution
_ROUNDING = 1e-9  # of arithmetic
_NOISY_TURNS = 20  # from rising to falling or back. A profile that was drawn by hand has fewer


class _Witnesses(Cues):
    @cached_property
    def altitude_under_way(self) -> Floats:
        """An altimeter is reset while parked."""
        return np.where(self.speed < _TAXIING_KT, np.nan, self.altitude)

    @cached_property
    def flying_speed(self) -> Floats:
        return np.where(self.speed > 50, self.speed, np.nan)

    @cached_property
    def taxiing(self) -> Bools:
        return (self.ground_speed < _TAXIING_KT) & ~(self["airspeed"] > 50)


@dataclass(frozen=True)
class _Test:
    held_s: float  # a recorder may repeat a sample for this long
    witness: Callable[[_Witnesses], Floats]
    # The most that one step of the witness counts for, so that its own faults convict nothing.
    step: float
    # From the held value, and how far the witness has ranged by each of those ticks.
    contradicts: Callable[[float, Floats, _Witnesses, slice], Bools]
    resolution: float  # a channel that is rounded more coarsely needs as much more evidence
    witnessed_s: float = 0  # for how long the witness must have been known
    coarsest: float = math.inf  # one that is rounded to more than this may well hold still
    fall: float = math.inf  # a drop of this much in one step, to near zero, needs no witness
    # From the value that a recording begins with: the witness's reading under which it is false.
    false_under: Callable[[float], float] | None = None


def _speed(witness: Callable[[_Witnesses], Floats]) -> _Test:
    def contradicts(held: float, ranged: Floats, cues: _Witnesses, ticks: slice) -> Bools:
        other, least = witness(cues)[ticks], max(20, 0.15 * held)
        return (ranged > least) & ((other > _PITOT_ALIVE_KT) | (other < held - least))

    def false_under(first: float) -> float:
        """One that froze on the last flight shows flying speed at the gate."""
        return first / 3 if first > 45 else -math.inf

    return _Test(10, witness, 8, contradicts, resolution=1, false_under=false_under)


def _height(least_ft: float, ceiling_ft: float) -> _Test:
    def contradicts(held: float, ranged: Floats, cues: _Witnesses, ticks: slice) -> Bools:
        left_behind = ranged > (least_ft + 0.2 * abs(held) if held < ceiling_ft else math.inf)
        return left_behind | cues.taxiing[ticks] if held > 60 else left_behind

    return _Test(4, lambda cues: cues.altitude_under_way, 40, contradicts, resolution=100, fall=500)


def _unstirred(resolution: float) -> _Test:
    """No aircraft changes its speed this much without a tremor in its attitude, load and climb."""
    return _Test(
        *(60, lambda cues: cues.flying_speed, 8, lambda _, ranged, *__: ranged > 30, resolution),
        witnessed_s=60,
        coarsest=_COARSEST * resolution,
    )


_TESTS = {
    "airspeed": _speed(lambda cues: cues.ground_speed),
    "ground_speed": _speed(lambda cues: cues["airspeed"]),
    "radio_height": _height(100, _RADIO_CEILING_FT),
    "height_agl": _height(250, math.inf),  # some are rounded to 100 ft
    "roll": _unstirred(0.2),
    "pitch": _unstirred(0.2),
    "accel_vert": _unstirred(0.01),
    "vertical_speed": _unstirred(32),
}


class _Spell:
    """One value, from when a channel took it."""

    def __init__(self, test: _Test, value: float, start_s: float, finest_step: float) -> None:
        self.value, self.start_s = value, start_s
        self.frozen_s = math.inf  # when it was contradicted
        self._test = test
        self._first = finest_step == math.inf
        resolution = 0 if self._first else finest_step
        self._coarseness = min(max(resolution / test.resolution, 1), _COARSEST)
        if resolution > test.coarsest:
            self._coarseness = math.inf
        self._ticks_to_wait = round(test.witnessed_s * RATE_HZ)
        self._witnessed = math.nan
        self._travel = self._lowest = self._highest = 0.0

    def follow(self, cues: _Witnesses, from_s: float, end_s: float, noisy_s: float) -> None:
        """Where no sensor has shown any noise before `noisy_s`, a steady one is nothing odd."""
        if self.frozen_s < math.inf:
            return
        held_s = self.start_s + self._test.held_s
        if self._first and self._test.false_under:
            opening_s = max(from_s, self.start_s), min(end_s, held_s)
            ticks = slice(*cues.time_s.searchsorted(opening_s))
            least = self._test.false_under(self.value)
            self._convict(cues.time_s[ticks], self._test.witness(cues)[ticks] < least)
        if end_s <= (from_s := max(from_s, held_s)):
            return
        ticks = slice(*cues.time_s.searchsorted((from_s, end_s)))
        witness = self._test.witness(cues)[ticks]
        (known,) = (~np.isnan(witness)).nonzero()
        ranged = np.zeros(len(witness))
        if known.size:
            ranged[known] = self._ranged(witness[known]) / self._coarseness
            ranged[known[: self._ticks_to_wait]] = 0
            self._ticks_to_wait = max(0, self._ticks_to_wait - len(known))
        contradicted = self._test.contradicts(self.value, ranged, cues, ticks)
        self._convict(cues.time_s[ticks], contradicted & (cues.time_s[ticks] >= noisy_s))

    def _convict(self, time_s: Floats, contradicted: Bools) -> None:
        if contradicted.any():
            self.frozen_s = min(self.frozen_s, float(time_s[contradicted.argmax()]))

    def _ranged(self, witness: Floats) -> Floats:
        before = witness[0] if math.isnan(self._witnessed) else self._witnessed
        steps = witness - np.concatenate(((before,), witness[:-1]))
        steps = np.minimum(np.maximum(steps, -self._test.step), self._test.step)
        steps[0] += self._travel
        travel = steps.cumsum()
        lowest = np.minimum(np.minimum.accumulate(travel), self._lowest)
        highest = np.maximum(np.maximum.accumulate(travel), self._highest)
        self._witnessed, self._travel = witness[-1], travel[-1]
        self._lowest, self._highest = lowest[-1], highest[-1]
        return highest - lowest


class _Sensor:
    """Cuts a channel into spells."""

    def __init__(self, test: _Test) -> None:
        self._test = test
        self._going: _Spell | None = None
        self._finest_step = math.inf
        self._sampled_s = -math.inf
        self._turns, self._last_step = 0, 0.0
        self.noisy_s = math.inf

    def spells(self, chunk: Channel, until_s: float) -> list[tuple[_Spell, float]]:
        """Those long enough to test, each with its end so far."""
        time_s, values, going = chunk.time_s, chunk.values, self._going
        if not (valid := np.isfinite(values)).all():
            time_s, values = time_s[valid], values[valid]
        steps = values - np.concatenate(((going.value if going else math.inf,), values[:-1]))
        (starts,) = (steps != 0).nonzero()
        edges_s = np.concatenate((time_s[starts], (until_s,)))
        spells = [(going, float(edges_s[0]))] if going else []
        wanted = edges_s[1:] - edges_s[:-1] > self._test.held_s
        wanted[-1:] = True  # the last may go on
        steps, counted = steps[starts], 0
        self._count_turns(edges_s[:-1], steps)
        wanted |= (steps < -self._test.fall) | np.isinf(steps)  # a fall, or the very first
        for at in wanted.nonzero()[0].tolist():
            self._finest_step = min(self._finest_step, float(abs(steps[counted : at + 1]).min()))
            value, start_s, counted = float(values[starts[at]]), float(edges_s[at]), at + 1
            self._going = _Spell(self._test, value, start_s, self._finest_step)
            if -math.inf < steps[at] < -self._test.fall and value < 0.1 * self._test.fall:
                before_s = time_s[starts[at] - 1] if starts[at] else self._sampled_s
                if start_s - before_s <= GAP_PERIODS:
                    self._going.frozen_s = start_s
            spells.append((self._going, float(edges_s[at + 1])))
        if time_s.size:
            self._sampled_s = time_s[-1]
        return spells

    def _count_turns(self, time_s: Floats, steps: Floats) -> None:
        """One at a time, since noise gives the answer within the first few."""
        for at in range(len(steps) if self.noisy_s == math.inf else 0):
            if abs(step := float(steps[at])) > _ROUNDING:
                self._turns += step * self._last_step < 0
                self._last_step = step
                if self._turns == _NOISY_TURNS:
                    self.noisy_s = float(time_s[at])
                    return


class FrozenSensors:
    """Masks a sensor from when it is contradicted until it moves, however the samples are cut."""

    def __init__(self, hindsight: bool = False) -> None:
        self._hindsight = hindsight
        self._tails = Tails(tuple({*VARIABLES, *_TESTS}))
        self._sensors = {name: _Sensor(test) for name, test in _TESTS.items()}
        self._until_s = -math.inf

    def push(self, channels: Channels, until_s: float) -> dict[str, Channel]:
        """The same channels. Those that it tests keep back any samples from `until_s` on."""
        tails, believed = self._tails, dict(channels)
        tails.append(channels, self._until_s - _CUES_LOOK_BACK_S)
        from_s, self._until_s = max(self._until_s, tails.earliest_s), max(self._until_s, until_s)
        if not tails.channels:
            return believed
        end_s = until_s if until_s < math.inf else tails.latest_s + 1
        first_tick = math.floor((min(from_s, end_s) - _CUES_LOOK_BACK_S) * RATE_HZ)
        first_tick = max(first_tick, math.floor(min(tails.earliest_s, end_s) * RATE_HZ))
        cues = _Witnesses(tails.channels, first_tick, math.ceil(end_s * RATE_HZ))
        spells = []
        for name, sensor in self._sensors.items():
            if (kept := tails.channels.get(name)) is not None:
                first, end = kept.time_s.searchsorted((from_s, until_s))
                believed[name] = Channel(
                    kept.time_s[first:end], kept.values[first:end], kept.rate_hz
                )
                spells += [(name, *one) for one in sensor.spells(believed[name], end_s)]
        noisy_s = min(sensor.noisy_s for sensor in self._sensors.values())
        for name, spell, spell_end_s in spells:
            spell.follow(cues, from_s, spell_end_s, noisy_s)
            if spell.frozen_s < spell_end_s:
                believed[name] = self._masked(believed[name], spell, spell_end_s)
        return believed

    def _masked(self, channel: Channel, spell: _Spell, end_s: float) -> Channel:
        held = (channel.time_s < end_s) & (channel.values == spell.value)
        contradicted = held & (channel.time_s >= spell.frozen_s)
        # A value that was only followed by a gap has not been contradicted.
        if self._hindsight and contradicted.any():
            contradicted = held & (channel.time_s >= spell.start_s)
        return channel.mask(contradicted, FROZEN)


def was_frozen(channel: Channel) -> bool:
    return any(mask.reason == FROZEN for mask in channel.masked)


def without_frozen(channels: Channels) -> dict[str, Channel]:
    """Of a finished recording, in which each is masked from the moment that it froze."""
    return FrozenSensors(hindsight=True).push(channels, math.inf)
