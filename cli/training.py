"""The commands that train: `train`, `evaluate`, `study` and `demo`; and `models`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from forewarn.cli.options import (
    JsonOption,
    MethodOption,
    PlanOption,
    SeedOption,
    TypeOption,
    WorkspaceOption,
    open_workspace,
)
from forewarn.cli.output import fail_if_any, print_json, print_table, remark, working
from forewarn.cli.records import print_flights, type_label
from forewarn.cli.review_options import WithAnnotationsOption, second_step
from forewarn.engine.progress import OnProgress, part_of

if TYPE_CHECKING:
    from forewarn.service.models import ModelSummary
    from forewarn.service.training_sets import Target
    from forewarn.service.workspace import Workspace

Subject = TypeVar("Subject", bound="Target")
Result = TypeVar("Result")


def train(
    context: typer.Context,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    method: MethodOption = "default",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Train a group's detectors; with no group, every group of three flights or more."""
    from forewarn.service.training import train_models
    from forewarn.service.training_sets import asked_targets

    workspace = open_workspace(context, folder)
    targets = asked_targets(workspace, type_name, plan)
    with working() as on_progress:
        trained, failures = train_models(
            workspace, targets, method=method, seed=seed, on_progress=on_progress
        )
    _print_models(trained, as_json)
    if trained:
        remark(f"Next: `forewarn analyze{' --method paper' if method == 'paper' else ''}`.")
    fail_if_any(failures)


def models(
    context: typer.Context, as_json: JsonOption = False, folder: WorkspaceOption = None
) -> None:
    """List the models, the newest first."""
    from forewarn.service.models import list_models

    found = list_models(open_workspace(context, folder))
    _print_models(found, as_json)
    if not found:
        remark("No models yet. Make them with `forewarn train`.")


def evaluate(
    context: typer.Context,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    method: MethodOption = "default",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Measure false alarms, and planted faults and sensor faults found, on held-out flights."""
    from forewarn.cli.assessments import assessment_json, print_evaluation
    from forewarn.service.assessments import evaluate_group
    from forewarn.service.training_sets import asked_groups

    workspace = open_workspace(context, folder)
    made, failures = _each(
        workspace,
        asked_groups(workspace, type_name, plan),
        lambda group, on_progress: evaluate_group(
            workspace, group, method=method, seed=seed, on_progress=on_progress
        ),
    )
    if as_json:
        print_json([assessment_json(evaluation) for evaluation in made])
    else:
        for evaluation in made:
            print_evaluation(evaluation)
    fail_if_any(failures)


def study(
    context: typer.Context,
    type_name: TypeOption = None,
    plan: PlanOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Run the paper's study of network width, depth and epochs on your flights."""
    from forewarn.cli.assessments import assessment_json, print_study
    from forewarn.service.assessments import study_group
    from forewarn.service.training_sets import asked_groups

    workspace = open_workspace(context, folder)
    made, failures = _each(
        workspace,
        asked_groups(workspace, type_name, plan),
        lambda group, on_progress: study_group(
            workspace, group, seed=seed, on_progress=on_progress
        ),
    )
    if as_json:
        print_json([assessment_json(one) for one in made])
    else:
        for one in made:
            print_study(one)
    fail_if_any(failures)


def demo(
    context: typer.Context,
    remove: Annotated[bool, typer.Option("--remove", help="Take it away again.")] = False,
    with_annotations: WithAnnotationsOption = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Add a simulated fleet, trained and analysed. It never mixes with real flights."""
    from forewarn.service.demo import create_demo, remove_demo
    from forewarn.service.fleet import list_flights
    from forewarn.service.flight_filter import FlightFilter

    workspace = open_workspace(context, folder)
    if remove:
        with second_step():
            remove_demo(workspace, with_annotations=with_annotations)
    else:
        with working() as on_progress:
            create_demo(workspace, on_progress=on_progress)
    print_flights(list_flights(workspace, FlightFilter(simulated=True)), as_json=as_json)
    remark("The simulated fleet is gone." if remove else "These flights are simulated.")


def _each(
    workspace: "Workspace",
    subjects: Sequence[Subject],
    work: Callable[[Subject, OnProgress], Result],
) -> tuple[list[Result], list[str]]:
    """A group that fails does not stop the others."""
    from forewarn.service.failures import explain
    from forewarn.service.training_sets import describe_target

    results, failures = [], []
    with working() as on_progress:
        for done, subject in enumerate(subjects):
            label = describe_target(workspace, subject)
            span = (done / len(subjects), (done + 1) / len(subjects))
            try:
                results.append(work(subject, part_of(on_progress, *span, f"{label}: ")))
            except Exception as error:
                failures.append(explain(workspace.root, error, label))
    return results, failures


def _print_models(found: Sequence["ModelSummary"], as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif found:
        rows = (
            (
                model.id,
                type_label(model.label, model.simulated),
                model.method,
                model.version,
                model.flight_count,
                len(model.variables),
                f"{model.validation_rmse:.4f}",
                f"{model.trained_at:%Y-%m-%d %H:%M}",
            )
            for model in found
        )
        headings = ("ID", "Group", "Method", "Version", "Flights", "Variables", "Validation RMSE")
        print_table((*headings, "Trained (UTC)"), rows)
