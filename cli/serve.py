"""`forewarn serve`."""

import gc
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from forewarn.cli.options import WorkspaceOption, open_workspace


def serve(
    context: typer.Context,
    host: Annotated[
        str,
        typer.Option(
            envvar="FOREWARN_HOST",
            help="The address to listen on. Beyond loopback it needs accounts.",
        ),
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
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="FOREWARN_PUBLIC_URL",
            help="The address of a proxy in front, as https://fdm.example.org. It needs accounts.",
        ),
    ] = None,
    proxy: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            envvar="FOREWARN_PROXY",
            help="The IP address from which that proxy connects.",
        ),
    ] = "127.0.0.1",
    tiles: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="FOREWARN_TILES",
            help="A map tile server, as https://host/{z}/{x}/{y}.png. It learns where the flights "
            "on show went.",
        ),
    ] = None,
    tiles_credit: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            envvar="FOREWARN_TILES_CREDIT",
            help="The credit that the tile server asks for.",
        ),
    ] = "",
    folder: WorkspaceOption = None,
) -> None:
    """Serve the dashboard."""
    gc.disable()  # modules stay for good, and searching them for garbage slows the start by a tenth
    from forewarn.dashboard.reach import Reach
    from forewarn.dashboard.server import serve as serve_pages
    from forewarn.dashboard.shell import pages
    from forewarn.dashboard.tiles import TileServer
    from forewarn.service.background import background

    pages()
    gc.freeze()
    gc.enable()

    reach = Reach(host, public_url, proxy)
    tile_server = TileServer(tiles, tiles_credit) if tiles else None
    workspace = open_workspace(context, folder, watched=watch)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with background(workspace), suppress(KeyboardInterrupt):
        serve_pages(workspace, reach, port, not no_browser, tile_server)
