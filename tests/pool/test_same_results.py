"""Wherever the work runs, and whatever dies meanwhile, the workspace ends up the same."""

import shutil
from dataclasses import replace

import numpy as np
import psutil
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.analysis import analyse_flights
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import list_flights
from forewarn.service.flights import load_channels
from forewarn.service.importing import import_files
from forewarn.service.workspace import Workspace


@pytest.fixture(scope="module")
def files(data, tmp_path_factory):
    """Airline flights, accident runs with findings, a second copy, a note and a damaged file."""
    folder = tmp_path_factory.mktemp("files")
    (mat,) = (data / "dashlink").glob("*.mat")
    shutil.copyfile(mat, folder / "again.mat")
    (folder / "cut.mat").write_bytes(mat.read_bytes()[:900_000])
    return [mat, data / "dashlink" / "652200111141225.parquet", folder, data / "ntsb", mat]


@pytest.fixture(scope="module")
def alone(files, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("alone")).joinpath("settings.toml").write_text("workers = 1")
    return run(Workspace(folder), files)


def run(workspace, files, kill=lambda: None):
    calls = []

    def kill_part_way(_):
        calls.append(None)
        if len(calls) == 6:
            kill()

    report = import_files(workspace, files, on_progress=kill_part_way)
    assert len(calls) > 6
    assert len(report.flight_ids) >= 5, report.entries
    batch = analyse_flights(workspace, report.flight_ids)
    assert batch.failures == []
    findings = [
        [replace(finding, id=0) for finding in get_analysis(workspace, one).findings]
        for one in batch.analysed
    ]
    assert any(findings)
    assert len([*workspace.root.glob("signals/*/*.parquet")]) == len(batch.analysed)
    pitch = np.concatenate([load_channels(workspace, n)["pitch"].values for n in batch.analysed])
    return report.entries, list_flights(workspace), findings, pitch.tobytes()


def test_on_processes_of_which_one_is_killed(open_workspace, files, alone):
    def kill():
        own = psutil.Process().children()
        next(child for child in own if "LokyProcess" in " ".join(child.cmdline())).kill()

    assert run(open_workspace("two", workers=2), files, kill) == alone


def test_on_dask_and_postgresql_with_a_worker_killed(
    open_workspace, files, alone, dask, postgresql, monkeypatch
):
    cluster = open_workspace("cluster", workers=dask.address, catalog=postgresql)
    assert run(cluster, files, dask.workers[0].kill) == alone
    assert dask.workers[0].poll() is not None

    monkeypatch.setattr("forewarn.service.pool.cluster.WAIT_S", 1)
    with pytest.raises(ForewarnError, match="has no workers"):
        analyse_flights(cluster, [1] * 9, on_progress=lambda _: dask.workers[1].kill())
