import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.spin.gtm.tables import FILE_NAME, download_tables, load_tables


@pytest.fixture
def server(data, monkeypatch):
    """Serves the tables on loopback: whole, cut short or not at all."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    good = (data / "gtm" / FILE_NAME).read_bytes()
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = {"/good": good, "/short": good[:-1]}.get(self.path)
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


def test_a_download_is_kept_and_replaced_only_when_damaged(server, tmp_path):
    address, asked = server
    path = download_tables(tmp_path / "new", f"{address}/good")
    assert download_tables(tmp_path / "new", f"{address}/good") == path
    assert len(asked) == 1
    path.write_bytes(b"damaged")
    tables = load_tables(download_tables(tmp_path / "new", f"{address}/good"))
    assert tables["C6_bas"].values.shape == (32, 27, 6)


@pytest.mark.parametrize(("route", "cause"), [("short", "checksum"), ("absent", "404")])
def test_a_bad_download_leaves_nothing(server, tmp_path, route, cause):
    with pytest.raises(ForewarnError, match=cause):
        download_tables(tmp_path, f"{server[0]}/{route}")
    assert not list(tmp_path.iterdir())


def test_a_wrong_or_absent_file_is_named(tmp_path):
    with pytest.raises(ForewarnError, match=r"other\.mat: No such file"):
        load_tables(tmp_path / "other.mat")
    (tmp_path / "other.mat").write_bytes(b"MATLAB")
    with pytest.raises(ForewarnError, match=r"other\.mat is not NASA's"):
        load_tables(tmp_path / "other.mat")
