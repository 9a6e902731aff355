"""The Rules and Events pages, on the simulated fleet."""

import re
import shutil

from playwright.sync_api import expect

from forewarn.service.groups import list_types
from forewarn.service.rules import get_rules


def row_of(page, text):
    return page.get_by_role("row").filter(has=page.get_by_text(text, exact=True)).first


def test_an_edit_is_checked_saved_applied_and_undone(demo_folder, tmp_path, serve, page):
    site = serve(shutil.copytree(demo_folder, tmp_path / "workspace"))
    (kind,) = list_types(site.workspace, simulated=True)
    defaults = get_rules(site.workspace, kind.id)
    page.goto(f"{site.url}/jobs")
    page.get_by_role("link", name="Rules", exact=True).click()
    page.get_by_label("Steep bank, low limit").fill("50")
    page.get_by_label("Maximum speed (kt)").fill("fast")
    page.get_by_role("button", name="Save and re-analyse").click()
    expect(page.locator("#rules-problems li")).to_have_text(
        [
            re.compile("Maximum speed: “fast” is not a number"),
            re.compile("Steep bank: The limits must rise"),
        ]
    )
    assert get_rules(site.workspace, kind.id) == defaults

    page.get_by_label("Steep bank, low limit").fill("30")
    page.get_by_label("Maximum speed (kt)").fill("200")
    page.get_by_label("Bank upset", exact=True).uncheck()
    for leave in (page.get_by_role("link", name="Events").click, page.go_back):
        leave()
        page.get_by_role("dialog").get_by_role("button", name="Keep").click()
        expect(page).to_have_url(f"{site.url}/rules")
    page.get_by_role("button", name="Save and re-analyse").click()
    expect(row_of(page, "Bank upset")).to_contain_text("Edited")
    assert get_rules(site.workspace, kind.id).reference.max_speed == 200

    page.get_by_role("link", name="Events").click()
    expect(row_of(page, "Overspeed")).to_contain_text("6 of 6")
    page.get_by_text(re.compile(r"^\d+ more$")).click()
    expect(row_of(page, "Bank upset")).to_contain_text("Not assessed")

    page.get_by_role("link", name="Rules", exact=True).click()
    page.get_by_role("button", name="Reset to defaults").click()
    page.get_by_role("dialog").get_by_role("button", name="Reset to defaults").click()
    expect(page.get_by_label("Maximum speed (kt)")).to_have_value("")
    assert get_rules(site.workspace, kind.id) == defaults


def test_a_rate_leads_to_its_flight(demo_site, page):
    page.goto(f"{demo_site.url}/events")
    expect(page.get_by_text("These flights are simulated")).to_be_visible()
    page.get_by_role("link", name="Bank upset", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("for “Bank upset”")
    expect(row_of(page, "KMEM")).to_contain_text(re.compile(r"1 of 6.*17%0.42–64%"))
    page.reload()
    page.get_by_role("link", name=re.compile("^Bank upset: bank reached")).click()
    expect(page).to_have_url(re.compile(r"/flights/\d+\?finding=\d+"))


def test_measurements_are_drawn_and_broken_down(demo_site, page):
    page.goto(f"{demo_site.url}/events")
    page.get_by_role("link", name="Routine measurements").click()
    expect(page.locator(".measure-tiles .barlayer .trace")).to_have_count(12)
    page.get_by_role("link", name="Airspeed at lift-off").click()
    expect(page.get_by_text("6 take-offs, none of them")).to_be_visible()
    expect(page.locator(".ytick", has_text="KATL (6)")).to_be_visible()


def test_an_empty_workspace_says_what_to_do(tmp_path, serve, page, go):
    page.goto(serve(tmp_path / "workspace").url)
    for path in ("/rules", "/events", "/events/measurements"):
        go(path)
        expect(page.get_by_role("link", name="Go to the fleet")).to_be_visible()
