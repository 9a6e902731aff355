"""Opening, zooming and selecting on a 3 h flight in Chromium, beside a plain Dash page.

The flight is a real DASHlink one with part of its cruise repeated. Each time runs from the user's
act until Chromium has put the new charts on screen, by its own Element Timing.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from common import DATA, FOREWARN, print_table, running, serving
from perturbed import write_long_flight
from playwright.sync_api import expect, sync_playwright

from forewarn.service.findings import get_analysis
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.workspace import Workspace

NAME = "three-hours.mat"
PLAIN = [sys.executable, str(Path(__file__).with_name("flight_page_plain.py"))]
OPEN, FROM_LIST = "Open by its address, with an empty cache", "Open from the list of flights"
READY = "The same, until it answers the pointer"
BYTES, ALL_BYTES = "Bytes until then", "Bytes in all, with those for playback"

# `onScreen` resolves once that time axis has other labels, and the frame with them has been shown.
WATCH = """
const onScreen = (axis) => new Promise((resolve, reject) => {
  const labels = () => [...document.querySelectorAll(axis)].map((one) => one.textContent).join();
  const [before, name] = [labels(), String(Math.random())];
  let acted = 0;
  setTimeout(reject, 90000, "The charts were not drawn.");
  addEventListener("pointerup", (up) => (acted = up.timeStamp), { capture: true, once: true });
  new PerformanceObserver((list) => {
    const shown = list.getEntries().find((entry) => entry.identifier === name);
    if (shown) resolve(shown.renderTime - acted);
  }).observe({ type: "element" });
  new MutationObserver((_, observer) => {
    if ([before, ""].includes(labels())) return;
    observer.disconnect();
    const probe = Object.assign(document.createElement("p"), { textContent: "." });
    probe.style = "position: fixed; top: 0; left: 0; z-index: 99";
    probe.setAttribute("elementtiming", name);
    document.body.append(probe);
  }).observe(document, { childList: true, subtree: true, characterData: true });
});
const PLAIN = "#charts .xaxislayer-above text";
window.watch = () => (window.painted = onScreen(`${PLAIN}, .overview .drawing text`));
if (location.pathname !== "/") {
  watch();
  window.ready = onScreen(`${PLAIN}, #flight-overview text`);
}
"""
FETCHED = """(until) => performance.getEntries()
  .filter((entry) => entry.transferSize && entry.responseEnd <= until)
  .reduce((sum, entry) => sum + entry.transferSize, 0)"""


def long_flight(folder):
    """With a model of the other four flights."""

    def run(*command):
        subprocess.run(
            [*FOREWARN, *command, "--workspace", folder], check=True, stdout=subprocess.DEVNULL
        )

    workspace = Workspace(folder)
    if not list_flights(workspace, limit=1):
        run("import", *(DATA / "dashlink").glob("*.parquet"))
        run("train")
    if not list_flights(workspace, FlightFilter(search=NAME)):
        with tempfile.TemporaryDirectory() as scratch:
            write_long_flight(Path(scratch) / NAME)
            run("import", Path(scratch) / NAME)
    (flight,) = list_flights(workspace, FlightFilter(search=NAME))
    if flight.status != "analysed":
        run("analyze", str(flight.id))
    return flight.id, get_analysis(workspace, flight.id).findings


def visit(browser, site, flight_id, finding, turn):
    """One person's visit, in a browser that has never been there. Each zooms somewhere else."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.add_init_script(WATCH)
    context.set_default_timeout(120_000)
    page = context.new_page()

    def timed(act):
        page.wait_for_timeout(700)
        page.evaluate("new Promise(requestIdleCallback).then(() => void watch())")
        act()
        return page.evaluate("painted")

    # A window of its own, so that Forewarn cannot answer with charts that it drew before.
    page.goto(f"{site}/flights/{flight_id}?from={turn + 1}&to=10800", wait_until="commit")
    figures = {OPEN: page.evaluate("painted"), READY: page.evaluate("ready")}
    figures[BYTES] = page.evaluate(FETCHED, figures[READY])
    expect(page.locator(".flag", has_text="Loading")).to_have_count(0, timeout=120_000)
    figures[ALL_BYTES] = page.evaluate(FETCHED, 1e9)
    shown = page.eval_on_selector_all(
        "[data-name=Expected]", "lines => lines.map((line) => line.dataset.variable)"
    )

    box = page.locator("#charts .nsewdrag, #flight-overview .drawing").first.bounding_box()
    left, middle = box["x"] + (0.3 + 0.02 * turn) * box["width"], box["y"] + box["height"] / 2
    page.mouse.move(left, middle)
    page.mouse.down()
    page.mouse.move(left + 0.2 * box["width"], middle, steps=2)
    figures["Zoom to a fifth"] = timed(page.mouse.up)
    figures["Select a finding"] = timed(page.locator(f"[data-finding='{finding.id}']").click)

    page.goto(site)
    page.wait_for_selector("#empty .main-svg, #catalog .ag-row")
    figures[FROM_LIST] = timed(page.get_by_role("link", name=NAME).click)
    context.close()
    return figures, shown


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", help="Keeps the model and the flight for the next run.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain", nargs="*", default=["Scatter"], choices=["Scatter", "Scattergl"])
    options = parser.parse_args()
    taken = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        folder = options.workspace or stack.enter_context(tempfile.TemporaryDirectory())
        flight_id, findings = long_flight(folder)
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"))
        sites = {"Forewarn": stack.enter_context(serving(folder))}
        _, shown = visit(browser, sites["Forewarn"], flight_id, findings[-1], options.rounds)
        for kind in options.plain:
            sites[kind] = stack.enter_context(running(*PLAIN, folder, str(flight_id), kind, *shown))
        for turn in range(options.rounds):
            for name, site in sites.items():
                figures, _ = visit(browser, site, flight_id, findings[turn % len(findings)], turn)
                print(name, *(f"{n:,.0f}" for n in figures.values()), file=sys.stderr)
                for job, figure in figures.items():
                    taken[job][name].append(figure)

    rows = []
    for job, by_site in taken.items():
        own, *plain = map(statistics.median, by_site.values())
        is_size = job in (BYTES, ALL_BYTES)
        spelt = [f"{n / 1e6:.2f} MB" if is_size else f"{n:,.0f} ms" for n in (*plain, own)]
        target = "" if job in (READY, ALL_BYTES) else "10x" if is_size else "5x"
        rows.append([job, *spelt, f"{min(plain, default=own) / own:.1f}x", target])
    print(f"The traces are {', '.join(shown)}. The ratio is to the best plain page.\n")
    print_table(
        ["Job", *(f"Plain, {kind}" for kind in options.plain), "Forewarn", "Ratio", "Target"], rows
    )


if __name__ == "__main__":
    main()
