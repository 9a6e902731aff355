import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from forewarn.service.pool import processes
from forewarn.service.workspace import Workspace


@pytest.fixture
def open_workspace(tmp_path, monkeypatch):
    """With those settings. Its workers take even the first task, however short the job."""
    monkeypatch.setattr(processes, "ALONE_S", 0)

    def open_one(name, **settings):
        (folder := tmp_path / name).mkdir()
        lines = (f"{key} = {json.dumps(value)}" for key, value in settings.items())
        (folder / "settings.toml").write_text("\n".join(lines))
        return Workspace(folder)

    return open_one


@dataclass
class Dask:
    address: str
    workers: list[subprocess.Popen]


@pytest.fixture
def dask(tmp_path):
    """A real scheduler and two workers, on loopback."""
    from distributed import Client

    # As on a machine with one core, since a result must not depend on how many there are.
    one_core = os.environ | {"TF_NUM_INTRAOP_THREADS": "1"}
    with ExitStack() as stack:

        def start(*arguments):
            private = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
            command = [sys.executable, "-m", "dask", *arguments, *private, "--no-dashboard"]
            process = subprocess.Popen(
                command, cwd=tmp_path, env=one_core, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        card = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield Dask(address, workers)
