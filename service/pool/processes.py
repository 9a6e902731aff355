"""Worker processes on this machine, started only once the work has proved long enough."""

import math
import os
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from forewarn.engine.errors import ForewarnError
from forewarn.service.pool import Item, Result

ALONE_S = 0.5  # work that is over by then is not worth starting a process for
DIED = "The process that worked on it died each time. The machine may have run out of memory."
# There is a worker for each core already.
_ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    ),
    "1",
)
# Each flight's arrays take the memory of the last one's, which the system need not clear again.
_KEEP_MEMORY = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_TOP_PAD_": str(64 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
}


class Processes:
    """Until the workers are ready, tasks run in the caller, so a short job never waits for them."""

    def __init__(self, count: int | None, long_tasks: int) -> None:
        self._count, self._most = count, long_tasks or math.inf
        self._since = -math.inf if long_tasks > 1 else time.monotonic()
        self._executor: Any = None
        self._spare: Any = None
        self._ready: Future[None] | None = None
        self.size = 0

    def submit(self, task: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        spent_s = time.monotonic() - self._since
        if self._count != 1 and not self._ready and spent_s >= ALONE_S:
            self._start(task)
        if self._ready and self._count and (self._ready.done() or spent_s >= 4 * ALONE_S):
            self.size = self._count
        if not self.size:
            return partial(task, item)
        try:
            future = self._executor.submit(task, item)
        except BrokenExecutor:
            self._start(task)
            future = self._executor.submit(task, item)
        return partial(self._result, future, task, item)

    def close(self) -> None:
        for executor in filter(None, (self._executor, self._spare)):
            executor.shutdown(kill_workers=True)

    def _result(self, future: Future[Result], task: Callable[[Item], Result], item: Item) -> Result:
        with suppress(BrokenExecutor):
            return future.result()
        # One death fails every task in hand. Each runs again alone, so only the guilty one is lost.
        self._spare = self._spare or _executor(1)
        try:
            result: Result = self._spare.submit(task, item).result()
            return result
        except BrokenExecutor as error:
            self._spare = None
            raise ForewarnError(DIED) from error

    def _start(self, task: Callable[..., object]) -> None:
        from loky import cpu_count

        self._count = int(min(self._count or cpu_count(), self._most))
        if self._count > 1:
            self._executor = _executor(self._count)
            module = getattr(task, "func", task).__module__
            self._ready = [self._executor.submit(_load, module) for _ in range(self._count)][-1]


def _executor(count: int) -> Executor:
    # Unlike the standard library's, these workers do not run the caller's script again.
    from loky import ProcessPoolExecutor

    # Loky replaces a worker whose memory has grown, and warns of that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    executor: Executor = ProcessPoolExecutor(
        count, env=_ONE_THREAD | _KEEP_MEMORY, initializer=end_with, initargs=(os.getpid(),)
    )
    return executor


def _load(module: str) -> None:
    import_module(module)


def end_with(parent: int) -> None:
    """A worker ends with its parent, however that ends, and leaves Ctrl-C to it."""
    import signal

    import psutil

    def wait() -> None:
        try:
            watched = psutil.Process(parent)
            while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
