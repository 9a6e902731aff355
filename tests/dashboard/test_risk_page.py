from datetime import date

from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from forewarn.engine.risk.months import shifted
from forewarn.service.risk.importing import receive
from forewarn.service.risk.register import add_occurrence, list_occurrences
from forewarn.service.workspace import Workspace


def test_the_manager_s_day(tmp_path, serve, page, sign_in, choose, axe):
    """From another register's file to the monthly report."""
    rows = [
        f"28/{month[5:]}/{month[:4]};Weather;{level}"
        for at in range(20)
        for month in [shifted("2022-01", at)]
        for level in ["Incident"] * (8 + at % 3) + ["Grave"] * (3 if at == 19 else 0)
    ]
    (path := tmp_path / "own.csv").write_text("\n".join(["Date;Category;Level", *rows, "soon;;"]))
    site = serve(tmp_path / "workspace")
    sign_in(site, "manager")
    expect(page.get_by_text("No occurrences yet")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files(path)

    expect(page.locator("h1")).to_have_text("Map the columns of own.csv")
    choose(
        page.locator("label", has_text="Level holds").locator("button.dash-dropdown"), "Severity"
    )
    choose(
        page.locator("label", has_text="Grave means").locator("button.dash-dropdown"),
        "Serious incident",
    )
    axe()
    page.get_by_role("button", name="Save and import").click()
    expect(page.get_by_text("Added 182 events. 1 row could not be read.")).to_be_visible()
    expect(page.get_by_text("“soon” is not a date")).to_be_visible()
    page.get_by_label("Serious incident").fill("5")
    page.get_by_role("button", name="Save the weights").click()
    expect(page.get_by_text("The weights are saved.")).to_be_visible()

    page.get_by_role("link", name="See the index").click()
    expect(page.locator(".risk-headline")).to_contain_text("24 in August 2023, which sets off")
    expect(page.get_by_text("They are your own, not CAAC’s")).to_be_visible()
    expect(page.get_by_text("Forecast for September 2023")).to_be_visible()  # once the job is done
    axe()

    plot = page.locator("#risk-chart .nsewdrag")
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] * 19.5 / 32, "y": box["height"] / 2})
    expect(page.get_by_text("August 2023 has an index of 24.")).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("2023-08-28")
    page.get_by_role("link", name="Edit").first.click()
    choose(page.locator("#event-severity"), "Accident")
    page.locator("#event-description").fill("<b>Hail</b>")
    page.get_by_role("button", name="Save the event").click()
    expect(page.locator("#event-save")).to_be_hidden()  # the list below can be renewed before this
    expect(page.get_by_text("August 2023 has an index of 29.")).to_be_visible()
    expect(page.get_by_text("<b>Hail</b>")).to_be_visible()

    page.get_by_role("link", name="Back-test").click()
    expect(page.get_by_role("cell", name="Combined: the forecast")).to_be_visible()
    page.get_by_role("link", name="Index", exact=True).click()
    downloads = {}
    for name in ("Excel workbook", "Printable report: August 2023"):
        page.get_by_text("Export", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        downloads[saved.suffix] = saved
    sheet = CalamineWorkbook.from_path(downloads[".xlsx"]).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python()[-1][:4] == ["2023-08", "complete", 12, 29]
    page.goto("about:blank")
    page.set_content(downloads[".html"].read_text())
    expect(page.locator(".risk-headline")).to_contain_text("29 in August 2023")
    expect(page.locator("svg [data-name='95%']")).to_be_visible()


def test_an_overlap_with_a_list_and_with_a_typed_event_is_asked_apart(tmp_path, serve, page, axe):
    header = "date,category,severity\n2023-01-10,other,incident\n"
    workspace = Workspace(tmp_path / "workspace")
    receive(workspace, "first.csv", f"{header}2023-01-03,crew,incident".encode())
    typed = add_occurrence(workspace, date(2023, 1, 28), "flight crew", "fatal accident")
    waiting = receive(workspace, "second.csv", f"{header}2023-01-28,weather,incident".encode())
    page.goto(f"{serve(workspace.root).url}/risk/mapping/{waiting.id}")
    expect(page.locator("h1")).to_have_text("Does second.csv replace an earlier list?")
    page.get_by_role("button", name="Replace").click()
    expect(page.locator("h1")).to_have_text("Does second.csv replace events that were typed in?")
    axe()
    page.get_by_role("button", name="Add").click()
    expect(page.get_by_text("Added 1 event.")).to_be_visible()
    assert typed in list_occurrences(workspace).events
