"""The risk commands' results, as JSON and as tables."""

from dataclasses import asdict

from forewarn.cli.output import print_json, print_table, remark, say
from forewarn.engine.risk.alerts import PATTERNS
from forewarn.engine.risk.backtest import Backtest
from forewarn.engine.risk.forecast import Forecast
from forewarn.engine.risk.months import month_name, span_name
from forewarn.engine.risk.paper import PaperStudy
from forewarn.engine.risk.summary import figure_text
from forewarn.service.risk.fleet_findings import FleetTrend
from forewarn.service.risk.forecasting import forecast_records
from forewarn.service.risk.overview import MonthIndex, Overview
from forewarn.service.risk.what_if import WhatIf

_NO_FORECAST = "The paper's network estimates a month from its own counts. That is no forecast."


def remark_on(overview: Overview) -> None:
    """What must be known to read any of the register's figures."""
    if overview.simulated:
        remark("This is the demo's simulated history. It says nothing about real flying.")
    for change in overview.recent_changes:
        remark(f"Change in reporting. {change.sentence}")


def print_index(months: list[MonthIndex]) -> None:
    rates = [
        name
        for name in ("index_per_1000_flights", "index_per_1000_hours")
        if any(getattr(month, name) is not None for month in months)
    ]
    print_table(
        [
            "Month",
            "Events",
            "Index",
            *(f"Per 1,000 {name.split('_')[-1]}" for name in rates),
            "Note",
        ],
        [
            [
                month.month,
                month.events,
                month.index,
                *(figure_text(getattr(month, name)) for name in rates),
                f"alert: {PATTERNS[month.alerts[0]]}"
                if month.alerts
                else month.status.replace("complete", ""),
            ]
            for month in months
        ],
    )


def print_forecast(made: Forecast, months: int, simulated: bool, as_json: bool) -> None:
    if as_json:
        print_json([record | {"simulated": simulated} for record in forecast_records(made, months)])
    else:
        bands = [(month.month, month.index) for month in made.months[:months]]
        print_table(
            ["Month", "Index", "80% interval", "95% interval"],
            [(name, figure_text(b.expected), b.interval(80), b.interval(95)) for name, b in bands],
        )
    remark(f"From the data up to {month_name(made.origin)}. {made.method}")


def print_backtest(tested: Backtest, as_json: bool) -> None:
    if not tested.trials:
        remark("The history is too short to back-test.")
    if as_json:
        coverage = {f"coverage_{level}": tested.coverage(level) for level in (80, 95)}
        print_json({"errors": tested.errors(), **coverage, "trials": tested.trials})
    elif tested.trials:
        errors = tested.errors().items()
        print_table(["Method", "Mean absolute error"], [(name, f"{e:.4g}") for name, e in errors])
        say(tested.sentence)


def print_estimates(trained: PaperStudy, simulated: bool, as_json: bool) -> None:
    if as_json:
        marks = {"lower": None, "upper": None, "forecast": False, "simulated": simulated}
        print_json(
            [
                {"month": month.month, "index": month.estimate, "actual": month.actual} | marks
                for month in trained.held_out
            ]
        )
    else:
        print_table(
            ["Month", "Index", "Paper's network", "Plain network"],
            [
                [one.month, *map(figure_text, (one.actual, one.estimate, one.plain_estimate))]
                for one in trained.held_out
            ],
        )
    remark(_NO_FORECAST)


def print_study(trained: PaperStudy, as_json: bool) -> None:
    if as_json:
        print_json({name: value for name, value in asdict(trained).items() if name != "estimator"})
        return
    print_table(
        ["Network", "Hidden layers", "Iterations", "MSE, training", "MSE, held out"],
        [
            [
                "paper's" if run.pretrained else "plain",
                "-".join(map(str, run.hidden)),
                run.iterations,
                *map(figure_text, (run.training_error, run.test_error)),
            ]
            for run in trained.runs
        ],
    )
    say(f"A straight line's held-out MSE: {figure_text(trained.linear_error)}.")
    print_estimates(trained, False, False)


def print_what_if(answer: WhatIf, as_json: bool) -> None:
    if as_json:
        print_json(answer)
    else:
        span = span_name(answer.first, answer.last)
        say(f"The index averaged {figure_text(answer.actual)} in {span}.")
        say(
            f"The network estimates {figure_text(answer.usual_estimate)} for their mean counts, "
            f"and {figure_text(answer.estimate)} for the changed ones. It is typically off by "
            f"{figure_text(answer.typical_error)} in a held-out month."
        )
        if answer.by_weights is not None:
            say(f"By the weights alone it would be {figure_text(answer.by_weights)}.")
    for warning in (*answer.warnings, _NO_FORECAST):
        remark(warning)


def print_fleet(trend: FleetTrend, as_json: bool) -> None:
    if as_json:
        print_json(trend)
    elif trend.months:
        print_table(
            ["Month", "Flights", "Confirmed", "Per 1,000", "Unreviewed per 1,000", "Reviewed"],
            [
                [
                    month.month,
                    month.flights,
                    month.confirmed,
                    figure_text(month.per_thousand),
                    figure_text(month.unreviewed_rate),
                    None if month.share_reviewed is None else f"{month.share_reviewed:.0%}",
                ]
                for month in trend.months
            ],
        )
    if not trend.months:
        remark("There are no flights yet.")
    if trend.simulated:
        remark("These flights are simulated.")
    if trend.overall.not_analysed:
        remark(f"Not analysed, and so in no rate: {trend.overall.not_analysed:,} of the flights.")
    for change in trend.changes:
        remark(f"Changed in {month_name(change.month)}: {change.text}.")
