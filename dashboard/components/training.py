"""A group's model, and the work on it that is under way."""

from dash import html

from forewarn.dashboard.actions import action, button
from forewarn.dashboard.components import ui
from forewarn.dashboard.components.jobs import unfinished
from forewarn.dashboard.figures.learning import learning_curve
from forewarn.dashboard.page import workspace
from forewarn.dashboard.wording import METHODS, moment
from forewarn.engine.precursors.card import Method
from forewarn.service.choice import choice_for
from forewarn.service.groups import Group, GroupSummary
from forewarn.service.jobs import Job, list_jobs, submit
from forewarn.service.tasks import AnalyseTask, TrainTask
from forewarn.service.training_sets import ENOUGH_FLIGHTS
from forewarn.service.views import counted

_ABOUT = {
    "default": "Forewarn’s detector, with thresholds set on flights that it has not seen.",
    "paper": "The published autoencoder as it stands, without rules. Expect more false alarms.",
}


@action
def train_group(group: Group, method: Method) -> None:
    submit(workspace(), TrainTask(group, method))


@action
def analyse_group(group: Group, method: Method) -> None:
    submit(workspace(), AnalyseTask(group=group, method=method))


def jobs_of(group: Group, *kinds: str) -> list[Job]:
    """Those of the group, and for a plan those of its whole type."""
    own = (group, Group(group.type_id))
    return [job for job in list_jobs(workspace()) if job.kind in kinds and job.group in own]


def model_panel(summary: GroupSummary, method: Method) -> ui.Child:
    choice = choice_for(workspace(), summary.group, method)
    jobs = jobs_of(summary.group, "train", "analyse")
    training = any(job.kind == "train" and job.active for job in jobs)
    if model := choice.model:
        flights, variables = (
            counted(model.flight_count, "flight"),
            counted(len(model.variables), "variable"),
        )
        described: ui.Child = ui.facts(
            {
                "In use": ui.link(f"{model.label}, version {model.version}", f"/models/{model.id}"),
                "Why": choice.why,
                "Trained": f"{moment(model.trained_at)} UTC, on {flights} and {variables}",
            }
        )
    else:
        advice = "Train one to look for precursors."
        if training:
            advice = "Training is under way."
        elif summary.flights < 2:
            advice = f"Training needs two flights, and starts by itself at {ENOUGH_FLIGHTS}."
        described = ui.callout(
            f"No model of the {METHODS[method].lower()} method yet. {advice}", tone="unknown"
        )
    group = vars(summary.group)
    buttons = ui.row(
        button(
            "Train",
            train_group,
            look="plain" if model else "primary",
            disabled=summary.flights < 2,
            group=group,
            method=method,
        ),
        button(
            "Analyse",
            analyse_group,
            hint="Analyses the flights that are not up to date",
            group=group,
            method=method,
        ),
        ui.muted(_ABOUT[method]),
    )
    return ui.columns(ui.stack(described, buttons), ui.stack(*_work(jobs)))


def _work(jobs: list[Job]) -> list[ui.Child]:
    """What is under way, with its loss so far, or else what came of the last job."""
    parts = unfinished(jobs)
    for job in jobs:
        if job.status == "running" and job.training_loss:
            curve = learning_curve(job.training_loss, job.validation_loss, "Loss (no unit)", 170)
            parts.append(ui.graph(curve, "live-loss"))
    if jobs and not parts:
        parts.append(
            ui.callout([html.Strong(f"{jobs[0].title}: "), jobs[0].message], tone="neutral")
        )
    return parts
