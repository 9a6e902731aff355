"""Spin forecasts and models as the commands print them."""

import math
from typing import Any

import numpy as np

from forewarn.cli.output import print_table, say
from forewarn.engine.spin.card import PaperReport, SpinCard
from forewarn.engine.spin.forecast import Forecast, TimeLeft
from forewarn.service.spin.answers import Forecaster
from forewarn.service.spin.reports import (
    NO_FORECAST,
    NOT_VALIDATED,
    paper_facts,
    shortfalls,
    validation_table,
)
from forewarn.service.spin.wording import STAGES, figures, premise

_ROWS = 11


def forecast_json(
    source: str, forecast: Forecast, forecaster: Forecaster, floor_ft: float
) -> dict[str, Any]:
    cost = None if forecast.stage == "recovering" else forecast.recovery
    heights = ("altitude_ft", "lower_ft", "upper_ft")
    return {
        "source": source,
        "time_s": forecast.time_s.round(6).tolist(),
        **{name: getattr(forecast, name).round(2).tolist() for name in heights},
        "stage": forecast.stage,
        "recovery": cost and {name: round(float(ft[0]), 1) for name, ft in vars(cost).items()},
        "floor_ft": floor_ft,
        "time_to_floor": _time_json(forecast, forecast.time_to(floor_ft)),
        "time_to_recover": _time_json(forecast, forecast.time_to_recover(floor_ft)),
        "model": forecaster.name,
        "wingspan_ft": forecaster.wingspan_ft,
        "caveat": forecaster.caveat,
    }


def print_forecast(
    source: str, forecast: Forecast, forecaster: Forecaster, floor_ft: float
) -> None:
    say(
        f"{source} at {forecast.time_s[0]:g} s: {STAGES[forecast.stage].lower()}, at "
        f"{forecast.altitude_ft[0]:,.0f} ft. The floor is {floor_ft:,.0f} ft."
    )
    for figure in figures(forecast, floor_ft):
        say(f"  {figure.label + ':':33}{figure.value:11}{figure.note}")
    say(forecaster.caveat)
    say()
    say(premise(forecast))
    landed = np.flatnonzero(forecast.upper_ft <= forecast.ground_ft)
    last = landed[0] if landed.size else len(forecast.time_s) - 1
    print_table(
        ("Time, s", "Altitude, ft", "95% interval, ft"),
        (
            (
                f"{forecast.time_s[at]:.1f}",
                f"{forecast.altitude_ft[at]:,.0f}",
                f"{forecast.lower_ft[at]:,.0f} to {forecast.upper_ft[at]:,.0f}",
            )
            for at in np.unique(np.linspace(0, last, _ROWS).round().astype(int))
        ),
    )
    say()


def print_card(card: SpinCard) -> None:
    say(f"Trained on: {card.trained_on}.")
    if not card.validations:
        say(NOT_VALIDATED)
        return
    say("RMSE in ft, on spins that the training never saw:")
    print_table(*validation_table(card))
    for shortfall in shortfalls(card):
        say(shortfall)


def print_paper_report(report: PaperReport) -> None:
    say(NO_FORECAST)
    for name, value in paper_facts(report).items():
        say(f"  {name}: {value}")


def _time_json(forecast: Forecast, left: TimeLeft | None) -> dict[str, Any] | None:
    """JSON has no infinity, and a null must not be taken for plenty of time."""
    if left is None:
        return None
    horizon_s = float(forecast.time_s[-1] - forecast.time_s[0])
    times = {name: round(min(seconds or 0.0, horizon_s), 2) for name, seconds in vars(left).items()}
    return times | {"beyond_forecast": left.expected_s == math.inf}
