"""Files that are written for one request."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from flask import Response, send_file

from forewarn.dashboard.page import workspace


def download(name: str, write: Callable[[Path], object]) -> Response:
    """`write` is given a path with the extension of `name`."""
    folder = TemporaryDirectory(dir=workspace().root)
    write(path := Path(folder.name) / f"export{Path(name).suffix}")
    response = send_file(path, as_attachment=True, download_name=name, conditional=False)
    response.headers["X-File-Name"] = quote(name)  # for assets/files.js
    # Werkzeug skips the closing functions of a response that it passes through.
    response.direct_passthrough = False
    response.call_on_close(folder.cleanup)
    return response
