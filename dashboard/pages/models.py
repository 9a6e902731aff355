"""The trained models: what each can see, how it learnt, and the architecture study."""

from typing import TYPE_CHECKING

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.evaluation import evaluation_report
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.components.model_reports import study_report, training_report
from forewarn.dashboard.components.sensor_reports import sensors_report
from forewarn.dashboard.components.training import jobs_of
from forewarn.dashboard.page import JOBS_TICK, REVISION, Page, Query, workspace
from forewarn.dashboard.regions import region
from forewarn.dashboard.wording import METHODS, moment
from forewarn.engine.precursors.card import Method
from forewarn.service.groups import Group
from forewarn.service.jobs import submit
from forewarn.service.models import ModelSummary, get_model, list_models
from forewarn.service.tasks import EvaluateTask, StudyTask
from forewarn.service.views import counted

if TYPE_CHECKING:
    from forewarn.engine.evaluation.evaluate import Evaluation
    from forewarn.service.assessments import Assessment

_HEADERS = ["Model", "Method", "Version", "Flights", "Variables", "Held-out RMSE", "Trained (UTC)"]


def layout(query: Query, model_id: int | None = None) -> html.Div:
    parts = (_versions, _evaluation, _sensors, _training, _study)
    return ui.page(ui.heading("Models"), *(part(query, model_id=model_id) for part in parts))


PAGE = Page("/models", "Models", layout, order=60)
ONE_MODEL = Page("/models/<int:model_id>", "Models", layout, under="/models")


@action
def evaluate(group: Group, method: Method) -> None:
    submit(workspace(), EvaluateTask(group, method))


@action
def run_study(group: Group) -> None:
    submit(workspace(), StudyTask(group))


def _shown(model_id: int | None) -> ModelSummary | None:
    """Unasked: the newest default model of a real type, if there is one."""
    if model_id is not None:
        return get_model(workspace(), model_id).summary
    models = list_models(workspace())
    return min(
        models, key=lambda m: (m.simulated, m.scope != "type", m.method != "default"), default=None
    )


@region("model-versions", REVISION)
def _versions(_query: Query, model_id: int | None = None) -> ui.Child:
    if (shown := _shown(model_id)) is None:
        advice = (
            "A model is trained by itself once a type has three flights. To train one sooner, or "
            "by the paper’s method, open its type."
        )
        return ui.card(
            None,
            ui.empty("No models yet", advice, ui.link("Go to the plans", "/plans", as_button=True)),
        )
    models = list_models(workspace())
    current = [_row(model, shown) for model in models if model.newest or model == shown]
    earlier = [_row(model, shown) for model in models if not model.newest and model != shown]
    older = ui.details(
        counted(len(earlier), "earlier version"), ui.table(_HEADERS, earlier, numeric=range(2, 7))
    )
    title = f"{shown.label}: {METHODS[shown.method].lower()} method, version {shown.version}"
    return [
        ui.card(
            "Versions", ui.table(_HEADERS, current, numeric=range(2, 7)), older if earlier else None
        ),
        ui.row(html.H2(title, className="section"), ui.simulated_badge(shown.simulated)),
    ]


def _row(model: ModelSummary, shown: ModelSummary) -> list[ui.Child]:
    name = (
        html.Strong(model.label) if model == shown else ui.link(model.label, f"/models/{model.id}")
    )
    return [
        ui.row(
            name,
            ui.simulated_badge(model.simulated),
            ui.badge("Shown below", "info") if model == shown else None,
        ),
        METHODS[model.method],
        model.version,
        f"{model.flight_count:,}",
        len(model.variables),
        f"{model.validation_rmse:.4f}",
        moment(model.trained_at),
    ]


def _newest_evaluation(model: ModelSummary) -> "Assessment[Evaluation] | None":
    from forewarn.service.assessments import list_evaluations  # brings the detectors along

    made = list_evaluations(workspace(), model.type_id) if model.type_id else []
    return next((e for e in made if (e.group.plan, e.method) == (model.plan, model.method)), None)


@region("model-evaluation", REVISION, JOBS_TICK)
def _evaluation(_query: Query, model_id: int | None = None) -> ui.Child:
    if (model := _shown(model_id)) is None:
        return None
    title = "What it can and cannot see"
    if model.type_id is None:
        return ui.card(
            title,
            ui.callout(
                "Not evaluated. This model stands in for types that have too few flights for "
                "one of their own.",
                tone="unknown",
            ),
        )
    group = Group(model.type_id, model.plan)
    made = _newest_evaluation(model)
    note = (
        "Flights are held out in turn and scored by a model trained on the others, first as it "
        "is and then with faults planted in it. Ranges are 95% intervals."
    )
    if made:
        note += (
            f" Run on {moment(made.created_at)} UTC, with "
            f"{counted(len(made.result.flights), 'flight')}."
        )
    if model.simulated:
        note += " The flights are simulated, so this says nothing about real ones."
    unknown = ui.callout(
        [
            html.Strong("Not evaluated. "),
            "How often it is wrong on these flights is not known yet.",
        ],
        tone="unknown",
    )
    run = button(
        "Evaluate again" if made else "Evaluate",
        evaluate,
        look="plain" if made else "primary",
        group=vars(group),
        method=model.method,
    )
    report = evaluation_report(made.result) if made else [unknown]
    return ui.card(title, *unfinished(jobs_of(group, "evaluate")), *report, tools=[run], note=note)


@region("model-sensors", REVISION)
def _sensors(_query: Query, model_id: int | None = None) -> ui.Child:
    if (model := _shown(model_id)) is None or model.method == "paper":
        return None
    made = _newest_evaluation(model)
    return sensors_report(
        get_model(workspace(), model.id), made.result.sensor_faults if made else None
    )


@region("model-training", REVISION)
def _training(_query: Query, model_id: int | None = None) -> ui.Child:
    model = _shown(model_id)
    return training_report(get_model(workspace(), model.id)) if model else None


@region("model-study", REVISION, JOBS_TICK)
def _study(_query: Query, model_id: int | None = None) -> ui.Child:
    from forewarn.service.assessments import list_studies

    if (model := _shown(model_id)) is None or model.type_id is None:
        return None
    group = Group(model.type_id, model.plan)
    made = next(
        (one for one in list_studies(workspace(), model.type_id) if one.group == group), None
    )
    return ui.card(
        ["Architecture study", ui.simulated_badge(model.simulated)],
        *unfinished(jobs_of(group, "study")),
        *(study_report(made.result) if made else ()),
        tools=[button("Run again" if made else "Run the study", run_study, group=vars(group))],
        note=(
            "Trains the paper’s autoencoder on these flights at five widths and five depths. It "
            "changes no model."
        ),
    )
