"""How one model was trained, and the architecture study of its flights."""

from typing import TYPE_CHECKING

from dash import html

from forewarn.dashboard.cache import FIGURES
from forewarn.dashboard.components import ui
from forewarn.dashboard.figures.learning import error_histograms, learning_curve, study_cases
from forewarn.dashboard.wording import label, p_value
from forewarn.engine.flight.variables import quantity
from forewarn.service.models import ModelDetails
from forewarn.service.views import counted

if TYPE_CHECKING:
    from forewarn.engine.precursors.study import Study

_SIGNIFICANCE = 0.05
_ROLES = {"training": "Training", "validation": "Held out", "unused": "Not used"}


def training_report(model: ModelDetails) -> list[ui.Child]:
    card = model.card
    curve = learning_curve(card.training_loss, card.validation_loss, card.loss_name, 300)
    note = None
    if card.method == "default" and card.validation_loss[-1] > min(card.validation_loss):
        note = "With few flights the held-out loss may rise: it holds each flight’s own offsets."
    settings = {
        name.replace("_", " ").capitalize(): str(value) for name, value in card.settings.items()
    }
    about = {
        "Seconds of flight": f"{card.rows:,}",
        "Held-out RMSE": f"{card.validation_rmse:.4f} (variables scaled 0 to 1)",
        "Seed": str(card.seed),
    }
    flights = [
        [
            ui.link(one.source, f"/flights/{one.id}") if one.source else ui.muted("Deleted since"),
            _ROLES[one.role],
        ]
        for one in model.flights
    ]
    listed = ui.details(counted(len(flights), "flight"), ui.table(["Flight", "Role"], flights))
    return [
        ui.columns(
            ui.card(
                "The precursor model’s learning curve", ui.graph(curve, "learning-curve"), note=note
            ),
            ui.card("Settings", ui.facts(about | settings), listed),
            widths="3fr 2fr",
        ),
        _errors(model),
    ]


def study_report(study: "Study") -> list[ui.Child]:
    narrowest = [min(case.hidden_widths) for case in study.widths]
    layers = [len(case.hidden_widths) for case in study.depths]
    figures = {
        "Width": study_cases(study.widths, narrowest, "Units in the narrowest layer"),
        "Depth": study_cases(study.depths, layers, "Hidden layers"),
        "Epochs": learning_curve(
            study.training_rmse, study.validation_rmse, "RMSE (scaled 0 to 1)"
        ),
    }
    cases = sorted({*study.widths, *study.depths}, key=lambda case: case.validation_rmse)
    rows = [
        [
            "-".join(map(str, c.hidden_widths)),
            f"{c.training_rmse:.4f}",
            f"{c.validation_rmse:.4f}",
            c.best_epoch,
        ]
        for c in cases
    ]
    headers = ["Hidden layers, the best first", "Training RMSE", "Held-out RMSE", "Best epoch"]
    basis = (
        f"{counted(len(study.variables), 'variable')}, trained on "
        f"{counted(study.training_flights, 'flight')} with {study.validation_flights} held out. "
        "It uses one seed, so small differences mean little."
    )
    return [
        ui.muted(basis),
        ui.columns(
            *(html.Div([html.H3(title), ui.graph(figure)]) for title, figure in figures.items())
        ),
        ui.table(headers, rows, numeric={1, 2, 3}),
    ]


def _errors(model: ModelDetails) -> ui.Child:
    if not (errors := model.card.errors):
        return None
    rejected = sum(error.p_value < _SIGNIFICANCE for error in errors)
    note = (
        "The share of seconds (%) against the standardised error, with a Gaussian for comparison. "
        f"The chi-square check rejects a Gaussian at the {_SIGNIFICANCE:.0%} level for "
        f"{rejected} of "
        f"{counted(len(errors), 'variable')}. It takes seconds to be independent, which they "
        "are not, so it rejects readily."
    )
    rows = [
        [
            label(e.variable),
            quantity(e.variable, e.rmse),
            f"{e.chi_square:,.0f}",
            p_value(e.p_value),
        ]
        for e in errors
    ]
    return ui.card(
        "Errors on held-out flights",
        ui.graph(
            FIGURES.get(("errors", model.summary.id), lambda: error_histograms(errors)),
            "error-histograms",
        ),
        ui.details(
            "As a table, with each RMSE",
            ui.table(["Variable", "RMSE", "χ²", "p"], rows, numeric={1, 2, 3}),
        ),
        note=note,
    )
