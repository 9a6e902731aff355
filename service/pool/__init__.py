"""Runs pure tasks side by side: in local processes, or on the Dask cluster of the settings.

A task is a module's function. It touches no catalog, and running it twice does no harm.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol, TypeVar

from forewarn.db import store
from forewarn.service.workspace import Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 2  # tasks in hand for each worker
_AHEAD_BYTES = 256 * 2**20  # for all of them, so that large files take turns


class Pool(Protocol):
    @property
    def size(self) -> int:
        """How many tasks it runs at once, for now."""

    def submit(self, task: Callable[[Item], Result], item: Item) -> Callable[[], Result]: ...

    def close(self) -> None: ...


class Workers:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """In order. The first failure is raised."""
        return (outcome() for _, outcome in self.attempt(task, items))

    def attempt(
        self,
        task: Callable[[Item], Result],
        items: Iterable[Item],
        size_of: Callable[[Item], int] = lambda _: 0,
    ) -> Iterator[tuple[Item, Callable[[], Result]]]:
        """In order, each item with a call that gives its result or raises its failure."""
        waiting: deque[tuple[Item, Callable[[], Result]]] = deque()
        for item in items:
            waiting.append((item, self._pool.submit(task, item)))
            while (
                len(waiting) > self._pool.size * _AHEAD
                or sum(size_of(held) for held, _ in waiting) > _AHEAD_BYTES
            ):
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()


@contextmanager
def workers(workspace: Workspace, *, long_tasks: int = 0) -> Iterator[Workers]:
    """No process is left after it. For several `long_tasks`, the workers start at once."""
    setting = workspace.settings.workers
    pool: Pool
    if isinstance(setting, str):
        from forewarn.service.pool.cluster import Cluster

        pool = Cluster(setting, workspace.root)
    else:
        from forewarn.service.pool.processes import Processes

        pool = Processes(setting, long_tasks)
    with closing(pool):
        yield Workers(pool)


@contextmanager
def unclaimed_files() -> Iterator[set[Path]]:
    """For what tasks are to write. Those still in the set at the end are removed.

    Take one out just before its row is committed, so that no interruption robs a stored row.
    """
    paths: set[Path] = set()
    try:
        yield paths
    finally:
        store.remove(*paths)


@contextmanager
def unclaimed_signals(files: store.Store) -> Iterator[set[str]]:
    """The same by the prefixes of keys, since a recording may hold any number of flights."""
    prefixes: set[str] = set()
    try:
        yield prefixes
    finally:
        for prefix in prefixes:
            store.remove(*files.signals_under(prefix))
