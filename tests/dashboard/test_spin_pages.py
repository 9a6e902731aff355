import re

import numpy as np
from playwright.sync_api import expect

from forewarn.service.fleet import list_flights

CAVEAT = "scaled transport, not your aircraft"


def named(traces):
    return {trace["name"]: trace for trace in traces}


def flight_with(site, kind):
    return next(flight for flight in list_flights(site.workspace) if kind in flight.kinds)


def test_the_forecast_follows_now_and_the_floor(demo_site, page, plotted):
    page.goto(f"{demo_site.url}/spin")
    answer = page.locator("#spin-answer")
    expect(answer).to_contain_text("At 7.50 s")
    expect(answer).to_contain_text(CAVEAT)
    expect(answer.locator(".badge.simulated")).to_be_visible()

    expect(page.locator("#spin-chart .trace").first).to_be_attached()
    box = page.locator("#spin-now").bounding_box()
    page.mouse.move(box["x"] + 0.04 * box["width"], box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.3 * box["width"], box["y"] + 100, steps=10)
    expect(answer).to_contain_text(re.compile(r"At (14\.9|15\.0)\d sDeveloped"))
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"at=(14\.9|15)"))
    now_s = float(page.locator("#spin-now").get_attribute("aria-valuenow"))
    drawn = named(plotted("spin-chart"))
    forecast, truth = drawn["Forecast"], drawn["What followed"]
    assert forecast["x"][0] == drawn["So far"]["x"][-1] == now_s
    assert np.abs(np.interp(truth["x"], forecast["x"], forecast["y"]) - truth["y"]).max() < 100

    page.locator("#spin-floor").fill("4900")
    expect(answer).to_contain_text("Already at or below it")
    page.locator("#spin-now").press("Home")
    expect(answer).to_contain_text("needs 0.5 s of history")
    expect(page).to_have_url(re.compile("at=0&floor=4900"))
    assert "Forecast" not in named(plotted("spin-chart"))

    expect(page.get_by_role("columnheader", name="Ridge")).to_be_visible()
    expect(page.get_by_text("The paper’s network is no forecast")).to_be_visible()
    expect(page.locator("#spin-paper-plots .js-plotly-plot")).to_have_count(5)


def test_an_upload_is_checked_forecast_and_removed(demo_site, page, data):
    def upload(files):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a trace").click()
        chooser.value.set_files(files)

    page.goto(f"{demo_site.url}/spin")
    upload({"name": "notes.csv", "mimeType": "text/csv", "buffer": b"time_s,x\n0,1\n1,2\n"})
    expect(page.locator("#notices")).to_contain_text("notes.csv: it lacks columns")
    upload(data / "gtm" / "example_spin.csv")
    expect(page.locator("#spin-inputs")).to_contain_text("7,798 ft")
    page.locator("#spin-wingspan").fill("36")
    page.keyboard.press("Enter")
    expect(page.locator("#spin-answer")).to_contain_text("not a transport’s")
    page.get_by_role("button", name="Remove").click()
    page.locator("#confirm").get_by_role("button", name="Remove").click()
    expect(page).to_have_url(f"{demo_site.url}/spin")
    assert not list((demo_site.workspace.root / "spin" / "traces").iterdir())


def test_a_stall_finding_and_a_click_give_a_prediction(demo_site, page):
    page.goto(f"{demo_site.url}/flights/{flight_with(demo_site, 'stall').id}")
    summary = page.locator("#flight-spin")
    page.locator("#flight-overview").click(position={"x": 500, "y": 45})
    expect(summary).to_contain_text("What-if")
    expect(summary).to_contain_text(CAVEAT)
    page.locator("[data-finding]", has_text=re.compile("Stall: ")).click()
    expect(summary).to_contain_text("Time to the ground")
    expect(summary).not_to_contain_text("What-if")

    summary.get_by_role("link", name="Open the forecast").click()
    expect(page.locator("#spin-answer")).to_contain_text("span of 86 ft")
    expect(page.locator("#spin-inputs tr", has_text="Roll rate")).to_contain_text("Estimate")
    expect(page.locator("#spin-inputs tr", has_text="True airspeed")).to_contain_text("Recorded")
    page.locator("#spin-wingspan").fill("280")
    page.keyboard.press("Enter")
    expect(page.locator("#spin-answer")).to_contain_text("no flaps, and at a span of 280 ft")


def test_a_plan_answers_for_every_stall_and_upset(demo_site, page):
    page.goto(f"{demo_site.url}/plans/{flight_with(demo_site, 'stall').type_id}")
    rows = page.locator("#plan-spins .ag-row")
    expect(rows).to_have_count(4)
    expect(page.locator("#plan-spin")).to_contain_text(CAVEAT)
    expect(rows.filter(has_text="Too low")).to_have_count(2)
    page.locator("#plan-floor").fill("30000")
    expect(rows.filter(has_text="Too low")).to_have_count(4)
    page.locator("#plan-wingspan").fill("90")
    page.keyboard.press("Enter")
    expect(page.locator("#plan-spin")).to_contain_text("span of 90 ft")
    expect(page.get_by_role("button", name="Keep for this type")).to_be_visible()
    rows.filter(has_text="Bank upset").get_by_text("What-if").click()
    expect(page.locator("#spin-answer")).to_contain_text("not stalled here")
    expect(page.locator("#spin-answer")).to_contain_text("span of 90 ft")
