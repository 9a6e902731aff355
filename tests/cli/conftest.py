import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("forewarn")


@dataclass
class Forewarn:
    """The installed command, on one workspace."""

    workspace: Path

    def start(self, *arguments, **settings):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("FOREWARN_")}
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)],
            env=environment | {"FOREWARN_WORKSPACE": str(self.workspace)} | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments, status=0, **settings):
        process = self.start(*arguments, **settings)
        self.out, self.err = process.communicate()
        assert process.returncode == status, self.err
        assert "Traceback" not in self.out + self.err
        return self.out

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def json_and_modules(self, *arguments):
        """With the names of all the modules that it imported."""
        paths = filter(None, (str(self._spy()), os.environ.get("PYTHONPATH")))
        result = self.json(*arguments, PYTHONPATH=os.pathsep.join(paths))
        return result, set(self.workspace.with_name("modules").read_text().split())

    def _spy(self):
        (folder := self.workspace.with_name("spy")).mkdir(exist_ok=True)
        (folder / "sitecustomize.py").write_text(
            "import atexit, pathlib, sys\n"
            f"record = pathlib.Path({str(self.workspace.with_name('modules'))!r})\n"
            "atexit.register(lambda: record.write_text(' '.join(sys.modules)))\n"
        )
        return folder


@pytest.fixture
def forewarn(tmp_path):
    return Forewarn(tmp_path / "workspace")


@pytest.fixture(scope="module")
def shared_forewarn(tmp_path_factory):
    """For a module whose tests share one trained workspace."""
    return Forewarn(tmp_path_factory.mktemp("shared") / "workspace")


@pytest.fixture(scope="session")
def write_flight():
    """A light aircraft's climb and descent, from a formula."""

    def write(path, *, seconds=900, airspeed="Airspeed (kt)"):
        lines = [f"Time (s),Altitude (ft),{airspeed},Pitch (deg),Roll (deg)"]
        for second in range(seconds):
            edge = min(second, seconds - second)
            altitude, speed = 800 + 8 * min(max(edge - 100, 0), 200), min(max(edge - 80, 0) * 3, 95)
            wobble = (second * 7 + seconds) % 11 / 10
            roll = 70 if 400 < second < 410 else wobble
            lines.append(
                f"{second},{altitude + wobble},{speed and speed + wobble},{2 + wobble},{roll}"
            )
        path.write_text("\n".join(lines) + "\n")
        return path

    return write
