import json
import shutil
import stat
import zipfile

import pytest

from forewarn.db import store
from forewarn.engine.errors import ForewarnError
from forewarn.service import backup
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_span
from forewarn.service.backup import MANIFEST, back_up
from forewarn.service.checking import check
from forewarn.service.editing import delete_flights
from forewarn.service.importing import import_files
from forewarn.service.jobs import get_job, submit
from forewarn.service.relocating import move_catalog
from forewarn.service.restoring import restore
from forewarn.service.tasks import ImportTask
from forewarn.service.worker import work

from .contents import files_in, flip_a_bit, rows_in
from .samples import as_csv, circuit

STORED = ("originals/*/*", "signals/*/*", "scores/*/*", "models/*/*", "spin/*/*", "later/**/*")


@pytest.fixture
def restored(tmp_path, open_workspace):
    def restore_and_open(made):
        restore(made.path, tmp_path / "restored")
        return open_workspace(tmp_path / "restored")

    return restore_and_open


def add_flight(workspace, seed):
    (path := workspace.root.parent / f"{seed}.csv").write_bytes(as_csv(circuit(seed)))
    return import_files(workspace, [path]).flight_ids


def test_everything_comes_back_even_what_a_later_feature_adds(workspace, tmp_path, restored):
    (workspace.root / "later" / "deep").mkdir(parents=True)
    (workspace.root / "later" / "deep" / ".hidden.log").write_text("kept")
    (workspace.root / "models").rename(tmp_path / "other disk")
    (workspace.root / "models").symlink_to(tmp_path / "other disk")
    made = back_up(workspace, tmp_path)
    assert (made.flights, made.missing, stat.S_IMODE(made.path.stat().st_mode)) == (5, 0, 0o600)
    copy = restored(made)
    assert rows_in(copy) == rows_in(workspace)
    assert files_in(copy.root, *STORED) == files_in(workspace.root, *STORED)
    assert copy.settings == workspace.settings
    assert stat.S_IMODE(copy.root.stat().st_mode) == 0o700


def test_a_backup_is_of_one_moment_whatever_changes_meanwhile(
    workspace, tmp_path, restored, monkeypatch
):
    changes = iter(
        [
            lambda: delete_flights(workspace, [1]),
            lambda: analyse_flights(workspace, [2, 5]),
            lambda: add_flight(workspace, 20),
        ]
    )
    at_the_moment, save_copy = {}, backup.save_copy

    def change_then_save(connection, path):
        at_the_moment.update(rows_in(workspace))
        delete_flights(workspace, [2])
        analyse_flights(workspace, [3])
        save_copy(connection, path)

    monkeypatch.setattr(backup, "save_copy", change_then_save)
    made = back_up(workspace, tmp_path / "b.zip", lambda _: next(changes, lambda: None)())
    copy = restored(made)
    assert rows_in(copy) == at_the_moment
    assert [row.id for row in at_the_moment["flights"]] == [2, 3, 4, 5, 6]
    assert (made.missing, check(copy).defects) == (0, [])


def test_an_upload_that_waits_is_imported_by_the_restored_copy(workspace, tmp_path, restored):
    waiting, arriving = workspace.new_upload_folder(), workspace.new_upload_folder()
    for folder in (waiting, arriving):
        (folder / "new.csv").write_bytes(as_csv(circuit(21)))
    job = submit(workspace, ImportTask((waiting,)))
    copy = restored(back_up(workspace, tmp_path / "b.zip"))
    shutil.rmtree(workspace.uploads)
    work(copy, "flights", idle_s=0)
    assert get_job(copy, job.id).message == "1 file: 1 imported."
    assert list(copy.uploads.iterdir()) == []


def test_a_backup_tells_of_files_that_were_lost_before_it(workspace, tmp_path):
    store.remove(*(next(workspace.root.glob(kind)) for kind in ("signals/*/*", "models/*")))
    assert back_up(workspace, tmp_path / "b.zip").missing == 2


@pytest.mark.parametrize("pattern", ["originals/*/*", "models/*/network.tflite"])
def test_a_backup_tells_of_damage_to_what_cannot_be_rebuilt(workspace, tmp_path, pattern):
    assert back_up(workspace, tmp_path / "sound.zip").missing == 0
    flip_a_bit(min(workspace.root.glob(pattern)))
    assert back_up(workspace, tmp_path / "damaged.zip").missing == 1


def test_a_catalog_that_is_lost_or_set_aside_is_neither_hidden_nor_removed(
    workspace, tmp_path, open_workspace
):
    made = back_up(workspace, tmp_path / "backup.zip")
    open_workspace(root := tmp_path / "without flights").catalog.close()
    aside = (root / "catalog.sqlite").rename(root / "catalog.sqlite.old")
    with pytest.raises(ForewarnError, match="missing or empty"):
        open_workspace(root)
    with pytest.raises(ForewarnError, match="is not empty"):
        restore(made.path, root)
    aside.rename(tmp_path / "elsewhere")
    restore(made.path, root)
    assert rows_in(open_workspace(root)) == rows_in(workspace)


def test_a_backup_replaces_nothing_and_stays_out_of_the_workspace(workspace, tmp_path):
    (tmp_path / "b.zip").write_text("last night's")
    for target, cause in (
        (tmp_path / "b.zip", "is there already"),
        (workspace.root / "b.zip", "inside the workspace"),
        (tmp_path / "unmounted" / "b.zip", "no folder"),
    ):
        with pytest.raises(ForewarnError, match=cause):
            back_up(workspace, target)
    assert (tmp_path / "b.zip").read_text() == "last night's"


def test_a_restore_replaces_only_a_workspace_that_holds_nothing(
    workspace, tmp_path, open_workspace, monkeypatch
):
    monkeypatch.setattr("forewarn.db.moving.WAIT_MS", 50)
    made, before = back_up(workspace, tmp_path / "b.zip"), rows_in(workspace)
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    rows_only = open_workspace(tmp_path / "rows")
    submit(rows_only, ImportTask())
    rows_only.catalog.close()
    for root in (workspace.root, tmp_path / "notes", rows_only.root):
        with pytest.raises(ForewarnError, match="is not empty"):
            restore(made.path, root)
    assert rows_in(workspace) == before

    blank = open_workspace(tmp_path / "blank")
    blank.revision()
    with pytest.raises(ForewarnError, match="open in another process"):
        restore(made.path, blank.root)
    blank.catalog.close()
    restore(made.path, blank.root)
    assert rows_in(open_workspace(blank.root)) == before


@pytest.mark.parametrize("fault", ["flipped", "cut", "foreign", "newer"])
def test_a_bad_backup_restores_nothing(workspace, tmp_path, fault):
    path = back_up(workspace, tmp_path / "b.zip").path
    if fault == "flipped":
        flip_a_bit(path)
    elif fault == "cut":
        path.write_bytes(path.read_bytes()[:-500])
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(
                MANIFEST if fault == "newer" else "a", json.dumps({"revision": "9999"})
            )
    with pytest.raises(ForewarnError, match="newer" if fault == "newer" else r"b\.zip is damaged"):
        restore(path, tmp_path / "restored")
    assert list((tmp_path / "restored").glob("*")) == []


def test_a_catalog_goes_to_postgresql_and_comes_back_in_a_backup(
    workspace, postgresql, tmp_path, open_workspace, restored
):
    annotate_span(workspace, 1, 50, 60, verdict="confirmed", note="Böe, 100% 'steep'")
    delete_flights(workspace, add_flight(workspace, 22))
    before = rows_in(workspace)
    move_catalog(workspace, postgresql.replace("@", ":hunter2@"))
    moved = open_workspace(workspace.root)
    assert rows_in(moved) == before
    assert not (moved.root / "catalog.sqlite").exists()
    assert "# the pool has its tests" in (moved.root / "settings.toml").read_text()
    assert add_flight(moved, 23) == [7]  # the deleted flight's id is not given again
    delete_flights(moved, [7])

    made = back_up(moved, tmp_path / "b.zip")
    assert b"hunter2" not in made.path.read_bytes()
    copy = restored(made)
    assert (copy.settings.catalog, rows_in(copy)) == (None, rows_in(moved))
    assert add_flight(copy, 24) == [8]
    assert check(moved).defects == check(copy).defects == []

    with pytest.raises(ForewarnError, match="holds a catalog"):
        move_catalog(copy, postgresql)
    assert open_workspace(copy.root).settings.catalog is None


def test_a_catalog_that_another_has_open_is_not_moved(workspace, open_workspace, monkeypatch):
    monkeypatch.setattr("forewarn.db.moving.WAIT_MS", 50)
    open_workspace(workspace.root).revision()
    with pytest.raises(ForewarnError, match="open in another process"):
        move_catalog(workspace, "postgresql:///never_reached")
