"""The spin models' validation, and what they were trained on."""

from dash import Input, html

from forewarn.dashboard.components import ui
from forewarn.dashboard.figures import spin_reports as figures
from forewarn.dashboard.figures.base import Figure
from forewarn.dashboard.figures.learning import learning_curve
from forewarn.dashboard.page import QUERY, Query, keep_in_url, workspace
from forewarn.dashboard.regions import region
from forewarn.engine.spin.card import SpinCard
from forewarn.service.spin import wording
from forewarn.service.spin.models import list_models, open_model, open_paper_report
from forewarn.service.spin.reports import (
    NO_FORECAST,
    NOT_VALIDATED,
    paper_facts,
    shortfalls,
    validation_table,
)


def validation_card(card: SpinCard, query: Query) -> html.Section:
    if not card.validations:
        return ui.card("Validation", ui.callout(NOT_VALIDATED, tone="unknown"), _card(card))
    headings, rows = validation_table(card)
    names = [one.name for one in card.validations]
    chosen = query.get("set") if query.get("set") in names else names[0]
    size = (
        " These are simulated spins at the model’s size: they show nothing about a real aircraft."
        if card.simulated
        else ""
    )
    return ui.card(
        ["Validation against the baselines", ui.simulated_badge(card.simulated)],
        ui.table(
            headings,
            ([*row[:3], html.Strong(row[3]), *row[4:]] for row in rows),
            range(1, len(headings)),
        ),
        *(ui.callout(shortfall, tone="medium") for shortfall in shortfalls(card)),
        ui.row(ui.field("Plot", ui.select("spin-set", names, chosen), 280)),
        _plots(query),
        _recoveries(card),
        ui.details("Model card", _card(card)),
        note=f"RMSE in ft, from the first {card.validations[0].now_s:g} s of spins that the "
        f"training never saw. The baselines were given the same spins.{size}",
    )


def paper_card(query: Query) -> html.Section:
    names = list_models(workspace(), "paper")
    options = {"": "Shipped"} | {name: name for name in names}
    choice = ui.field("Trained", ui.select("spin-paper", options, query.get("paper", "")), 260)
    return ui.card(
        "The paper’s network",
        _paper(query),
        tools=[choice] if names else [],
        note=f"{NO_FORECAST} Nothing above uses it. "
        "(Kim, Hamza and Koh, PeerJ Computer Science, 2025.)",
    )


@region("spin-validation", QUERY)
def _plots(query: Query) -> ui.Child:
    validations = open_model(workspace(), query.get("model")).card.validations
    one = next((one for one in validations if one.name == query.get("set")), validations[0])
    return ui.columns(
        _titled("Error of the forecast", figures.errors(one)),
        _titled("Coverage of the 95% interval", figures.coverage(one)),
    )


@region("spin-paper-plots", QUERY)
def _paper(query: Query) -> ui.Child:
    report = open_paper_report(workspace(), query.get("paper"))
    curve = learning_curve(report.training_loss, report.validation_loss, "RMSE (standardised)", 270)
    return ui.columns(
        ui.stack(
            ui.row(html.H3("Figures"), ui.simulated_badge(report.simulated)),
            ui.table(["Measure", "Value"], paper_facts(report).items(), numeric=[1]),
        ),
        _titled("Parity, over the first 6 s", figures.parity(report)),
        _titled("Error against time", figures.error_in_time(report)),
        _titled("Learning curve", curve),
        _titled("Histogram of altitude", figures.histogram(report)),
        _titled("Box plots of altitude", figures.boxes(report)),
        widths="1fr 1fr 1fr",
    )


def _titled(title: str, figure: Figure) -> html.Div:
    return html.Div([html.H3(title), ui.graph(figure)])


def _recoveries(card: SpinCard) -> ui.Child:
    headings = [
        "Height of a recovery",
        "Count",
        "Median, ft",
        "This model",
        "Always the mean",
        "95% interval covers",
    ]
    rows = [
        [
            one.name,
            f"{one.recoveries:,}",
            f"{one.median_ft:,.0f}",
            html.Strong(f"{one.rmse_ft:,.1f}"),
            f"{one.baseline_rmse_ft:,.1f}",
            f"{one.coverage:.0%}",
        ]
        for one in card.recoveries
    ]
    return ui.table(headings, rows, range(1, len(headings))) if rows else None


def _card(card: SpinCard) -> html.Div:
    about = {
        "Trained on": card.trained_on,
        "Seed": card.seed,
        "Rebuilt by": html.Code(card.command),
    }
    settings = {
        name.replace("_", " ").capitalize(): str(value) for name, value in card.settings.items()
    }
    ranges = (
        [wording.label(name), *(wording.spell(name, end) for end in ends)]
        for name, ends in card.ranges.items()
    )
    return ui.columns(
        ui.facts(about | settings),
        ui.table(["It refuses outside", "From", "To"], ranges, numeric=[1, 2]),
        _titled("Learning curve", learning_curve(card.training_loss, card.validation_loss, "Loss")),
    )


keep_in_url(set=Input("spin-set", "value"))
keep_in_url(paper=Input("spin-paper", "value"))
