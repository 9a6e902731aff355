"""Risk: the forecast's back-test, and the paper's network as a what-if."""

from dash import Input, dcc, html

from forewarn.dashboard.components import risk_parts as parts
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.risk_frame import (
    HOME,
    exposure_in,
    fitting,
    open_events_on_click,
    risk_heading,
    simulated_notice,
)
from forewarn.dashboard.figures.risk import backtest_figure
from forewarn.dashboard.page import (
    JOBS_TICK,
    QUERY,
    REVISION,
    Page,
    Query,
    finite,
    keep_in_url,
    workspace,
)
from forewarn.dashboard.regions import region
from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.backtest import Backtest
from forewarn.engine.risk.contest import METHODS
from forewarn.engine.risk.forecast import Forecast
from forewarn.engine.risk.months import month_name, span_name
from forewarn.engine.risk.paper import INPUTS, PaperStudy
from forewarn.engine.risk.summary import figure_text
from forewarn.service.risk.forecasting import stored_outlook
from forewarn.service.risk.overview import risk_overview
from forewarn.service.risk.what_if import MAX_FACTOR, WhatIf, stored_study, what_if
from forewarn.service.tasks import ForecastTask, RiskStudyTask

_PARAMETERS: dict[str, str] = {name: name.replace(" ", "_") for name in INPUTS}
_KEYS = {
    "recorded": "Outcome",
    "risk-forecast": "Forecast, with its 80% and 95% intervals",
    "risk-alert": "Outside the 95% interval",
}


def backtest_layout(query: Query) -> html.Div:
    return ui.page(_backtest(query))


def what_if_layout(query: Query) -> html.Div:
    simulated = risk_overview(workspace()).simulated
    fields = [
        ui.field(
            f"{name.capitalize()} ×",
            dcc.Input(
                factor,
                id=f"factor-{_PARAMETERS[name]}",
                type="number",
                min=0,
                max=MAX_FACTOR,
                step="any",
                debounce=0.4,
            ),
            150,
        )
        for name, factor in _factors(query).items()
    ]
    note = (
        "The paper’s network estimates a month’s index from that same month’s counts. This is not "
        "a forecast. Multiply a category’s events: 2 asks what the index would be if they doubled."
    )
    return ui.page(
        risk_heading("What if", simulated=simulated),
        simulated_notice(simulated),
        ui.card("What if the counts were different?", ui.row(*fields), note=note),
        _what_if(query),
    )


BACKTEST = Page(f"{HOME}/backtest", "Back-test", backtest_layout, under=HOME, right="aggregates")
WHAT_IF = Page(f"{HOME}/what-if", "What if", what_if_layout, under=HOME, right="aggregates")

keep_in_url(ahead=Input("backtest-ahead", "value"))
keep_in_url(**{name: Input(f"factor-{name}", "value") for name in _PARAMETERS.values()})
open_events_on_click("backtest-chart")


@region("risk-backtest", QUERY, REVISION, JOBS_TICK)
def _backtest(query: Query) -> ui.Child:
    overview = risk_overview(workspace(), exposure_in(query))
    stored = stored_outlook(workspace(), overview.exposure)
    top = [
        risk_heading("Back-test", simulated=overview.simulated),
        simulated_notice(overview.simulated),
    ]
    if stored.digest and not stored.outlook:
        return [*top, ui.card(None, fitting(ForecastTask(stored.digest)))]
    if not stored.outlook or not (tested := stored.outlook.backtest).trials:
        advice = stored.too_short or "The first forecast is made, and its months are yet to come."
        return [*top, ui.card(None, ui.empty("No back-test yet", advice))]
    distances = {n: str(n) for n in sorted({trial.ahead for trial in tested.trials})}
    ahead = query.get("ahead", 3, type=int)
    ahead = ahead if ahead in distances else min(distances)
    chart = ui.card(
        "What the forecast would have said, and what happened",
        ui.graph(backtest_figure(tested, ahead, overview.subject), "backtest-chart"),
        ui.legend(_KEYS),
        tools=[ui.muted("Months ahead"), ui.segmented("backtest-ahead", distances, ahead)],
        note=f"{tested.sentence} Each saw only the months up to its own origin.",
    )
    return [*top, chart, ui.columns(_errors(tested), _mix(stored.outlook.forecast))]


def _errors(tested: Backtest) -> ui.Child:
    errors, network = tested.errors(), METHODS[-1]
    beaten_by = sum(
        errors[name] < errors[network] for name in errors if name in METHODS and network in errors
    )
    if network not in errors:
        verdict = "The other methods join from 24 complete months."
    elif beaten_by:
        rivals = ("one of the", "two of the", "all")[beaten_by - 1]
        verdict = f"Here the denoising network loses to {rivals} three other methods."
    else:
        verdict = "Here the denoising network beats the three other methods."
    note = f"The least first. {verdict} The forecasts overlap, so a small gap ranks nothing."
    return ui.card("Mean absolute error", parts.backtest_table(tested), note=note)


def _mix(forecast: Forecast) -> ui.Child:
    rows = [
        [method, *(f"{shares.get(method, 0):.0%}" for shares in forecast.mix.values())]
        for method in METHODS
    ]
    table = ui.table(["Method", *map(str.capitalize, forecast.mix)], rows, numeric=range(1, 5))
    note = (
        "Each method’s weight follows its errors in the last 36 forecasts, the recent ones most. "
        "ETS (exponential smoothing) and Theta are standard ways to project a level and trend."
    )
    return ui.card("Today’s mix", table, note=note)


@region("risk-what-if", QUERY, REVISION, JOBS_TICK)
def _what_if(query: Query) -> ui.Child:
    try:
        trained, digest = stored_study(workspace())
    except ForewarnError as error:
        return ui.card(None, ui.empty("No network yet", str(error)))
    if trained is None:
        return ui.card(None, fitting(RiskStudyTask(digest)))
    answer = what_if(workspace(), trained, _factors(query))
    warnings = [ui.callout(text, tone="medium") for text in answer.warnings]
    return [_answer(answer), *warnings, ui.columns(_held_out(trained), _comparison(trained))]


def _factors(query: Query) -> dict[str, float]:
    given = {name: query.get(key, 1.0, type=finite) for name, key in _PARAMETERS.items()}
    return {name: min(max(factor, 0), MAX_FACTOR) for name, factor in given.items()}


def _answer(answer: WhatIf) -> ui.Child:
    error = f"typically off by {figure_text(answer.typical_error)} in a held-out month"
    change = answer.estimate - answer.usual_estimate
    plain = ui.stat(
        "By the weights alone", figure_text(answer.by_weights), "each category’s part, multiplied"
    )
    return ui.stats(
        ui.stat("Mean index", figure_text(answer.actual), span_name(answer.first, answer.last)),
        ui.stat("Network, for those months’ counts", figure_text(answer.usual_estimate), error),
        ui.stat(
            "Network, for the changed counts",
            figure_text(answer.estimate),
            f"a change of {change:+,.3g}".replace("-", "−") if change else "no change",
        ),
        None if answer.by_weights is None else plain,
    )


def _held_out(trained: PaperStudy) -> ui.Child:
    rows = [
        [month_name(one.month), *map(figure_text, (one.actual, one.estimate, one.plain_estimate))]
        for one in trained.held_out
    ]
    note = (
        f"It learnt from the {trained.months:,} months before these, made into {trained.samples:,} "
        "samples by same-month moving averages and least squares. “Other” events are not among "
        "its six inputs."
    )
    table = ui.table(["Month", "Index", "Paper’s network", "Plain network"], rows, (1, 2, 3))
    return ui.card("The five held-out months", table, note=note)


def _comparison(trained: PaperStudy) -> ui.Child:
    rows = [
        [
            "-".join(map(str, deep.hidden)),
            f"{deep.iterations:,}",
            *map(figure_text, (deep.test_error, plain.test_error)),
        ]
        for deep, plain in zip(trained.runs[::2], trained.runs[1::2], strict=True)
    ]
    note = (
        "Mean squared error in the held-out months. The plain network has no pre-training. A "
        f"straight line through the same counts has {figure_text(trained.linear_error)}. Five "
        "months are too few to rank them."
    )
    table = ui.table(
        ["Hidden layers", "Iterations", "Paper’s network", "Plain network"], rows, (1, 2, 3)
    )
    return ui.card("Sizes and iterations", table, note=note)
