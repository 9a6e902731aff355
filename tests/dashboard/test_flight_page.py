import io
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from forewarn.dashboard.wording import clock, label
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.findings import Finding
from forewarn.engine.precursors.explanation import UNFAMILIAR
from forewarn.service.demo import store_demo
from forewarn.service.findings import get_analysis, replace_findings
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter
from forewarn.service.flights import get_flight, load_channels
from forewarn.service.workspace import Workspace


@pytest.fixture
def stall(demo_site):
    """The precursor of the simulated speed decay, and its flight's id."""
    flight = list_flights(demo_site.workspace, FlightFilter(kind="stall"))[0]
    findings = get_analysis(demo_site.workspace, flight.id).findings
    return flight.id, max(
        (f for f in findings if f.kind == "precursor"), key=lambda f: f.end_s - f.start_s
    )


def open_flight(page, site, flight_id, query=""):
    page.goto(f"{site.url}/flights/{flight_id}{query}")
    expect(page.locator("[data-readout=time]")).not_to_be_empty()
    expect(page.locator("#flight-rows .drawing")).to_be_visible()


def window_after(page, change):
    """The time range of the charts, once the change has moved them to a new one."""
    before = page.evaluate("forewarn.flight.frame.window.join()")
    change()
    moved = "(old) => forewarn.flight.frame.window.join() !== old && forewarn.flight.frame.window"
    return page.wait_for_function(moved, arg=before).json_value()


def test_a_finding_zooms_every_chart_and_brings_its_variables_up(demo_site, page, stall):
    flight_id, finding = stall
    open_flight(page, demo_site, flight_id)
    start, end = window_after(page, page.locator(f"[data-finding='{finding.id}']").click)
    assert (
        finding.start_s - 300 < start < finding.start_s < finding.end_s < end < finding.end_s + 300
    )

    for reloaded in (False, True):  # the address alone gives the same view
        if reloaded:
            page.reload()
        expect(page.locator("[data-readout=time]")).to_have_text(
            re.compile(clock(finding.raised_s)[:-1])
        )
        expect(page.locator(f"[data-finding='{finding.id}']")).to_have_attribute(
            "aria-pressed", "true"
        )
        titles = page.locator("#flight-rows-labels h3").all_inner_texts()[1:]
        for title, variable in zip(titles, finding.variables[:3], strict=False):
            assert title.startswith(label(variable))


def test_a_drag_refines_an_added_channel_to_every_recorded_sample(demo_site, page, choose, stall):
    flight_id, _ = stall
    channel = load_channels(demo_site.workspace, flight_id, ["accel_vert"])["accel_vert"]
    open_flight(page, demo_site, flight_id)
    choose(page.locator("#flight-add"), "Vertical acceleration")
    expect(page.locator("#flight-rows-labels h3").nth(1)).to_have_text("Vertical acceleration (g)")

    def points():
        line = page.locator("[data-name=Recorded][data-variable=accel_vert]").get_attribute("d")
        return len(re.findall(r"\d+", line)) // 2

    assert points() < channel.time_s.size / 2

    def drag():
        box = page.locator("#flight-rows .drawing").bounding_box()
        page.mouse.move(box["x"] + 300, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 322, box["y"] + 20, steps=4)
        page.mouse.up()

    start, end = window_after(page, drag)
    assert float(parse_qs(urlsplit(page.url).query)["from"][0]) == start
    assert 0 <= points() - np.isfinite(channel.between(start, end).values).sum() <= 2

    page.locator("[data-cells]").nth(7).hover()
    expect(page.locator("#flight-hover")).to_have_text(re.compile(r": \d\.\d × its band"))
    pointed = page.locator("#flight-hover").inner_text().partition(":")[0]
    page.locator("[data-cells]").nth(7).click()
    expect(page.locator("#flight-rows-labels h3").nth(1)).to_contain_text(pointed)


def test_the_keyboard_moves_the_cursor_and_the_readout_follows(demo_site, page, stall):
    flight_id, _ = stall
    airspeed = load_channels(demo_site.workspace, flight_id, ["airspeed"])["airspeed"]
    started = get_flight(demo_site.workspace, flight_id).started
    open_flight(page, demo_site, flight_id, "?from=1000&to=1200")
    page.locator("#flight-plots").focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator("[data-readout=time]")).to_have_text("0:18:22")
    knots = airspeed.values[np.abs(airspeed.time_s - 1102).argmin()]
    expect(page.locator(".dials [data-readout='recorded:airspeed']")).to_have_text(
        f"{knots:.0f} kt"
    )
    assert window_after(page, lambda: page.keyboard.press("-")) == [898, 1298]

    page.get_by_text("UTC", exact=True).click()
    utc = (started + pd.Timedelta(seconds=1102)).strftime("%H:%M:%S").removeprefix("0")
    expect(page.locator("[data-readout=time]")).to_have_text(utc)


def test_export_gives_the_reconstructions(demo_site, page, stall):
    open_flight(page, demo_site, stall[0])
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.locator(".field", has_text="One row a second").get_by_role("link", name="CSV").click()
    assert download.value.suggested_filename.endswith("KATL-KMEM-1hz.csv")
    table = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert (table["airspeed"] - table["airspeed_reconstructed"]).abs().median() < 5


def test_a_refused_export_says_why(demo_site, page, faults):
    open_flight(page, demo_site, 1)
    page.get_by_text("Export").click()
    link = page.get_by_role("link", name="HTML, to print")
    link.evaluate("link => link.setAttribute('href', `${link.pathname}?finding=999`)")
    link.click()
    expect(page.locator("#notices .error:visible")).to_contain_text("no finding 999")
    assert "404" in faults.pop()


def test_a_page_that_is_being_left_draws_nothing_of_the_next(demo_site, page):
    open_flight(page, demo_site, 1)
    page.route("**/_dash-update-component*", lambda _: None)  # the next page never comes
    with page.expect_response("**/charts?method=paper"):
        page.evaluate("forewarn.go('/flights/1?method=paper'), forewarn.flight.renew()")
    page.wait_for_timeout(300)
    assert page.locator("#flight-rows [data-cells]").count()


def test_a_verdict_is_kept_and_can_be_filtered_by(
    demo_folder, serve, page, choose, stall, tmp_path
):
    flight_id, finding = stall
    site = serve(shutil.copytree(demo_folder, tmp_path / "workspace"))
    open_flight(page, site, flight_id)
    entry = page.locator(".finding", has=page.locator(f"[data-finding='{finding.id}']"))
    entry.get_by_role("button", name="Confirm").press("Enter")
    expect(entry.get_by_role("button", name="Confirmed")).to_be_focused()

    page.get_by_role("link", name="Fleet").click()
    choose(page.locator("#fleet-verdict"), "Confirmed")
    expect(page.locator("#catalog .ag-row")).to_have_count(1)
    expect(page.locator("#catalog .ag-row")).to_contain_text("Verdicts on this flight: confirmed")
    expect(page.locator("#catalog .ag-row")).to_have_attribute("row-id", str(flight_id))


def test_a_strange_flight_gets_one_statement_and_an_exercise_ranks_last(
    demo_folder, serve, page, tmp_path
):
    workspace = Workspace(shutil.copytree(demo_folder, tmp_path / "workspace"))
    findings = [
        Finding("precursor", 400, 3000, 420, "medium", ("airspeed",), "Far outside.", UNFAMILIAR),
        Finding("stall", 500, 510, 502, "high", ("airspeed",), "An exercise.", intentional=True),
        Finding("exceedance", 900, 910, 902, "low", ("roll",), "<a href='/'>Slight</a>."),
        Finding("exceedance", 1500, 1510, 1502, "medium", ("pitch",), "Graver."),
    ]
    coverage = get_analysis(workspace, 1).coverage
    with workspace.catalog.writing() as session:
        replace_findings(session, session.get(FlightRow, 1), "default", findings, coverage)

    open_flight(page, serve(workspace.root), 1)
    expect(page.get_by_text("Far outside.")).to_have_count(1)
    expect(page.locator(".episode")).to_contain_text(["Graver.", "Slight", "Probably intentional"])
    slight = page.locator("#flight-overview [data-target]").first
    slight.hover()
    expect(page.locator("#flight-hover")).to_have_text("Exceedance: <a href='/'>Slight</a>.")
    start, end = window_after(page, slight.click)
    assert 800 < start < 900 < end < 1000
    double_click = page.locator("#flight-rows .drawing").dblclick
    whole = window_after(page, lambda: double_click(position={"x": 200, "y": 30}))
    assert whole[1] == get_flight(workspace, 1).end_s


def test_not_analysed_never_reads_as_nothing_found(serve, page, go, tmp_path):
    store_demo(Workspace(tmp_path / "workspace"), size=3)
    page.goto(serve(tmp_path / "workspace").url)
    for address in ("/", "/plans/1", "/flights/1"):
        go(address)
        expect(page.locator(".unknown", has_text="Not analysed").first).to_be_visible()
        expect(page.get_by_text("Nothing found")).to_have_count(0)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#flight-findings")).to_contain_text("checks could run")
