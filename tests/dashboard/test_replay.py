"""Playback, the instruments, the map, a finding's context, overlays and marked spans."""

import base64
import re
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from forewarn.dashboard.components.report_sections import onsets
from forewarn.dashboard.markup import markup
from forewarn.dashboard.wording import clock, label
from forewarn.db.tables.flights import FlightRow
from forewarn.engine.episodes import Episode
from forewarn.engine.findings import Finding, Onset
from forewarn.engine.flight.frame import prepare
from forewarn.engine.flight.variables import quantity
from forewarn.service.annotating import annotate_finding
from forewarn.service.annotations import list_annotations
from forewarn.service.findings import get_analysis, replace_findings
from forewarn.service.fleet import get_summary, list_flights
from forewarn.service.flights import load_channels
from forewarn.service.importing import import_files
from forewarn.service.workspace import Workspace

RED_DOT = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
)
ONSETS = (Onset("airspeed", 1012, 1018), Onset("roll", 1000, 1006), Onset("pitch", 1031, 1037))
SLOW = Finding("precursor", 1000, 1060, 1006, "high", ("airspeed", "roll"), "Slow.", onsets=ONSETS)
STUCK = Finding(
    "sensor_fault", 990, 1020, 995, "low", ("n1_2",), "Stuck.", onsets=(Onset("n1_2", 990, 995),)
)


@pytest.fixture
def workspace(demo_folder, tmp_path):
    """Flights 1 and 2 have the same precursor, and the first a stuck sensor too."""
    workspace = Workspace(shutil.copytree(demo_folder, tmp_path / "workspace"))
    coverage = get_analysis(workspace, 1).coverage
    with workspace.catalog.writing() as session:
        for number, findings in ((1, [STUCK, SLOW]), (2, [SLOW])):
            replace_findings(session, session.get(FlightRow, number), "default", findings, coverage)
    return workspace


@pytest.fixture
def tiles():
    """A mock on loopback: its template, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(RED_DOT)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{{z}}/{{x}}/{{y}}.png", asked
        server.shutdown()


def replay(page, site, address):
    response = page.goto(f"{site.url}/flights/{address}")
    expect(page.locator("#flight-cockpit")).to_contain_text("Airspeed")
    expect(page.locator(".flag", has_text="Loading")).to_have_count(0)
    return response


def parameter(page, name):
    page.wait_for_url(re.compile(f"[?&]{name}="))
    return parse_qs(urlsplit(page.url).query)[name][0]


def sample(workspace, flight_id, name, time_s):
    channel = load_channels(workspace, flight_id, [name])[name]
    return channel.values[np.abs(channel.time_s - time_s).argmin()]


def pictures(page):
    return page.locator(".view canvas").evaluate_all("all => all.map((one) => one.toDataURL())")


def test_playback_moves_every_instrument_and_asks_the_server_nothing(demo_site, page, axe):
    response = replay(page, demo_site, "1?from=0&to=3000&at=900")
    assert "img-src 'self' data: blob:;" in response.headers["content-security-policy"]
    before, asked = pictures(page), []
    page.on("request", note := lambda request: asked.append(urlsplit(request.url).path))
    page.locator("#flight-plots").focus()
    page.keyboard.type(">>>>> ")
    page.wait_for_function("() => forewarn.flight.cursor > 1000")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.keyboard.press("Space")
    parameter(page, "at")
    page.keyboard.press("Home")
    page.keyboard.type("." * 3)
    for _ in range(30):
        page.keyboard.press("ArrowRight")
    page.wait_for_url(re.compile("at=903$"))
    page.remove_listener("request", note)
    assert set(asked) <= {"/pulse"}
    assert all(now != then for now, then in zip(pictures(page), before, strict=True))

    names = ("airspeed", "altitude", "n1_3", "egt_4", "pitch", "roll")
    values = {name: sample(demo_site.workspace, 1, name, 903) for name in names}
    for name in names[:4]:
        shown = page.locator(f"#flight-cockpit [data-readout='recorded:{name}']")
        expect(shown).to_have_text(quantity(name, values[name]))
    turn, slide = (
        float(re.findall(r"-?[\d.]+", page.locator(part).first.get_attribute("transform"))[-1])
        for part in ("#horizon .bank", "#horizon .ladder")
    )
    assert (turn, slide) == pytest.approx((-values["roll"], values["pitch"]), abs=0.06)
    axe()

    page.keyboard.press("End")  # playback turns the page
    page.keyboard.press("Space")
    page.wait_for_function("() => forewarn.flight.frame.window[1] > 3000")


def test_a_finding_has_its_order_its_band_its_likes_and_an_overlay(workspace, serve, page, axe):
    (like,) = get_analysis(workspace, 2).findings
    annotate_finding(workspace, like.id, verdict="false_alarm")
    replay(page, serve(workspace.root), "1")
    lanes = [
        page.locator(f"[data-hover$='{words}']").bounding_box() for words in ("Slow.", "Stuck.")
    ]
    assert lanes[1]["y"] > lanes[0]["y"] + lanes[0]["height"]
    page.locator("[data-finding]", has_text="Slow.").click()

    order = [f"{label('roll')}First", "Airspeed+12 s", "Pitch+31 s"]  # and no stuck sensor
    expect(page.locator(".order li")).to_have_text(order)
    stuck = page.locator(".engines [data-readout='recorded:n1_2']")
    expect(stuck).to_have_attribute("data-flag", "suspect")
    page.locator(".order").get_by_role("button", name="Pitch").click()
    expect(page.locator("[data-readout=time]")).to_have_text("0:17:11")
    expect(stuck).to_have_attribute("data-flag", "")
    page.get_by_label("Variable to compare").select_option("roll")
    expect(page.locator(".band-chart [data-variable=roll]")).to_be_attached()
    expect(page.locator("#flight-context")).to_contain_text("Climb of 5 flights of KATL-KMEM")
    expect(page.locator(".likes li").first).to_contain_text("False alarm")

    page.locator(".likes").get_by_role("link", name="Overlay").first.click()
    expect(page.locator("#flight-rows [data-name=Overlaid][data-variable=roll]")).to_be_attached()
    other = page.locator("[data-readout='overlaid:altitude']").first
    expect(other).to_have_text(quantity("altitude", sample(workspace, 2, "altitude", 1006)))
    axe()
    page.get_by_label("aligned on").select_option("touch-down")
    own_s, other_s = (get_summary(workspace, number).touchdown_s for number in (1, 2))
    expect(page.get_by_role("button", name=f"at {clock(own_s)}")).to_be_visible()
    height_ft = sample(workspace, 2, "altitude", 1006 - own_s + other_s)
    expect(other).to_have_text(quantity("altitude", height_ft))


def test_a_report_keeps_a_stuck_sensor_out_of_the_aircrafts_order():
    table = markup(onsets(Episode((STUCK, SLOW))))
    assert re.findall("<tr><td>(.*?)<", table) == [label("roll"), "Airspeed", "Pitch"]


def test_an_analyst_marks_a_span_and_overlays_a_flight_without_a_name_or_a_time_of_day(
    workspace, serve, page, sign_in, choose
):
    site = serve(workspace.root)
    sign_in(site, "analyst")
    replay(page, site, "3?from=1000&to=2000&clock=utc")
    expect(page.locator("[data-readout=time]")).to_have_text("0:25:00")
    expect(page.get_by_text("UTC")).to_have_count(0)
    choose(page.locator("#flight-with"), "Flight 4")
    expect(page.locator("#flight-overlay")).to_contain_text("Flight 4")

    box = page.locator("#flight-rows .drawing").bounding_box()
    page.get_by_role("button", name="Mark a span").click()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 30)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 30, steps=3)
    page.mouse.up()
    span = [float(edge) for edge in parameter(page, "span").split(",")]
    assert span == pytest.approx([1200, 1600], abs=2)
    page.keyboard.press("End")
    page.keyboard.press("]")
    expect(page).to_have_url(re.compile(rf"span={span[0]:g}%2C2000"))

    page.locator("#pane-annotate").get_by_label("Verdict").select_option("confirmed")
    page.locator("#pane-annotate").get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#flight-overview [data-target^=annotation]")).to_be_visible()
    assert [(one.start_s, one.end_s) for one in list_annotations(workspace, 3)] == [(span[0], 2000)]


def test_a_gap_is_flagged_and_tiles_lie_under_the_track(workspace, tiles, serve, page, tmp_path):
    units = {"altitude": "ft", "airspeed": "kt", "pitch": "deg", "roll": "deg"}
    units |= {"latitude": "deg", "longitude": "deg"}
    frame = prepare(load_channels(workspace, 1), list(units))
    table = pd.DataFrame(frame.values, frame.time_s, [f"{n} ({u})" for n, u in units.items()])
    table.loc[1500:1520, ["roll (deg)", "latitude (deg)"]] = np.nan
    table.to_csv(tmp_path / "holes.csv", index_label="Time (s)")
    import_files(workspace, [tmp_path / "holes.csv"])
    (flight,) = list_flights(workspace)
    template, asked = tiles
    site = serve(workspace.root, "--tiles", template, "--tiles-credit", "<b>Mock</b> maps")

    replay(page, site, f"{flight.id}?from=1400&to=1600&at=1499")
    flags, roll = page.locator(".flag"), page.locator(".dials [data-readout='recorded:roll']")
    expect(flags).to_have_text(["", "", ""])
    for _ in range(3):
        page.get_by_role("button", name="One second on").click()
    expect(flags).to_have_text(["No attitude", "No position", "No position"])
    expect(roll).to_have_text("No data")
    expect(page.locator("#horizon svg")).to_be_hidden()
    expect(page.locator("#flight-cockpit")).to_contain_text("<b>Mock</b> maps")

    north, east = table.loc[1499, ["latitude (deg)", "longitude (deg)"]]
    z = int(asked[0].split("/")[1])
    x, y = 0.5 + east / 360, 0.5 - np.arcsinh(np.tan(np.radians(north))) / (2 * np.pi)
    assert f"/{z}/{int(x * 2**z)}/{int(y * 2**z)}.png" in asked
