"""Simulating spins, and training on them or on a user's traces."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress
from forewarn.engine.spin.gtm.tables import Tables, download_tables, load_tables
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.paper import PaperModel, train_paper
from forewarn.engine.spin.simulate import Spread, most_batches, simulate_traces
from forewarn.engine.spin.trace import Trace
from forewarn.engine.spin.training import DEFAULT_SPINS, train_default, train_on_traces
from forewarn.service.access import needs
from forewarn.service.pool import workers
from forewarn.service.spin.traces import read_traces
from forewarn.service.workspace import Workspace

_PAPER_SPINS = 2600  # the paper's 2,500, and its 100 to test on


@needs("curate")
def open_tables(workspace: Workspace, path: Path | None) -> Tables:
    """With no path, from NASA's repository, once."""
    return load_tables(path or download_tables(workspace.root / "spin"))


@needs("curate")
@contextmanager
def simulators(workspace: Workspace, spins: int) -> Iterator[Spread]:
    """The workspace's workers, of which no more start than that many spins can use."""
    with workers(workspace, long_tasks=most_batches(spins)) as pool:
        yield pool.map


def read_all(paths: Sequence[Path], on_progress: OnProgress) -> list[Trace]:
    """All or nothing: a model must not quietly learn from fewer traces than it was given."""
    traces = []
    for trace in read_traces(paths):
        if isinstance(trace, str):
            raise ForewarnError(trace)
        on_progress(Progress(0, f"Reading {trace.source}"))
        traces.append(trace)
    return traces


@needs("curate")
def train_forecaster(
    workspace: Workspace,
    source: Tables | list[Trace],
    spins: int | None,
    seed: int,
    on_progress: OnProgress,
) -> SpinModel:
    if isinstance(source, list):
        return train_on_traces(source, seed=seed, on_progress=on_progress)
    spins = spins or DEFAULT_SPINS
    with simulators(workspace, spins) as spread:
        return train_default(source, spins=spins, seed=seed, spread=spread, on_progress=on_progress)


@needs("curate")
def train_papers_network(
    workspace: Workspace,
    source: Tables | list[Trace],
    spins: int | None,
    seed: int,
    on_progress: OnProgress,
) -> PaperModel:
    if not isinstance(source, list):
        on_progress(Progress(0, "Simulating recipe A"))
        spins = spins or _PAPER_SPINS
        with simulators(workspace, spins) as spread:
            source = simulate_traces(source, "A", spins, seed=seed, spread=spread)
    return train_paper(source, seed=seed, on_progress=on_progress)
