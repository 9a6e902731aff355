"""Training on 424 flights beside Keras `fit`, and the default detector beside PyOD's AutoEncoder.

python bench/scale_training.py   (about five minutes)
"""

import math
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import plain_route as plain
from common import flights_in, median_seconds, print_table, ratio_row
from perturbed import write_flights

from forewarn.engine.flight.frame import AIRBORNE
from forewarn.engine.learning.backend import keras
from forewarn.engine.precursors import paper_training as paper
from forewarn.engine.precursors.inputs import airborne_frame
from forewarn.engine.precursors.training import train_precursors
from forewarn.service.importing import import_files
from forewarn.service.stored_flights import StoredFlights
from forewarn.service.workspace import Workspace

FLIGHTS, PATIENCE = 424, 3
LONGEST = 7  # times Forewarn's time, after which `fit` is stopped short of Forewarn's error
FLIGHTS_FOR_PYOD = 20


def beside_fit(flights):
    """Both have the same split. Each is judged on every row of the validation flights."""
    every = paper.scale_rows(flights, None, 0, most_rows=sys.maxsize)
    sample, validation = paper.scale_rows(flights, None, 0), every.rows[every.validation]
    start = time.perf_counter()
    network = paper.build_network(len(sample.variables), paper.HIDDEN_WIDTHS, 0)
    paper.fit_network(network, sample, 0, lambda *_: None)
    ours_s = time.perf_counter() - start
    rescaled = (validation * every.span + every.low - sample.low) / sample.span
    errors = (network(rescaled).numpy() - rescaled) * sample.span / every.span
    ours = math.sqrt(np.mean(errors**2, dtype=float))

    start, clock, peer = time.perf_counter(), [], plain.build_network(0)

    def after_epoch(_, logs):
        clock.append(time.perf_counter() - start)
        peer.stop_training |= logs["val_loss"] <= ours**2 or clock[-1] > LONGEST * ours_s

    callbacks = [
        keras.callbacks.EarlyStopping(patience=PATIENCE),
        keras.callbacks.LambdaCallback(on_epoch_end=after_epoch),
    ]
    losses = plain.fit(peer, every.rows[every.training], validation, 999, callbacks).history
    best = np.argmin(losses["val_loss"])
    theirs = math.sqrt(losses["val_loss"][best])
    job = f"Training on {len(flights)} flights, to an RMSE of {ours:.4f} (`fit`: {theirs:.4f})"
    return [ratio_row(job, clock[best], ours_s, "5x")]


def beside_pyod(flights, name):
    """PyOD is handed prepared rows. Forewarn's training starts from the samples."""
    from pyod.models.auto_encoder import AutoEncoder

    start = time.perf_counter()
    model = train_precursors(flights)
    ours_s = time.perf_counter() - start
    frames = [airborne_frame(flight, model.inputs, model.preparation) for flight in flights]
    airborne = [frame.column(AIRBORNE) == 1 for frame in frames]
    rows = [frame.values[flown, :-1] for frame, flown in zip(frames, airborne, strict=True)]
    # PyOD takes no gaps, so they are filled.
    means = np.nan_to_num(np.nanmean(np.concatenate(rows), axis=0))
    filled = [np.where(np.isnan(own), means, own).astype(np.float32) for own in rows]
    start = time.perf_counter()
    peer = AutoEncoder(verbose=0).fit(np.concatenate(filled))
    peer_s = time.perf_counter() - start
    time_s, flown = frames[0].time_s[airborne[0]], np.ones(len(rows[0]), bool)
    scoring = median_seconds(
        lambda: peer.decision_function(filled[0]),
        lambda: model.scorer().score(time_s, rows[0], flown),
        rounds=15,
    )
    return [
        ratio_row(f"The default detector beside PyOD: training on {name}", peer_s, ours_s, "2x"),
        ratio_row("The same: scoring a prepared flight", *scoring, "2x"),
    ]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch, "workspace"))
        ids = import_files(workspace, [write_flights(Path(scratch, "files"), FLIGHTS)]).flight_ids
        with workspace.catalog.reading() as session:
            stored = StoredFlights.of(session, workspace.store, ids)
        some = stored[:: FLIGHTS // FLIGHTS_FOR_PYOD][:FLIGHTS_FOR_PYOD]
        header = ("Job", "Peer", "Forewarn", "Ratio", "Target")
        print_table(header, beside_fit(stored))
        print_table(header, beside_pyod(flights_in("dashlink"), "the five real flights"))
        print_table(header, beside_pyod(some, f"{FLIGHTS_FOR_PYOD} flights"))
