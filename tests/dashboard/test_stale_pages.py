"""Someone acts on a page that was drawn before another person, or a fuller copy, changed things."""

import shutil
from dataclasses import replace
from datetime import date

import pytest
from playwright.sync_api import expect

from forewarn.db.tables.flights import FlightRow
from forewarn.engine.flight.detection import find_flights
from forewarn.service.annotating import annotate_span
from forewarn.service.annotations import list_annotations
from forewarn.service.cataloguing import replace_flight, stage
from forewarn.service.fleet import get_summary, has_flight
from forewarn.service.flights import load_flight
from forewarn.service.identity import Twin
from forewarn.service.risk import history, register
from forewarn.service.rules import edit_rules, get_rules
from forewarn.service.spin.flights import open_case
from forewarn.service.workspace import Workspace


@pytest.fixture
def folder(demo_folder, tmp_path):
    return shutil.copytree(demo_folder, tmp_path / "workspace")


@pytest.fixture
def site(serve, folder):
    return serve(folder)


def bring_another_copy(workspace, flight_id):
    """It takes the stored one's place, 100 s later on its clock and 30 kt faster."""
    recording = load_flight(workspace, flight_id).recording
    channels = {
        name: replace(one, time_s=one.time_s + 100, values=one.values + 30 * (name == "airspeed"))
        for name, one in recording.channels.items()
    }
    (staged,) = stage(workspace.store, find_flights(replace(recording, channels=channels)), "ab")
    with workspace.catalog.writing() as session:
        replace_flight(session, Twin(session.get(FlightRow, flight_id), -100), staged, "ab")


def asks_before_closing(page):
    return not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_rules_keep_what_another_has_saved(site, page):
    type_id = get_summary(site.workspace, 1).type_id
    page.goto(f"{site.url}/rules")
    page.get_by_label("Bank upset", exact=True).uncheck()
    page.get_by_label("Wingspan").fill("100")
    assert asks_before_closing(page)
    with page.expect_event("load"):
        page.evaluate("void setTimeout(forewarn.reload)")  # as when rights change
    expect(page.get_by_label("Bank upset", exact=True)).not_to_be_checked()
    expect(page.get_by_label("Wingspan")).to_have_value("100")

    edit_rules(site.workspace, type_id, {("reference", "max_speed"): "250"})
    page.get_by_role("button", name="Save and re-analyse").click()
    expect(page.get_by_label("Maximum speed (kt)")).to_have_value("250")
    assert not asks_before_closing(page)
    rules = get_rules(site.workspace, type_id)
    assert [rule.label for rule in rules.rules if not rule.enabled] == ["Bank upset"]
    assert rules.reference.wingspan == 100

    edit_rules(site.workspace, type_id, {("reference", "max_speed"): "260"})
    page.get_by_label("Maximum speed (kt)").fill("240")
    page.get_by_role("button", name="Save and re-analyse").click()
    expect(page.locator("#notices")).to_contain_text("Nothing was saved: a figure that you edited")
    assert get_rules(site.workspace, type_id).reference.max_speed == 260


def test_the_register_keeps_what_another_has_saved(site, page, go):
    event = register.add_occurrence(site.workspace, date(2023, 1, 10), "weather", "incident")
    page.goto(f"{site.url}/risk/events?edit={event.id}")
    page.get_by_label("Description").fill("Hail")
    register.correct_occurrence(site.workspace, event.id, severity="fatal accident")
    page.get_by_role("button", name="Save the event").click()
    expect(page.locator("#event-save")).to_be_hidden()
    expect(page.get_by_role("row", name="Hail")).to_contain_text("Fatal accident")

    go("/risk/data")
    page.get_by_label("Serious incident").fill("4")
    history.set_weights(site.workspace, [1, 3, 10, 100])
    page.get_by_role("button", name="Save the weights").click()
    expect(page.locator("#notices")).to_contain_text("Nothing was saved: the weights changed")
    assert history.get_weights(site.workspace) == (1, 3, 10, 100)


def test_no_annotation_is_deleted_unseen(site, page):
    annotate_span(site.workspace, 1, 400, 420, note="Seen")
    page.goto(f"{site.url}/delete?flight=1&flight=2")
    page.get_by_label("to go ahead").fill("delete")
    annotate_span(site.workspace, 2, 400, 420, note="Not seen")
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("annotated since you opened this page")
    assert has_flight(site.workspace, 1)


def test_a_span_is_not_saved_on_another_clock(site, page):
    page.goto(f"{site.url}/flights/1?span=400,420")
    panel = page.locator("#annotation-panel")
    panel.get_by_label("Note").press_sequentially("Buffet")
    assert asks_before_closing(page)
    bring_another_copy(site.workspace, 1)
    page.reload()
    panel.get_by_role("button", name="Save").click()
    expect(panel.get_by_role("alert")).to_contain_text("Mark the span again")

    page.wait_for_function("forewarn.flight.isOpen()")
    page.evaluate("forewarn.flight.annotate({ span: '500,520' })")
    expect(panel.get_by_role("alert")).to_be_empty()
    panel.get_by_role("button", name="Save").click()
    expect(panel.get_by_role("status")).to_have_text("Saved")
    assert [(one.start_s, one.note) for one in list_annotations(site.workspace)] == [
        (500, "Buffet")
    ]
    assert not asks_before_closing(page)


def test_a_plan_s_band_follows_a_fuller_copy(site, page, plotted):
    def summed():
        page.goto(f"{site.url}/plans/{get_summary(site.workspace, 1).type_id}?variable=airspeed")
        expect(page.locator("#plan-bands .trace").first).to_be_attached()
        return page.locator("#plan-bands .js-plotly-plot").first.evaluate(
            "plot => plot._fullData.flatMap(({ y }) => [...y]).reduce((a, b) => a + (b || 0), 0)"
        )

    before = summed()
    bring_another_copy(site.workspace, 1)
    assert summed() > before


def test_spin_prediction_follows_a_fuller_copy(folder):
    workspace = Workspace(folder)
    before = open_case(workspace, 1).motion.time_s[0]
    bring_another_copy(workspace, 1)
    assert open_case(workspace, 1).motion.time_s[0] == pytest.approx(before + 100, abs=1)
