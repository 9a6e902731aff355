"""From an empty workspace to precursors on screen, as a newcomer gets there."""

import re
import shutil
import time

import numpy as np
from playwright.sync_api import expect

from forewarn.service.annotations import list_annotations
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.jobs import list_jobs

LONG = 300_000
KINDS = ("recorded", "expected")
IDENTITIES = re.compile(r"666200402020631|2004-02-02|2001-11-1\d|aircraft 666|· 652")


def drawn(page, name):
    return page.locator(f'#flight-rows [data-name="{name}"]')


def while_away(page, site):
    """Jobs go on without a page, which would take the processor from them to draw their curves."""
    page.goto("about:blank")
    deadline = time.monotonic() + LONG / 1000
    while list_jobs(site.workspace, active_only=True):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    page.go_back()


def test_one_click_starts_the_demo_fleet(serve, page, tmp_path):
    """The command's tests see it through, since that takes most of a minute."""
    page.goto(serve(tmp_path / "workspace").url)
    page.get_by_role("button", name="Make the demo fleet").click()
    expect(page.locator("#activity")).to_contain_text("simulated")
    expect(page.locator(".stats")).to_contain_text("36")
    expect(page.locator(".heading")).to_contain_text("Simulated")


def test_the_demo_fleet_is_explored_and_goes_with_one_click(demo_folder, serve, page, tmp_path):
    page.goto(serve(shutil.copytree(demo_folder, tmp_path / "workspace")).url)
    expect(page.locator(".stats")).to_contain_text("of 6 analysed")
    stall = page.locator("#catalog .ag-row", has_text="Stall").first
    expect(stall).to_contain_text("High")
    assert int(stall.get_attribute("row-index")) < 3
    stall.get_by_role("link").click()
    expect(page.locator(".heading .badge")).to_have_text("Simulated")
    expect(page.locator(".leads").first).to_contain_text("Warning before the stall")
    page.locator("[data-finding]", has_text="Precursor").first.click()
    expect(drawn(page, "Raised").first).to_be_attached()
    expect(drawn(page, "Violation").nth(1)).to_be_attached()  # the first is the global score's

    page.get_by_role("link", name="Fleet", exact=True).click()
    page.get_by_role("button", name="Remove the demo").click()
    expect(page.get_by_role("button", name="Make the demo fleet")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text("No models yet")).to_be_visible()


def test_the_analysts_day(data, serve, page, sign_in, drop, axe, tmp_path):
    """Five airline flights are dropped, trained on, reconstructed and judged, all under aliases."""
    site = serve(tmp_path / "workspace")
    sign_in(site, "analyst")
    drop(*(path for path in (data / "dashlink").iterdir() if path.suffix in (".mat", ".parquet")))
    expect(page.locator("#catalog .ag-row")).to_have_count(5, timeout=LONG)
    expect(page.locator("#catalog")).to_contain_text("2004-02")
    expect(page.locator("main")).not_to_contain_text(IDENTITIES)

    # The server trains the default method by itself, and the paper's when it is asked to.
    page.get_by_role("link", name="Plans").click()
    page.get_by_role("link", name="BAe 146").click()
    expect(page.locator("#live-loss .trace").first).to_be_attached(timeout=LONG)
    page.get_by_text("Paper", exact=True).click()
    expect(page.get_by_text("No model of the paper method yet")).to_be_visible()
    with page.expect_response(lambda answer: "train_group" in (answer.request.post_data or "")):
        page.get_by_role("button", name="Train").click()
    while_away(page, site)
    expect(page.get_by_role("link", name="BAe 146, version 1")).to_be_visible()
    expect(page.locator("#activity")).to_be_empty()
    axe()

    (flight,) = list_flights(site.workspace, FlightFilter(search="666200402020631"))
    page.get_by_role("link", name="Fleet", exact=True).click()
    page.get_by_label("Search").fill(f"Flight {flight.id}")
    expect(page.locator("#catalog .ag-row")).to_have_count(1)
    axe()
    page.get_by_role("link", name=f"Flight {flight.id}").click()
    expect(page.locator("#flight-findings")).to_contain_text("default method, version 1")
    expect(page.locator("#flight-rows [data-cells]").first).to_be_attached()
    names = drawn(page, "Expected").evaluate_all("lines => lines.map((l) => l.dataset.variable)")
    assert len(set(names)) >= 6
    for name in set(names):
        asked = f"{site.url}/flights/{flight.id}/samples?key=recorded:{name}&key=expected:{name}"
        lines = page.request.get(asked).json()
        recorded, expected = (np.array(lines[f"{k}:{name}"]["values"], float) for k in KINDS)
        assert np.nanmin(recorded) <= np.nanmedian(expected) <= np.nanmax(recorded)

    page.get_by_role("button", name="Confirm").first.click()
    expect(page.locator("#flight-findings [aria-pressed=true]").first).to_be_visible()
    assert [(a.author, a.verdict) for a in list_annotations(site.workspace)] == [
        ("analyst", "confirmed")
    ]

    page.get_by_role("link", name="Paper").click()
    expect(page.locator("#flight-findings")).to_contain_text("paper method, version 1")
    expect(drawn(page, "Violation").nth(1)).to_be_attached()
    page.get_by_role("link", name="Data quality").click()
    expect(page.get_by_text("only a gatekeeper can see them")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text(IDENTITIES)
    axe()
