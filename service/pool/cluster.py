"""A Dask cluster whose workers have Forewarn installed, and see the workspace at the same path."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from forewarn.engine.errors import ForewarnError
from forewarn.service.pool import Item, Result
from forewarn.service.pool.processes import DIED

WAIT_S = 20.0


class Cluster:
    def __init__(self, address: str, folder: Path) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise ForewarnError('A Dask cluster needs Forewarn\'s "dask" extra.') from error
        self._folder, self._release = folder, version("forewarn")
        self._no_workers = f"The Dask scheduler at {address} has no workers."
        self._lost = False
        try:
            self._client = Client(address, timeout=WAIT_S, set_as_default=False)
        except OSError as error:
            raise ForewarnError(f"The Dask scheduler at {address} does not answer.") from error
        try:
            self._client.wait_for_workers(1, timeout=WAIT_S)
        except TimeoutError as error:
            self.close()
            raise ForewarnError(self._no_workers) from error
        self.size = self._threads()

    def submit(self, task: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        if self._lost:  # ends the whole job, where a task's failure would end only that task
            raise ForewarnError(self._no_workers)
        # In a `partial`, Dask passes the item on as it is, and does not look for tasks inside it.
        call = partial(_run, self._folder, self._release, task, item)
        return partial(self._result, self._client.submit(call, pure=False))

    def close(self) -> None:
        self._client.close()

    def _threads(self) -> int:
        with suppress(OSError, AttributeError):  # either, once the scheduler has gone
            return sum(self._client.nthreads().values())
        return 0

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        # Dask itself would wait for a new worker for ever.
        while not future.done() and not self._lost:
            try:
                future.exception(timeout=WAIT_S)
            except TimeoutError:
                self._lost = not self._threads()
        if not future.done() or future.cancelled():
            self._lost = True
            raise ForewarnError(self._no_workers)
        try:
            return future.result()
        except KilledWorker as error:
            raise ForewarnError(DIED) from error


def _run(folder: Path, release: str, task: Callable[[Item], Result], item: Item) -> Result:
    if not folder.is_dir():
        raise ForewarnError(f"A Dask worker cannot see the workspace at {folder}.")
    if (own := version("forewarn")) != release:
        raise ForewarnError(f"A Dask worker has Forewarn {own}, and this machine has {release}.")
    return task(item)
