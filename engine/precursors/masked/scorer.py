"""Scores a flight with the masked autoencoder."""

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


class MaskedScorer:
    alarm_rule = AlarmRule(longest_dip_s=1, least_evidence=14, knows_its_limits=True)

    def __init__(self, model: Fitted) -> None:
        self._model = model
        self._layout = model.layout
        self._history: Floats = np.empty((0, len(model.layout.inputs) + 1))
        self._offsets = Offsets(model.reconstruct.tolerance)
        self._dead = DeadChannels(model.layout)
        self._block = -np.inf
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
        model = self._model
        centres, spreads = model.reconstruct(features)
        bands = np.empty_like(spreads)
        for block in blocks(time_s):
            centre, band, start_s = centres[block], bands[block], time_s[block.start]
            if start_s // BLOCK_S != self._block:
                self._block = start_s // BLOCK_S
                # A variable that has just recovered still shows in its changes and trends.
                self._lingering = start_s - self._violated_s.max(axis=0) <= TREND_S
            offset, doubt = self._offsets.at(start_s)
            band[:] = model.band(spreads[block], doubt, missing[block])
            self._distrust_faulty_past(time_s[block], targets[block])
            wanted = targets[block] - offset
            if (np.abs(self._layout.judged(wanted - centre)) > band).any():
                inputs = features[block], missing[block]
                isolate(model, *inputs, wanted, doubt, self._lingering, centre, band)
                rows, heads = np.nonzero(np.abs(self._layout.judged(wanted - centre)) > band)
                at_s = time_s[block][rows]
                self._violated_s[_slot(at_s), self._layout.input_of_head[heads]] = at_s
            plain_fault = np.abs(wanted - centre) > _NO_OFFSET_BEYOND * band
            self._offsets.observe(
                np.where(plain_fault, np.nan, targets[block] - centre), spreads[block]
            )
            centre += offset
        return np.where(np.isnan(bands), np.nan, centres), bands

    def _distrust_faulty_past(self, time_s: Floats, targets: Floats) -> None:
        """Else the end of an airspeed fault would be reported again, as its opposite."""
        then_s = time_s - ENERGY_MEMORY_S
        for head in np.flatnonzero(self._layout.energy_heads):
            faulty = self._violated_s[_slot(then_s), self._layout.input_of_head[head]] == then_s
            targets[faulty, head] = np.nan


def _slot(time_s: Floats) -> Indices:
    return time_s.astype(np.intp) % HISTORY_ROWS
