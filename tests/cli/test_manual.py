"""The manual's commands and examples, page by page, on a desk with the files that they name.

A `sh` block is run. A `shell` block would wait for a person or another machine, so like a command
in the running text, it is only checked for commands and options that do not exist.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path

import pytest
import typer

from forewarn.cli.main import app, with_command

from ..durability.samples import as_csv, circuit, unclear
from ..durability.server import Server, wait_for

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [page for page in sorted((ROOT / "docs").glob("*.md")) if "reference" not in page.name]
LOG = as_csv(circuit(9, bank=70))
TESTED_APART = ("python.md", "dashboard.md")  # below, with the services and with the server
# What a page's Python must print.
PRINTS = {"flights.md": r"K\w+-K\w+ \d", "live.md": r"\d.* [Bb]ank"}


def blocks(page, *kinds):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())
    return [(kind, text) for kind, text in found if kind in kinds]


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["forewarn"]]


def is_run(page):
    shell = [command for _, text in blocks(page, "sh") for command in commands(text)]
    return page.name not in TESTED_APART and bool(shell or blocks(page, "python"))


def follow(page, forewarn):
    for kind, text in blocks(page, "sh", "python"):
        if kind == "python":
            exec(text, {})
        for command in commands(text) if kind == "sh" else ():
            assert with_command(command)[0] != "serve", "that never ends: mark it `shell`"
            forewarn.run(*command)


@pytest.fixture(scope="module")
def after_the_readme(shared_forewarn):
    (desk := shared_forewarn.workspace.parent).joinpath("flights").mkdir()
    for seed in range(3):
        (desk / "flights" / f"{seed}.csv").write_bytes(as_csv(circuit(seed, bank=70)))
    (desk / "logger.csv").write_bytes(as_csv(unclear(7)))
    for name in ("log.csv", "flight.csv"):
        (desk / name).write_bytes(LOG)
        os.utime(desk / name, (0, 0))  # long since ended, so that `watch` does not wait
    days = [f"2023-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 29, month)]
    rows = "".join(f"\n{day},weather,incident" for day in days)
    (desk / "occurrences.csv").write_text(f"Date,Category,Severity{rows}")
    with chdir(desk):
        follow(README, shared_forewarn)
        shared_forewarn.run("import", "logger.csv", status=1)  # and so waits for a mapping
    return desk


@pytest.fixture
def desk(after_the_readme, tmp_path, monkeypatch):
    shutil.copytree(after_the_readme, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(LOG))))
    return tmp_path


def test_the_readme_s_commands_do_the_main_job(desk, forewarn):
    flights = forewarn.json("flights")
    assert [(one["status"], one["precursors_assessed"]) for one in flights] == [
        ("analysed", True)
    ] * 3


@pytest.mark.parametrize("page", list(filter(is_run, PAGES)), ids=lambda page: page.name)
def test_a_page_s_examples_run(page, desk, forewarn, monkeypatch, capsys):
    monkeypatch.setattr("forewarn.service.workspace.user_data_path", lambda *_, **__: "workspace")
    follow(page, forewarn)
    assert re.search(PRINTS.get(page.name, ""), capsys.readouterr().out)


def test_the_engine_s_example_runs(tmp_path, monkeypatch, capsys):
    *_, (_, example) = blocks(ROOT / "docs" / "python.md", "python")
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert re.search(r"(aoa|airspeed): raised \d+ s before the stall", capsys.readouterr().out)


def test_the_json_api_s_requests_are_answered(desk, forewarn, monkeypatch):
    if not shutil.which("curl"):
        pytest.skip("curl is not on PATH")
    ((_, script),) = blocks(ROOT / "docs" / "api.md", "sh")
    monkeypatch.setattr(sys, "stdin", io.StringIO("a long enough password\n"))
    forewarn.run("accounts", "add", "tester", "--role", "analyst")
    token = forewarn.run("tokens", "add", "tester").strip()
    with closing(Server(forewarn.workspace, desk / "server.log")) as server:
        settings = {"api": f"http://127.0.0.1:{server.port}/api/v1", "no_proxy": "*"}
        settings["auth"] = f"Authorization: Bearer {token}"

        def answer(request):
            command = request.replace("curl", "curl --fail-with-body --silent", 1)
            return subprocess.check_output(command, shell=True, env=os.environ | settings)

        for request in re.findall(r"(?m)^curl .*", script):
            wanted = b'"done"' if "/jobs/" in request else b"{"
            assert wait_for(lambda one=request, it=wanted: it in answer(one), 60, every_s=0.3)


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *PAGES], ids=lambda p: p.name)
def test_every_command_and_option_that_is_named_exists(page):
    inline = re.findall(r"`(forewarn [^`]*)`", page.read_text())
    for text in [*inline, *(text for _, text in blocks(page, "sh", "shell", ""))]:
        for words in map(with_command, commands(text)):
            command, options = typer.main.get_command(app), {"--help"}
            for word in words:
                options |= {name for parameter in command.params for name in parameter.opts}
                if word.startswith("--"):
                    assert word.partition("=")[0] in options, words
                elif hasattr(command, "commands"):
                    assert word in command.commands, words
                    command = command.commands[word]
