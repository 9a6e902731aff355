"""Counts for how long each rule had what it needs, in the part of the flight where it applies."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from forewarn.engine.arrays import Bools, Floats
from forewarn.engine.exceedances.events import longest_step_s
from forewarn.engine.exceedances.rules import Condition, Rule
from forewarn.engine.exceedances.signals import SIGNALS
from forewarn.engine.exceedances.table import Table
from forewarn.engine.flight.channel import GAP_PERIODS
from forewarn.engine.flight.frame import AIRBORNE

HEIGHTS = ("height", "runway_height")
_PLACES = (*HEIGHTS, "since_liftoff", "flap", "gear_down")  # they say where a rule applies
_ALWAYS = ("height", "since_liftoff", "since_flight")
_ROLLING_KT = 50
_BLIND_S = 5
_CLIFF_FT = 500
_BLOCK_ROWS = 256  # a live chunk is too small to be worth counting by itself


@dataclass(frozen=True)
class Scope:
    """Where a rule applies."""

    conditions: tuple[Condition, ...] = ()
    on_runway: bool = False  # as well as in the air
    takeoff_s: float | None = None  # only until this long after a lift-off

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Hashing the conditions anew would take longer than the counting."""
        return hash((self.conditions, self.on_runway, self.takeoff_s))


@dataclass(frozen=True)
class Need:
    """A signal or a recorded figure, where a rule needs it."""

    name: str
    scope: Scope
    compared: bool = False  # with the limits, which takes samples close together


@dataclass
class Supply:
    """Times are whole milliseconds, whose sum does not depend on the chunks."""

    needed_ms: int = 0
    known_ms: int = 0
    blank_ms: int = 0  # of the stretch under way
    longest_blank_ms: int = 0
    rows: int = 0
    coarse_rows: int = 0  # whose sample came over `GAP_PERIODS` seconds after the last
    sparse_rows: int = 0  # whose sample came too late to continue a breach

    @property
    def share(self) -> float:
        return self.known_ms / self.needed_ms if self.needed_ms else 0

    def add(self, steps_ms: Floats, known: Bools) -> None:
        needed_ms = int(steps_ms.sum())
        self.needed_ms += needed_ms
        self.rows += len(known)
        if known.all():
            self.known_ms += needed_ms
            self.blank_ms = 0
            return
        blank_ms = (steps_ms * ~known).cumsum()
        self.known_ms += needed_ms - int(blank_ms[-1])
        stretch_ms = blank_ms - np.maximum.accumulate(np.where(known, blank_ms, -self.blank_ms))
        self.blank_ms = int(stretch_ms[-1])
        self.longest_blank_ms = max(self.longest_blank_ms, int(stretch_ms.max()))


@dataclass(frozen=True)
class Needs:
    """Of one rule."""

    scope: Scope
    # By each part's signal and reference: the signal, and then any figure that a channel may give.
    of_part: dict[tuple[str, str | None], list[Need]]


@lru_cache(maxsize=1024)
def needs_of(rule: Rule) -> Needs:
    places = [c for c in rule.when if c.signal in _PLACES and not c.reference]
    if rule.signal in HEIGHTS and rule.direction == "below" and not rule.reference:
        places.append(Condition(signal=rule.signal, below=max(rule.levels.values())))

    def scope(but: str = "") -> Scope:
        kept = tuple(place for place in places if place.signal != but)
        return Scope(kept, rule.phase == "any", SIGNALS[rule.signal].takeoff_s)

    of_part = {}
    for part in (*rule.when, *rule.any_of, rule):
        needs = [Need(part.signal, scope(but=part.signal), compared=part is rule)]
        if part.reference and part.reference in SIGNALS:
            needs.append(Need(part.reference, scope()))
        of_part[part.signal, part.reference] = needs
    return Needs(scope(), of_part)


class Tally:
    """`during` is the state channel in which the rules apply. Read it after `settle`."""

    def __init__(self, table: Table, rules: list[Rule], during: str, also: Iterable[str]) -> None:
        self._table, self._during = table, during
        self._signals = {during, *_ALWAYS, *also, *(s for rule in rules for s in rule.signals)}
        self._natives = {SIGNALS[rule.signal].native for rule in rules}
        self.needs = {rule.id: needs_of(rule) for rule in rules}
        self._by_scope: dict[Scope, set[Need]] = {n.scope: set() for n in self.needs.values()}
        self._figures: set[str] = set()
        for needs in self.needs.values():
            for signal, *figures in needs.of_part.values():
                self._figures.update(figure.name for figure in figures)
                for need in (signal, *figures):
                    self._by_scope.setdefault(need.scope, set()).add(need)
        self._names: list[str] = []
        self._blocks: list[Floats] = []
        self._last: dict[str, float] = {}  # the row before them
        self._last_height = math.nan, math.nan, 0.0  # its time, its value, and whether in the air
        self.rows = 0
        self.known: Counter[str] = Counter()  # rows, by signal and channel
        self.scope_ms: Counter[Scope] = Counter()
        self.supplies: dict[Need, Supply] = defaultdict(Supply)
        self.highest_ft = dict.fromkeys(HEIGHTS, -math.inf)
        self.lowest_blind_ft = math.inf  # at either end of a stretch of unknown height

    def add(self) -> None:
        """Also works out every signal, which each chunk must do to keep their histories whole."""
        table = self._table
        columns = {name: table[name] for name in (*self._signals, *table.samples)}
        if table.fresh == len(table.time_s):
            return
        columns |= {name: table.figure(name) for name in self._figures}
        fresh = {name: column[table.fresh :] for name, column in columns.items()}
        fresh["time"] = time_s = table.time_s[table.fresh :]
        for name, samples in table.samples.items():
            if name in self._natives:
                fresh[f"{name} step"] = samples.steps_at(time_s)
        if list(fresh) != self._names:
            self.settle()
            self._names = list(fresh)
        if not self._blocks and len(time_s) >= _BLOCK_ROWS:
            self._count(fresh)
            return
        self._blocks.append(np.array(list(fresh.values())))
        if sum(block.shape[1] for block in self._blocks) >= _BLOCK_ROWS:
            self.settle()

    def settle(self) -> None:
        if self._blocks:
            blocks, self._blocks = self._blocks, []
            self._count(dict(zip(self._names, np.hstack(blocks), strict=True)))

    def _count(self, columns: dict[str, Floats]) -> None:
        rows = _Rows(columns, self._last, self._during)
        self._last = {name: float(column[-1]) for name, column in columns.items()}
        counted = rows.counted[1:]
        self.rows += int(np.count_nonzero(counted))
        known = (int(np.count_nonzero(counted & ~np.isnan(column))) for column in columns.values())
        self.known.update(dict(zip(columns, known, strict=True)))
        for scope, needs in self._by_scope.items():
            if (inside := rows.inside(scope)).any():
                steps_ms = rows.steps_ms[inside]
                self.scope_ms[scope] += int(steps_ms.sum())
                for need in needs:
                    self.supplies[need].add(steps_ms, self._supplied(need, rows, inside))
        for name in HEIGHTS:
            highest_ft = np.fmax.reduce(rows[name][rows.counted], initial=self.highest_ft[name])
            self.highest_ft[name] = float(highest_ft)
        self._note_blindness(columns["time"], columns["height"], counted)

    def _supplied(self, need: Need, rows: "_Rows", inside: Bools) -> Bools:
        signal, supply = SIGNALS[need.name], self.supplies[need]
        known = rows.known(need.name)[inside]
        if need.compared:
            steps_s = (rows[f"{signal.native} step"][1:] if signal.native else rows.steps_s)[inside]
            if (coarse := steps_s > GAP_PERIODS).any():
                sparse = steps_s > longest_step_s(signal, self._table)
                supply.coarse_rows += int(np.count_nonzero(coarse))
                supply.sparse_rows += int(np.count_nonzero(sparse))
                known &= ~sparse
        return known

    def _note_blindness(self, time_s: Floats, height: Floats, counted: Bools) -> None:
        known = ~np.isnan(height)
        time_s, height, flying = (
            np.concatenate(((last,), column[known]))
            for last, column in zip(self._last_height, (time_s, height, counted), strict=True)
        )
        self._last_height = time_s[-1], height[-1], flying[-1]
        falls_ft = height[:-1] - height[1:]
        blind = (np.diff(time_s) > _BLIND_S) & (flying[:-1] + flying[1:] > 0)
        blind |= np.abs(falls_ft) > _CLIFF_FT
        lowest_ft = np.minimum(height[:-1], height[1:])[blind]
        self.lowest_blind_ft = float(lowest_ft.min(initial=self.lowest_blind_ft))


class _Rows:
    """Some rows, each standing for the time since the one before."""

    def __init__(self, columns: dict[str, Floats], before: dict[str, float], during: str) -> None:
        self.columns, self._before = columns, before
        self._joined: dict[str, Floats] = {}
        self.steps_s = np.nan_to_num(np.diff(self["time"]))
        self.steps_ms = np.rint(1000 * self.steps_s)
        self._gaps = self.steps_s > GAP_PERIODS
        self.counted = self[during] == 1
        fast = np.fmax(self["airspeed"], self["ground_speed"]) > _ROLLING_KT
        self._under_way = self.counted | fast if during == AIRBORNE else self.counted

    def __getitem__(self, name: str) -> Floats:
        """With the row before them first."""
        if name not in self._joined:
            if (column := self.columns.get(name)) is None:
                column = np.full(len(self.columns["time"]), np.nan)
            self._joined[name] = np.concatenate(((self._before.get(name, math.nan),), column))
        return self._joined[name]

    def known(self, name: str) -> Bools:
        """For a signal that is only ever known at times, whether its variables are."""
        if not SIGNALS[name].intermittent:
            return ~np.isnan(self.columns[name])
        known = np.ones(len(self.steps_s), bool)
        for sources in SIGNALS[name].needs:
            known &= ~np.isnan([self[source][1:] for source in sources]).all(axis=0)
        return known

    def inside(self, scope: Scope) -> Bools:
        """A gap counts if the rule could apply at either end of it."""
        placed = self._under_way
        for condition in scope.conditions:
            placed = placed & condition.holds(self[condition.signal])
        if scope.takeoff_s is not None:
            running = (self["since_flight"] > 90) & (self["since_liftoff"] == 0)
            placed = placed & (running | self.counted & (self["since_liftoff"] < scope.takeoff_s))
        inside: Bools = self._gaps & (placed[1:] | placed[:-1])
        inside |= placed[1:] if scope.on_runway else placed[1:] & self.counted[1:]
        return inside
