"""Scores a flight with the masked autoencoder."""

import copy
from dataclasses import dataclass

import numpy as np

from forewarn.engine.arrays import Bools, Floats, Indices, Singles
from forewarn.engine.precursors.masked.baselines import combined
from forewarn.engine.precursors.masked.dead_channels import DeadChannels
from forewarn.engine.precursors.masked.envelope import settings_of
from forewarn.engine.precursors.masked.features import HISTORY_ROWS, TREND_S
from forewarn.engine.precursors.masked.fitted import Fitted
from forewarn.engine.precursors.masked.isolation import isolate
from forewarn.engine.precursors.masked.offsets import BLOCK_S, Offsets, blocks
from forewarn.engine.precursors.masked.physics import ENERGY_MEMORY_S
from forewarn.engine.precursors.scores import AlarmRule, Scores

_NO_OFFSET_BEYOND = 1.5  # bands: such an error stays a finding for as long as it lasts
_RUN_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class _Rows:
    """Airborne rows. A slice is a view, so what is written to it is written to the whole."""

    time_s: Floats
    features: Singles
    missing: Bools  # by input
    # By head.
    targets: Floats
    centre: Floats
    spread: Floats
    band: Floats

    def __getitem__(self, rows: slice) -> "_Rows":
        return _Rows(*(values[rows] for values in vars(self).values()))


class MaskedScorer:
    alarm_rule = AlarmRule(longest_dip_s=1, least_evidence=14, knows_its_limits=True)

    def __init__(self, model: Fitted) -> None:
        self._model = model
        self._layout = model.layout
        self._history: Floats = np.empty((0, len(model.layout.inputs) + 1))
        self._offsets = Offsets(model.reconstruct.tolerance)
        self._dead = DeadChannels(model.layout)
        self._block_s = -np.inf
        # When each input was in violation, in a row for each second of the clock that comes round.
        self._violated_s = np.full((HISTORY_ROWS, len(model.layout.inputs)), -np.inf)
        self._lingering = np.zeros(len(model.layout.inputs), bool)

    def score(self, time_s: Floats, rows: Floats, airborne: Bools) -> Scores:
        rows = self._dead.blank(rows, airborne)
        recent = np.concatenate((self._history, np.column_stack((rows, airborne * 1.0))))
        scored = len(self._history) + np.flatnonzero(airborne)
        self._history = recent[-HISTORY_ROWS:].copy()
        observed = rows[:, self._layout.scored_columns]
        expected, band = np.full((2, *observed.shape), np.nan)

        if scored.size:
            past, was_airborne = recent[:, :-1], recent[:, -1] == 1
            features = self._layout.features_of(past, was_airborne)[scored]
            anchors = self._layout.anchors_of(past, was_airborne)[scored]
            expected[airborne], band[airborne] = self._expect(
                time_s[airborne], rows[airborne], self._model.features.apply(features), anchors
            )

        excess = (observed - expected) / band
        evaluated = np.isfinite(excess).any(axis=1)
        global_score = np.where(
            evaluated, combined(excess) / self._model.baselines.global_score, np.nan
        )
        return Scores(
            time_s,
            self._layout.scored,
            observed.astype(np.float32),
            expected.astype(np.float32),
            band.astype(np.float32),
            excess.astype(np.float32),
            global_score.astype(np.float32),
        )

    def _expect(
        self, time_s: Floats, rows: Floats, features: Singles, anchors: Floats
    ) -> tuple[Floats, Floats]:
        """Each variable's expected value and band, from its heads or else from the envelope."""
        layout, envelope = self._layout, self._model.envelope
        observed = rows[:, layout.scored_columns]
        targets = observed[:, layout.variable_of_head] - anchors
        centre, band = self._reconstruct(time_s, features, np.isnan(rows), targets)
        heads = layout.deciding_heads(layout.judged(targets - centre) / band)
        expected, band = (np.take_along_axis(of, heads, 1) for of in (anchors + centre, band))

        nearest = envelope.nearest(observed, settings_of(layout.inputs, rows))
        beyond = np.abs(observed - nearest) / envelope.margin
        outside = beyond > np.fmax(np.abs(observed - expected) / band, 1)
        return np.where(outside, nearest, expected), np.where(outside, envelope.margin, band)

    def _reconstruct(
        self, time_s: Floats, features: Singles, missing: Bools, targets: Floats
    ) -> tuple[Floats, Floats]:
        centre, spread = self._model.reconstruct(features)
        rows = _Rows(time_s, features, missing, targets, centre, spread, np.empty_like(spread))
        cut = blocks(time_s)
        for first in range(0, len(cut), _RUN_BLOCKS):
            run = cut[first : first + _RUN_BLOCKS]
            if len(run) == 1 or not self._pass_if_quiet(rows[run[0].start : run[-1].stop]):
                for block in run:
                    self._examine(rows[block])
        centre[np.isnan(rows.band)] = np.nan
        return centre, rows.band

    def _pass_if_quiet(self, rows: _Rows) -> bool:
        """Does what `_examine` would for many blocks at once, unless one of them needs a look."""
        self._distrust_faulty_past(rows.time_s, rows.targets)
        offsets, errors = copy.copy(self._offsets), rows.targets - rows.centre
        offset, doubt = offsets.follow(rows.time_s, errors, rows.spread)
        band = self._model.band(rows.spread, doubt, rows.missing)
        excess = (errors - offset) / band
        highest = np.where(self._layout.energy_heads, _NO_OFFSET_BEYOND, 1)
        if (excess < -1).any() or (excess > highest).any():
            return False
        self._offsets, rows.band[:] = offsets, band
        rows.centre[:] += offset
        return True

    def _examine(self, rows: _Rows) -> None:
        """One block: its bands, its culprits, and what it teaches of the offsets."""
        model, centre, band = self._model, rows.centre, rows.band
        if (start_s := rows.time_s[0] // BLOCK_S * BLOCK_S) != self._block_s:
            self._block_s = start_s
            # A variable that has just recovered still shows in its changes and trends.
            self._lingering = start_s - self._violated_s.max(axis=0) <= TREND_S
        offset, doubt = self._offsets.at(start_s)
        band[:] = model.band(rows.spread, doubt, rows.missing)
        self._distrust_faulty_past(rows.time_s, rows.targets)
        wanted = rows.targets - offset
        if (np.abs(self._layout.judged(wanted - centre)) > band).any():
            inputs = rows.features, rows.missing
            isolate(model, *inputs, wanted, doubt, self._lingering, centre, band)
            violated, heads = np.nonzero(np.abs(self._layout.judged(wanted - centre)) > band)
            at_s = rows.time_s[violated]
            self._violated_s[_slot(at_s), self._layout.input_of_head[heads]] = at_s
        plain_fault = np.abs(wanted - centre) > _NO_OFFSET_BEYOND * band
        self._offsets.observe(np.where(plain_fault, np.nan, rows.targets - centre), rows.spread)
        centre += offset

    def _distrust_faulty_past(self, time_s: Floats, targets: Floats) -> None:
        """Else the end of an airspeed fault would be reported again, as its opposite."""
        then_s = time_s - ENERGY_MEMORY_S
        for head in self._layout.energy_heads.nonzero()[0]:
            faulty = self._violated_s[_slot(then_s), self._layout.input_of_head[head]] == then_s
            targets[faulty, head] = np.nan


def _slot(time_s: Floats) -> Indices:
    return time_s.astype(np.intp) % HISTORY_ROWS
