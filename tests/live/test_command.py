"""`forewarn watch` against `forewarn analyze`, on real logs."""

import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("forewarn")
SAME = ("type", "origin", "destination", "liftoff_s", "touchdown_s", "airborne_s", "model_id")


def start(workspace, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([COMMAND, "--workspace", workspace, *arguments], **pipes)


def run(workspace, *arguments, given=b"", status=0):
    process = start(workspace, *arguments)
    out, err = process.communicate(given)
    assert process.returncode == status, err
    assert b"Traceback" not in err
    return out.decode(), err.decode()


def assert_same(watched, analysed):
    watched, analysed = json.loads(watched), json.loads(analysed)
    assert any(flight["findings"] for flight in analysed)
    for live, batch in zip(watched, analysed, strict=True):
        assert live.keys() == batch.keys()
        assert {key: live[key] for key in SAME} == {key: batch[key] for key in SAME}
        assert live["findings"] == batch["findings"]
        assert live["coverage"] == batch["coverage"]


def unzipped(archive, name, folder):
    with zipfile.ZipFile(archive) as packed:
        member = next(member for member in packed.namelist() if member.endswith(name))
        (folder / name).write_bytes(packed.read(member))
    return folder / name


@pytest.fixture
def stalls(data, tmp_path):
    return unzipped(data / "ngafid" / "labelled.zip", "Cessna_172S_flight_4171.csv", tmp_path)


def test_a_garmin_log_on_standard_input(data, tmp_path):
    path = unzipped(data / "garmin" / "c172s_a.zip", "log_110701_131851_KGFK.csv", tmp_path)
    watched, alerts = run(tmp_path, "watch", "--json", given=path.read_bytes())
    assert_same(watched, run(tmp_path, "analyze", path, "--json")[0])
    assert alerts.count("Raised at") == len(json.loads(watched)[0]["findings"])


def test_a_file_with_the_model_of_a_type(data, trained):
    options = (data / "ntsb" / "486142.csv", "--type", "BAe 146", "--json")
    watched, _ = run(trained[0].root, "watch", *options, "--idle", "0")
    assert_same(watched, run(trained[0].root, "analyze", *options)[0])
    assert all(flight["model_id"] for flight in json.loads(watched))


def test_a_growing_file_raises_a_stall_before_the_rest_is_written(stalls, tmp_path):
    lines = stalls.read_bytes().splitlines(keepends=True)
    growing = tmp_path / "growing.csv"
    growing.write_bytes(b"".join(lines[:1900]))
    with start(tmp_path / "workspace", "watch", growing) as process:
        try:
            assert b"rules alone" in process.stderr.readline() + process.stderr.readline()
            with growing.open("ab") as file:
                file.write(b"".join(lines[1900:2005]) + lines[2005][:40])
            alert = process.stdout.readline().decode()
        finally:
            process.send_signal(signal.SIGINT)
        summary, _ = process.communicate()
    assert alert.startswith("Raised at 1,99")
    assert "Stall" in alert
    assert process.returncode == 0
    assert b"Not assessed: Precursors" in summary


def test_a_file_that_is_cut_short_fails_and_keeps_what_was_found(stalls, tmp_path):
    with start(tmp_path / "workspace", "watch", stalls, "--json") as process:
        try:
            assert any(b"Stall" in line for line in process.stderr)
        finally:
            os.truncate(stalls, 0)
        out, err = process.communicate()
    assert process.returncode == 1
    assert b"cut short" in err
    assert json.loads(out)[0]["findings"]


def test_a_log_that_never_flies_is_no_error(data, tmp_path):
    path = unzipped(data / "dynon" / "skyview.zip", "skyview_ground.csv", tmp_path)
    out, err = run(tmp_path / "workspace", "watch", "-", "--json", given=path.read_bytes())
    assert json.loads(out) == []
    assert "no flight" in err


def test_failures_name_the_file_and_the_cause(data, tmp_path):
    _, err = run(tmp_path, "watch", tmp_path / "absent.csv", status=1)
    assert "absent.csv: No such file" in err
    _, err = run(tmp_path, "watch", data / "dashlink" / "666200402020631.mat", status=1)
    assert "666200402020631.mat" in err
    assert "Only a text log" in err
    _, err = run(tmp_path, "watch", data / "ntsb" / "486144.csv", "--method", "paper", status=1)
    assert "train --method paper" in err
