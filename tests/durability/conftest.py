import shutil
import zipfile

import pytest

from forewarn.service.workspace import Workspace

from .keep_workspace import KEPT


def unpacked(folder):
    with zipfile.ZipFile(KEPT / "0.1.0.zip") as archive:
        archive.extractall(folder)
    (folder / "settings.toml").write_text("workers = 1  # the pool has its tests\n")
    return folder


@pytest.fixture
def root(tmp_path):
    """The first release's workspace, as it left it."""
    return unpacked(tmp_path / "workspace")


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    Workspace(folder := unpacked(tmp_path_factory.mktemp("migrated") / "workspace")).catalog.close()
    return folder


@pytest.fixture
def open_workspace():
    opened = []

    def open_(folder):
        opened.append(Workspace(folder))
        return opened[-1]

    yield open_
    for one in opened:
        one.catalog.close()


@pytest.fixture
def workspace(migrated, tmp_path, open_workspace):
    return open_workspace(shutil.copytree(migrated, tmp_path / "workspace"))
