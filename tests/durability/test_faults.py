"""Kills, full disks and crowds, with real processes."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from forewarn.db import store
from forewarn.service import worker
from forewarn.service.background import sweep_uploads
from forewarn.service.jobs import get_job, submit
from forewarn.service.tasks import ImportTask
from forewarn.service.workspace import Workspace

from .kills import Campaign
from .samples import as_csv, circuit
from .server import Server, run, wait_for

CHECKOUT = Path(__file__).parents[2]


def module(name, *arguments, under=()):
    command = [*under, sys.executable, "-m", f"tests.durability.{name}", *arguments]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr[-3000:].rpartition("\ncase ")[2]
    return done.stdout


def test_kills_lose_nothing_that_was_acknowledged(root):
    with closing(Campaign(root)) as campaign:
        for moment in (0, 1, 2):
            campaign.strike(moment)
    assert {victim for _, victim, _ in campaign.tally} == {"server", "worker"}
    assert campaign.notes


def test_a_full_or_read_only_disk_gets_a_clear_message_and_loses_nothing(root, tmp_path):
    alone = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*alone, "true"]).returncode:
        pytest.skip("this machine gives no mount namespace to make a small disk in")
    module("small_disk", root, tmp_path / "disk", under=alone)


def test_two_servers_and_commands_share_a_workspace(workspace, tmp_path, open_workspace):
    root = workspace.root
    with (
        closing(Server(root, tmp_path / "one.log")) as one,
        closing(Server(root, tmp_path / "other.log")) as other,
    ):
        taken = run(root, "serve", "--no-browser", "--port", str(one.port), status=1)
        assert re.fullmatch(rf"Error: Cannot serve on .*, port {one.port}: .*in use.*\n", taken)

        files = {f"{seed}.csv": as_csv(circuit(seed)) for seed in (40, 41, 42)}
        jobs = [one.upload(files), other.upload(files)]
        run(root, "backup", tmp_path / "b.zip")
        wait_for(lambda: all(get_job(workspace, job).status == "done" for job in jobs))
        one.close()
        job = other.upload({"43.csv": as_csv(circuit(43))})
        wait_for(lambda: get_job(workspace, job).status == "done")
        checked = json.JSONDecoder().raw_decode(run(root, "check", "--json"))[0]
        assert (checked["files"], checked["defects"]) == (33, [])
    assert "is now the workspace" in run(tmp_path / "restored", "restore", tmp_path / "b.zip")
    assert get_job(open_workspace(tmp_path / "restored"), jobs[1])


def test_an_acknowledged_upload_outlasts_a_long_stop(workspace):
    waiting, abandoned, arriving = (workspace.new_upload_folder() for _ in range(3))
    submit(workspace, ImportTask((waiting,)))
    for folder in (waiting, abandoned):
        os.utime(folder, (0, 0))
    sweep_uploads(workspace)
    assert set(workspace.uploads.iterdir()) == {waiting, arriving}


def test_an_upload_is_removed_only_once_its_job_is_recorded_as_done(workspace, monkeypatch):
    ((folder := workspace.new_upload_folder()) / "a.csv").write_bytes(as_csv(circuit(44)))
    job, finish = submit(workspace, ImportTask((folder,))), worker.finish

    def be_killed(row, *outcome):
        if row.id == job.id:
            raise KeyboardInterrupt
        finish(row, *outcome)

    with monkeypatch.context() as patch:
        patch.setattr(worker, "finish", be_killed)
        with pytest.raises(KeyboardInterrupt):
            worker.work(workspace, "flights", idle_s=0)
    worker.work(workspace, "flights", idle_s=0)
    assert (get_job(workspace, job.id).status, folder.exists()) == ("done", False)


def test_a_mistyped_workspace_is_not_backed_up_as_an_empty_one(tmp_path):
    assert "no workspace at" in run(tmp_path / "typo", "backup", tmp_path / "b.zip", status=1)
    assert list(tmp_path.iterdir()) == []


def test_a_file_and_then_its_name_reach_the_disk(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "models" / "new"
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    with store.writing_folder(path) as partial:
        (partial / "network").write_text("weights")
    in_order = (tmp_path, path / "network", path, path.parent)
    assert synced == [(one.stat().st_ino, one == path.parent) for one in in_order]


@pytest.mark.parametrize(("made", "kept"), [(0o755, 0o700), (0o775, 0o770), (0o1777, 0o1777)])
def test_an_empty_folder_is_closed_to_others_as_it_becomes_a_workspace(tmp_path, made, kept):
    tmp_path.chmod(made)
    Workspace(tmp_path).catalog.close()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == kept
