"""The values under the cursor, from the recorded samples and never from a thinned line."""

import math
from typing import Any

from forewarn.dashboard.flight_view import FlightView
from forewarn.dashboard.wording import UNKNOWN
from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.phases import phase_at
from forewarn.engine.flight.variables import describe, lookup, quantity


def read_out(view: FlightView, time_s: float) -> dict[str, Any]:
    """`text` is by the `data-readout` of the elements that show it."""
    values = {name: sample_at(channel, time_s) for name, channel in view.channels.items()}
    close_up = view.window[1] - view.window[0] < 120
    text = {
        "time": view.clock.read(time_s, 1 if close_up else 0),
        "phase": (phase_at(list(view.flight.phases), time_s) or "").capitalize(),
    }
    for name in {*view.trace_rows, *view.instruments}:
        channel = view.channels.get(name)
        text[f"recorded:{name}"] = _spell(name, values.get(name), channel.unit if channel else "")
    if scores := view.scores:
        row = round(time_s - scores.time_s[0])
        scored = 0 <= row < len(scores.time_s)
        score = float(scores.global_score[row]) if scored else math.nan
        text["score"] = f"{score:,.2f}" if math.isfinite(score) else "not scored"
        for column, name in enumerate(scores.variables):
            expected = float(scores.expected[row, column]) if scored else math.nan
            known = math.isfinite(expected)
            text[f"expected:{name}"] = (
                f"expected {_spell(name, expected)}" if known else "not scored"
            )
    pose = {name: values.get(name) for name in ("pitch", "roll", "latitude", "longitude")}
    return {"text": text, **pose}


def sample_at(channel: Channel, time_s: float) -> float | None:
    """The nearest sample. None where that is masked, and in a gap."""
    after = int(channel.time_s.searchsorted(time_s))
    around = range(max(after - 1, 0), min(after + 1, len(channel.time_s)))
    nearest = min(around, key=lambda at: abs(channel.time_s[at] - time_s), default=None)
    if nearest is None or abs(channel.time_s[nearest] - time_s) > channel.max_step_s / 2:
        return None
    return value if math.isfinite(value := float(channel.values[nearest])) else None


def _spell(name: str, value: float | None, unit: str = "") -> str:
    if value is None:
        return UNKNOWN
    if describe(name).kind == "state":
        return "yes" if value else "no"
    if variable := lookup(name):
        return quantity(name, round(value, variable.decimals) + 0.0)  # never "-0.0"
    return f"{value:,.6g} {unit}"
