import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

# The tests run in a process for each core, and more threads would only spin in each other's way.
for pool in ("OMP", "OPENBLAS"):
    os.environ.setdefault(f"{pool}_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# Folders whose tests share the fixtures of another.
TOGETHER = dict.fromkeys(("flight", "exceedances", "demo"), "readers")


def pytest_addoption(parser):
    parser.addoption(
        "--postgresql", action="store_true", help="run every test of the services on both databases"
    )


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which is read in place."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real recordings are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    return path


@pytest.fixture(scope="session")
def postgresql_server():
    """A real server on loopback, as a URL that lacks only the database's name."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    if found is None:
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root.
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [found, "--silent", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        control("initdb", "-o", "--username forewarn --auth trust --encoding UTF8 --no-sync")
        control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield f"postgresql://forewarn@127.0.0.1:{port}"
        control("stop", "-m", "immediate")


@pytest.fixture
def postgresql(postgresql_server):
    """The URL of a new, empty database."""
    import psycopg

    name = f"catalog_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgresql_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgresql_server}/{name}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share trained models, so they stay in one process."""
    for item in items:
        folder = item.path.relative_to(Path(__file__).parent).parts[0]
        item.add_marker(pytest.mark.xdist_group(TOGETHER.get(folder, folder)))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("In CI a skipped test is a failure.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
