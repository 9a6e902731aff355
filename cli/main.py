"""The entry point. Commands import the services only as they run, so that `--help` is instant."""

import atexit
import gc
import os
import sys

import typer

from forewarn.cli import (
    administration,
    analyse,
    catalog,
    importing,
    review,
    risk,
    serve,
    spin,
    team,
    training,
    watch,
)
from forewarn.cli.options import FirstWorkspaceOption, opened_workspaces
from forewarn.cli.output import complain

_HELP = ["--help", "-h"]

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": _HELP, "max_content_width": 100},
)


@app.callback()
def forewarn(folder: FirstWorkspaceOption = None) -> None:
    """Find where a flight left normal behaviour, in which variables, and how early.

    With no command, serve the dashboard.
    """


COMMANDS = {
    "serve": serve.serve,
    "import": importing.import_,
    "flights": catalog.flights,
    "train": training.train,
    "analyze": analyse.analyze,
    "watch": watch.watch,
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
app.add_typer(spin.app, name="spin")
app.add_typer(risk.app, name="risk")
app.add_typer(review.app)
app.add_typer(team.app)
app.add_typer(administration.app)


def with_command(arguments: list[str]) -> list[str]:
    """Bare `forewarn` is `forewarn serve`, and takes its options."""
    first = arguments[0] if arguments else ""
    rest = arguments[2 if first == "--workspace" else first.startswith("--workspace=") :]
    bare = not rest or (rest[0].startswith("-") and rest[0] not in _HELP)
    return ["serve", *arguments] if bare else arguments


def main() -> None:
    # Most objects are modules that stay to the end. Searching them for garbage, as they load and
    # again at exit, is a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # Arrow's own pool keeps what it frees from NumPy and TensorFlow, which then take more.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        app(with_command(sys.argv[1:]), prog_name="forewarn")
    except Exception as error:
        from forewarn.service.failures import explain

        complain(explain(opened_workspaces[-1] if opened_workspaces else None, error))
        sys.exit(1)
