"""A real server and browser. A test with `page` fails on a console error or an outside request."""

import multiprocessing
import pkgutil
import re
import shutil
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from forewarn.dashboard import pages
from forewarn.dashboard.reach import Reach
from forewarn.dashboard.server import create_app
from forewarn.service.accounts import add_account, list_accounts
from forewarn.service.demo import create_demo
from forewarn.service.workspace import Workspace

expect.set_options(timeout=30_000)

PASSWORD = "several plain words"


@dataclass
class Site:
    url: str  # without a slash at the end
    workspace: Workspace


SERVE = """
import sys
from forewarn.cli.main import main
sys.argv[1:], sys.stderr = command, open(log, "a", buffering=1)
main()
"""
# Each server is forked from a process that has imported the pages, which is most of its start.
SERVERS = multiprocessing.get_context("forkserver")
SERVERS.set_forkserver_preload(
    ["forewarn.cli.main", "forewarn.dashboard.server", "forewarn.service.background"]
    + [found.name for found in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}.")]
)


@contextmanager
def serving(folder, *options):
    (log := folder.with_suffix(".log")).touch()
    command = ["serve", "--workspace", folder, "--port", "0", "--no-browser", *options]
    given = {"command": list(map(str, command)), "log": log}
    (process := SERVERS.Process(target=exec, args=(SERVE, given))).start()
    try:
        while not (address := re.search(r"http://[\d.]+:\d+", log.read_text())):
            assert process.is_alive(), log.read_text()
            time.sleep(0.02)
        yield Site(address[0], Workspace(folder))
    finally:
        process.terminate()
        process.join(30)
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def serve():
    """`serve(folder, *options)` runs `forewarn serve`, workers included, until the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(serving(*arguments))


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    """Six simulated flights, trained and analysed. Copy it before you change it."""
    folder = tmp_path_factory.mktemp("demo") / "workspace"
    create_demo(Workspace(folder), size=6)
    return folder


@pytest.fixture(scope="session")
def demo_site(demo_folder, tmp_path_factory):
    """Shared by the tests, so leave it as you found it."""
    with serving(
        shutil.copytree(demo_folder, tmp_path_factory.mktemp("site") / "workspace")
    ) as site:
        yield site


@pytest.fixture(scope="session")
def dash_app(tmp_path_factory):
    """In this process, and the first to be asked, so the only one that has the pages' callbacks."""
    app = create_app(Workspace(tmp_path_factory.mktemp("app")))
    app.server.test_client().get("/pulse")
    return app


@pytest.fixture
def server_of(dash_app):
    """`server_of(workspace, **reach)` gives a Flask app in this process, for routes alone."""
    return lambda workspace, **reach: create_app(workspace, Reach(**reach)).server


@pytest.fixture(scope="session")
def tab(chromium):
    """One for all the tests, since a new one costs more than most of them."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser.new_page(viewport={"width": 1280, "height": 900})


@pytest.fixture
def faults():
    """Console errors and outside requests. A test takes out those that it has asked for."""
    yield (found := [])
    assert not found, "\n".join(found)


@pytest.fixture
def page(tab, faults):
    """Name it after `serve` in a test's arguments, so that it is left before the server ends."""

    def note_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            faults.append(f"outside request: {request.url}")

    def note_message(message):
        # That is how an open page learns that it has been signed out.
        signed_out = "401" in message.text and message.location["url"].endswith("/pulse")
        if message.type == "error" and not signed_out:
            faults.append(f"{message.text} ({message.location['url']})")

    listeners = {
        "request": note_request,
        "console": note_message,
        "pageerror": lambda error: faults.append(error.stack),
    }
    for event in listeners.items():
        tab.on(*event)
    yield tab
    tab.goto("about:blank")
    for event in listeners.items():
        tab.remove_listener(*event)
    tab.unroute_all(behavior="ignoreErrors")
    tab.context.clear_cookies()
    tab.emulate_media(color_scheme="light")


@pytest.fixture
def go(page):
    """`go(address)` opens another page as a link does, without loading the dashboard again."""

    def open_page(address):
        shown = page.wait_for_selector("main .page")
        page.evaluate("(to) => forewarn.go(to)", address)
        page.wait_for_function("(old) => !old.isConnected", arg=shown)

    return open_page


@pytest.fixture
def drop(page):
    """`drop(*paths)` drags files or folders from the desktop onto the page."""

    def drop_paths(*paths):
        expect(page.locator("#drop-zone")).to_be_visible()
        session = page.context.new_cdp_session(page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent", {"type": step, "x": 300, "y": 200, "data": data}
            )

    return drop_paths


@pytest.fixture
def choose(page):
    """`choose(dropdown, label)` picks an option, as with the mouse."""

    def choose_option(dropdown, label):
        dropdown.click()
        if (search := page.locator(".dash-dropdown-search")).count():
            search.fill(label)
        page.get_by_role("option", name=label).first.click()
        page.keyboard.press("Escape")

    return choose_option


@pytest.fixture
def plotted(page):
    """`plotted(id)` gives the traces that Plotly has drawn in that graph, with plain lists."""
    script = """plot => plot._fullData.map((trace) => ({
        name: trace.name, variable: trace.meta, type: trace.type, axis: trace.yaxis,
        x: Array.from(trace.x ?? []), y: Array.from(trace.y ?? []),
    }))"""

    def traces(graph):
        expect(page.locator(f"#{graph} .trace").first).to_be_attached()
        return page.locator(f"#{graph} .js-plotly-plot").evaluate(script)

    return traces


@pytest.fixture
def axe(page):
    """`axe()` fails if axe-core finds a serious or critical violation on the page as it stands."""

    def check():
        found = [
            f"{violation['id']}: {node['target']} {node['html'][:200]} {node['failureSummary']}"
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert not found, "\n".join([page.url, *found])

    return check


@pytest.fixture
def sign_in(page):
    """`sign_in(site, role)` signs the page in, under the role's name unless it is given another.

    It makes the account if need be, after which the site wants a login: never use `demo_site`.
    """

    def enter(site, role, name=None):
        name = name or role
        if name not in [account.name for account in list_accounts(site.workspace)]:
            add_account(site.workspace, name, role, PASSWORD)
        page.goto("about:blank")
        page.context.clear_cookies()
        page.goto(site.url)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("main h1")).not_to_have_text("Sign in")

    return enter
