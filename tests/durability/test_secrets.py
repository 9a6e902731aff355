"""What comes in is never run, and what goes to a log tells nothing."""

import io
import pickle
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from forewarn.engine.errors import ForewarnError
from forewarn.engine.risk.readers.reading import read_register
from forewarn.service.accounts import add_account
from forewarn.service.credentials import create_token
from forewarn.service.importing import import_files
from forewarn.service.jobs import get_job, submit
from forewarn.service.mapping import load_profiles
from forewarn.service.spin.uploads import add_upload
from forewarn.service.tasks import AnalyseTask

from .contents import files_in
from .formats import zipped
from .samples import as_csv, circuit
from .server import Server, wait_for

CHECKOUT = Path(__file__).parents[2]


class Telltale:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_upload_is_unpickled_or_taken_for_a_model(workspace, tmp_path):
    pickled = pickle.dumps(Telltale(told := tmp_path / "unpickled"))
    np.save(array := io.BytesIO(), np.array([Telltale(told)]))
    extension = {"ARROW:extension:name": "arrow.py_extension_type"}
    field = pa.field("a", pa.int8(), metadata=extension | {"ARROW:extension:metadata": pickled})
    pq.write_table(pa.table([[1]], schema=pa.schema([field])), parquet := io.BytesIO())
    models = files_in(workspace.root, "models/*/*")
    uploads = {
        "a.pkl": pickled,
        "a.npy": array.getvalue(),
        "a.npz": zipped({"a.npy": array.getvalue()}),
        "a.parquet": parquet.getvalue(),
        "a.keras": zipped(
            {"config.json": b'{"class_name": "Lambda"}', "model.weights.h5": pickled}
        ),
        "models.zip": zipped({f"../../{name}x": data for name, data in models.items()}),
    }
    for name, data in uploads.items():
        (path := workspace.new_upload_folder() / name).write_bytes(data)
        assert import_files(workspace, [path.parent]).flight_ids == [], name
        with pytest.raises(ForewarnError):
            add_upload(workspace, name, data)
        with pytest.raises(ForewarnError):
            read_register(path)
        with pytest.raises(ForewarnError):
            load_profiles(workspace, path)
    assert not told.exists()
    assert files_in(workspace.root, "models/*/*", "spin/default/**/*") == models
    pickle.loads(pickled)
    assert told.exists()


def test_no_code_could_unpickle_a_file():
    loaders = r"import (\w*pickle|joblib|dill|shelve|marshal)|read_pickle|allow_pickle=True"
    risky = re.compile(rf"{loaders}|keras\S*\.load_model|load_weights")
    folders = ("cli", "dashboard", "db", "engine", "service")
    sources = [path for folder in folders for path in (CHECKOUT / folder).rglob("*.py")]
    assert len(sources) > 100
    assert [path for path in sources if risky.search(path.read_text("utf-8"))] == []


def test_logs_hold_no_password_token_or_identity(workspace, tmp_path):
    password, tail, day = "correct horse battery", "N482QX", "2024-03-09"
    add_account(workspace, "Analyst", "analyst", password)
    token = create_token(workspace, "Analyst", "Test")
    bearer = {"Authorization": f"Bearer {token}"}
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    # A date that cannot be read raises a fault of Forewarn's own, with the date in its text.
    with closing(sqlite3.connect(workspace.root / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE flights SET flown_at = ? WHERE id = 1", [f"{tail} {day}"])
    with closing(Server(workspace.root, tmp_path / "server.log")) as server:
        for name in (password, "Analyst"):
            server.ask("POST", "/login", urlencode({"name": name, "password": password}), form)
        assert server.ask("GET", "/api/v1/flights/1", headers=bearer)[0] == 500
        assert server.ask("GET", f"/{tail}/{token}?day={day}")[0] < 500
        files = {f"{tail}-{day}.csv": as_csv(circuit(50)), f"{tail}.csv": tail.encode()}
        jobs = [server.upload(files, headers=bearer), submit(workspace, AnalyseTask((1,))).id]
        wait_for(lambda: not get_job(workspace, jobs[-1]).active)
    logs = {path.name: path.read_text() for path in tmp_path.rglob("*.log")}
    assert "flights-worker.log" in logs
    assert "ValueError" in logs["server.log"]
    assert "ValueError" in logs["errors.log"]
    for secret in (password, token, tail, day, "simulated-1"):
        assert [name for name, text in logs.items() if secret in text] == [], secret
