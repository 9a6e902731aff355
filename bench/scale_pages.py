"""The pages at 92,329 flights beside themselves at 1,179, and with twenty people on them.

python bench/scale_pages.py [FOLDER]   (about six minutes; FOLDER keeps the catalogs for next time)
"""

import json
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from catalogs import SIZES, both_workspaces
from common import ask_for_page, print_table, serving
from playwright.sync_api import sync_playwright

from forewarn.service.groups import Group
from forewarn.service.jobs import cancel, get_job, submit
from forewarn.service.tasks import TrainTask

ROUNDS = 5
# Each address, and what shows that it has been drawn.
PAGES = {
    "Fleet": ("/", "#catalog .ag-row"),
    "Fleet, the last page by date": ("/?sort=date&page=9999", "#catalog .ag-row"),
    "Fleet, searched": ("/?search=KDTW", "#catalog .ag-row"),
    "Fleet, with a stall": ("/?finding=stall", "#catalog .ag-row"),
    "Fleet, with a precursor": ("/?finding=precursor", "#catalog .ag-row"),
    "Plan": ("/plans/1?plan=KMSP-KDTW", "#plan-bands .trace"),
    "A whole type": ("/plans/1", "#plan-bands .trace"),
    "Review": ("/review", "#review-card svg"),
    "Events": ("/events", "main .trace"),
    "Risk, from the fleet's findings": ("/risk/fleet", "main .trace"),
}
BROWSED = ("Fleet", "Plan", "A whole type", "Review", "Risk, from the fleet's findings")
PEOPLE, THINKING_S, BROWSING_S = 20, 3.0, 20


def opening(sites):
    """From following a link until the page is drawn, just after the catalog has changed."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tabs = [browser.new_page(viewport={"width": 1280, "height": 900}) for _ in sites]
        for name, (address, drawn) in PAGES.items():
            taken = [[] for _ in sites]
            for _ in range(ROUNDS + 1):
                for tab, (url, workspace), seconds in zip(tabs, sites, taken, strict=True):
                    seconds.append(_open(tab, url, workspace, address, drawn))
            small, large = (median(seconds[1:]) for seconds in taken)
            yield name, f"{small * 1e3:.0f} ms", f"{large * 1e3:.0f} ms", f"{large / small:.2f}x"


def _open(tab, url, workspace, address, drawn):
    with workspace.catalog.writing():
        pass  # so that no sum is remembered
    if tab.url.startswith(url):
        tab.evaluate("forewarn.go('/jobs')")
    else:
        tab.goto(f"{url}/jobs")
    tab.get_by_role("heading", name="Jobs", level=1).wait_for()
    return tab.evaluate(
        """async ([address, drawn]) => {
            const start = performance.now();
            forewarn.go(address);
            while (!document.querySelector(drawn)) {
                if (performance.now() - start > 15000) throw Error(`${address} was not drawn`);
                await new Promise(requestAnimationFrame);
            }
            return (performance.now() - start) / 1000;
        }""",
        [address, drawn],
    )


def browsing(url):
    """The 95th percentile of the server's time for a page, and how many were asked for."""
    addresses = [PAGES[name][0] for name in BROWSED]
    end = time.monotonic() + BROWSING_S

    def person(seed):
        chance, seconds = random.Random(seed), []
        while time.monotonic() + (pause := chance.expovariate(1 / THINKING_S)) < end:
            time.sleep(pause)
            address = chance.choice([*addresses, f"/flights/{chance.randint(1, SIZES[0])}"])
            start = time.perf_counter()
            answer = json.loads(ask_for_page(url, address))
            seconds.append(time.perf_counter() - start)
            assert answer["response"]["arrival"]["data"]["title"] != "Not here", address
            urlopen(f"{url}/pulse").read()
        return seconds

    with ThreadPoolExecutor(PEOPLE) as people:
        seconds = [one for own in people.map(person, range(PEOPLE)) for one in own]
    return quantiles(seconds, n=20)[-1], len(seconds)


def with_and_without_training(url, workspace):
    browsing(url)  # fills the caches for both
    quiet_s, _ = browsing(url)
    job = submit(workspace, TrainTask(Group(1)))
    while get_job(workspace, job.id).status == "queued":
        time.sleep(0.1)
    busy_s, pages = browsing(url)
    assert get_job(workspace, job.id).status == "running"
    cancel(workspace, job.id)
    times = (f"{seconds * 1e3:.0f} ms" for seconds in (quiet_s, busy_s))
    return f"95th percentile of {pages} pages", *times, f"{busy_s / quiet_s:.2f}x"


def main(folder):
    small, large = both_workspaces(folder)
    with serving(small.root) as small_url, serving(large.root) as large_url:
        header = ("Page", *(f"{size:,} flights" for size in SIZES), "Ratio")
        print_table(header, opening([(small_url, small), (large_url, large)]))
        header = (f"{PEOPLE} people", "No job", "While it trains", "Ratio")
        print_table(header, [with_and_without_training(large_url, large)])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
