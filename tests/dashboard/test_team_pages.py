"""A team is set up in the browser, and a gatekeeper finds out whose a flight was."""

import shutil

from playwright.sync_api import expect

from forewarn.service.accounts import remove_account, reset_password
from forewarn.service.credentials import identify

PASSWORD = "several plain words"
MARKUP = "=1+1 <img src=x> [a](/b)"


def add_account(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    page.keyboard.press("Enter")


def settle(page):
    """The page has asked for what changed, so that no request but its pulse will be refused."""
    for _ in range(2):
        page.wait_for_event("response", lambda answer: answer.url.endswith("/pulse"))


def test_from_one_person_to_a_team(demo_folder, serve, page, go, sign_in, choose, axe, tmp_path):
    site = serve(shutil.copytree(demo_folder, tmp_path / "workspace"))
    page.goto(site.url)
    page.get_by_role("link", name="Team").click()
    add_account(page, "administrator")
    expect(page.locator("h1")).to_have_text("Sign in")
    axe()

    sign_in(site, "administrator")
    page.locator(".bar summary").click()
    page.get_by_role("link", name="Accounts").click()
    page.get_by_label("Role").select_option("gatekeeper")
    add_account(page, MARKUP)
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text("Gatekeeper")
    axe()

    page.get_by_role("link", name="Rules").click()
    expect(page.locator("#rules-save")).to_be_visible()
    axe()

    sign_in(site, "gatekeeper", MARKUP)
    go("/flights/2/quality")
    expect(page.locator("h1")).to_have_text("Flight 2")
    page.get_by_text("Identities hidden").click()
    page.get_by_label("Reason").fill(f"To call the crew {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Identities shown")).to_be_visible()  # once it has reloaded
    expect(page.locator("h1")).to_have_text("simulated-02-KATL-KMEM")
    bar = page.locator(".bar")
    assert bar.evaluate("bar => bar.scrollWidth <= bar.clientWidth")
    go("/disclosures")
    expect(page.get_by_role("row", name="Flight 2")).to_contain_text(f"To call the crew {MARKUP}")
    axe()

    go("/account")
    page.get_by_label("What it is for").fill("Nightly upload")
    page.keyboard.press("Enter")
    token = page.locator("#new-token code").inner_text()
    assert identify(site.workspace, "token", token).name == MARKUP
    page.get_by_label("Present password").fill(PASSWORD)
    for label in ("New password", "The same again"):
        page.get_by_label(label).fill("quite different words")
    held = []
    page.route(
        "**/_dash-update-component*",
        lambda to: held.append(to) if "account.change" in to.request.post_data else to.continue_(),
    )
    with page.expect_request(lambda sent: "account.change" in (sent.post_data or "")):
        page.keyboard.press("Enter")
    # As when the old session has ended, and the answer with the new one is still on its way.
    with page.expect_response(lambda answer: answer.status == 401):
        page.route("**/pulse", lambda pulse: pulse.fulfill(status=401), times=1)
    held[0].continue_()
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    page.unroute("**/_dash-update-component*")
    axe()
    go("/flights/2/quality")
    page.get_by_text("Identities shown").click()
    page.get_by_role("button", name="Hide again").click()
    expect(page.get_by_text("Identities hidden")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Flight 2")

    sign_in(site, "manager")
    expect(page.locator("h1")).to_have_text("Risk")
    expect(page.locator(".bar nav a")).to_have_text(["Events", "Risk"])
    go("/risk/events?add=1")
    description = page.get_by_label("Description")
    description.fill("Half typed")
    choose(page.locator("#event-severity"), "Accident")
    settle(page)
    reset_password(site.workspace, "manager", PASSWORD)
    page.get_by_label("Name").fill("manager")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(description).to_have_value("Half typed")
    page.get_by_label("Date").fill("2024-03-05")
    choose(page.locator("#event-category"), "Weather")
    page.get_by_role("button", name="Save the event").click()
    expect(description).to_be_hidden()
    expect(page.get_by_role("row", name="Half typed")).to_contain_text("Accident")

    settle(page)
    remove_account(site.workspace, "manager")
    expect(page.locator("h1")).to_have_text("Sign in")
