"""Runs an exported network."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from forewarn.engine.arrays import Singles

# Fixed, so that a row gives the same answer alone as among others.
BATCH_SIZE = 64

_MUTING = threading.Lock()


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """LiteRT announces its CPU kernels from C++, and has no setting to stop that."""
    with _MUTING, Path(os.devnull).open("w") as nowhere:
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


class Network:
    def __init__(self, flatbuffer: bytes) -> None:
        # Pages that only list models should not pay for the runtime.
        from ai_edge_litert.interpreter import Interpreter

        self.flatbuffer = flatbuffer
        self._interpreter = Interpreter(model_content=flatbuffer, num_threads=1)
        with _muted_stderr():
            self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        (result,) = self._interpreter.get_output_details()
        self._input = self._interpreter.tensor(source["index"])
        self._output = self._interpreter.tensor(result["index"])
        self._output_shape = tuple(result["shape"][1:])
        self._lock = threading.Lock()

    def __call__(self, rows: Singles) -> Singles:
        results = np.empty((len(rows), *self._output_shape), np.float32)
        with self._lock:
            for start in range(0, len(rows), BATCH_SIZE):
                batch = rows[start : start + BATCH_SIZE]
                self._input()[: len(batch)] = batch
                self._interpreter.invoke()
                results[start : start + len(batch)] = self._output()[: len(batch)]
        return results
