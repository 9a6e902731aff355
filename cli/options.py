"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from forewarn.service.workspace import Workspace

_WORKSPACE_HELP = (
    "Where flights and models are kept.  [default: FOREWARN_WORKSPACE, else your data directory]"
)
WorkspaceOption = Annotated[
    Path | None, typer.Option("--workspace", metavar="FOLDER", help=_WORKSPACE_HELP)
]
# Only the one before the command reads the environment, or that would override it.
FirstWorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        metavar="FOLDER",
        help=_WORKSPACE_HELP,
        envvar="FOREWARN_WORKSPACE",
        show_envvar=False,
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
TypeOption = Annotated[
    str | None, typer.Option("--type", metavar="NAME", help="Only this aircraft type.")
]
PlanOption = Annotated[
    str | None, typer.Option("--plan", metavar="PLAN", help="Only this plan, like KMSP-KCLE.")
]
MethodOption = Annotated[
    Literal["default", "paper"],
    typer.Option("--method", help="`paper` is the paper's autoencoder, as it was published."),
]
SeedOption = Annotated[
    int,
    typer.Option(min=0, max=2**31 - 1, help="The same flights and seed give the same result."),
]

# Where an unexpected failure leaves its details.
opened_workspaces: list[Path] = []


def open_workspace(
    context: typer.Context, folder: Path | None, *, watched: Path | None = None
) -> "Workspace":
    """`--workspace` after the command, else before it, else the setting."""
    from forewarn.service.workspace import Workspace

    workspace = Workspace(folder or context.find_root().params["folder"], watched=watched)
    opened_workspaces.append(workspace.root)
    context.call_on_close(workspace.catalog.close)
    return workspace
