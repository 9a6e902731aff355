"""A forecast in words, the same on the pages and in the commands."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from forewarn.engine.spin.forecast import Excess, Forecast, Stage, TimeLeft

# Label, unit and decimals.
QUANTITIES = {
    "altitude_ft": ("Altitude", " ft", 0),
    "eas_kt": ("Equivalent airspeed", " kt", 0),
    "tas_kt": ("True airspeed", " kt", 0),
    "alpha_deg": ("Angle of attack", "°", 1),
    "beta_deg": ("Sideslip", "°", 1),
    "gamma_deg": ("Flight path angle", "°", 1),
    "p_dps": ("Roll rate", "°/s", 1),
    "q_dps": ("Pitch rate", "°/s", 1),
    "r_dps": ("Yaw rate", "°/s", 1),
    "density_ratio": ("Air density over that at sea level", "", 2),
}
STAGES: dict[Stage, str] = {
    "stall": "Stall",
    "incipient": "Incipient spin",
    "developed": "Developed spin",
    "recovering": "Recovering",
}


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""
    grave: bool = False


def label(name: str) -> str:
    return QUANTITIES[name][0]


def spell(name: str, value: float) -> str:
    if math.isnan(value):
        return "–"
    _, unit, decimals = QUANTITIES[name]
    return f"{round(value, decimals) + 0.0:,.{decimals}f}{unit}".replace("-", "−")


def out_of_range(excesses: Iterable[Excess]) -> str:
    parts = (
        f"{label(one.name).lower()} is {spell(one.name, one.value)} "
        f"(trained from {spell(one.name, one.low)} to {spell(one.name, one.high)})"
        for one in excesses
    )
    return f"Outside the model’s training range: {'; '.join(parts)}."


def premise(forecast: Forecast) -> str:
    return {
        "stall": "If the stall is flown on into a spin. One stopped in time costs far less.",
        "recovering": "If the recovery goes on to a gentle pull-out.",
    }.get(forecast.stage, "If the controls stay as they are.")


def figures(forecast: Forecast, floor_ft: float) -> list[Figure]:
    """Always the same four, in the same order. `floor_ft` is an altitude."""
    return [
        _time_to_floor(forecast, floor_ft),
        _recovery(forecast),
        _last_moment(forecast, floor_ft),
        _ending(forecast),
    ]


def _time_to_floor(forecast: Forecast, floor_ft: float) -> Figure:
    title, left = "Time to the floor", forecast.time_to(floor_ft)
    if left.expected_s is None:
        return Figure(title, "0 s", "Already at or below it", grave=True)
    return Figure(title, _seconds(forecast, left.expected_s), _at_worst(forecast, left))


def _recovery(forecast: Forecast) -> Figure:
    title = "A spin recovery begun now costs"
    if reason := _no_recovery(forecast):
        return Figure(title, "–", reason)
    assert forecast.recovery
    cost = forecast.recovery
    height_ft = forecast.altitude_ft[0] - forecast.ground_ft
    step = 10 if cost.height_ft[0] < 2000 else 100
    spread = _interval(cost.lower_ft[0], cost.upper_ft[0], step)
    if grave := bool(cost.height_ft[0] > height_ft):
        spread += f". The ground is {height_ft:,.0f} ft below"
    return Figure(title, f"{_feet(cost.height_ft[0], step)} ft", spread, grave)


def _last_moment(forecast: Forecast, floor_ft: float) -> Figure:
    title = "Time left to begin one"
    if (left := forecast.time_to_recover(floor_ft)) is None:
        return Figure(title, "–", _no_recovery(forecast))
    if left.expected_s is None:
        return Figure(title, "Too late", "Too low to recover above the floor", grave=True)
    value = _seconds(forecast, left.expected_s)
    return Figure(title, value, _at_worst(forecast, left), grave=left.cautious_s is None)


def _ending(forecast: Forecast) -> Figure:
    left = forecast.time_to(forecast.ground_ft)
    if left.expected_s is None or math.isfinite(left.expected_s):
        value = _seconds(forecast, left.expected_s or 0)
        return Figure("Time to the ground", value, _at_worst(forecast, left), grave=True)
    return Figure(
        f"Altitude in {_horizon_s(forecast):.0f} s",
        f"{_feet(forecast.altitude_ft[-1])} ft",
        _interval(forecast.lower_ft[-1], forecast.upper_ft[-1]),
    )


def _no_recovery(forecast: Forecast) -> str:
    if forecast.stage == "recovering":
        return "A recovery is under way"
    return "" if forecast.recovery else "This model was shown no recoveries"


def _at_worst(forecast: Forecast, left: TimeLeft) -> str:
    if left.cautious_s is None:
        return "No time at the interval’s worse end"
    if math.isinf(left.cautious_s):
        return "Beyond the forecast’s end"
    return f"{_seconds(forecast, left.cautious_s)} at the interval’s worse end"


def _seconds(forecast: Forecast, seconds: float) -> str:
    """Rounded down, since it is time that someone may count on."""
    if math.isinf(seconds):
        return f"Over {math.floor(_horizon_s(forecast) + 1e-6)} s"
    return f"{math.floor(10 * seconds) / 10:.1f} s" if seconds < 20 else f"{math.floor(seconds)} s"


def _horizon_s(forecast: Forecast) -> float:
    return float(forecast.time_s[-1] - forecast.time_s[0])


def _interval(lower_ft: float, upper_ft: float, step: int = 10) -> str:
    """Rounded outwards, or it would no longer hold 95%."""
    return (
        f"95%: {math.floor(lower_ft / step) * step:,} to {math.ceil(upper_ft / step) * step:,} ft"
    )


def _feet(height_ft: float, step: int = 10) -> str:
    return f"{round(height_ft / step) * step:,}"
