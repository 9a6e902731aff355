"""A group's model, and the work on it that is under way."""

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
    "paper": "The published autoencoder as it stands, without rules. It raises many more false alarms.",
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


def model_panel(summary: GroupSummary, method: Method) -> list[ui.Child]:
    choice = choice_for(workspace(), summary.group, method)
    jobs = jobs_of(summary.group, "train", "analyse")
    if model := choice.model:
        described = ui.facts(
            {
                "Model": ui.link(f"{model.label}, version {model.version}", f"/models/{model.id}"),
                "Chosen": choice.why,
                "Trained": f"{moment(model.trained_at)} UTC, on {counted(model.flight_count, 'flight')} and {counted(len(model.variables), 'variable')}",
            }
        )
    else:
        advice = (
            "Train one to look for precursors."
            if summary.flights > 1
            else f"Training needs two flights, and starts by itself at {ENOUGH_FLIGHTS}."
        )
        described = ui.callout(
            f"No model of the {METHODS[method].lower()} method yet. {advice}", tone="unknown"
        )
    asked = {"group": vars(summary.group), "method": method}
    buttons = ui.row(
        button(
            "Train",
            train_group,
            look="plain" if model else "primary",
            disabled=summary.flights < 2,
            **asked,
        ),
        button(
            "Analyse", analyse_group, hint="Analyses the flights that are not up to date", **asked
        ),
        ui.muted(_ABOUT[method]),
    )
    learning = next((job for job in jobs if job.status == "running" and job.training_loss), None)
    curve = learning and ui.graph(
        learning_curve(learning.training_loss, learning.validation_loss, "Loss (no unit)", 170),
        "live-loss",
    )
    work = ui.stack(*unfinished(jobs), curve)
    return [ui.columns(ui.stack(described, buttons), work)]
