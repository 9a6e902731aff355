"""The forecast fan over what was flown, with the floor and the ground."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from forewarn.dashboard.clocks import Clock
from forewarn.dashboard.figures import base
from forewarn.dashboard.figures.base import Figure, Trace, faded
from forewarn.dashboard.figures.thinning import Window, thin
from forewarn.engine.flight.channel import Channel
from forewarn.engine.spin.forecast import Forecast

MARGIN = {"l": 72, "r": 14, "t": 26, "b": 42}  # fixed, so that "now" can be laid over the chart
FORECAST = base.SEVERITY["high"]
FLOOR = base.SEVERITY["medium"]
GROUND = base.SEVERITY["low"]
RECOVERY = "#12997a"


@dataclass(frozen=True)
class Scene:
    """What stays still while "now" moves."""

    altitude: Channel
    window: Window
    clock: Clock
    is_spin: bool = True  # so that what followed is the truth, to hold the forecast against


def fan(
    scene: Scene, at_s: float, forecast: Forecast | None, ground_ft: float | None, floor_ft: float
) -> Figure:
    time_s, altitude_ft = thin(scene.altitude, scene.window)
    past = int(time_s.searchsorted(at_s, "right"))
    after = slice(max(past - 1, 0), None)
    traces = [
        base.line(time_s[:past], altitude_ft[:past], base.RECORDED, 2.6, name="So far"),
        base.line(time_s[after], altitude_ft[after], base.RECORDED, 1.4, name="What followed"),
    ]
    heights = [altitude_ft]
    if ground_ft is not None:
        traces += _levels(scene.window, ground_ft, floor_ft)
        # A floor far above everything would flatten a stall just after take-off to a line.
        top_ft = np.fmax.reduce(altitude_ft, initial=ground_ft)
        near = floor_ft - ground_ft < 5 * (top_ft - ground_ft)
        heights.append(np.array([ground_ft, floor_ft if near else 2 * top_ft - ground_ft]))
    if forecast:
        traces = [*traces, *_forecast(forecast, floor_ft)]
        traces += _departures(scene, forecast) if scene.is_spin else []
    low, high = _limits(np.concatenate(heights))
    ticks = scene.clock.ticks(*scene.window)
    fixed: dict[str, Any] = {"automargin": False}
    title = "Time (s)" if scene.clock.style == "count" else scene.clock.title
    return base.figure(
        traces,
        500 if scene.is_spin else 420,
        margin=MARGIN,
        xaxis=base.axis(
            title,
            range=scene.window,
            tickvals=list(ticks),
            ticktext=list(ticks.values()),
            anchor="free",
            position=0,
            **fixed,
        ),
        yaxis=base.axis(
            "Altitude (ft)", range=[low, high], domain=[0.27 * scene.is_spin, 1], **fixed
        ),
        yaxis2=base.axis(
            "From forecast (ft)",
            domain=[0, 0.22],
            nticks=4,
            visible=scene.is_spin and bool(forecast),
            **fixed,
        ),
    )


def _limits(heights_ft: Any) -> tuple[float, float]:
    low, high = (float(f.reduce(heights_ft, initial=math.nan)) for f in (np.fmin, np.fmax))
    room = max(0.05 * (high - low), 10)
    return (low - room, high + 2 * room) if math.isfinite(low) else (0, 1)


def _levels(window: Window, ground_ft: float, floor_ft: float) -> list[Trace]:
    return [
        base.band(
            window, [ground_ft - 1e5] * 2, [ground_ft] * 2, faded(GROUND, 0.45), name="Ground"
        ),
        base.line(window, [floor_ft] * 2, FLOOR, 1.5, dash="dash", name="Floor"),
    ]


def _forecast(forecast: Forecast, floor_ft: float) -> list[Trace]:
    def flying(altitude_ft: Any) -> slice:
        return slice(int((altitude_ft > forecast.ground_ft).sum()) + 1)

    time_s, wide, middle = forecast.time_s, flying(forecast.upper_ft), flying(forecast.altitude_ft)
    edges = forecast.lower_ft[wide], forecast.upper_ft[wide]
    traces = [
        base.band(time_s[wide], *edges, faded(FORECAST, 0.2), name="Interval"),
        base.line(
            time_s[middle],
            forecast.altitude_ft[middle],
            FORECAST,
            2.6,
            dash="7px,4px",
            name="Forecast",
        ),
    ]
    left = forecast.time_to_recover(floor_ft)
    if left and forecast.recovery:
        out_ft = np.maximum(forecast.altitude_ft - forecast.recovery.height_ft, forecast.ground_ft)
        above = flying(out_ft)
        traces.append(
            base.line(time_s[above], out_ft[above], RECOVERY, 1.5, dash="dot", name="Pull-out")
        )
        if left.expected_s is not None and math.isfinite(left.expected_s):
            last_s = time_s[0] + left.expected_s
            ends_ft = [np.interp(last_s, time_s, forecast.altitude_ft), floor_ft]
            marks = {
                "mode": "lines+markers",
                "marker": {"size": [9, 0], "opacity": 1, "line": {"width": 0}},
            }
            traces.append(
                base.line([last_s] * 2, ends_ft, RECOVERY, 1.5, name="Last moment", **marks)
            )
    return traces


def _departures(scene: Scene, forecast: Forecast) -> list[Trace]:
    """The interval and the truth, less the forecast: too fine to see against the whole height."""
    flying = forecast.altitude_ft > forecast.ground_ft
    time_s, middle = forecast.time_s[flying], forecast.altitude_ft[flying]
    truth = np.interp(time_s, scene.altitude.time_s, scene.altitude.values, right=np.nan)
    edges = forecast.lower_ft[flying] - middle, forecast.upper_ft[flying] - middle
    return [
        base.band(time_s, *edges, faded(FORECAST, 0.2), yaxis="y2"),
        base.line(time_s, 0 * middle, FORECAST, 1.2, yaxis="y2"),
        base.line(time_s, truth - middle, base.RECORDED, 1.4, yaxis="y2", name="Error"),
    ]
