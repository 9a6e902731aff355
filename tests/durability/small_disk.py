"""Works on a real disk that fills up, and then turns read-only.

It mounts the disk, so it is run in a mount namespace of its own: see `test_faults`.
"""

import gc
import re
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_span
from forewarn.service.annotations import list_annotations
from forewarn.service.backup import back_up
from forewarn.service.checking import check
from forewarn.service.flights import load_flight
from forewarn.service.importing import import_files
from forewarn.service.restoring import restore
from forewarn.service.workspace import Workspace

from .contents import raw_rows
from .samples import as_csv, circuit

FULL = r"is full|No space left|MB, and .* has .* free"


@contextmanager
def room_for(disk, size):
    (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - size))
    yield
    (disk / "ballast").unlink()


def attempt(work, refusals):
    try:
        return work()
    except ForewarnError as error:
        refusals.append(str(error))


def work_with_room_for(size, disk, file):
    """Whatever is acknowledged is kept, and whatever is not says why."""
    refusals = []
    with closing((workspace := Workspace(disk / "workspace")).catalog), room_for(disk, size):
        report = attempt(lambda: import_files(workspace, [file]), refusals)
        note = attempt(lambda: annotate_span(workspace, 1, 50, 60, note="Kept"), refusals)
        batch = attempt(lambda: analyse_flights(workspace, [2]), refusals)
    refusals += [entry.message for entry in report.problems] if report else []
    refusals += batch.failures if batch else []
    assert all(re.search(FULL, refusal) for refusal in refusals), refusals
    with closing((workspace := Workspace(disk / "workspace")).catalog):
        assert [d for d in check(workspace).defects if d.outcome != "harmless"] == []
        assert all(load_flight(workspace, one) for one in (report.flight_ids if report else ()))
        assert not note or note.id in [one.id for one in list_annotations(workspace)]
    return len(refusals)


def main(released, disk):
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=6m", "small", disk], check=True)
    root = shutil.copytree(released, disk / "workspace")
    before = raw_rows(root / "catalog.sqlite")
    for size in (0, 100_000, 330_000):  # to open it, to copy it, to migrate it
        with room_for(disk, size), pytest.raises(ForewarnError, match=FULL):
            Workspace(root)
        assert raw_rows(root / "catalog.sqlite") == before

    refused = []
    for size in (0, 20_000, 40_000, 80_000, 160_000, 2_000_000):
        (file := disk.with_name(f"{size}.csv")).write_bytes(as_csv(circuit(100 + size)))
        refused.append(work_with_room_for(size, disk, file))
    assert (refused[0], refused[-1]) == (3, 0), refused

    with closing((workspace := Workspace(root)).catalog):
        for size in (0, 300_000):
            with room_for(disk, size), pytest.raises(ForewarnError, match=FULL):
                back_up(workspace, disk)
        made = back_up(workspace, disk.parent)
    with room_for(disk, 50_000), pytest.raises(ForewarnError, match=FULL):
        restore(made.path, disk / "restored")
    assert [path.name for path in disk.iterdir() if any(path.iterdir())] == ["workspace"]

    gc.collect()  # a Parquet writer that failed keeps its file open until then
    subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
    for place in (root, disk / "new"):
        with pytest.raises(ForewarnError, match=r"(?i)read-only"):
            Workspace(place)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
