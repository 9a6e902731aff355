import errno
import re
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from forewarn.dashboard.reach import Reach
from forewarn.dashboard.server import serve
from forewarn.engine.errors import ForewarnError
from forewarn.service.workspace import Workspace


def ask(site, method, path, headers=None, body=None):
    connection = HTTPConnection(urlsplit(site.url).netloc)
    connection.request(method, path, body, headers or {})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@pytest.mark.parametrize(
    ("method", "path", "headers", "status"),
    [
        ("GET", "/", {"Host": "localhost:8050"}, 200),
        ("GET", "/", {"Host": "[::1]:8050"}, 200),
        ("GET", "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 200),
        ("GET", "/", {"Host": "elsewhere.test"}, 400),
        ("GET", "/pulse", {"Host": "localhost.elsewhere.test"}, 400),
        ("GET", "/flights/1/export.csv", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("POST", "/uploads", {"Origin": "http://elsewhere.test"}, 403),
        ("POST", "/uploads", {"Origin": "null"}, 403),
        ("POST", "/uploads", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"}, 403),
        ("POST", "/_dash-update-component", {"Origin": "http://127.0.0.1:1"}, 403),
    ],
)
def test_only_this_machine_and_these_pages_are_answered(demo_site, method, path, headers, status):
    assert ask(demo_site, method, path, headers)[0] == status


def test_an_upload_stays_in_its_folder_and_loses_no_file(demo_site):
    uploads = demo_site.workspace.uploads
    drop = "/uploads/" + ask(demo_site, "POST", "/uploads")[1]
    for name in ("../escaped.csv", "a%00b", "x" * 300):
        assert ask(demo_site, "PUT", f"{drop}?name={name}", body=b"1")[0] == 400
    for content in (b"1", b"2"):
        assert ask(demo_site, "PUT", f"{drop}?name=log.csv", body=content)[0] == 200
    stored = {path.read_bytes() for path in uploads.rglob("*.csv")}
    assert stored == {b"1", b"2"}
    too_long = {"Content-Length": str(2 * 2**30 + 1)}
    assert ask(demo_site, "PUT", f"{drop}?name=big.csv", too_long)[0] == 413
    ask(demo_site, "DELETE", drop)
    assert not list(uploads.iterdir())


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ForewarnError, match=f"port {port}: Address already in use"):
            serve(Workspace(tmp_path), Reach(), port, open_browser=False)


def test_a_full_disk_is_named_and_its_path_is_not(demo_folder, server_of, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device", "G-ZZQX.csv")

    monkeypatch.setattr("forewarn.dashboard.pages.flight.export_flight", fail)
    answer = server_of(Workspace(demo_folder)).test_client().get("/flights/1/export.csv")
    assert answer.text == "The server could not read or write a file: No space left on device."


def test_a_page_is_one_file_and_the_first_needs_no_heavy_library(demo_folder, tmp_path):
    """The page is the manual's example. Nor does a scored flight need TensorFlow."""
    manual = (Path(__file__).resolve().parents[2] / "docs" / "dashboard.md").read_text("utf-8")
    (tmp_path / "longest.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    script = f"""
import sys
from forewarn.dashboard import pages, shell
from forewarn.dashboard.markup import markup
from forewarn.dashboard.server import create_app
from forewarn.service.workspace import Workspace

assert "pandas" in sys.modules  # or one request may meet it half imported by another
pages.__path__.append({str(tmp_path)!r})
with create_app(Workspace({str(demo_folder)!r})).server.test_client() as client:
    assert client.get("/").status_code == client.get("/pulse").status_code == 200
    heavy = {{"tensorflow", "scipy.special", "forewarn.engine.precursors.model"}}
    assert not heavy & sys.modules.keys()
    assert '"href":"/longest"' in client.get("/_dash-layout").text.replace("\\\\u002f", "/")
    page, *_ = shell._open({{"path": "/longest", "query": "", "once": 1}})
    assert markup(page).count("KATL-KMEM") == 6
    assert b"airspeed_reconstructed" in client.get("/flights/1/export.csv", buffered=True).data
    assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
