"""What the benchmarks share: the real flights, a fair clock and Markdown tables."""

import statistics
import time
from pathlib import Path

from forewarn.engine.flight.detection import find_flights
from forewarn.engine.readers import read_source
from forewarn.engine.readers.sources import scan

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def flights_in(path):
    recordings = (read_source(source) for source in scan(DATA / path) if not source.skipped)
    return [flight for recording in recordings for flight in find_flights(recording)]


def median_seconds(*jobs, rounds):
    """Takes turns, after one round to warm up, so that a busy moment costs each job the same."""
    seconds = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, seconds, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in seconds]


def print_table(header, rows):
    for cells in (header, ["---"] * len(header)):
        print(f"| {' | '.join(cells)} |")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
