import os
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice
from operator import call, neg

import psutil
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.pool import workers
from forewarn.service.workspace import Workspace


def test_only_the_task_that_kills_its_worker_is_lost(open_workspace):
    tasks = [partial(neg, number) for number in range(9)]
    tasks[2], tasks[6] = partial(os._exit, 1), partial(int, "six")
    results = []
    with workers(open_workspace("two", workers=2)) as pool:
        for _, outcome in pool.attempt(call, tasks):
            try:
                results.append(outcome())
            except (ForewarnError, ValueError) as error:
                results.append(type(error))
    assert results == [0, -1, ForewarnError, -3, -4, -5, ValueError, -7, -8]


def test_workers_use_one_thread_and_are_given_little_ahead(open_workspace):
    with workers(open_workspace("two", workers=2)) as pool:
        assert list(pool.map(os.getenv, ["OPENBLAS_NUM_THREADS"])) == ["1"]
        for size, taken in ((1, 7), (2**30, 3)):
            items = count()
            assert len([*islice(pool.attempt(neg, items, lambda _, size=size: size), 3)]) == 3
            assert next(items) == taken


def test_a_short_job_starts_no_process(tmp_path):
    with workers(Workspace(tmp_path)) as pool:
        assert set(pool.map(call, [os.getpid] * 5)) == {os.getpid()}


def test_a_script_needs_no_guard_and_its_workers_end_when_it_is_killed(open_workspace, tmp_path):
    (script := tmp_path / "script.py").write_text(f"""
import operator, os, time
from forewarn.service.pool import processes, workers
from forewarn.service.workspace import Workspace
processes.ALONE_S = 0
with workers(Workspace({str(open_workspace("two", workers=2).root)!r})) as pool:
    print(*pool.map(operator.call, [os.getpid]), flush=True)
    list(pool.map(time.sleep, [600] * 2))
""")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        children = psutil.Process(parent.pid).children()
        parent.kill()
    deadline = time.monotonic() + 30
    while any(map(alive, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(children) >= 2
    assert not any(map(alive, children))


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workers": 0}, "a number of processes"),
        ({"workers": "scheduler"}, "like .tcp://"),
        ({"catalog": "mysql://host/db"}, "postgresql://"),
        ({"worker": 2}, "sets worker. Its settings are workers and catalog"),
    ],
)
def test_a_wrong_setting_is_named(open_workspace, settings, message):
    with pytest.raises(ForewarnError, match=message):
        open_workspace("wrong", **settings)
