"""`spin predict`, `spin simulate`, `spin train` and `spin models`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from forewarn.cli.options import JsonOption, SeedOption, WorkspaceOption, open_workspace
from forewarn.cli.output import fail_if_any, print_json, print_table, remark, say, working
from forewarn.engine.errors import ForewarnError

if TYPE_CHECKING:
    from forewarn.service.spin.answers import Forecaster

app = typer.Typer(
    help="Predict the altitude in a spin; simulate spins; train a spin model.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("It must be a number.")
    return value


TablesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="NASA's T2_polynomial_aerodatabase.mat.  [default: downloaded once, from NASA's "
        "repository]",
    ),
]
SpinMethodOption = Annotated[
    Literal["default", "paper"],
    typer.Option("--method", help="`paper` is the paper's network, which does not forecast."),
]


@app.command()
def predict(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE")],
    at_s: Annotated[
        float,
        typer.Option(
            "--at", metavar="SECONDS", callback=_finite, help="Now, in the file's time_s."
        ),
    ],
    floor_ft: Annotated[
        float,
        typer.Option(
            "--floor", metavar="FEET", min=0, callback=_finite, help="The lowest altitude allowed."
        ),
    ] = 2000,
    wingspan_ft: Annotated[
        float | None,
        typer.Option(
            "--wingspan",
            metavar="FEET",
            callback=_finite,
            help="Of the transport that flew the trace.  [default: no scaling]",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One from `spin train`.  [default: the shipped one]"),
    ] = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Forecast the altitude from a trace's samples up to a time, with a 95% interval."""
    from forewarn.cli.spin_records import forecast_json, print_forecast
    from forewarn.service.spin.traces import read_traces

    forecaster = _forecaster(context, folder, model, wingspan_ft)
    results, failures = [], []
    for trace in read_traces(paths):
        if isinstance(trace, str):
            failures.append(trace)
            continue
        matched = forecaster.matched_to(trace, at_s)
        try:
            forecast = matched.forecast(trace, at_s)
        except ForewarnError as error:
            failures.append(f"{trace.source}: {error}")
            continue
        if as_json:
            results.append(forecast_json(trace.source, forecast, matched, floor_ft))
        else:
            print_forecast(trace.source, forecast, matched, floor_ft)
    if as_json:
        print_json(results)
    fail_if_any(failures)


@app.command()
def simulate(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Gets a folder of CSV files for each recipe.")
    ] = Path("simulated-spins"),
    recipes: Annotated[
        list[str] | None,
        typer.Option("--recipe", metavar="A|B|C", help="May be repeated.  [default: all three]"),
    ] = None,
    spins: Annotated[int, typer.Option(min=1, max=100_000, help="For each recipe.")] = 2500,
    noise: Annotated[bool, typer.Option("--noise", help="Add the sensors' noise.")] = False,
    seed: SeedOption = 0,
    tables: TablesOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Fly NASA's Generic Transport Model into spins, on all cores, and write the traces."""
    from forewarn.engine.spin.simulate import write_recipes
    from forewarn.service.spin.training import open_tables, simulators

    letters = "".join(dict.fromkeys("".join(recipes or "ABC").upper().replace(",", "")))
    if not letters or set(letters) - set("ABC"):
        raise typer.BadParameter("The recipes are A, B and C.", param_hint="--recipe")
    workspace = open_workspace(context, folder)
    loaded = open_tables(workspace, tables)
    with working() as on_progress, simulators(workspace, spins) as spread:
        written = write_recipes(
            loaded,
            output,
            recipes=letters,
            spins=spins,
            seed=seed,
            noise=noise,
            spread=spread,
            on_progress=on_progress,
        )
    if as_json:
        about = {"spins": spins, "seed": seed, "noise": noise, "simulated": True}
        print_json([{"recipe": name, "folder": path, **about} for name, path in written.items()])
    else:
        rows = ((name, f"{spins:,}", path) for name, path in written.items())
        print_table(("Recipe", "Simulated spins", "Folder"), rows)


@app.command()
def train(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Your own traces.  [default: simulated spins]"),
    ] = None,
    method: SpinMethodOption = "default",
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="[default: the first path's, or `simulated`]"),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save it there, not in the workspace.")
    ] = None,
    spins: Annotated[int | None, typer.Option(min=1, help="How many to simulate.")] = None,
    seed: SeedOption = 0,
    tables: TablesOption = None,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Train a spin model on your own traces, or on simulated spins, and validate it."""
    from forewarn.cli.spin_records import print_card, print_paper_report
    from forewarn.engine.spin.model import SpinModel
    from forewarn.service.spin import models, training

    if paths and (spins or tables):
        raise typer.BadParameter(
            "--spins and --tables are for simulating, not for your own traces."
        )
    workspace = open_workspace(context, folder)
    name = name or (paths[0].resolve().stem if paths else "simulated")
    # A place to save it is found before the training, which takes minutes.
    if output:
        output.mkdir(parents=True, exist_ok=True)
    else:
        models.check_free(workspace, method, name)
    fit = training.train_papers_network if method == "paper" else training.train_forecaster
    with working() as on_progress:
        source = (
            training.read_all(paths, on_progress)
            if paths
            else training.open_tables(workspace, tables)
        )
        trained = fit(workspace, source, spins, seed, on_progress)
        if output:
            trained.save(output)
        saved = output or models.keep_model(workspace, method, name, trained)
    made = trained.card if isinstance(trained, SpinModel) else trained.report
    if as_json:
        print_json(
            {"name": None if output else name, "method": method, "folder": saved, **vars(made)}
        )
    elif isinstance(trained, SpinModel):
        print_card(trained.card)
    else:
        print_paper_report(trained.report)
    remark(f"Saved in {saved}.")
    if not output and method == "default":
        remark(
            f'Next: `forewarn spin predict FILE --at SECONDS --model "{name}"`, or the Spin page.'
        )


@app.command("models")
def models_(
    context: typer.Context,
    delete: Annotated[str | None, typer.Option(metavar="NAME", help="Delete that one.")] = None,
    method: SpinMethodOption = "default",
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """List the spin models that were trained in this workspace."""
    from forewarn.service.spin.models import delete_model, list_models

    workspace = open_workspace(context, folder)
    if delete is not None:
        delete_model(workspace, method, delete)
    names = list_models(workspace, method)
    if as_json:
        print_json([{"name": name, "method": method} for name in names])
    elif names:
        for name in names:
            say(name)
    else:
        remark("There is only the shipped one. `forewarn spin train` makes another.")


def _forecaster(
    context: typer.Context, folder: Path | None, model: str | None, wingspan_ft: float | None
) -> "Forecaster":
    """The shipped model needs no workspace."""
    from forewarn.engine.spin.model import default_model
    from forewarn.service.spin.answers import Forecaster

    if model is None:
        return Forecaster(default_model(), None, wingspan_ft)
    from forewarn.service.spin.models import open_model

    return Forecaster(open_model(open_workspace(context, folder), model), model, wingspan_ft)
