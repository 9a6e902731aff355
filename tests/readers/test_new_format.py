"""One more file in a folder is one more format."""

import subprocess
import sys

from forewarn.engine.readers import binary

READER = """
import numpy as np

from forewarn.engine.flight.channel import Channel
from forewarn.engine.flight.recording import Recording


def recognises(data):
    return data.startswith(b"\\x89KT")


def read(name, data, variables, profiles):
    speed = np.frombuffer(data[3:], np.uint8).astype(float)
    channel = Channel(np.arange(len(speed), dtype=float), speed, 1, "kt", "speed")
    return Recording(name, "A byte a second", {"airspeed": channel})
"""


def test_a_binary_format_is_one_module(load, tmp_path, monkeypatch):
    (tmp_path / "knots.py").write_text(READER)
    monkeypatch.setattr(binary, "__path__", [*binary.__path__, str(tmp_path)])
    monkeypatch.setattr(binary, "_readers", binary._readers.__wrapped__)
    recording = load(b"\x89KT" + bytes([90, 91, 250, 92]))
    assert recording.format == "A byte a second"
    assert recording.channels["airspeed"].masked[0].raw.tolist() == [250]


def test_looking_for_a_reader_does_not_load_arrow():
    code = (
        "import sys; from forewarn.engine.readers.binary import find_reader; "
        "assert find_reader(b'') is None; assert 'pyarrow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
