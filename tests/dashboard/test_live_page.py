import os
import re
import zipfile

from playwright.sync_api import expect

from forewarn.dashboard.wording import clock
from forewarn.service.findings import get_analysis
from forewarn.service.fleet import list_flights
from forewarn.service.flight_filter import FlightFilter


def test_a_replay_raises_each_finding_in_its_time(demo_site, page):
    (flight,) = list_flights(demo_site.workspace, FlightFilter(kind="stall"))
    findings = get_analysis(demo_site.workspace, flight.id).findings
    stall = min((f for f in findings if f.kind == "stall"), key=lambda f: f.raised_s)
    page.goto(f"{demo_site.url}/live?flight={flight.id}&at={stall.raised_s - 120}&speed=1")
    expect(page.locator("#live-status")).to_contain_text("Airborne")
    expect(page.locator(".heading")).to_contain_text("Simulated")
    expect(page.locator("#live-labels")).to_contain_text(re.compile(r"Global score\d.*expected"))
    stalls = page.locator(".alert", has_text="Stall warning")
    expect(stalls).to_have_count(0)

    page.get_by_text("60×").click()
    expect(stalls).to_have_count(1)
    page.click("#live-play")
    expect(page).not_to_have_url(re.compile(f"at={stall.raised_s - 120}"))
    paused_at = clock(float(re.search(r"at=(\d+)", page.url)[1]))
    expect(page.locator("#live-clock")).to_have_text(paused_at)
    page.wait_for_timeout(700)
    assert page.inner_text("#live-clock") == paused_at

    page.locator("#live-position").press("End")
    expect(page.locator("#live-play")).to_have_text("Replay")
    shown = page.locator(".alert p").all_inner_texts()
    assert sorted(shown) == sorted(finding.summary for finding in findings)

    page.locator("#live-position").click(position={"x": 2, "y": 20})
    expect(page.locator("#live-status")).to_contain_text("On the ground")
    expect(page.locator(".alert")).to_have_count(0)


def test_a_log_of_the_watched_folder_is_followed_and_no_other_file(data, tmp_path, serve, page, go):
    with zipfile.ZipFile(data / "ngafid" / "labelled.zip") as packed:
        name = next(name for name in packed.namelist() if name.endswith("4171.csv"))
        lines = packed.read(name).splitlines(keepends=True)
    (folder := tmp_path / "incoming").mkdir()
    (log := folder / "trainer.csv").write_bytes(b"".join(lines[:1900]))
    (outside := tmp_path / "outside.csv").write_bytes(b"".join(lines))
    (folder / "link.csv").symlink_to(outside)
    site = serve(tmp_path / "workspace", "--watch", folder)

    page.goto(f"{site.url}/live")
    page.click("#live-source")
    page.get_by_text("Follow trainer.csv").click()
    expect(page.locator("#live-findings")).to_contain_text(
        "Precursors and sensor faults are not assessed"
    )
    expect(page.locator(".alert")).to_have_count(0)
    with log.open("ab") as file:
        file.writelines(lines[1900:2005])
    expect(page.locator(".alert.going-on")).to_contain_text("Stall")
    log.unlink()
    expect(page.locator("#live-findings")).to_contain_text("Stopped. trainer.csv")

    (ended := folder / "ended.csv").write_bytes(outside.read_bytes())
    os.utime(ended, (0, 0))
    go("/live?file=ended.csv")
    expect(page.locator("#live-status")).to_have_text("1:25:46Ended")
    expect(page.locator("#live-findings")).to_contain_text("checks ran")

    for name in ("../outside.csv", outside, "link.csv"):
        go(f"/live?file={name}")
        expect(page.locator(".empty")).to_contain_text("not among the latest text logs")
