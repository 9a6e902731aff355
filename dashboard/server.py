"""Builds the dashboard and serves it."""

import logging
import sys
import webbrowser
from importlib.resources import files
from pathlib import Path
from threading import Thread

# Plotly uses pandas if it is in `sys.modules`, even while another request is half-way through
# importing it. So it must be whole before the first request.
import pandas  # noqa: F401
from dash import Dash
from flask import Flask
from waitress.server import create_server

from forewarn.dashboard import cache, shell, uploads
from forewarn.dashboard.guard import guard, is_loopback
from forewarn.dashboard.page import notify
from forewarn.engine.errors import ForewarnError
from forewarn.service.views import NotFoundError
from forewarn.service.workspace import Workspace

_ASSETS = Path(str(files("forewarn"))) / "assets"
_MAX_REQUEST_BYTES = 32 * 2**20  # of anything but an upload

_log = logging.getLogger(__name__)


def serve(workspace: Workspace, host: str, port: int, open_browser: bool) -> None:
    """Until interrupted. Jobs need workers: see `service.background`. Port 0 takes a free one."""
    app = create_app(workspace, host)
    # A page asks for many things at once, and Waitress would warn of each that has to wait.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            app.server,
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=8,
            max_request_body_size=uploads.MAX_FILE_BYTES + 1,
            recv_bytes=2**20,
        )
    except (OSError, ValueError) as error:
        cause = (
            error.strerror if isinstance(error, OSError) else "that is no address of this machine"
        )
        raise ForewarnError(f"Cannot serve on {host}, port {port}: {cause}.") from error
    shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    address = f"http://{shown}:{getattr(server, 'effective_port', port)}/"
    print(f"Forewarn is at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    if not is_loopback(host):
        print("It has no login: whoever can reach this port can use it.", file=sys.stderr)
    if open_browser:
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.run()


def create_app(workspace: Workspace, host: str = "127.0.0.1") -> Dash:
    """Once in a process: Dash gives the pages' callbacks to the first app that is asked."""
    server = Flask(__name__)
    server.config.update(WORKSPACE=workspace, MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES)
    blueprints = (shell.routes, uploads.routes, *(page.routes for page in shell.pages()))
    for blueprint in filter(None, blueprints):
        server.register_blueprint(blueprint)
    server.register_error_handler(ForewarnError, _refuse)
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
        on_error=_report,
    )
    app.layout = shell.layout()
    guard(server, host, list(app.csp_hashes()))
    return app


def _refuse(error: ForewarnError) -> tuple[str, int, dict[str, str]]:
    status = 404 if isinstance(error, NotFoundError) else 400
    return str(error), status, {"Content-Type": "text/plain; charset=utf-8"}


def _report(error: Exception) -> None:
    if isinstance(error, ForewarnError):
        notify(str(error), "error")
    else:
        _log.error("A callback failed.", exc_info=error)
        notify("That failed through a fault in Forewarn. The server's log says where.", "error")
