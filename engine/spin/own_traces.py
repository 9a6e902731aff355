"""Lessons from a user's own spins, whose controls are not known."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.forecast import RefusalError
from forewarn.engine.spin.lessons import RECOVERING, Lessons, make_lessons, spin_stage
from forewarn.engine.spin.outputs import CHANGES, HORIZONS_S, TARGETS
from forewarn.engine.spin.predict import window_at
from forewarn.engine.spin.trace import ALPHA, Trace
from forewarn.engine.spin.window import FEATURES, MAX_SPACING_S, MIN_HISTORY_S, Windows

FEWEST_TRACES, SHORTEST_S = 20, 4.0
_LESSONS = 30_000


def usable_traces(traces: Sequence[Trace]) -> list[Trace]:
    """Their complete samples. A copy is dropped, as it would test the model on what it learnt."""
    usable = {}
    for trace in traces:
        whole = np.isfinite(trace.inputs).all(axis=1) & np.isfinite(trace.altitude_ft)
        time_s, inputs = trace.time_s[whole], trace.inputs[whole]
        if not len(time_s) or time_s[-1] - time_s[0] < SHORTEST_S:
            raise ForewarnError(
                f"{trace.source}: it has under {SHORTEST_S:g} s of complete samples."
            )
        if (gap_s := np.diff(time_s).max()) > 1.02 * MAX_SPACING_S:
            raise ForewarnError(
                f"{trace.source}: it has a gap of {gap_s:.3g} s. The limit is {MAX_SPACING_S:g} s."
            )
        complete = replace(
            trace, time_s=time_s, altitude_ft=trace.altitude_ft[whole], inputs=inputs
        )
        usable[hashlib.sha256(inputs.tobytes()).digest()] = complete
    if len(usable) < FEWEST_TRACES:
        raise ForewarnError(
            f"Training needs {FEWEST_TRACES} different spins or more, one in each file, "
            f"and there are {len(usable)}."
        )
    return list(usable.values())


def cut_traces(traces: Sequence[Trace], random: np.random.Generator) -> Lessons:
    each = int(np.clip(_LESSONS // len(traces), 6, 100))
    lessons = Lessons.join([_cut(trace, each, random) for trace in traces])
    # A horizon that only the traces' first moments reach would be a guess from any later one.
    targets = lessons.rows[:, FEATURES:-1]
    targets[:, np.isfinite(targets).mean(axis=0) < 0.5] = np.nan
    return lessons


def _cut(trace: Trace, count: int, random: np.random.Generator) -> Lessons:
    time_s = trace.time_s
    # Squaring favours the first seconds, when a warning is worth most.
    first_s = time_s[np.searchsorted(time_s, time_s[0] + MIN_HISTORY_S)]
    moments = first_s + (time_s[-1] - first_s) * random.random(count) ** 2
    cuts = []
    for at_s in moments:
        # Some see a slower recorder, or a shorter history.
        last = int(np.searchsorted(time_s, at_s, side="right")) - 1
        stride = random.choice([1, 1, 1, 1, 1, 2, 4, 8])
        history_s = random.uniform(MIN_HISTORY_S, 2) if random.random() < 0.15 else 4
        kept = np.arange(last, np.searchsorted(time_s, at_s - history_s) - 1, -stride)[::-1]
        thinned = replace(
            trace,
            time_s=time_s[kept],
            altitude_ft=trace.altitude_ft[kept],
            inputs=trace.inputs[kept],
        )
        with suppress(RefusalError):
            cuts.append(window_at(thinned, at_s))
    cuts = cuts or [window_at(trace, first_s)]

    now_s = np.array([now_s for now_s, _ in cuts])
    fields = zip(*(vars(window).values() for _, window in cuts), strict=True)
    windows = Windows(*map(np.concatenate, fields))
    targets = np.full((len(cuts), TARGETS), np.nan)
    ahead_s = now_s[:, None] + HORIZONS_S
    targets[:, CHANGES] = np.interp(ahead_s, time_s, trace.altitude_ft, right=np.nan)
    # With no controls to go by, a recovery shows as α falling for good to under half its peak.
    alpha = trace.inputs[:, ALPHA]
    last_stalled_s = time_s[np.flatnonzero(alpha >= alpha.max() - abs(alpha.max()) / 2)[-1]]
    stage = np.where(now_s > last_stalled_s, RECOVERING, spin_stage(windows.inputs))
    return make_lessons(windows, targets, stage, np.zeros(len(cuts), np.intp))
