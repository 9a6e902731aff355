import shutil
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect
from sqlalchemy import insert, select

from forewarn.db.tables.flights import FlightRow
from forewarn.service.fleet import list_flights
from forewarn.service.flights import load_channels

MARKUP = "<a href='http://127.0.0.1:1/'>odd<a>"


def write_unclear_log(path, cruise_m=1500):
    """A circuit whose speed and height columns give no unit, with 400 in one airspeed sample."""
    time_s = np.arange(1500)
    height = np.interp(time_s, [100, 500, 900, 1400], [150, cruise_m, cruise_m, 150])
    speed = np.interp(time_s, [70, 100, 500, 1380, 1400, 1450], [0, 65, 110, 70, 60, 0])
    speed[700] = 400
    rows = (f"{t},{v:.1f},{h:.1f},{t % 7}" for t, v, h in zip(time_s, speed, height, strict=True))
    path.write_text("\n".join([f"time,Spd,Hgt,{MARKUP}", *rows]))


def test_filters_narrow_the_catalog_and_live_in_the_address(demo_site, page, choose):
    flights = list_flights(demo_site.workspace)
    rows = page.locator("#catalog .ag-row")
    page.goto(demo_site.url)
    expect(rows.get_by_role("link")).to_have_text([flight.source for flight in flights])

    choose(page.locator("#fleet-finding"), "Stall")
    stalls = [flight.source for flight in flights if "stall" in flight.kinds]
    expect(rows.get_by_role("link")).to_have_text(stalls)
    rows.first.locator("[col-id=plan]").press("Enter")
    expect(page.locator("h1")).to_have_text(stalls[0])
    page.go_back()
    expect(rows.get_by_role("link")).to_have_text(stalls)

    one = flights[-1]
    page.goto(
        f"{demo_site.url}/?aircraft={one.aircraft}&since={one.flown_at:%F}&until={one.flown_at:%F}"
    )
    expect(rows.get_by_role("link")).to_have_text([one.source])
    expect(page.locator("#fleet-deliveries")).to_contain_text("today")
    page.locator("#fleet-search").fill("no such flight")
    expect(page.locator("#catalog")).to_contain_text("Nothing matches")


@pytest.fixture
def long_catalog(demo_folder, serve, tmp_path):
    site = serve(shutil.copytree(demo_folder, tmp_path / "workspace"))
    with site.workspace.catalog.writing() as session:
        first = session.execute(select(FlightRow.__table__)).mappings().first()
        copies = [{**first, "id": n, "source": f"zz {n:03}", "concern": 0} for n in range(7, 121)]
        session.execute(insert(FlightRow.__table__), copies)
    return site


def test_a_long_catalog_is_sorted_and_paged_by_the_server(long_catalog, page):
    names = page.locator("#catalog .ag-row").get_by_role("link")
    page.goto(long_catalog.url)
    expect(page.locator("#fleet-pager")).to_contain_text("1 to 50 of 120")
    page.get_by_role("button", name="Last").click()
    expect(names).to_have_text([f"zz {n:03}" for n in range(101, 121)])

    for _ in ("ascending", "descending"):
        page.get_by_role("columnheader", name="Flight", exact=True).click()
    expect(names).to_have_text([f"zz {n:03}" for n in range(120, 70, -1)])
    page.get_by_role("button", name="Next").click()
    expect(names.first).to_have_text("zz 070")
    page.reload()
    expect(names.first).to_have_text("zz 070")
    page.locator("#fleet-search").fill("zz 0")
    expect(page.locator("#fleet-pager")).to_contain_text("1 to 50 of 93")
    expect(names.first).to_have_text("zz 099")


def test_a_late_answer_for_the_page_before_is_not_drawn(demo_site, page):
    held = []

    def is_for_the_paper(request):
        return all(word in (request.post_data or "") for word in ("plan-model.children", "=paper"))

    def hold(route):
        if is_for_the_paper(route.request):
            held.append(route)
        else:
            route.continue_()

    page.goto(f"{demo_site.url}/plans/1")
    expect(page.locator("#plan-model")).to_contain_text("version 1")
    page.route("**/_dash-update-component*", hold)
    with page.expect_request(is_for_the_paper):
        page.get_by_text("Paper", exact=True).click()
    page.evaluate("forewarn.go('/plans/1')")
    expect(page.get_by_role("radio", name="Default")).to_be_checked()
    with page.expect_response(lambda answer: answer.request == held[0].request):
        held[0].continue_()
    page.wait_for_timeout(500)
    assert "version 1" in page.locator("#plan-model").inner_text()


def test_a_click_on_a_box_holds_while_the_rows_are_renewed(demo_site, page):
    click_and_renew = """(box) => {
        const grid = dash_ag_grid.getApi("catalog");
        box.click();
        grid.setGridOption("rowData", structuredClone(grid.getGridOption("rowData")));
    }"""
    page.goto(demo_site.url)
    boxes = page.locator("#catalog .ag-row").get_by_role("checkbox")
    for row, ticked in ((0, 1), (1, 2), (2, 3), (1, 2)):
        boxes.nth(row).evaluate(click_and_renew)
        expect(page.locator("#fleet-selected")).to_contain_text(f"{ticked} flight")
    assert [box.is_checked() for box in boxes.all()[:3]] == [True, False, True]

    page.locator("#fleet-search").fill("no such flight")
    expect(page.locator("#fleet-selection")).to_be_hidden()


def test_the_pager_can_be_pressed_before_the_grid_has_loaded(long_catalog, page):
    held = []
    page.route("**/async-community*", lambda route: held.append(route))
    page.goto(long_catalog.url, wait_until="commit")
    page.get_by_role("button", name="Last").click()
    expect(page.locator("#fleet-pager")).to_contain_text("101 to 120 of 120")
    held[0].continue_()
    expect(page.locator("#catalog .ag-row").get_by_role("link").first).to_have_text("zz 101")


def test_flights_are_relabelled_and_deleted(demo_folder, serve, page, tmp_path):
    site = serve(shutil.copytree(demo_folder, tmp_path / "workspace"))
    page.goto(site.url)
    row = page.locator("#catalog .ag-row[row-id='1']")
    row.get_by_role("checkbox").check()
    page.get_by_label("New plan").fill("nowhere")
    page.get_by_role("button", name="Relabel").click()
    expect(page.locator(".notice.error:visible")).to_contain_text("like KMSP-KCLE")
    page.get_by_label("New plan").fill("kmsp-kfar")
    page.get_by_role("button", name="Relabel").click()
    expect(row).to_contain_text("KMSP-KFAR")

    for answer, left in (("Keep", 6), ("Delete", 5)):
        page.locator("#fleet-selection").get_by_role("button", name="Delete").click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.locator("#catalog .ag-row")).to_have_count(left)
    expect(page.locator("#fleet-selection")).to_be_hidden()
    assert 1 not in [flight.id for flight in list_flights(site.workspace)]


def test_junk_is_named_and_an_unclear_table_mapped_once(serve, page, drop, choose, axe, tmp_path):
    inbox, watched = tmp_path / "inbox", tmp_path / "watched"
    inbox.mkdir()
    watched.mkdir()
    write_unclear_log(inbox / "<b>first.csv")
    with zipfile.ZipFile(inbox / "logs (1).zip", "w") as archive:
        archive.writestr("noise.bin", bytes(range(256)))
    site = serve(tmp_path / "workspace", "--watch", watched)
    page.goto(site.url)
    drop(inbox)
    expect(page.locator(".callout", has_text="Last import")).to_contain_text("noise.bin: ")
    page.get_by_role("link", name="See the report").click()
    expect(page.locator("tr", has_text="logs (1).zip/noise.bin")).to_contain_text("Failed")

    page.get_by_role("link", name="<b>first.csv").click()
    page.get_by_role("button", name="Save and import").click()
    expect(page.locator(".notice.error:visible")).to_contain_text("Choose the unit of 'Spd'")
    axe()
    for column, unit in (("Spd", "kt"), ("Hgt", "m")):
        choose(page.locator("tr", has_text=column).locator("button.dash-dropdown").last, unit)
    page.get_by_role("button", name="Save and import").click()
    row = page.locator("#catalog .ag-row")
    expect(row).to_contain_text("<b>first.csv")
    expect(row).to_contain_text("Rules only")
    altitude = load_channels(site.workspace, 1, ["altitude"])["altitude"]
    assert round(np.nanmax(altitude.values)) == 4921

    write_unclear_log(watched / "second.csv", cruise_m=1200)
    row.get_by_role("link").click()
    page.get_by_role("link", name="Data quality").click()
    expect(page.locator(".card", has_text="Could not run")).to_contain_text("Precursors")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#flight-rows-labels h3").first).to_have_text(MARKUP)
    page.locator("#flight-rows [data-hover^=Masked]").first.hover(force=True)
    expect(page.locator("#flight-hover")).to_contain_text("400 kt")

    page.get_by_role("link", name="Imports").click()
    expect(page.locator(".card", has_text="Watched folder")).to_contain_text("Files taken in1")
    page.get_by_role("link", name="Fleet").click()
    expect(row).to_have_count(2)
