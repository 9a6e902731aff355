import pytest

from forewarn.service.groups import Group, list_types
from forewarn.service.importing import import_files
from forewarn.service.models import open_model
from forewarn.service.training import train_model
from forewarn.service.workspace import Workspace


@pytest.fixture(scope="session")
def trained(data, tmp_path_factory):
    """A workspace with a model of three airline flights, and that model."""
    workspace = Workspace(tmp_path_factory.mktemp("live") / "workspace")
    names = ("652200111131616", "652200111141403", "652200111151348")
    import_files(workspace, [data / "dashlink" / f"{name}.parquet" for name in names])
    summary = train_model(workspace, Group(list_types(workspace)[0].id))
    return workspace, open_model(workspace, summary.id)
