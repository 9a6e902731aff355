import zipfile

import pytest

from forewarn.service.workspace import Workspace

from .keep_workspace import KEPT


@pytest.fixture
def root(tmp_path):
    """The first release's workspace, as it left it."""
    with zipfile.ZipFile(KEPT / "0.1.0.zip") as archive:
        archive.extractall(tmp_path / "workspace")
    (tmp_path / "workspace" / "settings.toml").write_text("workers = 1  # the pool has its tests\n")
    return tmp_path / "workspace"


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
def workspace(root, open_workspace):
    return open_workspace(root)
