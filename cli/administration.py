"""The commands that look after a workspace as a whole."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forewarn.cli.options import JsonOption, WorkspaceOption, open_workspace
from forewarn.cli.output import fail_if_any, print_json, say, working

if TYPE_CHECKING:
    from forewarn.service.workspace import Workspace

app = typer.Typer()


@app.command()
def backup(
    context: typer.Context,
    target: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new zip, or a folder to put a dated one in.")
    ],
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Save the whole workspace as one zip. The server may go on running."""
    from forewarn.service.backup import back_up
    from forewarn.service.views import counted

    workspace = _existing(context, folder)
    with _tidy_when_stopped(), working() as on_progress:
        made = back_up(workspace, target, on_progress)
    if as_json:
        print_json(made)
    else:
        say(f"Saved {counted(made.flights, 'flight')} in {made.path} ({made.bytes / 1e6:,.1f} MB).")
    if made.missing:
        lost = f"{counted(made.missing, 'file')} missing or damaged"
        fail_if_any([f"The workspace has {lost}, and so has this backup. Run `forewarn check`."])


@app.command()
def restore(
    context: typer.Context,
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A zip from `backup`.")],
    folder: WorkspaceOption = None,
) -> None:
    """Make a workspace from a backup. Its folder must be new, or hold nothing."""
    from forewarn.service import restoring

    root = _root(context, folder)
    with _tidy_when_stopped(), working() as on_progress:
        manifest = restoring.restore(source, root, on_progress)
    say(f"{root} is now the workspace as it was at {manifest.made_at:%Y-%m-%d %H:%M} UTC.")


@app.command()
def check(
    context: typer.Context,
    reread: Annotated[
        bool,
        typer.Option(
            "--reread",
            help="Also read every original again, and rebuild each flight that now reads "
            "differently, as after an upgrade. Verdicts stay.",
        ),
    ] = False,
    as_json: JsonOption = False,
    folder: WorkspaceOption = None,
) -> None:
    """Verify every stored file, and rebuild damaged samples and scores from the originals.

    It fails if something is lost that it cannot rebuild.
    """
    from forewarn.service import checking
    from forewarn.service.views import counted

    workspace = _existing(context, folder)
    with working() as on_progress:
        checked = checking.check(workspace, on_progress, reread=reread)
    lines = {"rebuilt": [], "harmless": [], "lost": list[str]()}
    for defect in checked.defects:
        lines[defect.outcome].append(f"{defect.subject}: {defect.message}")
    if as_json:
        print_json(checked)
    else:
        for line in lines["rebuilt"] + lines["harmless"]:
            say(line)
        tally = [f"{len(found):,} {outcome}" for outcome, found in lines.items() if found]
        say(f"Checked {counted(checked.files, 'file')}: {', '.join(tally) or 'nothing is wrong'}.")
    fail_if_any(lines["lost"])


@app.command()
def move_catalog(
    context: typer.Context,
    address: Annotated[
        str,
        typer.Argument(
            metavar="URL",
            help="An empty database, like postgresql://user@host/forewarn. Keep its password in "
            "PostgreSQL's password file.",
        ),
    ],
    folder: WorkspaceOption = None,
) -> None:
    """Move the catalog to PostgreSQL. Stop the server first."""
    from forewarn.service import relocating

    kept = relocating.move_catalog(_existing(context, folder), address)
    say(f"The catalog is now in PostgreSQL. The one that it replaces is kept as {kept}.")


@contextmanager
def _tidy_when_stopped() -> Iterator[None]:
    """A service manager's stop and a closed terminal act as Ctrl+C, so the work clears up."""
    stops = (one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP"))
    # One that is ignored, as under nohup, stays so.
    before = {one: was for one in stops if (was := signal.getsignal(one)) != signal.SIG_IGN}

    def stop(*_: object) -> None:
        for one in before:  # a second must not cut the clearing up short
            signal.signal(one, signal.SIG_IGN)
        raise KeyboardInterrupt

    try:
        for one in before:
            signal.signal(one, stop)
        yield
    finally:
        for one, was in before.items():
            signal.signal(one, was)


def _root(context: typer.Context, folder: Path | None) -> Path:
    from forewarn.service.workspace import folder_of

    return folder_of(folder or context.find_root().params["folder"])


def _existing(context: typer.Context, folder: Path | None) -> "Workspace":
    """A mistyped folder must not give a backup, or a clean bill of health, of nothing."""
    from forewarn.service.workspace import require_workspace

    require_workspace(_root(context, folder))
    return open_workspace(context, folder)
