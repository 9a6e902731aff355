"""`forewarn serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from forewarn.cli.options import WorkspaceOption, open_workspace


def serve(
    context: typer.Context,
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on.  [default: FOREWARN_HOST, else 127.0.0.1]"),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="[default: FOREWARN_PORT, else 8050]"),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    watch: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Import and analyse each file that arrives here.  [default: FOREWARN_WATCH]",
        ),
    ] = None,
    folder: WorkspaceOption = None,
) -> None:
    """Serve the dashboard."""
    from forewarn.dashboard.server import serve as serve_pages
    from forewarn.service.background import background
    from forewarn.service.settings import read_settings

    settings = read_settings()
    workspace = open_workspace(context, folder, watched=watch or settings.watch)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with background(workspace), suppress(KeyboardInterrupt):
        port = settings.port if port is None else port
        serve_pages(workspace, host or settings.host, port, not no_browser)
