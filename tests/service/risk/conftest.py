import pytest

from forewarn.service.risk import importing


@pytest.fixture
def load(workspace, tmp_path):
    def load_rows(*lines, **answers):
        (tmp_path / "register.csv").write_text("\n".join(lines))
        return importing.import_register(workspace, tmp_path / "register.csv", **answers)

    return load_rows
