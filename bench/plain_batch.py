"""Imports and analyses a folder of DASHlink files as a plain script would, a process to a core.

python bench/plain_batch.py train FILES MODEL
python bench/plain_batch.py FILES MODEL OUTPUT

It stores what Forewarn does: the original, every parameter at its own rate, the scores, and a row
for each flight and finding.
"""

import hashlib
import multiprocessing
import os
import sqlite3
import sys
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat


def train(files, folder):
    import plain_route as plain
    from common import flights_in

    from forewarn.engine.precursors.paper_training import scale_rows

    flights = [flight for path in sorted(files.iterdir())[::29] for flight in flights_in(path)]
    data, network = scale_rows(flights, None, 0), plain.build_network(0)
    plain.fit(network, data.rows[data.training], data.rows[data.validation], 40, [])
    folder.mkdir()
    fitted = {k: v for k, v in vars(plain.Detector(network, data)).items() if k != "network"}
    np.savez(folder / "baselines.npz", **fitted)
    network.save(folder / "network.keras")


@cache
def detector(folder):
    import plain_route as plain

    loaded = object.__new__(plain.Detector)
    vars(loaded).update(np.load(folder / "baselines.npz"))
    loaded.network = plain.keras.models.load_model(folder / "network.keras")
    return loaded


def import_and_analyse(model, output, path):
    import plain_route as plain

    data = path.read_bytes()
    (folder := output / hashlib.sha256(data).hexdigest()).mkdir()
    (folder / "original.mat").write_bytes(data)
    parameters = {k: v for k, v in loadmat(path, simplify_cells=True).items() if k[0] != "_"}
    by_rate = defaultdict(dict)
    for name, parameter in parameters.items():
        by_rate[parameter["Rate"]][name] = parameter["data"]
    for rate, columns in by_rate.items():
        pd.DataFrame(columns).to_parquet(folder / f"{rate}.parquet")

    wanted = {n: (parameters[n]["data"], int(parameters[n]["Rate"])) for n in plain.MNEMONICS}
    seconds = np.flatnonzero(parameters["WOW"]["data"])
    rows, peer = plain.prepare(wanted)[seconds], detector(model)
    errors = peer.errors(rows)
    excess = (errors - peer.mean) / peer.sigma
    score = peer.distance(excess) / peer.baseline
    parts = {"observed": rows, "expected": rows - errors * peer.span, "excess": excess / 6}
    columns = [f"{name}_{part}" for part in parts for name in plain.MNEMONICS]
    table = pd.DataFrame(np.hstack([*parts.values()]), columns=columns, dtype="float32")
    table.assign(time_s=seconds, score=score).to_parquet(folder / "scores.parquet")
    violations = (score > 1) & (abs(excess) > 6).any(axis=1)
    findings = [
        (int(seconds[start]), int(seconds[end - 1]), int(abs(excess[start:end]).max(0).argmax()))
        for start, end in plain.long_runs(violations)
    ]
    return (folder.name, path.name, int(seconds[0]), int(seconds[-1])), findings


def main(files, model, output):
    output.mkdir()
    for threads in ("OMP", "OPENBLAS"):
        os.environ[f"{threads}_NUM_THREADS"] = "1"
    os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    catalog = sqlite3.connect(output / "catalog.sqlite")
    catalog.execute("CREATE TABLE flights (id, source, liftoff_s, touchdown_s)")
    catalog.execute("CREATE TABLE findings (flight, start_s, end_s, variable)")
    with multiprocessing.get_context("spawn").Pool() as pool:
        task = partial(import_and_analyse, model, output)
        for flight, findings in pool.imap(task, sorted(files.iterdir())):
            with catalog:
                catalog.execute("INSERT INTO flights VALUES (?, ?, ?, ?)", flight)
                rows = [(flight[0], *finding) for finding in findings]
                catalog.executemany("INSERT INTO findings VALUES (?, ?, ?, ?)", rows)


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(*map(Path, sys.argv[2:]))
    else:
        main(*map(Path, sys.argv[1:]))
