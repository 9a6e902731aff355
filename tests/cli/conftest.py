import gc
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

import pytest

from forewarn.cli.main import main

COMMAND = Path(sys.executable).with_name("forewarn")


@contextmanager
def sent_to(file, name, descriptor):
    """By its descriptor too, so that what native code prints is caught."""
    before = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with os.fdopen(descriptor, "w", closefd=False) as stream, patch.object(sys, name, stream):
            yield
    finally:
        os.dup2(before, descriptor)
        os.close(before)


@dataclass
class Forewarn:
    """The command, on one workspace. With `process`, it is the installed one, started afresh."""

    workspace: Path

    def run(self, *arguments, status=0, process=False, **settings):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("FOREWARN_")}
        environment |= {"FOREWARN_WORKSPACE": str(self.workspace)} | settings
        command = list(map(str, (COMMAND, *arguments)))
        with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
            if process:
                ended = subprocess.run(command, env=environment, stdout=out, stderr=err).returncode
            else:
                ended = self._call(command, environment, out, err)
            out.seek(0)
            err.seek(0)
            self.out, self.err = out.read(), err.read()
        assert ended == status, self.err
        assert "Traceback" not in self.out + self.err
        return self.out

    def _call(self, command, environment, out, err):
        with (
            patch.dict(os.environ, environment, clear=True),
            patch.object(sys, "argv", command),
            patch.object(gc, "set_threshold"),
            sent_to(out, "stdout", 1),
            sent_to(err, "stderr", 2),
            pytest.raises(SystemExit) as exit_,
        ):
            main()
        return exit_.value.code

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def json_and_modules(self, *arguments):
        """With the names of all the modules that it imported."""
        paths = filter(None, (str(self._spy()), os.environ.get("PYTHONPATH")))
        result = self.json(*arguments, process=True, PYTHONPATH=os.pathsep.join(paths))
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
    (folder := tmp_path_factory.mktemp("shared") / "workspace").mkdir()
    (folder / "settings.toml").write_text("workers = 1")  # the pool has its own tests
    return Forewarn(folder)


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
