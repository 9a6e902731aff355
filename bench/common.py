"""What the benchmarks share: the real flights, a fair clock and Markdown tables."""

import json
import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

from forewarn.engine.flight.detection import find_flights
from forewarn.engine.readers import read_source
from forewarn.engine.readers.sources import scan

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FOREWARN = [sys.executable, "-c", "from forewarn.cli.main import main; main()"]


def flights_in(path):
    recordings = (read_source(source) for source in scan(DATA / path) if not source.skipped)
    return [flight for recording in recordings for flight in find_flights(recording)]


def timed(job):
    """Its result, and the CPU time that it took."""
    start = time.process_time()
    return job(), time.process_time() - start


def median_seconds(*jobs, rounds):
    """Takes turns, after one round to warm up, so that a busy moment costs each job the same."""
    seconds = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in seconds]


@contextmanager
def running(*command):
    """A server that prints its address first."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://[\d.]+:\d+", server.stderr.readline())[0]
        finally:
            server.terminate()


def serving(workspace):
    return running(*FOREWARN, "serve", "--workspace", workspace, "--port", "0", "--no-browser")


def ask_for_page(url, address):
    """The request by which the browser gets a page's content."""
    outputs = (("main", "children"), ("arrival", "data"), ("identities", "children"))
    path, _, query = address.partition("?")
    route = {"path": path, "query": query, "once": 0}
    body = {
        "output": f"..{'...'.join('.'.join(output) for output in outputs)}..",
        "outputs": [{"id": name, "property": part} for name, part in outputs],
        "inputs": [{"id": "route", "property": "data", "value": route}],
        "changedPropIds": ["route.data"],
    }
    kind = {"Content-Type": "application/json"}
    return urlopen(Request(f"{url}/_dash-update-component", json.dumps(body).encode(), kind)).read()


def ratio_row(job, peer_s, forewarn_s, target):
    times = (f"{s:.1f} s" if s >= 1 else f"{s * 1e3:.3g} ms" for s in (peer_s, forewarn_s))
    return job, *times, f"{peer_s / forewarn_s:.1f}x", target


def print_table(header, rows):
    for cells in (header, ["---"] * len(header)):
        print(f"| {' | '.join(cells)} |")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
