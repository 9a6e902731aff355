"""Simulating spins, and training on them or on a user's traces."""

from collections.abc import Sequence
from pathlib import Path

from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress
from forewarn.engine.spin.gtm.tables import Tables, download_tables, load_tables
from forewarn.engine.spin.model import SpinModel
from forewarn.engine.spin.paper import PaperModel, train_paper
from forewarn.engine.spin.simulate import simulate_traces
from forewarn.engine.spin.trace import Trace
from forewarn.engine.spin.training import DEFAULT_SPINS, train_default, train_on_traces
from forewarn.service.spin.traces import read_traces
from forewarn.service.workspace import Workspace

_PAPER_SPINS = 2600  # the paper's 2,500, and its 100 to test on


def open_tables(workspace: Workspace, path: Path | None) -> Tables:
    """With no path, from NASA's repository, once."""
    return load_tables(path or download_tables(workspace.root / "spin"))


def read_all(paths: Sequence[Path], on_progress: OnProgress) -> list[Trace]:
    """All or nothing: a model must not quietly learn from fewer traces than it was given."""
    traces = []
    for trace in read_traces(paths):
        if isinstance(trace, str):
            raise ForewarnError(trace)
        on_progress(Progress(0, f"Reading {trace.source}"))
        traces.append(trace)
    return traces


def train_forecaster(
    source: Tables | list[Trace], spins: int | None, seed: int, on_progress: OnProgress
) -> SpinModel:
    if isinstance(source, list):
        return train_on_traces(source, seed=seed, on_progress=on_progress)
    return train_default(source, spins=spins or DEFAULT_SPINS, seed=seed, on_progress=on_progress)


def train_papers_network(
    source: Tables | list[Trace], spins: int | None, seed: int, on_progress: OnProgress
) -> PaperModel:
    if not isinstance(source, list):
        on_progress(Progress(0, "Simulating recipe A"))
        source = simulate_traces(source, "A", spins or _PAPER_SPINS, seed=seed)
    return train_paper(source, seed=seed, on_progress=on_progress)
