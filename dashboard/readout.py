"""The samples that the browser reads out at the cursor: as recorded, and never a thinned line."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from forewarn.dashboard.flight_view import FlightView
from forewarn.engine.arrays import Floats, Singles
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.variables import describe, lookup, quantity

Series = dict[str, Any]

_STEADY_S = 1e-3


def series_of(view: FlightView, keys: Sequence[str]) -> dict[str, Series | None]:
    """By the `data-readout` of the elements that show them. None for what the flight lacks."""

    def named(source: str) -> list[str]:
        return [key.partition(":")[2] for key in keys if key.startswith(f"{source}:")]

    found: dict[str, Series] = {}
    recorded = [name for name in named("recorded") if name in view.recorded]
    overlaid = [name for name in named("overlaid") if name in view.recorded]
    for source, own in (
        ("recorded", view.channels(recorded)),
        ("overlaid", view.overlaid(overlaid)),
    ):
        found |= {f"{source}:{name}": channel_series(name, one) for name, one in own.items()}
    if scores := view.scores:
        for name in {*named("expected")} & {*scores.variables}:
            expected = scores.expected[:, scores.variables.index(name)]
            found[f"expected:{name}"] = _series(scores.time_s, expected, 0.5, **_spelling(name))
        found["score"] = _series(scores.time_s, scores.global_score, 0.5, 2)
    return {key: found.get(key) for key in keys}


def channel_series(name: str, channel: Channel) -> Series:
    spelling = _spelling(name, channel.unit)
    return _series(channel.time_s, channel.values, channel.max_step_s / 2, **spelling)


def _spelling(name: str, unit: str = "") -> dict[str, Any]:
    if variable := lookup(name):
        suffix, is_state = quantity(name, 0).lstrip("0."), describe(name).kind == "state"
        return {"decimals": variable.decimals, "suffix": suffix, "state": is_state}
    return {"decimals": None, "suffix": f" {unit}"}


def _series(
    time_s: Floats, values: Floats | Singles, reach_s: float, decimals: int | None, **words: Any
) -> Series:
    """A sample stands for the time within `reach_s` of it. A steady clock goes as two numbers."""
    step_s = (time_s[-1] - time_s[0]) / (time_s.size - 1) if time_s.size > 1 else 0
    steady = step_s and np.ptp(time_s - np.arange(time_s.size) * step_s) < _STEADY_S
    clock = {"start": time_s[0], "step": step_s} if steady else {"times": time_s.round(3)}
    rounded = values if decimals is None else values.round(decimals)
    return {"values": rounded.astype(np.float32), "reach": reach_s, "decimals": decimals} | (
        clock | words
    )
