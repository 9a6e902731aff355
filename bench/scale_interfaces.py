"""The same jobs through Python, the JSON API and the command, on a small and a large catalog.

python bench/scale_interfaces.py [FOLDER]   (FOLDER is as for scale_pages.py)
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from catalogs import SIZES, both_workspaces
from common import FOREWARN, median_seconds, print_table, serving

from forewarn import api

STALLS = api.FlightFilter(kind="stall")
NOTE = {"start_s": 900, "end_s": 910, "note": "Timed"}
# In Python, as a request, and as a command. None where an interface does not offer the job.
JOBS = {
    "The 100 flights of most concern": (
        lambda w: api.list_flights(w, limit=100),
        "/flights?sort=concern&descending=true",
        "flights --limit 100",
    ),
    "100 stalls": (
        lambda w: api.list_findings(w, STALLS, limit=100),
        "/findings?kind=stall",
        "review --kind stall --limit 100",
    ),
    "A flight's findings": (lambda w: api.get_analysis(w, 700), "/flights/700/findings", None),
    "Analyse a flight by its rules": (lambda w: api.analyse_flights(w, [3]), None, "analyze 3"),
    "Annotate a span": (
        lambda w: api.annotate_span(w, 700, **NOTE),
        ("/flights/700/annotations", NOTE),
        "annotate --flight 700 --from 900 --to 910 --note Timed",
    ),
    "Export a flight": (
        lambda w: api.export_flight(w, 3, w.root.with_name("flight.parquet")),
        None,
        "export 3 --output flight.parquet",
    ),
    "The monthly risk index": (api.monthly_index, "/risk/index", "risk index"),
}


def in_python(call, workspace, _):
    call(workspace)


def by_request(request, _, url):
    path, body = request if isinstance(request, tuple) else (request, None)
    kind = {"Content-Type": "application/json"}
    urlopen(Request(f"{url}/api/v1{path}", body and json.dumps(body).encode(), kind)).read()


def by_command(line, workspace, _):
    command = [*FOREWARN, *line.split(), "--workspace", workspace.root]
    subprocess.run(command, cwd=workspace.root.parent, check=True, capture_output=True)


def cell(way, job, sites):
    if job is None:
        return ""
    small, large = median_seconds(*(partial(way, job, *site) for site in sites), rounds=3)
    return f"{small * 1e3:,.0f} / {large * 1e3:,.0f}"


def main(folder):
    small, large = both_workspaces(folder)
    with serving(small.root) as small_url, serving(large.root) as large_url:
        sites, ways = ((small, small_url), (large, large_url)), (in_python, by_request, by_command)
        rows = (
            (name, *(cell(way, job, sites) for way, job in zip(ways, jobs, strict=True)))
            for name, jobs in JOBS.items()
        )
        unit = f"ms at {SIZES[0]:,} / {SIZES[1]:,} flights"
        print_table((unit, "Python", "JSON API", "Command"), rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
