"""The entry point. Commands import the services only as they run, so that `--help` is instant."""

import sys

import typer

from forewarn.cli import analyse, catalog, importing, serve, training
from forewarn.cli.options import WorkspaceOption, opened_workspaces
from forewarn.cli.output import complain

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True)
def forewarn(context: typer.Context, folder: WorkspaceOption = None) -> None:
    """Find where a flight left normal behaviour, in which variables, and how early.

    With no command, serve the dashboard.
    """
    if context.invoked_subcommand is None:
        serve.serve(context)


COMMANDS = {
    "serve": serve.serve,
    "import": importing.import_,
    "flights": catalog.flights,
    "train": training.train,
    "analyze": analyse.analyze,
    "export": catalog.export,
    "models": training.models,
    "evaluate": training.evaluate,
    "study": training.study,
    "demo": training.demo,
    "relabel": catalog.relabel,
    "delete": catalog.delete,
    "types": catalog.types,
    "rename": catalog.rename,
    "imports": importing.imports,
    "map": importing.map_,
    "profiles": importing.profiles,
}
for name, command in COMMANDS.items():
    app.command(name)(command)  # type: ignore[type-var]


def main() -> None:
    try:
        app(prog_name="forewarn")
    except Exception as error:
        from forewarn.service.failures import explain

        complain(explain(opened_workspaces[-1] if opened_workspaces else None, error))
        sys.exit(1)
