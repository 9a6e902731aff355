"""Frames in, scores and precursors out: the one path for whole flights and live streams."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from forewarn.engine.arrays import Indices
from forewarn.engine.findings import Coverage, Finding
from forewarn.engine.flight.frame import AIRBORNE, Frame, Framer
from forewarn.engine.flight.variables import listed
from forewarn.engine.precursors.explanation import SITUATION_VARIABLES, explain, situation
from forewarn.engine.precursors.model import Detector
from forewarn.engine.precursors.scores import Scores
from forewarn.engine.precursors.violations import Precursor, ViolationTracker

CHECK = "precursors"


def frame_variables(model: Detector) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*model.inputs, *SITUATION_VARIABLES, AIRBORNE)))


class PrecursorStream:
    def __init__(self, model: Detector, also: Sequence[str] = ()) -> None:
        """`also` are variables that another detector wants in the same frames."""
        self._model = model
        variables = tuple(dict.fromkeys((*frame_variables(model), *also)))
        self.framer = Framer(variables, model.preparation)
        self._scorer = model.scorer()
        self._tracker = ViolationTracker(self._scorer.alarm_rule)
        self._airborne_seconds = 0
        self._scored_variables: tuple[str, ...] = ()
        self._recorded_seconds: Indices | int = 0

    def score(self, frame: Frame) -> tuple[Scores, list[Finding]]:
        """For the `framer`'s new rows: their scores, and the findings that have ended."""
        airborne = frame.column(AIRBORNE) == 1
        rows = frame.values[:, : len(self._model.inputs)]
        scores = self._scorer.score(frame.time_s, rows, airborne)

        self._airborne_seconds += int(airborne.sum())
        self._scored_variables = scores.variables
        self._recorded_seconds += np.isfinite(scores.observed[airborne]).sum(axis=0)
        return scores, self._explain(self._tracker.push(scores, partial(situation, frame)))

    def open(self) -> list[Finding]:
        """The findings that are raised and have not ended."""
        return self._explain(self._tracker.open)

    def close(self) -> list[Finding]:
        return self._explain(self._tracker.close())

    def coverage(self) -> Coverage:
        lacking = np.flatnonzero(self._recorded_seconds < self._airborne_seconds / 2)
        missing = tuple(self._scored_variables[column] for column in lacking)
        scored = self._tracker.scored_seconds
        limits = []
        if not self._airborne_seconds:
            limits.append("No airborne seconds to score.")
        elif scored < 0.95 * self._airborne_seconds:
            limits.append(f"Scored {scored:,} of {self._airborne_seconds:,} airborne seconds.")
        if missing:
            limits.append(f"Missing or dead for most of the flight: {listed(missing)}.")
        if unfamiliar := self._tracker.unfamiliar:
            limits.append(f"Outside the model's experience from {unfamiliar.start_s:,.0f} s.")
        assessed = scored > self._airborne_seconds / 2 and not unfamiliar
        return Coverage(CHECK, "Precursors", assessed, " ".join(limits), missing)

    def _explain(self, precursors: list[Precursor]) -> list[Finding]:
        return [explain(found, self._model.preparation.delay_s) for found in precursors]
