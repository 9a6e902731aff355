"""From an empty workspace to precursors on screen, as a newcomer gets there."""

import numpy as np
from playwright.sync_api import expect

LONG = 180_000


def lines_of(traces, name):
    return {t["variable"]: np.array(t["y"], float) for t in traces if t["name"] == name}


def test_the_demo_fleet_comes_and_goes_with_one_click(serve, page, plotted, tmp_path):
    page.goto(serve(tmp_path / "workspace").url)
    page.get_by_role("button", name="Make the demo fleet").click()
    expect(page.locator("#activity")).to_contain_text("simulated")
    expect(page.locator("#activity")).to_be_empty(timeout=LONG)
    expect(page.locator(".heading")).to_contain_text("Simulated")
    expect(page.locator(".stats")).to_contain_text("of 36 analysed")

    stall = page.locator("#catalog .ag-row", has_text="Stall").first
    expect(stall).to_contain_text("High")
    assert int(stall.get_attribute("row-index")) < 3
    stall.get_by_role("link").click()
    expect(page.locator(".heading .badge")).to_have_text("Simulated")
    expect(page.locator(".leads").first).to_contain_text("Warning before the stall")
    page.locator("[data-finding]", has_text="Precursor").first.click()
    expect(page.locator("#flight-legend")).to_contain_text("Raised")
    expect(page.locator("#flight-rows .shapelayer path").first).to_be_attached()
    shaded = [t["axis"] for t in plotted("flight-rows") if t["name"] == "Violation" and t["x"]]
    assert {"y", "y3"} <= set(shaded)  # the global score, and the first variable

    page.get_by_role("link", name="Fleet").click()
    page.get_by_role("button", name="Remove the demo").click()
    expect(page.get_by_role("button", name="Make the demo fleet")).to_be_visible()
    page.get_by_role("link", name="Models").click()
    expect(page.get_by_text("No models yet")).to_be_visible()


def test_five_airline_flights_are_dropped_trained_and_reconstructed(
    data, serve, page, drop, plotted, tmp_path
):
    page.goto(serve(tmp_path / "workspace").url)
    drop(*(path for path in (data / "dashlink").iterdir() if path.suffix in (".mat", ".parquet")))
    expect(page.locator("#catalog .ag-row")).to_have_count(5, timeout=LONG)

    # The server trains the default method by itself, and the paper's when it is asked to.
    page.get_by_role("link", name="Plans").click()
    page.get_by_role("link", name="BAe 146").click()
    expect(page.locator("#live-loss .trace").first).to_be_attached(timeout=LONG)
    page.get_by_text("Paper", exact=True).click()
    expect(page.get_by_text("No model of the paper method yet")).to_be_visible()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("link", name="BAe 146, version 1")).to_be_visible(timeout=LONG)
    expect(page.locator("#activity")).to_be_empty(timeout=LONG)

    page.get_by_role("link", name="666200402020631.mat").click()
    expect(page.locator("#flight-findings")).to_contain_text("default method, version 1")
    traces = plotted("flight-rows")
    assert any(trace["type"] == "heatmap" for trace in traces)
    scored, expected = lines_of(traces, "As scored"), lines_of(traces, "Expected")
    assert len(expected) >= 6
    for name, values in expected.items():
        assert np.nanmin(scored[name]) <= np.nanmedian(values) <= np.nanmax(scored[name])

    page.get_by_role("link", name="Paper").click()
    expect(page.locator("#flight-findings")).to_contain_text("paper method, version 1")
    shaded = [t["axis"] for t in plotted("flight-rows") if t["name"] == "Violation" and t["x"]]
    assert {"y", "y3"} <= set(shaded)
