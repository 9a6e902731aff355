"""Makes a workspace from a backup: whole, and never in place of one that holds something."""

import json
import shutil
import zipfile
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

from sqlalchemy import func, inspect, select, table, update
from sqlalchemy.exc import DatabaseError

from forewarn.db import store
from forewarn.db.catalog import REVISION
from forewarn.db.migrations.upgrade import connect
from forewarn.db.moving import shut_others_out
from forewarn.db.tables.jobs import JobRow
from forewarn.engine.errors import ForewarnError
from forewarn.engine.progress import OnProgress, Progress, ignore_progress
from forewarn.engine.readers.sources import ZIP_ERRORS
from forewarn.service.backup import MANIFEST, Manifest
from forewarn.service.workspace import CATALOG, CATALOG_FILES, SCRATCH, Workspace, make_folder

_FILLED_FROM_THE_START = {"alembic_version", "revision", "secrets"}


def restore(backup: Path, root: Path, on_progress: OnProgress = ignore_progress) -> Manifest:
    """Its catalog is SQLite, wherever that of the workspace it came from was."""
    try:
        with zipfile.ZipFile(backup) as archive:
            manifest = _manifest(backup, archive)
            _refuse_unless_blank(root)
            make_folder(root)
            # Inside, since the folder may be a disk of its own. One that a kill left goes first.
            store.remove(*root.glob(f".{'[0-9a-f]' * 32}{store.PARTIAL}"))
            unpacked = root / f".{store.new_key()}{store.PARTIAL}"
            try:
                _unpack(archive, manifest, unpacked, on_progress)
                _point_jobs_at(root, unpacked, manifest)
                _refuse_unless_blank(root)
                _move_in(unpacked, root)
            finally:
                store.remove(unpacked)
    except (*ZIP_ERRORS, KeyError, ValueError) as error:
        raise ForewarnError(
            f"{backup} is damaged, or is no backup of Forewarn's. Nothing was restored."
        ) from error
    return manifest


def _manifest(backup: Path, archive: zipfile.ZipFile) -> Manifest:
    stated = json.loads(archive.read(MANIFEST))
    if str(stated["revision"]) > REVISION:
        raise ForewarnError(f"{backup} was made by a newer Forewarn. Upgrade to restore it.")
    return Manifest.model_validate(stated)


def _refuse_unless_blank(root: Path) -> None:
    """A workspace that was only ever opened may be replaced."""
    spare = (*SCRATCH, *CATALOG_FILES)
    held = [path for path in root.glob("*") if not any(fnmatch(path.name, s) for s in spare)]
    if held or ((root / CATALOG).exists() and _has_rows(root / CATALOG)):
        raise ForewarnError(
            f"{root} is not empty, and a backup is never restored over anything. Give a new "
            "folder with --workspace, or move this one aside."
        )


def _has_rows(catalog: Path) -> bool:
    try:
        with connect(catalog) as connection:
            names = set(inspect(connection).get_table_names()) - _FILLED_FROM_THE_START
            if any(connection.scalar(select(1).select_from(table(n)).limit(1)) for n in names):
                return True
            shut_others_out(connection, str(catalog))
    except DatabaseError:
        return True  # a damaged one may yet be salvaged
    return False


def _unpack(
    archive: zipfile.ZipFile, manifest: Manifest, folder: Path, on_progress: OnProgress
) -> None:
    size = sum(archive.getinfo(name).file_size for name in manifest.files)
    if size > (free := shutil.disk_usage(folder.parent).free):
        raise ForewarnError(
            f"It needs {size / 1e6:,.1f} MB, and {folder.parent} has {free / 1e6:,.1f} free."
        )
    with store.writing_folder(folder) as partial:
        for done, name in enumerate(manifest.files):
            on_progress(Progress(done / len(manifest.files), "Restoring the files"))
            archive.extract(name, partial)  # which verifies its checksum


def _point_jobs_at(root: Path, unpacked: Path, manifest: Manifest) -> None:
    """A waiting import names its upload by the path that it had. Opening migrates, too."""
    old, new = (json.dumps(path)[:-1] for path in (manifest.uploads, str(root / "uploads")))
    with closing(Workspace(unpacked).catalog) as catalog, catalog.writing() as session:
        session.execute(update(JobRow).values(arguments=func.replace(JobRow.arguments, old, new)))


def _move_in(unpacked: Path, root: Path) -> None:
    """Samples first and the catalog last, so that what a kill leaves refuses to open."""
    order = {"signals": -1, CATALOG: 1}
    names = sorted((path.name for path in unpacked.iterdir()), key=lambda name: order.get(name, 0))
    (aside := unpacked / store.new_key()).mkdir()  # for the files of a workspace never used
    in_the_way = [
        name for name in dict.fromkeys([*CATALOG_FILES, *names]) if (root / name).exists()
    ]
    moves = [(root / name, aside / name) for name in in_the_way]
    moves += [(unpacked / name, root / name) for name in names]
    try:
        for source, target in moves:
            source.replace(target)
        store.flush(root / CATALOG)
    except BaseException:
        # The disk says which were made, since an interrupt can come between a move and a tally.
        for source, target in reversed(moves):
            if not source.exists():
                target.replace(source)
        raise
