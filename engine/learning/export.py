"""Turns a trained Keras network into a LiteRT file, which runs without TensorFlow."""

import contextlib
import io
import tempfile
import warnings
from pathlib import Path
from typing import Any

from forewarn.engine.learning.backend import tf
from forewarn.engine.learning.inference import BATCH_SIZE, Network


def export(network: Any) -> Network:
    signature = tf.TensorSpec((BATCH_SIZE, *network.input_shape[1:]), tf.float32)
    # The converter narrates on standard output, which belongs to `--json`.
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        path = Path(folder, "network.tflite")
        network.export(str(path), format="litert", input_signature=[signature], verbose=False)
        return Network(path.read_bytes())
