"""The investigator's day, and what must not be lost along the way."""

import csv
import re
import shutil

import pytest
from playwright.sync_api import expect

from forewarn.dashboard.report import write_report
from forewarn.db.tables.flights import FlightRow
from forewarn.service.access import Actor
from forewarn.service.analysis import analyse_flights
from forewarn.service.annotating import annotate_finding, annotate_span
from forewarn.service.annotations import list_annotations
from forewarn.service.demo import store_demo
from forewarn.service.fleet import has_flight, list_flights
from forewarn.service.review import decide, list_queue
from forewarn.service.workspace import Workspace

pytestmark = pytest.mark.xdist_group("review")

MARKUP = '=1+1 <img src=x onerror="document.title=1"> <a href="/">link</a> [x](/y) </textarea>'


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    """Simulated flights with events, checked by the rules alone, and with markup for names."""
    workspace = Workspace(tmp_path_factory.mktemp("review") / "workspace")
    store_demo(workspace, size=8)
    ids = [flight.id for flight in list_flights(workspace)]
    analyse_flights(workspace, ids)
    with workspace.catalog.writing() as session:
        for flight_id in ids:
            session.get(FlightRow, flight_id).source = f"<img src=x> {flight_id}.csv"
    workspace.catalog.close()
    return workspace.root


@pytest.fixture
def folder(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "workspace")


@pytest.fixture
def site(serve, folder):
    return serve(folder)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(120):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"The Tab key does not reach {target}")


def on_show(page, episode):
    key = "-".join(map(str, episode.position))
    expect(page.locator("#review-card")).to_have_attribute("data-episode", key)


def test_the_investigators_day_by_keyboard(site, page, go, sign_in, axe):
    gravest, second, third, *_ = queue = list_queue(site.workspace)
    sign_in(site, "investigator")
    tab_to(page, page.get_by_role("link", name="Review", exact=True))
    press(page, "Enter")
    on_show(page, gravest)
    expect(page.locator("#review-card .drawing [data-variable]").first).to_be_attached()
    axe()

    press(page, "f")
    on_show(page, second)
    press(page, "u")
    on_show(page, gravest)
    press(page, "n")
    page.keyboard.type("Seen in the traces")
    press(page, "Enter", "c", "x", "x", "i")
    expect(page.locator("#review-said")).to_have_text("Intentional manoeuvre: 2 episodes")
    expect(page.locator("#review-count")).to_contain_text(f"{len(queue) - 3} episode")
    while page.locator("#review-list [aria-current] .given:text-is('Confirmed')").count() == 0:
        press(page, "k")
    on_show(page, gravest)
    expect(page.locator("#review-card")).to_contain_text("Seen in the traces")

    press(page, "a")
    panel = page.locator("#annotation-panel")
    expect(panel.get_by_label("Verdict")).to_have_value("confirmed")
    tab_to(page, panel.get_by_label("Category"))
    press(page, "w", "Tab", "b", "Tab", "4", "Tab")
    page.keyboard.insert_text(MARKUP)
    press(page, "Tab", "Tab", "Enter", "Tab")
    page.keyboard.insert_text("Brief the crews")
    press(page, "Tab")
    page.keyboard.insert_text("Training")
    press(page, "Tab")
    page.keyboard.type("01012030")
    press(page, "Control+Enter")
    expect(panel.get_by_text("4B intolerable")).to_be_visible()
    expect(panel.get_by_label("Note")).to_have_value(MARKUP)
    axe()

    tab_to(page, panel.get_by_role("link", name="Report on this finding"))
    with page.expect_download() as download:
        press(page, "Enter")
    report = download.value.path().read_text()
    assert all(words in report for words in ("Brief the crews", "investigator", "&lt;img src=x"))
    assert f"{gravest.flight.id}.csv" not in report + download.value.suggested_filename

    page.locator("#flight-plots").focus()
    press(page, "Home", "[", "a")
    expect(panel.get_by_text("New annotation")).to_be_visible()
    expect(panel.get_by_label("Verdict")).to_be_focused()
    press(page, "ArrowDown", "Control+Enter")
    expect(page).to_have_url(re.compile(r"annotation=\d+"))

    go("/review/actions")
    expect(page.get_by_role("row", name="Brief the crews")).to_contain_text("2030-01-01")
    axe()
    tab_to(page, page.get_by_role("button", name="Mark done"))
    press(page, "Enter")
    expect(page.get_by_text("No open actions")).to_be_visible()
    go("/review/precision")
    expect(page.get_by_role("cell", name="100%", exact=True).first).to_be_visible()
    axe()

    stored = list_annotations(site.workspace)
    verdicts = {finding: one.verdict for one in stored for finding in one.finding_ids}
    for episode, verdict in (
        (gravest, "confirmed"),
        (second, "intentional"),
        (third, "intentional"),
    ):
        assert {verdicts[finding] for finding in episode.finding_ids} == {verdict}
    assert [one.verdict for one in stored if one.kind is None] == ["confirmed"]
    assert {change.author for one in stored for change in one.history} == {"investigator"}


def test_typed_text_outlasts_refreshes_an_analysis_and_a_conflict(site, page, go, axe):
    episode = list_queue(site.workspace)[0]
    flight_id, finding = episode.flight.id, episode.findings[0]
    page.goto(f"{site.url}/flights/{flight_id}?finding={finding.id}&pane=annotate")
    panel = page.locator("#annotation-panel")
    note = panel.get_by_label("Note")
    note.press_sequentially("Mine, ")

    other = site.workspace.acting_as(Actor("second", "investigator"))
    annotate_finding(other, finding.id, note=MARKUP, comment="From the other desk")
    expect(panel.get_by_text("From the other desk").first).to_be_visible()
    analyse_flights(site.workspace, [flight_id])
    expect(page).not_to_have_url(re.compile(rf"finding={finding.id}\b"))
    page.keyboard.type("half typed")
    expect(note).to_have_value("Mine, half typed")
    page.reload()
    expect(note).to_have_value("Mine, half typed")

    panel.get_by_role("button", name="Save").click()
    expect(panel.get_by_role("alert")).to_contain_text("Conflict: second changed this annotation")
    expect(panel.get_by_role("alert")).to_contain_text(MARKUP)
    expect(note).to_have_value("Mine, half typed")
    axe()
    panel.get_by_role("button", name="Save").click()
    expect(panel.get_by_role("status")).to_have_text("Saved")
    (stored,) = list_annotations(site.workspace)
    assert (stored.note, stored.history[-1].before["note"]) == ("Mine, half typed", MARKUP)

    # The queue does not overrule a verdict that it has not shown.
    go("/review")
    on_show(page, episode := list_queue(site.workspace)[0])
    expect(page.locator("#review-card")).to_contain_text(episode.flight.source)
    assert page.locator("main img").count() == 0
    decide(other, episode.finding_ids, "confirmed")
    press(page, "f")
    expect(page.locator("#notices")).to_contain_text("Conflict: second changed the verdict")
    on_show(page, list_queue(site.workspace)[0])
    assert {one.verdict for one in list_annotations(site.workspace)} == {"confirmed"}

    page.locator("summary", has_text="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).last.click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert "Mine, half typed" in [row["note"] for row in csv.DictReader(file)]

    go("/")
    page.locator(f'.ag-row[row-id="{flight_id}"] input[type=checkbox]').check()
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    word = page.get_by_label("to go ahead")
    word.fill("yes")
    word.press("Enter")
    expect(page.locator("#notices")).to_contain_text("Nothing was deleted")
    assert has_flight(site.workspace, flight_id)
    axe()
    word.fill("delete")
    word.press("Enter")
    expect(page.locator("#notices")).to_contain_text("Deleted 1 flight")
    assert not has_flight(site.workspace, flight_id)


def test_a_report_stands_alone_and_prints(folder, page, axe, tmp_path):
    workspace = Workspace(folder)
    episode = next(e for e in list_queue(workspace) if any(f.kind == "stall" for f in e.findings))
    annotate_finding(workspace, episode.finding_ids[0], verdict="confirmed", note=MARKUP)
    annotate_span(workspace, episode.flight.id, 400, 420, comment="Missed by the detectors")
    write_report(workspace, path := tmp_path / "report.html", episode.flight.id)
    page.set_content(path.read_text(encoding="utf-8"))
    assert page.locator("script, img, a, link").count() == 0
    report = page.locator("main")
    for words in ("Protected safety data", "Simulated data", "precursors not", "Spin prediction"):
        expect(report).to_contain_text(re.compile(words, re.I))
    for text in (MARKUP, episode.flight.source, "Missed by the detectors", "Data quality"):
        expect(report).to_contain_text(text)
    assert page.locator(".drawing").first.bounding_box()["width"] > 500
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 8


def test_a_comment_shows_on_an_episode_gone_back_to_before_it_was_saved(site, page):
    gravest, second, *_ = list_queue(site.workspace)
    held = []
    page.route("**/review/verdicts", lambda route: held.append(route))
    page.goto(f"{site.url}/review")
    on_show(page, gravest)
    press(page, "n")
    page.keyboard.type("Seen in the traces")
    press(page, "Enter", "c")
    on_show(page, second)
    press(page, "k")
    on_show(page, gravest)
    held[0].continue_()
    expect(page.locator("#review-card")).to_contain_text("Seen in the traces")
