"""Whole commands on large fleets: their time beside a plain script, and their cost for a flight.

python bench/scale_batch.py   (about ten minutes, and 15 GB of temporary files)
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from common import FOREWARN, median_seconds, print_table

HERE = Path(__file__).parent
FLEET, SMALL, LARGE, LONG_HAUL = 1179, 42, 424, 20
TYPE = ("--type", "BAe 146")


@dataclass
class Cost:
    seconds: float
    cpu_s: float
    peak_bytes: int  # of the largest process


def run(*command):
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, command
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024
    )


def forewarn(workspace, *arguments):
    return run(*FOREWARN, *arguments, "--workspace", workspace)


def python(code):
    # In a process of its own, since a child starts with its parent's peak of memory.
    return run(sys.executable, "-c", f"import sys; sys.path.append({str(HERE)!r}); {code}")


def files(folder, count, write="write_flights"):
    python(f"import perturbed as p, pathlib; p.{write}(pathlib.Path({str(folder)!r}), {count})")
    return folder


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def beside_the_plain_script(folder):
    """Training is timed on neither side."""
    source, workspace = files(folder / "files", FLEET), folder / "workspace"
    run(sys.executable, HERE / "plain_batch.py", "train", source, folder / "model")
    os.sync()
    plain = run(sys.executable, HERE / "plain_batch.py", source, folder / "model", folder / "plain")
    plain_bytes = bytes_in(folder / "plain")
    shutil.rmtree(folder / "plain")
    os.sync()
    importing = forewarn(workspace, "import", source)
    forewarn(workspace, "train", *TYPE, "--method", "paper")
    ours_s = importing.seconds + forewarn(workspace, "analyze", "--method", "paper").seconds
    job = f"Import and analyse {FLEET:,} flights"
    sizes = (f"{size / 1e9:.1f} GB" for size in (plain_bytes, bytes_in(workspace)))
    rows = [
        (job, f"{plain.seconds:.0f} s", f"{ours_s:.0f} s", f"{plain.seconds / ours_s:.1f}x"),
        ("Stored", *sizes, ""),
    ]
    peer_s, *commands_s = median_seconds(
        lambda: run(sys.executable, "-c", "import pandas, sqlalchemy"),
        lambda: run(*FOREWARN, "--help"),
        lambda: forewarn(workspace, "flights"),
        rounds=7,
    )
    for name, seconds in zip(("--help", "flights"), commands_s, strict=True):
        times = (f"{peer_s:.2f} s", f"{seconds:.2f} s")
        rows.append((f"`forewarn {name}`", *times, f"{peer_s / seconds:.2f}x"))
    print_table(("Job", "Peer", "Forewarn", "Ratio"), rows)


def costs_of(source, workspace):
    steps = {
        "Import": ("import", source),
        "Train, the paper's method": ("train", *TYPE, "--method", "paper"),
        "Train": ("train", *TYPE),
        "Analyse": ("analyze",),
    }
    return {name: forewarn(workspace, *arguments) for name, arguments in steps.items()}


def at_ten_times_the_flights(folder):
    costs = {}
    for count in (SMALL, LARGE):
        workspace = folder / f"workspace{count}"
        for name, cost in costs_of(files(folder / f"files{count}", count), workspace).items():
            costs.setdefault(name, []).append(cost)
    rows = [
        (
            name,
            *(f"{cost.peak_bytes / 2**20:,.0f} MiB" for cost in (small, large)),
            f"{large.peak_bytes / small.peak_bytes:.2f}x",
            f"{large.seconds:.0f} s",
            f"{(large.cpu_s - small.cpu_s) / (LARGE - SMALL):.3f} s",
        )
        for name, (small, large) in costs.items()
    ]
    peaks = (f"Peak at {SMALL}", f"At {LARGE}", "Ratio")
    print_table(("Job", *peaks, f"Time at {LARGE}", "CPU for a flight more"), rows)
    parts = {name: bytes_in(workspace / name) for name in ("originals", "signals", "scores")}
    parts["catalog"] = (workspace / "catalog.sqlite").stat().st_size
    print_table(parts, [[f"{size / LARGE / 1e6:.2f} MB a flight" for size in parts.values()]])


def on_long_haul_flights(folder):
    costs = costs_of(files(folder / "files", LONG_HAUL, "write_long_haul"), folder / "workspace")
    print_table(
        ("Job", f"Peak at {LONG_HAUL} flights of 15 h"),
        [(name, f"{cost.peak_bytes / 2**20:,.0f} MiB") for name, cost in costs.items()],
    )


if __name__ == "__main__":
    for bench in (beside_the_plain_script, at_ten_times_the_flights, on_long_haul_flights):
        if bench.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as scratch:
                bench(Path(scratch))
