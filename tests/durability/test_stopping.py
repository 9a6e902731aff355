"""A backup or a restore that is stopped leaves its folder as it found it."""

import itertools
import signal
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from forewarn.cli.main import app
from forewarn.db import store
from forewarn.service.backup import back_up
from forewarn.service.restoring import restore

from .contents import rows_in

STOPS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@pytest.fixture(autouse=True)
def unhandled():
    """The signals that the command left to their default, which would have ended the tests."""
    came = []
    before = {one: signal.signal(one, lambda number, _: came.append(number)) for one in STOPS}
    yield came
    for one, handler in before.items():
        signal.signal(one, handler)


def signal_after(monkeypatch, owner, name, stop, when=lambda *_: True):
    real = getattr(owner, name)

    def call_then_signal(*arguments):
        result = real(*arguments)
        if when(*arguments):
            signal.raise_signal(stop)
        return result

    monkeypatch.setattr(owner, name, call_then_signal)


def run(root, *arguments):
    return CliRunner().invoke(app, ["--workspace", str(root), *map(str, arguments)]).exit_code


@pytest.mark.parametrize("stop", STOPS)
def test_a_stopped_backup_leaves_nothing_and_takes_nothing(
    workspace, tmp_path, monkeypatch, unhandled, stop
):
    (folder := tmp_path / "backups").mkdir()
    (anothers := folder / ".another.partial").touch()
    signal_after(monkeypatch, zipfile.ZipFile, "write", stop)
    assert run(workspace.root, "backup", folder) == 130
    assert (list(folder.iterdir()), unhandled) == ([anothers], [])


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no SIGHUP")
def test_a_backup_under_nohup_outlives_its_terminal(workspace, tmp_path, monkeypatch):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal_after(monkeypatch, zipfile.ZipFile, "write", signal.SIGHUP)
    assert run(workspace.root, "backup", tmp_path / "b.zip") == 0


@pytest.mark.parametrize("stop", STOPS)
def test_a_restore_that_is_stopped_again_and_again_leaves_nothing(
    workspace, tmp_path, monkeypatch, unhandled, stop
):
    made, root = back_up(workspace, tmp_path / "b.zip"), tmp_path / "restored"
    signal_after(monkeypatch, Path, "replace", stop, lambda *_: (root / "originals").exists())
    assert run(root, "restore", made.path) == 130
    assert (list(root.iterdir()), unhandled) == ([], [])


def test_a_restore_removes_what_a_killed_one_left(workspace, tmp_path):
    (left := tmp_path / "restored" / f".{store.new_key()}{store.PARTIAL}").mkdir(parents=True)
    restore(back_up(workspace, tmp_path / "b.zip").path, left.parent)
    assert not left.exists()


def test_a_restore_can_be_stopped_at_each_move(workspace, tmp_path, monkeypatch, open_workspace):
    made, root = back_up(workspace, tmp_path / "b.zip"), tmp_path / "restored"
    open_workspace(root).catalog.close()
    (root / ".another.partial").touch()
    before = {path: path.stat().st_ino for path in root.iterdir()}
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for last in itertools.count():
        moves = itertools.count()

        def is_last(source, target, moves=moves, last=last):
            return root in (source.parent, target.parent) and next(moves) == last

        with monkeypatch.context() as patch:
            signal_after(patch, Path, "replace", signal.SIGINT, is_last)
            try:
                restore(made.path, root)
                break
            except KeyboardInterrupt:
                assert {path: path.stat().st_ino for path in root.iterdir()} == before
    assert last > 5
    assert rows_in(open_workspace(root)) == rows_in(workspace)
    assert (root / ".another.partial").exists()
