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
        str, typer.Option(envvar="FOREWARN_HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="FOREWARN_PORT", min=0, max=65535, help="0 takes a free one.")
    ] = 8050,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    watch: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            envvar="FOREWARN_WATCH",
            help="Import and analyse each file that arrives here.",
        ),
    ] = None,
    folder: WorkspaceOption = None,
) -> None:
    """Serve the dashboard."""
    from forewarn.dashboard.server import serve as serve_pages
    from forewarn.service.background import background

    workspace = open_workspace(context, folder, watched=watch)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with background(workspace), suppress(KeyboardInterrupt):
        serve_pages(workspace, host, port, not no_browser)
