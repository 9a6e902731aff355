"""From starting the process to the first page's content, beside a bare Dash app.

python bench/startup.py
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from statistics import median
from urllib.error import URLError
from urllib.request import urlopen

from common import ask_for_page, print_table

ROUNDS = 7
FOREWARN = "from forewarn.cli.main import main; main()"
# It imports only the libraries that Forewarn has loaded by its first page: no SciPy.
BARE = """
import sys
import dash_ag_grid, flask_caching, pandas, pyarrow.parquet, pydantic, sqlalchemy.orm
import tsdownsample, typer, waitress
from dash import Dash, Input, Output, dcc, html

app = Dash(__name__)
stores = [dcc.Store(id="route"), dcc.Store(id="arrival")]
app.layout = html.Div([html.Main(id="main"), html.Div(id="identities"), *stores])
outputs = Output("main", "children"), Output("arrival", "data"), Output("identities", "children")

@app.callback(*outputs, Input("route", "data"))
def show(route):
    return html.H1("Fleet"), route, None

waitress.serve(app.server, host="127.0.0.1", port=sys.argv[-1], _quiet=True)
"""


def seconds_to_first_page(*command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", *command, str(port)], stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not answers(address):
                assert server.poll() is None, "The server ended."
                time.sleep(0.01)
            for path in ("/_dash-layout", "/_dash-dependencies"):
                urlopen(address + path).read()
            assert b"Fleet" in ask_for_page(address, "/")
            return time.perf_counter() - start
        finally:
            server.terminate()


def answers(address):
    try:
        return urlopen(address).read()
    except URLError:
        return False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace, tempfile.TemporaryDirectory() as compiled:
        # Both sides start from compiled modules, as they do once installed.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=compiled)
        ours = (FOREWARN, "serve", "--no-browser", "--workspace", workspace, "--port")
        # The first round makes the workspace and warms the disk's cache.
        rounds = [
            (seconds_to_first_page(BARE), seconds_to_first_page(*ours)) for _ in range(ROUNDS + 1)
        ]
    bare, forewarn = (median(seconds[1:]) for seconds in zip(*rounds, strict=True))
    row = ["Start to first page", f"{bare:.2f} s", f"{forewarn:.2f} s", f"{forewarn / bare:.2f}x"]
    print_table(["Job", "Bare Dash app", "Forewarn", "Ratio"], [row])
