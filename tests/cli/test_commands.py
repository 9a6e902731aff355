import re
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
import typer
from filelock import FileLock, Timeout

from forewarn.cli.main import app, with_command

ROOT = Path(__file__).parents[2]
FLIGHT = {"id", "source", "type", "origin", "destination", "liftoff_s", "touchdown_s", "airborne_s"}


def test_a_first_file_from_import_to_delete(forewarn, write_flight, tmp_path):
    path = write_flight(tmp_path / "[red]first\x1b.csv")
    (tmp_path / "junk.csv").write_bytes(bytes(range(256)))
    (flight,) = forewarn.json("import", tmp_path / "junk.csv", path, "--type", "Trainer", status=1)
    assert "Error: junk.csv: " in forewarn.err
    assert flight.keys() >= FLIGHT
    assert (flight["source"], flight["type"], flight["origin"]) == (path.name, "Trainer", None)
    assert flight["liftoff_s"] == pytest.approx(100, abs=10)

    listed, modules = forewarn.json_and_modules("flights")
    assert listed == [flight]
    assert modules.isdisjoint({"numpy", "pyarrow", "alembic", "dash"})

    (analysed,) = forewarn.json("analyze", flight["id"], 99, status=1)
    assert "no flight 99" in forewarn.err
    assert "upset" in [finding["kind"] for finding in analysed["findings"]]
    assert not next(c for c in analysed["coverage"] if c["check"] == "precursors")["assessed"]

    text = forewarn.run("analyze", path, write_flight(tmp_path / "parked.csv", seconds=150))
    assert "[red]first?.csv: Trainer" in text
    assert "Not assessed: Precursors" in text
    assert "parked.csv: it never leaves the ground" in forewarn.err

    forewarn.run("train", status=1)
    assert "No group has the 3 flights" in forewarn.err
    forewarn.run("relabel", 1, "--plan", "egtf-egbe")
    assert re.search(r"Trainer +EGTF-EGBE .*out of date", forewarn.out)
    assert [gone["id"] for gone in forewarn.json("delete", 1)] == [1]
    assert forewarn.json("flights") == []


def test_unclear_columns_are_mapped_once(forewarn, write_flight, tmp_path):
    first = write_flight(tmp_path / "first.csv", airspeed="Spd")
    assert forewarn.json("import", first, status=1) == []
    assert "forewarn map first.csv" in forewarn.err
    assert "Spd" in forewarn.run("map", first)
    (flight,) = forewarn.json("map", first, "--column", "Spd=airspeed:kt", "--name", "Logger")
    assert flight["source"] == "first.csv"

    (saved := tmp_path / "profiles.json").write_text(forewarn.run("profiles", "--json"))
    elsewhere = ("--workspace", tmp_path / "other")
    assert len(forewarn.json(*elsewhere, "import", first, "--profile", saved)) == 1
    assert (tmp_path / "other" / "catalog.sqlite").exists()


def test_the_nearest_workspace_setting_wins(forewarn, tmp_path):
    forewarn.run("--workspace", tmp_path / "before", "flights", "--workspace", tmp_path / "after")
    assert [path.name for path in tmp_path.iterdir()] == ["after"]
    forewarn.run("flights", FOREWARN_WORKSPACE="", XDG_DATA_HOME=str(tmp_path), HOME=str(tmp_path))
    assert len(list(tmp_path.glob("**/forewarn/catalog.sqlite"))) == 1

    forewarn.run("flights", "--workspace", tmp_path / "after" / "catalog.sqlite", status=1)
    assert "cannot be a workspace: it is a file" in forewarn.err


@pytest.mark.parametrize(
    ("arguments", "serves"),
    [
        ("", True),
        ("--port 8000 --no-browser", True),
        ("--workspace flights", True),
        ("--workspace=here --no-browser", True),
        ("--workspace here flights", False),
        ("--workspace=here flights", False),
        ("--help", False),
        ("flihgts", False),
    ],
)
def test_with_no_command_it_serves(arguments, serves):
    assert with_command(arguments.split()) == ["serve"] * serves + arguments.split()


def test_help_loads_no_service_and_writes_nothing(forewarn):
    code = "import sys, forewarn.cli.main; sys.exit(bool({'sqlalchemy', 'numpy'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert "analyze" in forewarn.run("--help", process=True)
    assert not forewarn.workspace.exists()


def test_the_server_takes_a_watched_file_and_its_worker_ends_with_it(
    forewarn, write_flight, tmp_path
):
    (inbox := tmp_path / "inbox").mkdir()
    write_flight(inbox / "arrived.csv")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--workspace", forewarn.workspace, "--port", str(port), "--watch", inbox]
    server = subprocess.Popen([sys.executable, ROOT / "app.py", "--no-browser", *options])
    try:
        deadline = time.monotonic() + 120
        while not [f for f in forewarn.json("flights") if f["status"] == "analysed"]:
            assert server.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.3)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/") as page:
            assert b"Forewarn" in page.read()
        if (maps := Path(f"/proc/{server.pid}/maps")).exists():
            assert "tensorflow" not in maps.read_text()
        lane = FileLock(forewarn.workspace / "flights.lock")
        with pytest.raises(Timeout):
            lane.acquire(timeout=0)
    finally:
        server.kill()
        server.wait()
    with lane.acquire(timeout=30):
        assert len(forewarn.json("flights")) == 1


def test_the_reference_is_what_help_says(tmp_path):
    """To renew it, run this command with docs/command-reference.md as its output."""
    command = ["-m", "typer", "forewarn.cli.main", "utils", "docs", "--name", "forewarn"]
    options = ["--title", "Command reference", "--output", tmp_path / "reference.md"]
    subprocess.run([sys.executable, *command, *options], check=True)
    kept = ROOT / "docs" / "command-reference.md"
    assert kept.read_text() == (tmp_path / "reference.md").read_text()


def test_every_setting_is_documented():
    general = (ROOT / "docs" / "commands.md").read_text()
    root = typer.main.get_command(app)
    commands = root.commands
    everything = [*root.params, *(one for command in commands.values() for one in command.params)]
    settings = {parameter.envvar for parameter in everything if parameter.envvar}
    assert settings == {*re.findall(r"FOREWARN_[A-Z_]+", general)}
