"""Holds each sensor against the others, which alone can show a slow drift.

A drift is a disagreement that grows the same way over three spans in a row, and did not before.
A manoeuvre, a lag or a jump disagrees in only one or two of them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, pairwise

import numpy as np

from forewarn.engine.arrays import Floats
from forewarn.engine.faults.attributes import family
from forewarn.engine.faults.marks import Mark
from forewarn.engine.faults.regression import solve
from forewarn.engine.faults.relations import CONTEXT, RATES, changes, sources
from forewarn.engine.flight.frame import AIRBORNE, Frame
from forewarn.engine.flight.variables import describe

SPANS = (2, 4, 6, 10, 16)  # in blocks
# By span, in tolerances: the smallest disagreement that is worth reporting.
_LEAST_DRIFTS, _LEAST_FREEZE = (0.55, 0.6, 0.75, 1.0, 1.3), 0.5
_LONGEST = 4 * SPANS[-1]
_AGREEING = 0.6  # of its limit: what another sensor may still show, for one to be alone at fault
_SUSPECT = 0.45
_EVENNESS = 0.5  # the least of the three spans, as a share of the most
_ROUNDING = 1e-7
_MOST_KEPT = 256  # sets of weights

# Takes the sensors that have lately failed, and those among them that give no reading at all.
Verdict = Callable[[set[str], set[str]], Mark | None]


@dataclass(frozen=True)
class Relation:
    variable: str
    witnesses: tuple[str, ...]
    moments: tuple[tuple[float, ...], ...]  # of the witnesses' changes and, last, its own
    tolerance: float
    drifts: tuple[float, ...]  # by span: the limit of a growing disagreement
    freezes: tuple[float, ...]  # and of the change that the others imply while it holds still

    @cached_property
    def _solved(self) -> tuple[Floats, Floats]:
        moments = np.array(self.moments)
        return moments, solve(moments)

    def without(self, hidden: frozenset[str]) -> tuple[Floats, float]:
        """The witnesses' weights, and how many times less sure they are for doing without some."""
        kept = [hidden.isdisjoint(sources(term)) for term in self.witnesses]
        moments, whole = self._solved
        if all(kept):
            return whole, 1.0
        weights = np.zeros(len(kept))
        weights[kept] = solve(moments[np.ix_([*kept, True], [*kept, True])])
        left, least = (np.append(-w, 1) @ moments @ np.append(-w, 1) for w in (weights, whole))
        return weights, float(np.sqrt(max(left / max(least, 1e-30), 1)))


@dataclass(frozen=True)
class Witnesses:
    block_s: int
    relations: tuple[Relation, ...]

    @cached_property
    def terms(self) -> tuple[str, ...]:
        named = (term for one in self.relations for term in (one.variable, *one.witnesses))
        return tuple(dict.fromkeys(named))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        shown = (name for term in self.terms for name in sources(term))
        return tuple(dict.fromkeys((*shown, *CONTEXT, "altitude")))

    @cached_property
    def targets(self) -> list[int]:
        return [self.terms.index(one.variable) for one in self.relations]

    def weighed(self, hidden: frozenset[str]) -> tuple[Floats, Floats, Floats]:
        """The weights by term and relation, and both limits by span and relation."""
        if known := self._weighed.get(hidden):
            return known
        weights = np.zeros((len(self.terms), len(self.relations)))
        drifts, freezes = np.empty((2, len(SPANS), len(self.relations)))
        for column, one in enumerate(self.relations):
            rows = [self.terms.index(term) for term in one.witnesses]
            weights[rows, column], doubt = one.without(hidden)
            drifts[:, column] = np.multiply(one.drifts, doubt)
            freezes[:, column] = np.multiply(one.freezes, doubt)
        tolerances = np.array([one.tolerance for one in self.relations])
        drifts = np.maximum(drifts, np.outer(_LEAST_DRIFTS, tolerances))
        freezes = np.maximum(freezes, _LEAST_FREEZE * tolerances)
        if len(self._weighed) > _MOST_KEPT:
            self._weighed.clear()
        self._weighed[hidden] = weights, drifts, freezes
        return weights, drifts, freezes

    @cached_property
    def _weighed(self) -> dict[frozenset[str], tuple[Floats, Floats, Floats]]:
        return {}


def in_blocks(frame: Frame, terms: Sequence[str], block_s: int) -> tuple[Floats, Floats]:
    """Each block's last second, and how far each term's mean has moved since the block before."""
    first = int(-frame.time_s[0] % block_s) if frame.time_s.size else 0
    count = max(len(frame.time_s) - first, 0) // block_s
    if count < 2:
        return np.empty(0), np.empty((0, len(terms)))
    rows = slice(first, first + count * block_s)
    columns = np.where(frame.column(AIRBORNE)[rows] == 1, frame.values[rows].T, np.nan)
    grown = changes(dict(zip(frame.variables, columns, strict=True)), terms)
    grown = grown.reshape(len(terms), count, block_s)
    rising = np.arange(block_s) / block_s
    moved = grown[:, :-1] @ rising + grown[:, 1:] @ (1 - rising)
    return frame.time_s[rows][2 * block_s - 1 :: block_s], moved.T


def disagreements(
    own: Floats, implied: Floats, evenness: float, count: int
) -> Iterator[tuple[Floats, Floats]]:
    """For each span, by block and relation: what has grown thrice, and what a held value missed.

    Only the last `count` blocks are given.
    """
    unknown = np.isnan(own - implied)
    # Running sums, after a stretch that stands for the unknown past.
    sums = np.ones((3, _LONGEST + len(own), own.shape[1]))
    sums[0, :_LONGEST] = 0
    sums[:, _LONGEST:] = np.where(unknown, 0, own - implied), unknown, unknown
    sums[2, _LONGEST:] += np.abs(own) > _ROUNDING
    errors, holes, moves = sums.cumsum(axis=1)
    for span in SPANS:
        ends = [slice(-count - n * span, -n * span or None) for n in range(5)]
        *grown, before = (errors[end] - errors[start] for end, start in pairwise(ends))
        # What was growing already is an accelerometer's or a gyro's own bias, adding up.
        least, most = np.minimum.reduce(grown), np.maximum.reduce(grown)
        up = (least - before.clip(min=0)).clip(min=0) * (least >= evenness * most)
        down = (most - before.clip(max=0)).clip(max=0) * (most <= evenness * least)
        known, held = holes[ends[0]] == holes[ends[4]], moves[ends[0]] == moves[ends[1]]
        yield (up + down) * known, grown[0] * held


def implied_by(moved: Floats, weights: Floats) -> Floats:
    """NaN where a witness that counts is missing."""
    missing = np.isnan(moved)
    implied: Floats = np.where(missing, 0, moved) @ weights
    implied[missing.astype(np.float32) @ (weights != 0).astype(np.float32) > 0] = np.nan
    return implied


class CrossCheck:
    """Follows one flight's frames."""

    def __init__(self, model: Witnesses, delay_s: float) -> None:
        self._model, self._delay_s = model, delay_s
        self._rows: Frame | None = None
        self._moved = np.empty((0, len(model.terms)))
        self._last_s = -np.inf
        self.judged: set[str] = set()
        self.memory_s = (_LONGEST + 2) * model.block_s

    def push(self, frame: Frame) -> Iterator[tuple[float, Verdict]]:
        """When sensors disagree, and a way to judge that once it is known which have failed."""
        if self._rows:
            time_s = np.concatenate((self._rows.time_s, frame.time_s))
            frame = Frame(time_s, frame.variables, np.vstack((self._rows.values, frame.values)))
        block_s = self._model.block_s
        kept = slice(-3 * block_s - 4, None)
        self._rows = Frame(frame.time_s[kept], frame.variables, frame.values[kept])
        if not frame.time_s.size or frame.time_s[-1] < self._last_s + block_s:
            return
        ends_s, moved = in_blocks(frame, self._model.terms, block_s)
        ends_s, moved = ends_s[ends_s > self._last_s], moved[ends_s > self._last_s]
        if not ends_s.size:
            return
        known, moved = len(self._moved), np.vstack((self._moved, moved))
        self._moved, self._last_s = moved[-_LONGEST:], ends_s[-1]
        model = self._model
        implied = implied_by(moved[known:], model.weighed(frozenset())[0])
        judged = np.isfinite(implied + moved[known:, model.targets]).any(axis=0)
        self.judged.update(model.relations[at].variable for at in np.flatnonzero(judged).tolist())
        ratios = self._ratios(moved, frozenset(), len(ends_s))[0]
        for row in np.flatnonzero((ratios > 1).any(axis=(0, 1, 3))).tolist():
            recent = moved[max(known + row + 1 - _LONGEST, 0) : known + row + 1]
            end_s = float(ends_s[row])
            yield end_s + self._delay_s, partial(self._judge, recent, end_s)

    def _ratios(self, moved: Floats, hidden: frozenset[str], count: int) -> tuple[Floats, Floats]:
        """By span, sign of a fault, block and relation: in limits, and as they are."""
        weights, drifts, freezes = self._model.weighed(hidden)
        own = moved[:, self._model.targets]
        sizes = np.array(list(disagreements(own, implied_by(moved, weights), _EVENNESS, count)))
        return np.abs(sizes) / np.stack((drifts, freezes), axis=1)[:, :, None], sizes

    def _judge(self, moved: Floats, end_s: float, failed: set[str], dead: set[str]) -> Mark | None:
        """Blames the one sensor without which those akin to it agree, if there is such a one."""
        relations, hidden = self._model.relations, frozenset(failed)
        names = np.array([one.variable for one in relations])
        ratios, sizes = self._ratios(moved, hidden, 1)
        own = ratios.max(axis=(0, 1, 2)) * [one.variable not in dead for one in relations]
        if own.max() <= 1:
            return None
        sound = ~np.isin(names, list(hidden))
        engines = np.array([describe(name).engine or 0 for name in names.tolist()])

        def without(name: str) -> Floats:
            return np.asarray(self._ratios(moved, hidden | {name}, 1)[0].max(axis=(0, 1, 2)))

        suspects = {}
        for column in np.flatnonzero(own > np.where(sound, _SUSPECT, 1)).tolist():
            name = relations[column].variable
            others = without(name) * (names != name) * sound
            if others[engines == engines[column]].max() < _AGREEING:
                left = round(float(np.square(others).sum()), 1)
                suspects[column] = (name in hidden, name not in RATES, left, -own[column])
        # The likeliest culprit may not have passed its own limit yet.
        if not suspects or own[column := min(suspects, key=suspects.__getitem__)] <= 1:
            return None
        span, frozen, _ = np.unravel_index(ratios[..., column].argmax(), ratios.shape[:3])
        span_s, blamed = SPANS[span] * self._model.block_s, relations[column]
        raised_s, size = end_s + self._delay_s, 3 * float(sizes[span, 0, 0, column])
        meanwhile = moved[-SPANS[span] * (1 if frozen else 3) :]
        if engines[column]:
            # An engine that loses power also makes its peers' sensors seem to drift the other way.
            astray = (without(blamed.variable) >= _AGREEING) & sound
            peers = [
                one
                for one in compress(relations, astray)
                if family(one.variable) == family(blamed.variable)
            ]
            if any(self._engine_differs(meanwhile, one, hidden) for one in (blamed, *peers)):
                return None
        if not frozen:
            return Mark(blamed.variable, "drift", end_s - 3 * span_s, end_s, raised_s, size)
        # One span is little to go on, so no single witness may be the one that moved.
        shown = {name for term in blamed.witnesses for name in sources(term)}
        if all(without(name)[column] > _AGREEING for name in shown):
            return Mark(blamed.variable, "stuck", end_s - span_s, end_s, raised_s, 0)
        return None

    def _engine_differs(self, moved: Floats, blamed: Relation, hidden: frozenset[str]) -> bool:
        """Whether its engine's other sensors also parted from the other engines, at any pace."""
        weights, _, freezes = self._model.weighed(hidden | {blamed.variable})
        errors = (moved[:, self._model.targets] - implied_by(moved, weights)).sum(axis=0)
        return any(
            abs(error) > 2 * limit
            for one, error, limit in zip(self._model.relations, errors, freezes[-1], strict=True)
            if one.variable not in hidden | {blamed.variable}
            and describe(one.variable).engine == describe(blamed.variable).engine
        )
