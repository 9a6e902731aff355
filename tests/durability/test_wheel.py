"""The wheel holds all of the product, and runs away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from .samples import as_csv, spin

CHECKOUT = Path(__file__).parents[2]
FOLDERS = ("assets", "cli", "dashboard", "db", "engine", "service")
MAIN_JOB = """
import sys
from importlib.metadata import distribution

from forewarn.dashboard.server import create_app
from forewarn.service.workspace import Workspace

(script,) = distribution("forewarn").entry_points
app = sys.modules[script.load().__module__].app
for command in ("analyze 5", "spin predict spin.csv --at 4", "check"):
    assert not app(["--workspace", "workspace", *command.split()], standalone_mode=False)
browser = create_app(Workspace("workspace")).server.test_client()
for path in ("/", "/_dash-layout", "/assets/base.css"):
    assert browser.get(path).status_code == 200, path
own = [module for name, module in sys.modules.items() if name.startswith("forewarn")]
assert all(module.__file__.startswith(sys.argv[1]) for module in own)
"""


def product_in(folder):
    paths = [*folder.glob("*.py"), *(p for name in FOLDERS for p in (folder / name).rglob("*"))]
    return {p.relative_to(folder) for p in paths if p.is_file() and "__pycache__" not in p.parts}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Built from a copy, since setuptools packs whatever an earlier build left in the checkout."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for name in (*product_in(CHECKOUT), "pyproject.toml", "README.md", "LICENSE", "py.typed"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name)
    build = ["-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", "."]
    built = subprocess.run([sys.executable, "-P", *build], cwd=source, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(target)
    return target


def test_the_wheel_holds_every_file_under_one_name(installed):
    assert product_in(installed / "forewarn") == product_in(CHECKOUT)
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == [
        "forewarn"
    ]


def test_it_migrates_analyses_and_serves_away_from_the_checkout(installed, root):
    (root.parent / "spin.csv").write_bytes(as_csv(spin()))
    # Without `site`, the editable install cannot stand in for what the wheel lacks.
    libraries = os.pathsep.join([str(installed), sysconfig.get_path("purelib")])
    done = subprocess.run(
        [sys.executable, "-S", "-c", MAIN_JOB, installed],
        cwd=root.parent,
        env=os.environ | {"PYTHONPATH": libraries},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("platform", "machine", "wanted"),
    [
        ("linux", "x86_64", "tensorflow-cpu"),
        ("linux", "aarch64", "tensorflow"),
        ("darwin", "arm64", "tensorflow"),
        ("win32", "AMD64", "tensorflow-cpu"),
    ],
)
def test_each_platform_gets_one_tensorflow(installed, platform, machine, wanted):
    needs = map(Requirement, PathDistribution(next(installed.glob("*.dist-info"))).requires)
    there = {"sys_platform": platform, "platform_machine": machine, "extra": ""}
    chosen = [need.name for need in needs if not need.marker or need.marker.evaluate(there)]
    assert [name for name in chosen if name.startswith("tensorflow")] == [wanted]
