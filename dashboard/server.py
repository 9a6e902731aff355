"""Builds the dashboard and serves it."""

import logging
import sys
import webbrowser
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import Any

# Plotly uses pandas if it is in `sys.modules`, even while another request is half-way through
# importing it. So it must be whole before the first request.
import pandas  # noqa: F401
from dash import Dash
from flask import Flask
from waitress.server import create_server

from forewarn.dashboard import api, cache, guard, refusals, shell, uploads
from forewarn.dashboard.compression import compress
from forewarn.dashboard.login import require_login
from forewarn.dashboard.reach import Reach, is_loopback
from forewarn.dashboard.tiles import TileServer
from forewarn.engine.errors import ForewarnError
from forewarn.service.accounts import has_accounts
from forewarn.service.receiving import MAX_FILE_BYTES
from forewarn.service.workspace import Workspace

_ASSETS = Path(str(files("forewarn"))) / "assets"
_MAX_REQUEST_BYTES = 32 * 2**20  # of anything but an upload
_ALONE = Reach()


def serve(
    workspace: Workspace,
    reach: Reach,
    port: int,
    open_browser: bool,
    tiles: TileServer | None = None,
) -> None:
    """Until interrupted. Jobs need workers: see `service.background`. Port 0 takes a free one."""
    host = reach.host
    if reach.shared and not has_accounts(workspace):
        raise ForewarnError(
            f"Serving at {reach.public_url or host} would let anyone there see every flight. Make "
            "an account first: forewarn accounts add NAME --role administrator"
        )
    app = create_app(workspace, reach, tiles)
    # A page asks for many things at once, and Waitress would warn of each that has to wait.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            app.server,
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=8,
            max_request_body_size=MAX_FILE_BYTES + 1,
            recv_bytes=2**20,
            **_proxy_options(reach),
        )
    except (OSError, ValueError) as error:
        cause = (
            error.strerror if isinstance(error, OSError) else "that is no address of this machine"
        )
        raise ForewarnError(f"Cannot serve on {host}, port {port}: {cause}.") from error
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown}:{getattr(server, 'effective_port', port)}/"
    public = f", for the proxy of {reach.origin}" if reach.origin else ""
    print(f"Forewarn is at {address}{public} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    if not is_loopback(host) and not reach.secure:
        print(
            "Passwords and flights cross the network unencrypted: use a TLS proxy.", file=sys.stderr
        )
    if open_browser:
        Thread(target=webbrowser.open, args=(reach.origin or address,), daemon=True).start()
    server.run()


def create_app(
    workspace: Workspace, reach: Reach = _ALONE, tiles: TileServer | None = None
) -> Dash:
    """Once in a process: Dash gives the pages' callbacks to the first app that is asked."""
    server = Flask(__name__, static_folder=None)
    server.config.update(WORKSPACE=workspace, TILES=tiles, MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)
    # These two come first, so that nothing of Dash's or a page's runs for a stranger.
    guard.refuse_strangers(server, reach)
    require_login(server, workspace, reach)
    blueprints = [
        api.routes,
        shell.routes,
        uploads.routes,
        *(page.routes for page in shell.pages()),
    ]
    for blueprint in filter(None, blueprints):
        server.register_blueprint(blueprint)
    server.after_request(compress)
    cache.FIGURES.attach(server)
    cache.SCORES.attach(server)

    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(_ASSETS),
        index_string=(_ASSETS / "index.html").read_text(encoding="utf-8"),
        title="Forewarn",
        update_title=None,
        suppress_callback_exceptions=True,
        add_log_handler=False,
        enable_mcp=False,
        on_error=refusals.report,
    )
    app.layout = shell.layout
    refusals.answer_failures(server)
    guard.confine(server, reach, list(app.csp_hashes()), [tiles.origin] if tiles else [])
    return app


def _proxy_options(reach: Reach) -> dict[str, Any]:
    if reach.public_url is None:  # the headers must stay, or an unannounced proxy goes unseen
        return {"clear_untrusted_proxy_headers": False}
    return {"trusted_proxy": reach.proxy, "trusted_proxy_headers": {"x-forwarded-for"}}
