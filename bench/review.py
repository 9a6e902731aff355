"""A step of the review queue in Chromium, beside the plain Dash page's redraw of a finding.

It uses the workspace and the plain page of `flight_page.py`, and takes every verdict back.
"""

import argparse
import shutil
import statistics
import tempfile
from contextlib import ExitStack

from common import print_table, running, serving
from flight_page import PLAIN, WATCH, long_flight
from playwright.sync_api import sync_playwright

from forewarn.service.analysis import analyse_flights, outstanding
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.workspace import Workspace

TRACES = ("airspeed", "altitude", "pitch", "roll", "vertical_speed", "accel_vert")
LOOKING_MS = 700


def timed(page, axis, target):
    page.wait_for_timeout(LOOKING_MS)
    page.evaluate("axis => void (window.painted = onScreen(axis))", axis)
    page.locator(target).click()
    return page.evaluate("painted")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workspace", help="Keeps the model and the flights for the next run.")
    parser.add_argument("--steps", type=int, default=5)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.workspace or stack.enter_context(tempfile.TemporaryDirectory())
        flight_id, findings = long_flight(folder)
        workspace = Workspace(folder)
        analyse_flights(workspace, outstanding(workspace, FlightFilter(status="not_analysed")))
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.add_init_script(f"{WATCH}; window.onScreen = onScreen;")
        page.set_default_timeout(120_000)

        with serving(folder) as site:
            page.goto(site)
            page.get_by_role("link", name="Review", exact=True).click()
            page.wait_for_selector("#review-card .drawing")
            steps = range(min(options.steps, page.locator("#review-list li").count() - 1))
            own = [
                timed(page, "#review-card .drawing text", "[data-verdict=follow_up]") for _ in steps
            ]
            for _ in steps:
                with page.expect_response("**/review/verdicts"):
                    page.keyboard.press("u")

        with running(*PLAIN, folder, str(flight_id), "Scatter", *TRACES) as site:
            page.goto(f"{site}/flights/{flight_id}")
            page.evaluate("painted")
            apart = {round(finding.start_s, -2): finding.id for finding in findings}
            targets = (f"[data-finding='{one}']" for one in list(apart.values())[: options.steps])
            plain = [timed(page, "#charts .xaxislayer-above text", target) for target in targets]

    plain_ms, own_ms = statistics.median(plain), statistics.median(own)
    figures = [f"{plain_ms:,.0f} ms", f"{own_ms:,.0f} ms", f"{plain_ms / own_ms:.1f}x"]
    print_table(
        ["Job", "Plain", "Forewarn", "Ratio", "Target"],
        [["Decide, until the next episode is drawn", *figures, "5x"]],
    )


if __name__ == "__main__":
    main()
